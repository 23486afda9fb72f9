"""The interval rule of ``stats.Jackknife``, as the methods state it."""

from collections.abc import Iterator

from covey.results import Summary


def jackknife_sentences(summary: Summary, scales: str) -> Iterator[str]:
    """`scales` says what was transformed, as in "the logit of C"."""
    procedure = summary.procedure
    units = "groups" if procedure.n_groups else "rows"
    yield (
        f"The 95% intervals are t intervals, with Satterthwaite's degrees of freedom, from a "
        f"jackknife over the n {units}, on {scales}."
    )
    if procedure.external:
        yield "To each variance we added (2/n)²."
    elif procedure.n_repeats > 1:
        yield (
            "As folds share training rows, each variance was increased by (2/n)² and by seven "
            "times the part of it that changed between repeats, a rule calibrated by simulation."
        )
    else:
        yield (
            "As folds share training rows, each variance was multiplied by 1 + 14/√n and increased "
            "by (2/n)², a rule calibrated by simulation."
        )
