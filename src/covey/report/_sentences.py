"""Sentences that the terminal, the first screen and the sections share. Each may be empty."""

import math
from collections.abc import Mapping

from covey._privacy import FEWEST_ROWS
from covey.data import counted, quoted
from covey.report import _verdicts
from covey.report._account import Account
from covey.report._words import (
    estimate_words,
    figure_words,
    interval_words,
    joined,
    number,
    risk_words,
    spaced,
)
from covey.results import Part
from covey.stats import NEGLIGIBLE, UNDEFINED, Figure

# What clinicians call the metrics that a cut-off decides.
CLINICAL_NAMES = {
    "recall": "sensitivity",
    "specificity": "specificity",
    "precision": "PPV",
    "npv": "NPV",
}
_AGAINST_FORMULA = {
    "better": "The blend beats",
    "barely better": "The blend gains only a little on",
    "barely worse": "The blend does a little worse than",
    "worse": "The blend does worse than",
    "equivalent": "The blend gains nothing that matters on",
    "inconclusive": "The blend is not shown to beat",
}
_ADDED_VALUE = {
    "better": "The model does better than the baseline",
    "worse": "The model does worse than the baseline",
    "barely better": "The model does better, by too little to matter, than the baseline",
    "barely worse": "The model does worse, by too little to matter, than the baseline",
    "equivalent": "The model adds nothing that matters to the baseline",
    "inconclusive": "These rows cannot tell whether the model adds to the baseline",
}
_DEFAULTS = {
    "auto": "the same families at their default settings, weighted equally",
    "bagging": "the same ensemble without evolution",
}
# Nobody needs to be asked whether these are known in time.
_KNOWN_FROM_BIRTH = {"age", "sex", "gender", "race", "ethnicity"}
_MANY_UNLABELLED = 0.1
_USELESS_WIDTH = 0.85


def target_words(account: Account) -> str:
    summary = account.summary
    named = f"{summary.target}: " if summary.target else ""
    sizes = f"{counted(summary.n_rows, 'row')}, {counted(summary.n_features, 'feature')}"
    return f"{named}{account.outcome_words()}. {sizes}."


def main_figures(account: Account) -> str:
    names = dict.fromkeys([account.ranking, account.headline, *account.beside])
    return joined([account.metric_words(name) for name in names])


def was_tuned(account: Account) -> bool:
    """The verdict alone is "not tuned" also where there was no default to compare with."""
    return account.summary.tuning.verdict != "not tuned" or account.summary.procedure.tunes_itself


def default_words(account: Account) -> str:
    """What the tuned model was compared with."""
    return _DEFAULTS.get(account.summary.procedure.model or "", "its default settings")


def design_words(account: Account) -> str:
    procedure, nested = account.summary.procedure, "nested " * was_tuned(account)
    if procedure.seen_before:
        return "predicting rows that the model has seen, which flatters"
    text = f"{nested}{procedure.n_folds}-fold cross-validation"
    if procedure.external:
        groups = f" in {procedure.n_groups:,} groups" if procedure.n_groups else ""
        text = f"external validation on {account.summary.n_rows:,} rows{groups}"
        if procedure.overlap_unchecked:
            text += " (if none of them helped to fit the model: that could not be checked)"
    elif procedure.own_splits:
        text = f"{nested}validation on custom splits"
    elif procedure.n_repeats > 1:
        text += f", repeated {procedure.n_repeats} times"
    if procedure.n_groups and not procedure.external:
        text += f", keeping each of {procedure.n_groups:,} groups whole"
    samples = account.details.samples
    if samples and samples.batch_names and not samples.are_batches_held_out:
        n_batches = len(samples.batch_names)
        text += f"; the {account.ranking_words} compares rows within each of {n_batches} batches"
    return text


def chance_verdict(account: Account) -> str:
    verdict = _verdicts.against_chance(account.figure(account.ranking), account.ranking_chance)
    # More than the interval may be needed for a yes, as where batches go with the outcome.
    is_overruled = verdict == "better" and not account.summary.better_than_chance
    return "overruled" if is_overruled else verdict


def chance_words(account: Account) -> str:
    """What the verdict on chance rests on."""
    name, level = account.ranking_words, account.ranking_chance
    ends = interval_words(account.figure(account.ranking).interval, level)
    interval = f"the interval of the {name}, {ends},"
    worse = (
        "Check that the outcome and the features are coded as in development."
        if account.is_external
        else "Without a signal, cross-validation on few rows can give that."
    )
    return {
        "undefined": f"that needs the {name}, which these folds do not define.",
        "better": f"{interval} lies above {level:g} (a guess).",
        "worse": f"{interval} lies below {level:g} (a guess). {worse}",
        "inconclusive": f"{interval} includes {level:g} (a guess).",
        "overruled": f"{interval} lies above {level:g}, but see what is suspect in the data.",
    }[chance_verdict(account)]


