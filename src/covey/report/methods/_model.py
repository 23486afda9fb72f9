"""The sentences of the methods that describe the model and how it was chosen."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from covey._choices import LEARNERS, REGRESSION
from covey.folds import OutOfBagSolver
from covey.learners import MOST_WITH_BLANKS
from covey.models import Family
from covey.report._account import Account
from covey.report._words import joined, range_words, risk_words, value_words
from covey.report.methods._abundances import treatment_of
from covey.report.methods._regression import imputation_sentences, regression_sentences
from covey.results import FamilySearch

Runs = dict[str, list[FamilySearch]]

_MODEL_NAMES = {
    "auto": "a blend of models",
    "regression": "a plain regression",
    "bagging": "evolved bagging",
    "boosting": "heterogeneous boosting",
    **LEARNERS,
}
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


def model_words(account: Account) -> str:
    """The model's name within a sentence."""
    procedure = account.summary.procedure
    if procedure.model is None:
        return procedure.estimator
    return _MODEL_NAMES.get(procedure.model) or account.family(procedure.model).noun


def missing_value_sentences(account: Account) -> Iterator[str]:
    flow, all_kept = account.summary.flow, "No row was left out for a missing feature."
    if flow and flow.n_incomplete == 0:
        yield "No feature had a missing value."
    elif account.is_external:
        yield "Missing values were left to the model's own handling."
    elif account.summary.procedure.model == REGRESSION:
        yield from (*imputation_sentences(account), _indicator_words(account))
    elif (treated := treatment_of(account)) and treated.blanks == "low":
        yield (
            f"{all_kept} A blank abundance counted as not detected, and any other missing "
            "number was replaced by its column's mean in the training rows."
        )
    elif account.details.records[0].searches:
        yield (
            f"{all_kept} A missing number was replaced by its column's mean in the training rows."
        )
        yield _indicator_words(account)


def _indicator_words(account: Account) -> str:
    flow = account.summary.flow
    if not (flow and flow.n_incomplete and account.summary.n_features <= MOST_WITH_BLANKS):
        return ""
    return "Where a feature was missing in ten rows or more, the model could also use that fact."


def model_sentences(account: Account) -> Iterator[str]:
    procedure, records = account.summary.procedure, account.details.records
    if records[0].searches:
        yield from _families(account)
    elif procedure.model == REGRESSION:
        yield from regression_sentences(account)
    elif own := [*account.own_model_methods()]:
        yield from own
    else:
        yield f"The model was {model_words(account)}."
        if trials := records[0].trials:
            counts = [len(own.trials.settings) for own in records if own.trials]
            yield (
                f"It compared {range_words(counts, ',d')} candidate settings by their "
                f"{trials.scoring or 'score'} on {trials.n_folds} inner splits."
            )
    yield from _panel(account)
    yield from account.model_methods()
    if procedure.model and account.strata:
        yield "No rows were reweighted or resampled to balance the outcome."


def cut_off_sentences(account: Account) -> Iterator[str]:
    if account.summary.threshold is None:
        return
    wish, threshold = account.summary.cut_off, risk_words(account.summary.threshold)
    if account.summary.development:
        yield f"Rows were called positive from the model's own cut-off, a risk of {threshold}."
    elif wish and wish.aim == "threshold":
        yield f"Rows were called positive from a risk of {threshold}, which was set beforehand."
    elif wish:
        yield (
            f"The cut-off was chosen within each training fold, as the quantile of its inner "
            f"held-out risks that gives a {wish.aim} of {wish.value:g}; it came to a risk "
            f"of {threshold}."
        )
    else:
        yield f"Rows were called positive from a risk of {threshold}."


def _families(account: Account) -> Iterator[str]:
    runs: Runs = {}
    for record in account.details.records:
        for family, search in record.searches.items():
            runs.setdefault(family, []).append(search)
    described = [_sentence(account.family(name), own) for name, own in runs.items()]
    yield f"The model was {'a blend of ' * (len(runs) > 1)}{joined(described)}."
    yield from _preprocessing(account, runs)
    yield from _tuning(account, runs)
    for family, limits in account.summary.procedure.families.items():
        if family in runs and limits.max_rows and limits.max_rows < account.summary.n_rows:
            noun = account.family(family).noun
            yield f"The {noun} was fitted on at most {limits.max_rows:,} rows."


