"""The part of the methods paragraph that describes the model and how it was chosen."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from covey._model_names import LEARNERS
from covey.folds import OutOfBagSolver
from covey.models import Family, family_named
from covey.plots import Results
from covey.report._contents import joined, range_text, value_text
from covey.stats import decision_rule

Record = dict[str, Any]

# What a setting of any family may hold besides its own parameters.
_VIEW_LABELS = {"n_genes": "number of features", "scaling": "scaling"}
_OPTIMIZERS = {
    "gp": "proposed by Bayesian optimisation with a Gaussian process (Jones et al. 1998)",
    "pso": "proposed by particle swarm optimisation (Shi and Eberhart 1998)",
    "aco": "proposed by ant colony optimisation (Socha and Dorigo 2008)",
    "csa": "proposed by clonal selection (de Castro and Von Zuben 2002)",
    "ga": "proposed by a genetic algorithm",
    "random": "drawn at random",
    "grid": "spread evenly",
}
_SCALINGS = {
    "standard": "z-scores",
    "rank": "rank-based normal scores",
    "range": "the range 0 to 1",
}
_RANKINGS = {
    "bss_wss": "their ratio of between-class to within-class sums of squares (Dudoit et al. 2002)",
    "tnom": "their threshold number of misclassifications (Ben-Dor et al. 2000)",
    "forward": (
        "forward selection on their ranks, by Bhattacharyya's bound on the error of a linear "
        "discriminant with shrunken correlations"
    ),
    "lasso": "their order of entry into a lasso's path",
}


def model_sentences(results: Results) -> Iterator[str]:
    procedure, record = results.summary["procedure"], results.records[0]
    if record.get("searches"):
        yield from _families(results)
    elif "ensemble" in record:
        yield from _ensemble(record["ensemble"], is_preset=procedure["model"] is not None)
    elif procedure["model"] in LEARNERS:
        yield (
            f"The classifier was covey's implementation of WEKA's {LEARNERS[procedure['model']]} "
            "(Hall et al. 2009), with its default options."
        )
    else:
        yield f"The classifier was {procedure['estimator']}."
        if "weights" in record:
            yield f"Its parts ({', '.join(record['weights'])}) were calibrated (Platt 1999)."
            yield _WEIGHTING
        if trials := record.get("trials"):
            counts = [len(own["trials"]["settings"]) for own in results.records]
            score = trials["scoring"] or "score"
            yield (
                f"It compared {range_text(counts, ',d')} candidate settings by their {score} on "
                f"{trials['n_folds']} inner splits."
            )
    yield from _panel(results)
    if procedure["model"] and not results.summary.get("cut_off"):
        two_classes = results.summary["positive"] is not None
        yield decision_rule(procedure["decision_rule"]).words(two_classes=two_classes)


_WEIGHTING = (
    "Their probabilities were averaged, with up to half the weight shared equally and the rest "
    "assigned by greedy selection on the inner Brier score (Caruana et al. 2004), and then "
    "calibrated again."
)


def _families(results: Results) -> Iterator[str]:
    procedure = results.summary["procedure"]
    runs: dict[str, list[Record]] = {}
    for record in results.records:
        for family, search in record["searches"].items():
            runs.setdefault(family, []).append(search)
    described = [_sentence(family_named(name), own) for name, own in runs.items()]
    yield f"The classifier was {'a blend of ' * (len(runs) > 1)}{joined(described)}."
    yield from _preprocessing(results, runs)

    tuned = {family: own for family, own in runs.items() if len(own[0]["settings"]) > 1}
    inner = [record["inner"] for record in results.records]
    folds = f"{range_text([own['n_folds'] for own in inner], 'd')} inner folds"
    if procedure["max_tuning_rows"] and results.summary["n_rows"] > procedure["max_tuning_rows"]:
        folds += f" (with at most {procedure['max_tuning_rows']:,} rows on each side)"
    forests = [name for name in runs if issubclass(family_named(name).solver, OutOfBagSolver)]
    selects = any(_values(runs[family], "n_genes") for family in forests)
    out_of_bag = bool(forests) and not procedure["n_groups"] and not selects
    if tuned:
        yield (
            f"Settings were chosen by the log-loss on {folds} after Platt calibration "
            "(Platt 1999), which the fitted model kept."
        )
        yield from (_search(family_named(name), own, procedure) for name, own in tuned.items())
        if forests:
            source = "their out-of-bag predictions" if out_of_bag else "the inner folds"
            yield f"The forests were not tuned, and were calibrated on {source}."
    else:
        source = folds
        if out_of_bag:
            source = "out-of-bag predictions" + f" for forests and otherwise {folds}" * (
                len(forests) < len(runs)
            )
        yield f"No setting was tuned. Scores were calibrated (Platt 1999) on {source}."
    for family, limits in procedure["families"].items():
        if family in runs and (limits["max_rows"] or float("inf")) < results.summary["n_rows"]:
            noun = family_named(family).noun
            yield f"The {noun} was fitted on at most {limits['max_rows']:,} rows."
    if len(runs) > 1:
        yield _WEIGHTING.replace("Their", "The families'")


def _sentence(family: Family, searches: list[Record]) -> str:
    named = [name for name in family.parameters if f"{{{name}}}" in family.sentence]
    return family.sentence.format_map({n: range_text(_values(searches, n), "g") for n in named})


def _preprocessing(results: Results, runs: dict[str, list[Record]]) -> Iterator[str]:
    used = {
        setting.get("scaling", "standard")
        for searches in runs.values()
        for search in searches
        for setting in search["settings"]
    }
    scalings = " or ".join(words for name, words in _SCALINGS.items() if name in used)
    yield (
        "Any missing number was replaced by its column's mean, any categorical feature was one-hot "
        f"encoded, and numeric features were scaled to {scalings}."
    )
    kept = {
        family: counts
        for family, own in runs.items()
        if (counts := _values(own, "n_genes")) and min(counts) < results.summary["n_features"]
    }
    if kept and not results.summary["procedure"].get("max_features"):
        ranking = next(filter(None, (own["inner"]["selection"] for own in results.records)))
        uses = [
            f"the {family_named(family).noun} used the best {range_text(counts, ',d')}"
            for family, counts in kept.items()
        ]
        yield (
            f"Within every inner and outer training set, features were ranked by "
            f"{_RANKINGS[ranking]}, and {joined(uses)}."
        )


def _panel(results: Results) -> Iterator[str]:
    procedure = results.summary["procedure"]
    if most := procedure.get("max_features"):
        counts = Counter(record["inner"]["selection"] for record in results.records)
        ways = [f"{_RANKINGS[way]} in {n}" for way, n in counts.most_common()]
        yield (
            f"The model read at most {most:,} features, which were chosen anew within every inner "
            f"and outer training set. Of the {counts.total()} outer folds, they were ranked by "
            f"{', and by '.join(ways)}."
        )
        if procedure.get("selection") == "auto":
            yield (
                "Forward selection was used unless the lasso's order, or the ratio of "
                "sums of squares, lowered the inner log-loss of a logistic "
                "regression by two standard errors."
            )
    if covariates := procedure.get("covariates"):
        regressions = {"lasso", "logistic"} & set(procedure.get("families", ()))
        free = " The regression did not penalise them." * bool(regressions)
        yield f"Every model also held these covariates: {joined(covariates)}.{free}"


def _search(family: Family, searches: list[Record], procedure: dict[str, Any]) -> str:
    counts = [len(search["settings"]) for search in searches]
    labels = {name: words.label for name, words in family.parameters.items() if not words.remark}
    varied = joined(
        [
            words + ("" if name == "scaling" else f" ({_span(values)})")
            for name, words in (labels | _VIEW_LABELS).items()
            if len(values := _values(searches, name)) > 1
        ]
    )
    text = f"For the {family.noun}, "
    size = procedure["families"][family.name]["grid_size"]
    if max(counts) >= size:
        default = "the default and " * (max(counts) > size)
        text += f"{default}all {size:,} settings of a grid were tried, varying {varied}"
    else:
        optimizer = _OPTIMIZERS.get(procedure["optimizer"], f"proposed by {procedure['optimizer']}")
        if procedure["families"][family.name].get("walked"):
            optimizer = "reached by stepping along each parameter for as long as the loss fell"
        text += (
            f"{range_text(counts, ',d')} settings were tried, varying {varied}: the default, and "
            f"others from a grid of {size:,}, {optimizer}"
        )
    if n_classes := procedure["families"][family.name].get("tuning_classes"):
        text += f", and compared on the rows of the {n_classes} commonest classes"
    if (n_averaged := max(search["n_averaged"] for search in searches)) > 1:
        text += f"; the best {n_averaged} were averaged"
    for name, words in family.parameters.items():
        if words.remark and max(values := _values(searches, name), default=0) > 1:
            text += f"; {words.remark.format(range_text(values, 'g'))}"
    return f"{text}."


def _span(values: list[float]) -> str:
    return f"{value_text(min(values))} to {value_text(max(values))}"


def _values(searches: list[Record], parameter: str) -> list[Any]:
    """Its distinct values among all the settings tried."""
    settings = (setting for search in searches for setting in search["settings"])
    return list({setting[parameter] for setting in settings if parameter in setting})


def _ensemble(ensemble: Record, *, is_preset: bool) -> Iterator[str]:
    options = ensemble["options"]
    pool = "ten classic learners as in WEKA (Hall et al. 2009)" if is_preset else "learners"
    if ensemble["method"] == "boosting":
        yield (
            f"The classifier was a boosted ensemble (SAMME; Zhu et al. 2009) of up to "
            f"{options['n_rounds']} rounds. Each round resampled the rows by weight, fitted a pool "
            f"of {pool}, and kept the one with the lowest weighted error on the rows left out."
        )
    else:
        yield (
            f"The classifier was a bagged ensemble (Breiman 1996) of up to {options['n_slots']} "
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