def shuffled_metric(account: Account) -> str:
    """What the shuffled-label test compared."""
    return account.ranking if account.summary.shuffled_aucs else account.summary.metric


def permutation_words(account: Account) -> str:
    if not (test := account.summary.permutations):
        return ""
    name, runs = account.metric_names[shuffled_metric(account)], counted(len(test.estimates), "run")
    return f"Against {runs} on shuffled labels, the {name} has p = {test.p_value:.3g}."


def tuning_verdict(account: Account) -> str:
    tuning = account.summary.tuning
    if account.summary.metric in account.in_units:
        return tuning.verdict
    return _verdicts.of_difference(tuning.verdict, tuning.interval)


def tuning_change(account: Account) -> str:
    tuning = account.summary.tuning
    if math.isnan(tuning.difference):
        return ""
    return estimate_words(Figure(tuning.difference, tuning.interval), 0, sign="+")


def reliance_words(account: Account) -> str:
    """A question, if the result rests mostly on one column."""
    if not (found := account.summary.rests_on):
        return ""
    name = quoted(found.column)
    if not found.blank and found.column.casefold().split("_")[0] in _KNOWN_FROM_BIRTH:
        return f"The result rests mostly on one column, {name}."
    what = f"whether {name} is blank. Is that" if found.blank else f"one column, {name}. Is it"
    return (
        f"The result rests mostly on {what} known at the time of prediction? If not, drop the "
        "column, since the estimate then flatters."
    )


def selection_words(account: Account) -> str:
    flow = account.summary.flow
    share = flow.n_unlabelled / (flow.n_unlabelled + flow.n_used) if flow else 0
    if share < _MANY_UNLABELLED:
        return ""
    return (
        f"The outcome is missing in {share:.0%} of the rows. The rest "
        "may be a selected group, such as those who were tested, and the figures hold only for "
        "people who are selected in the same way."
    )


def cut_off_words(account: Account, *metrics: str) -> str:
    """The model's own cut-off, and what it gives of `metrics`."""
    summary = account.summary
    if summary.threshold is None:
        return ""
    text = f"A risk of {risk_words(summary.threshold)} or more is called {account.event_words}"
    if (wish := summary.cut_off) and wish.aim != "threshold":
        where = "in development" if account.is_external else "inside each fold"
        text += f", as chosen {where} for a {wish.aim} of {wish.value:g}"
    gives = f"That gives {decision_words(account, *metrics)}." if metrics else ""
    return spaced(f"{text}.", _wavering_words(account) or gives)


def decision_words(account: Account, *names: str) -> str:
    """What the model's own decisions give, in clinicians' terms."""
    figures = {CLINICAL_NAMES[name]: account.figure(name) for name in names}
    return ", ".join(
        f"{name} {'unknown' if _says_nothing(own) else figure_words(own)}"
        for name, own in figures.items()
    )


def _wavering_words(account: Account) -> str:
    """Why an interval of sensitivity or specificity spans nearly all that it could."""
    figures = map(account.figure, ["recall", "specificity"])
    if account.is_external or not all(map(_says_nothing, figures)):
        return ""
    return (
        "Its risks lie so near the cut-off that the share called positive changes greatly from "
        "one fit to the next, so these rows cannot tell its sensitivity or specificity."
    )


def risks_verdict(account: Account) -> str:
    summary = account.summary
    ratio, slope = (summary.calibration.get(n, UNDEFINED) for n in ("observed_expected", "slope"))
    if summary.mean_risk is None or math.isnan(ratio.estimate):
        return ""
    is_reversed = account.is_external and chance_verdict(account) == "worse"
    return _verdicts.of_risks(ratio, slope, has_signal=summary.better_than_chance or is_reversed)


def mean_risk_words(account: Account) -> str:
    risk = account.summary.mean_risk
    assert risk is not None
    form = ".0%" if min(risk.observed, risk.predicted) >= 0.1 else ".1%"
    return f"{risk.predicted:{form}} predicted on average, {risk.observed:{form}} observed"


def slope_words(account: Account) -> str:
    return figure_words(account.summary.calibration.get("slope", UNDEFINED), 1)


def calibration_words(account: Account) -> str:
    verdict = risks_verdict(account)
    return verdict and f"{verdict}: {mean_risk_words(account)}; slope {slope_words(account)}."


def baseline_verdict(account: Account) -> str:
    own = account.summary.baseline
    return _verdicts.of_difference(own.verdict, own.interval) if own else ""


def baseline_words(account: Account) -> str:
    if not (own := account.summary.baseline):
        return ""
    verdict, name = _ADDED_VALUE[baseline_verdict(account)], account.ranking_words
    if math.isnan(own.difference):
        return f"{verdict}: the {name} is undefined on these folds."
    columns = joined([quoted(column) for column in own.columns])
    return (
        f"{verdict} of {columns}, whose {name} is {number(own.estimate)}: the "
        f"difference is {estimate_words(Figure(own.difference, own.interval), 0, sign='+')}."
    )