def _tuning(account: Account, runs: Runs) -> Iterator[str]:
    procedure, calibration = account.summary.procedure, account.calibration_step()
    counts = [record.inner.n_folds for record in account.details.records]
    folds = f"{range_words(counts, 'd')} inner folds"
    if procedure.max_tuning_rows and account.summary.n_rows > procedure.max_tuning_rows:
        folds += f" (with at most {procedure.max_tuning_rows:,} rows on each side)"
    tuned = {family: own for family, own in runs.items() if len(own[0].settings) > 1}
    if tuned:
        after = f" after {calibration}, which the fitted model kept" * bool(calibration)
        yield f"Settings were chosen by the {account.loss} on {folds}{after}."
        yield from (_search(account, account.family(name), own) for name, own in tuned.items())
    else:
        yield "No setting was tuned."
    for name, searches in runs.items():
        family = account.family(name)
        if calibration and name not in tuned:
            is_bagged = issubclass(family.solver, OutOfBagSolver) and not procedure.n_groups
            is_bagged &= not _values(searches, "n_genes")
            source = "out-of-bag predictions" if is_bagged else folds
            step = "calibration" if tuned else calibration
            yield f"For the {family.noun}, {step} used {source}."


def _sentence(family: Family, searches: list[FamilySearch]) -> str:
    named = [name for name in family.parameters if f"{{{name}}}" in family.sentence]
    return family.sentence.format_map({n: range_words(_values(searches, n), "g") for n in named})


def _preprocessing(account: Account, runs: Runs) -> Iterator[str]:
    settings = (own for searches in runs.values() for search in searches for own in search.settings)
    used = {setting.get("scaling", "standard") for setting in settings}
    scalings = " or ".join(words for name, words in _SCALINGS.items() if name in used)
    yield f"Categorical features were one-hot encoded, and numeric ones scaled to {scalings}."
    kept = {
        family: counts
        for family, own in runs.items()
        if (counts := _values(own, "n_genes")) and min(counts) < account.summary.n_features
    }
    if kept and not account.summary.procedure.max_features:
        ranking = next(filter(None, (own.inner.selection for own in account.details.records)), None)
        uses = [
            f"the {account.family(family).noun} used the best {range_words(counts, ',d')}"
            for family, counts in kept.items()
        ]
        yield (
            f"Within every inner and outer training set, features were ranked by "
            f"{_ranking_words(account, ranking)}, and {joined(uses)}."
        )


def _ranking_words(account: Account, ranking: str | None) -> str:
    return account.rankings.get(ranking or "", "their association with the outcome")


def _panel(account: Account) -> Iterator[str]:
    procedure = account.summary.procedure
    if most := procedure.max_features:
        counts = Counter(record.inner.selection for record in account.details.records)
        ways = [f"{_ranking_words(account, way)} in {n}" for way, n in counts.most_common()]
        yield (
            f"The model read at most {most:,} features, which were chosen anew within every inner "
            f"and outer training set. Of the {counts.total()} outer folds, they were ranked by "
            f"{', and by '.join(ways)}."
        )
    if procedure.covariates:
        covariates = joined([*map(account.label, procedure.covariates)])
        yield f"Every model also held these covariates: {covariates}."
        is_one_regression = procedure.model in ("lasso", "logistic")
        if is_one_regression and not account.calibration_step():
            yield "Their coefficients were neither penalised nor rescaled."


def _search(account: Account, family: Family, searches: list[FamilySearch]) -> str:
    procedure = account.summary.procedure
    counts, limits = [len(own.settings) for own in searches], procedure.families[family.name]
    labels = {name: words.label for name, words in family.parameters.items() if not words.remark}
    varied = joined(
        [
            words + _span(values)
            for name, words in (labels | _VIEW_LABELS).items()
            if len(values := _values(searches, name)) > 1
        ]
    )
    text, size = f"For the {family.noun}, ", limits.grid_size
    if max(counts) >= size:
        default = "the default and " * (max(counts) > size)
        text += f"{default}all {size:,.0f} settings of a grid were tried, varying {varied}"
    else:
        optimizer = _OPTIMIZERS.get(procedure.optimizer or "", f"proposed by {procedure.optimizer}")
        if limits.walked:
            optimizer = "reached by stepping along each parameter for as long as the loss fell"
        text += (
            f"{range_words(counts, ',d')} settings were tried, varying {varied}: the default, and "
            f"others from a grid of {size:,.0f}, {optimizer}"
        )
    if limits.tuning_classes:
        text += f", and compared on the rows of the {limits.tuning_classes} commonest classes"
    if limits.tuning_rows and limits.tuning_rows < account.summary.n_rows:
        text += f"; they were ranked on as few of the folds as held out {limits.tuning_rows} rows"
    if (n_averaged := max(search.n_averaged for search in searches)) > 1:
        text += f"; the best {n_averaged} were averaged"
    for name, words in family.parameters.items():
        if words.remark and max(values := _values(searches, name), default=0) > 1:
            text += f"; {words.remark.format(range_words(values, 'g'))}"
    return f"{text}."


def _span(values: list[Any]) -> str:
    if not all(type(value) in (int, float) for value in values):
        return ""
    return f" ({value_words(min(values))} to {value_words(max(values))})"


def _values(searches: list[FamilySearch], parameter: str) -> list[Any]:
    """Its distinct values among all the settings tried."""
    settings = (setting for search in searches for setting in search.settings)
    return list({setting[parameter] for setting in settings if parameter in setting})
