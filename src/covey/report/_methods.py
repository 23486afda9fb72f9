"""The methods paragraph. Each sentence is written only if the records show that it ran."""

from collections.abc import Iterator

from covey.evaluation import Summary, is_external, metric_words, shuffled_metric, was_tuned
from covey.plots import Results, selections
from covey.report._answers import default_words
from covey.report._clinical_methods import (
    clinical_sentences,
    cut_off_sentences,
    validation_sentences,
)
from covey.report._contents import joined
from covey.report._interval_methods import interval_sentences
from covey.report._model_methods import model_sentences
from covey.stats import shown_beside


def methods_paragraph(results: Results) -> str:
    summary = results.summary
    if is_external(summary):
        procedure, tests = [*validation_sentences(summary), *cut_off_sentences(summary)], []
    else:
        procedure = [*model_sentences(results), *cut_off_sentences(summary), *_design(results)]
        tests = [*_tests(results)]
    sentences = [
        *_data(results),
        *procedure,
        *_intervals(summary),
        *tests,
        *clinical_sentences(summary),
        *_provenance(summary),
    ]
    return " ".join(sentences)


def _data(results: Results) -> Iterator[str]:
    summary = results.summary
    classes = ", ".join(f"{name}: {count:,}" for name, count in summary["classes"].items())
    positive = (
        "" if summary["positive"] is None else f"; {summary['positive']} was the positive class"
    )
    n_features = f"{summary['n_features']:,} feature{'s' * (summary['n_features'] != 1)}"
    yield f"We analysed {summary['n_rows']:,} rows with {n_features} ({classes}{positive})."
    if n_unlabelled := summary.get("flow", {}).get("n_unlabelled"):
        yield f"Another {n_unlabelled:,} had no label, and were left out."
    if results.details.get("log_cpm"):
        yield "Each row's counts were converted to log2(counts per million + 1)."


def _design(results: Results) -> Iterator[str]:
    summary, procedure = results.summary, results.summary["procedure"]
    is_nested = was_tuned(summary) or "trials" in results.records[0]
    if procedure["own_splits"]:
        count = len(results.records)
        design = f"on {count} custom split{'s' * (count > 1)} into training and test rows"
    else:
        design = (
            f"by {'nested, ' * is_nested}stratified {procedure['n_folds']}-fold cross-validation"
        )
        if procedure["n_repeats"] > 1:
            design += f", repeated {procedure['n_repeats']} times"
    # Of a foreign estimator covey knows only that its fit was repeated.
    what = "Every step of fitting" if procedure["model"] else "The estimator's whole fit"
    yield (
        f"Performance was estimated {design}. {what} was repeated on the training rows of each "
        f"fold alone{' (Varma and Simon 2006)' * is_nested}."
    )
    if procedure["n_groups"]:
        named = f" (column {summary['groups']})" if summary.get("groups") else ""
        depth = ", outer or inner" if is_nested and procedure["model"] else ""
        yield (
            f"None of the {procedure['n_groups']:,} groups{named} was divided between training "
            f"and test rows in any fold{depth}."
        )
    if results.details["final"]:
        yield "The final model was fitted by the same procedure on all rows."


def _intervals(summary: Summary) -> Iterator[str]:
    yield from interval_sentences(summary)
    if summary["positive"] is None:
        yield "Metrics other than accuracy are unweighted means of each class against the rest."
    names = [summary["metric"], *shown_beside(summary["metric"])]
    defined = [name for name in names if summary["metrics"][name]["estimate"] is not None]
    if defined:
        yield f"The estimates were {joined([metric_words(summary, name) for name in defined])}."


def _tests(results: Results) -> Iterator[str]:
    summary = results.summary
    name = results.metric.words
    if summary["tuning"]["verdict"] != "not tuned" and summary["tuning"]["difference"] is not None:
        yield (
            f"The tuned model was compared with {default_words(summary)}, on the same folds, by a "
            f"corrected resampled t interval for the difference in {name} (Nadeau and Bengio "
            "2003), widened for the limited number of rows."
        )
    if permutations := summary["permutations"]:
        how = " in a way that kept the structure of the groups" * bool(results.details["groups"])
        yield (
            f"The whole procedure was repeated {len(permutations['estimates']):,} times with the "
            f"labels shuffled{how} (Ojala and Garriga 2010), which gave "
            f"p = {permutations['p_value']:.3g} for the {shuffled_metric(summary).words}."
        )
        if summary.get("shuffled_aucs"):
            yield (
                "As shuffling groups changed the sizes of the classes, the statistic was "
                "(AUC − ½)·√(n₁n₀), where n₁ and n₀ count the rows of a class and the rest."
            )
    if selections(results) is not None:
        yield (
            "The agreement of the folds' selected features was measured by a chance-corrected "
            "stability index (Nogueira et al. 2018)."
        )


def _provenance(summary: Summary) -> Iterator[str]:
    procedure = summary["procedure"]
    own, *others = (f"{name} {version}" for name, version in procedure["versions"].items())
    yield f"The analysis used {own} ({', '.join(others)}) with random seed {procedure['seed']}."
    if procedure["data_hash"]:
        yield f"The fingerprint of the table as analysed is {procedure['data_hash']}."