def formula_verdict(account: Account) -> str:
    """Whether the blend beats the plain formula by a margin that matters."""
    own = account.summary.plain_formula
    if not own or math.isnan(own.difference):
        return ""
    verdict = _verdicts.of_difference(own.verdict, own.interval)
    # Even the most hopeful end of the interval may be a gain that nobody would miss.
    is_small = verdict == "inconclusive" and round(own.interval[1], 2) <= NEGLIGIBLE
    is_slight = verdict == "better" and round(own.difference, 3) < NEGLIGIBLE
    return "equivalent" if is_small else "barely better" if is_slight else verdict


def formula_words(account: Account) -> str:
    if not (own := account.summary.plain_formula) or not (verdict := formula_verdict(account)):
        return ""
    change = estimate_words(Figure(own.difference, own.interval), 0, sign="+")
    return (
        f"{_AGAINST_FORMULA[verdict]} a plain regression, whose {account.ranking_words} is "
        f"{number(own.estimate)}: the difference is {change}."
    )


def formula_advice(account: Account) -> str:
    is_beaten = formula_verdict(account) in ("", "better")
    return "" if is_beaten else "For that formula, run again with --model regression."


def sites_words(account: Account) -> str:
    summary = account.summary
    if not summary.sites:
        return _withheld_words(account, "sites")
    how = "By site" if account.is_external else "At a site left out of training"
    if (pooled := summary.pooled_sites) is None:
        text = f"{how}, {_range(account, summary.sites)}. Pooling needs two sites that define it."
    else:
        figure = figure_words(Figure(pooled.estimate, pooled.interval), account.ranking_chance)
        text = f"{how}, the {account.ranking_words} is {figure}, pooled over {pooled.n_sites} sites"
        if pooled.new_site is None:
            text += ", too few to speak for another."
        else:
            text += f". Expect {interval_words(pooled.new_site)} at another."
    return spaced(text, site_risks_words(account), _withheld_words(account, "sites"))


def site_risks_words(account: Account) -> str:
    """Risks that are right over all sites can be wrong at each. Some seem wrong by chance."""
    sites = account.summary.sites.values()
    ratios = [own.calibration.get("observed_expected", UNDEFINED) for own in sites]
    n_off = sum(_verdicts.excludes_one(r) and not _verdicts.is_near_one(r.estimate) for r in ratios)
    if n_off <= 0.15 * len(sites):
        return ""
    return f"Risks are too high or too low at {n_off} of {len(sites)} sites."


def by_words(account: Account) -> str:
    """The columns that make the subgroups."""
    by = str(account.summary.by)
    names = dict.fromkeys(name.partition(" = ")[0] for name in account.summary.subgroups)
    return joined([*map(account.label, names)]) if ", ".join(names) == by else account.label(by)


def subgroups_words(account: Account) -> str:
    parts = account.summary.subgroups
    text = f"By {by_words(account)}, {_range(account, parts)}." if parts else ""
    return spaced(text, _withheld_words(account, "subgroups"))


def development_words(account: Account) -> str:
    if not (then := account.summary.development) or account.ranking not in then.metrics:
        return ""
    figure = figure_words(then.metrics[account.ranking])
    return f"In development the {account.ranking_words} was {figure}{account.development_words()}."


def recalibration_words(account: Account) -> str:
    if not (own := account.summary.recalibrated):
        return ""
    text = (
        f"A new intercept of {number(own.intercept, '.2f')} and slope of {number(own.slope, '.2f')}"
    )
    metric = next(iter(account.calibration_metrics()), account.headline)
    before, after = (number(at.metrics[metric].estimate) for at in (account.summary, own))
    name = account.metric_names[metric]
    return f"{text} take the {name} from {before} to {after}, cross-validated here."


def _says_nothing(share: Figure) -> bool:
    return share.interval[1] - share.interval[0] > _USELESS_WIDTH


def _withheld_words(account: Account, parts: str) -> str:
    if not (count := account.summary.n_withheld.get(parts)):
        return ""
    return f"Not shown, for having fewer than {FEWEST_ROWS} rows: {counted(count, parts[:-1])}."


def _range(account: Account, parts: Mapping[str, Part]) -> str:
    figures = {name: own.metrics[account.ranking] for name, own in parts.items()}
    known = [name for name in figures if not math.isnan(figures[name].estimate)]
    if not known:
        return f"the {account.ranking_words} is undefined in each"
    ordered = sorted(known, key=lambda name: figures[name].estimate)
    low, high = (f"{figure_words(figures[at])} in {quoted(at)}" for at in (ordered[0], ordered[-1]))
    span = f"is {low}" if len(known) == 1 else f"ranges from {low} to {high}"
    return f"the {account.ranking_words} {span}"
