"""What the report says of bagging and boosting, whose members vote, and of the classic learners."""

import math
from collections.abc import Iterator

import numpy as np

from covey._choices import LEARNERS
from covey.report import Cell, Row, Table, number, range_words
from covey.results import Details, Ensemble


def model_sentences(model: str | None, details: Details) -> Iterator[str]:
    if ensemble := details.records[0].ensemble:
        yield from _sentences(ensemble, is_preset=model is not None)
    elif model in LEARNERS:
        yield (
            f"The model was covey's implementation of WEKA's {LEARNERS[model]} "
            "(Hall et al. 2009), with its default options."
        )


def parts(details: Details) -> tuple[str, Row]:
    ensembles = [record.ensemble for record in details.records if record.ensemble]
    return (_vote_words(ensembles), [_members(details, ensembles)]) if ensembles else ("", ())


def _sentences(ensemble: Ensemble, *, is_preset: bool) -> Iterator[str]:
    options = ensemble.options
    pool = "ten classic learners as in WEKA (Hall et al. 2009)" if is_preset else "learners"
    if ensemble.method == "boosting":
        yield (
            f"The model was a boosted ensemble (SAMME; Zhu et al. 2009) of up to "
            f"{options['n_rounds']} rounds. Each round resampled the rows by weight, fitted a pool "
            f"of {pool}, and kept the one with the lowest weighted error on the rows left out."
        )
    else:
        yield (
            f"The model was a bagged ensemble (Breiman 1996) of up to {options['n_slots']} "
            f"members from a pool of {pool}, combined by majority vote."
        )
        if options["n_generations"]:
            folds = f"up to {options['cv']} inner folds" if "cv" in options else "inner splits"
            yield (
                f"A genetic algorithm ({options['population_size']} chromosomes, "
                f"{options['n_generations']} generations) chose the learner of each bootstrap "
                f"sample by the vote's error on {folds} and its number of members "
                "(Nascimento and Coelho)."
            )
    yield "Its probabilities are shares of the vote, and were not calibrated."


def _vote_words(ensembles: list[Ensemble]) -> str:
    sizes = range_words([sum(own.composition.values()) for own in ensembles], "d")
    text = f"The model is a vote. In the outer folds its number of members was {sizes}."
    if qs := [own.q_statistic for own in ensembles if not math.isnan(own.q_statistic)]:
        rows_used = "inner folds" if "best_fitness" in ensembles[0].history else "training rows"
        text += (
            f" Their mean pairwise Q statistic, on the {rows_used}, averaged "
            f"{number(float(np.mean(qs)), '.2f')}. Q is 1 if they err on the same rows and 0 if "
            "independently."
        )
    return text


def _members(details: Details, ensembles: list[Ensemble]) -> Table:
    final = details.final and details.final.ensemble
    names = dict.fromkeys(name for own in [*ensembles, final] if own for name in own.composition)
    means = {n: float(np.mean([own.composition.get(n, 0) for own in ensembles])) for n in names}
    rows: list[list[Cell | str]] = [
        [
            name,
            *([str(final.composition.get(name, 0))] if final else []),
            Cell(f"{means[name]:.1f}", bar=means[name] / max(means.values())),
        ]
        for name in sorted(means, key=lambda name: -means[name])
    ]
    header = ["Learner", *(["Final model"] if final else []), f"Mean of {len(ensembles)} folds"]
    return Table("Members of each kind", header, rows)
