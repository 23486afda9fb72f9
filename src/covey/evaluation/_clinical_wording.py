"""Sentences on cut-offs, calibration, baselines and sites. Each is None where nothing applies."""

from collections.abc import Mapping
from typing import Any

from covey.data import listing, quoted
from covey.stats import ACCURACY, AUC, BRIER, NPV, PRECISION, RECALL, SPECIFICITY

Summary = Mapping[str, Any]

# What clinicians call the metrics that a cut-off decides.
CLINICAL_NAMES = {
    RECALL.name: "sensitivity",
    SPECIFICITY.name: "specificity",
    PRECISION.name: "PPV",
    NPV.name: "NPV",
}
ADDED_VALUE = {
    "better": "The model ranks rows better than the baseline",
    "worse": "The model ranks rows worse than the baseline",
    "equivalent": "The model adds nothing that matters to the baseline",
    "inconclusive": "These rows cannot tell whether the model adds to the baseline",
}
_RARE = 0.2
# Of a calibration slope or ratio, whose ideal is 1.
_NEAR, _GROSS = 0.8, 0.5


def figure_words(figure: Mapping[str, Any], form: str = ".2f") -> str:
    """As in "0.82 (0.71 to 0.89)"."""
    if figure["estimate"] is None:
        return "undefined"
    low, high = ("∞" if end is None else format(end, form) for end in figure["interval"])
    return f"{figure['estimate']:{form}} ({low} to {high})"


def risk_words(risk: float) -> str:
    """A cut-off, with the digits that it takes to tell it from 0 and 1."""
    return f"{risk:.3g}" if risk < 0.999 else f"{risk:.6f}".rstrip("0")


def is_external(summary: Summary) -> bool:
    return bool(summary["procedure"].get("external"))


def leads_with_auc(summary: Summary) -> bool:
    """Whether a headline of accuracy would mislead: a class is rare, or a cut-off ignores it."""
    if (
        summary["metric"] != ACCURACY.name
        or summary["positive"] is None
        or "cut_off" not in summary
    ):
        return False
    is_rare = min(summary["classes"].values()) < _RARE * summary["n_rows"]
    has_auc = summary["metrics"][AUC.name]["estimate"] is not None
    return has_auc and (is_rare or summary["cut_off"] is not None)


def accuracy_caveat(summary: Summary) -> str:
    return "it is not the aim" if summary["cut_off"] else "a class is rare"


def cut_off_words(summary: Summary) -> str | None:
    if summary.get("threshold") is None:
        return None
    text = f"A risk of {risk_words(summary['threshold'])} or more is called {summary['positive']}"
    if (wish := summary["cut_off"]) and wish["aim"] != "threshold":
        where = "in development" if is_external(summary) else "inside each fold"
        text += f", as chosen {where} for a {wish['aim']} of {wish['value']:g}"
    return f"{text}."


def cut_off_advice(summary: Summary) -> str | None:
    """For a default cut-off that misses most of a rare outcome."""
    is_default = leads_with_auc(summary) and not summary["cut_off"] and not is_external(summary)
    if is_default and (summary["metrics"][RECALL.name]["estimate"] or 0) < 0.5:
        return "To miss fewer, set the cut-off with --sensitivity or --threshold."
    return None


def decision_words(summary: Summary, *names: str) -> str:
    """What the model's own decisions give, in clinicians' terms."""
    figures = summary["metrics"]
    return ", ".join(f"{CLINICAL_NAMES[name]} {figure_words(figures[name])}" for name in names)


def calibration_verdict(summary: Summary) -> str | None:
    """The faults that the intervals show, or that they show none, or cannot tell."""
    figures = summary.get("calibration")
    if not figures or figures["observed_expected"]["estimate"] is None:
        return None
    faults, ratio, slope = [], figures["observed_expected"], figures["slope"]
    if _excludes_one(ratio):
        faults.append(_too_high_or_low(1 / ratio["estimate"]))
    # Without a signal the slope is noise, and pooling the folds even biases it.
    if summary["better_than_chance"] and _excludes_one(slope):
        faults.append("too extreme" if slope["estimate"] < 1 else "too near the average")
    if faults:
        return f"Risks are {' and '.join(faults)} here"
    # An interval that holds 1 reassures only if it also rules out a gross fault.
    is_near = _is_near_one(ratio) and _is_near_one(slope)
    if is_near and min(ratio["interval"][0], slope["interval"][0]) > _GROSS:
        return "No miscalibration in mean or slope"
    return "These rows cannot tell whether risks are right"


def mean_risk_words(summary: Summary) -> str:
    risk = summary["mean_risk"]
    form = ".0%" if min(risk.values()) >= 0.1 else ".1%"
    return f"{risk['predicted']:{form}} predicted on average, {risk['observed']:{form}} observed"


def calibration_words(summary: Summary) -> str | None:
    if (verdict := calibration_verdict(summary)) is None:
        return None
    slope = figure_words(summary["calibration"]["slope"], "z.2f")
    return f"{verdict}: {mean_risk_words(summary)}; slope {slope}."


def baseline_words(summary: Summary) -> str | None:
    if not (own := summary.get("baseline")):
        return None
    if own["difference"] is None:
        return f"{ADDED_VALUE[own['verdict']]}: the AUC is undefined on these folds."
    low, high = own["interval"]
    return (
        f"{ADDED_VALUE[own['verdict']]} of {listing(own['columns'])}, whose AUC is "
        f"{own['estimate']:.3f}: the difference is {own['difference']:+z.3f} (95% interval "
        f"{low:+z.2f} to {high:+z.2f})."
    )


def sites_words(summary: Summary) -> str | None:
    if not (sites := summary.get("sites")):
        return None
    how = "By site" if is_external(summary) else "At a site left out of training"
    if (pooled := summary["pooled_sites"]) is None:
        text = f"{how}, {_auc_range(sites)}. Pooling needs two sites with two classes each."
    else:
        text = f"{how}, the AUC is {figure_words(pooled)}, pooled over {pooled['n_sites']} sites"
        if pooled["new_site"] is None:
            text += ", too few to speak for another."
        else:
            text += ". Expect {:.2f} to {:.2f} at another.".format(*pooled["new_site"])
    return " ".join(filter(None, [text, site_risks_words(summary)]))


def site_risks_words(summary: Summary) -> str | None:
    """Risks that are right over all sites can be wrong at each. Some seem wrong by chance."""
    figures = [own["calibration"] for own in (summary.get("sites") or {}).values()]
    ratios = [own["observed_expected"] for own in figures if own]
    n_off = sum(_excludes_one(own) and not _is_near_one(own) for own in ratios)
    if n_off <= 0.15 * len(figures):
        return None
    return f"Risks are too high or too low at {n_off} of {len(figures)} sites."


def subgroups_words(summary: Summary) -> str | None:
    if not (subgroups := summary.get("subgroups")):
        return None
    return f"By {summary['by']}, {_auc_range(subgroups)}."


def development_words(summary: Summary) -> str | None:
    if "metrics" not in (then := summary.get("development") or {}):
        return None
    text = f"In development the AUC was {figure_words(then['metrics'][AUC.name])}"
    if (positive := summary["positive"]) is not None:
        shares = (own["classes"][positive] / own["n_rows"] for own in (then, summary))
        text += f", and {next(shares):.0%} of rows were {positive} against {next(shares):.0%} here"
    return f"{text}."


def recalibration_words(summary: Summary) -> str | None:
    if not (own := summary.get("recalibrated")):
        return None
    return (
        f"A new intercept of {own['intercept']:z.2f} and slope of {own['slope']:.2f} take the "
        f"Brier score from {summary['metrics'][BRIER.name]['estimate']:.3f} to "
        f"{own['metrics'][BRIER.name]['estimate']:.3f}, cross-validated here."
    )


def _excludes_one(figure: Mapping[str, Any]) -> bool:
    low, high = figure["interval"]
    return low is not None and high is not None and not low <= 1 <= high


def _is_near_one(figure: Mapping[str, Any]) -> bool:
    return figure["estimate"] is not None and _NEAR <= figure["estimate"] <= 1 / _NEAR


def _too_high_or_low(times: float) -> str:
    """Of risks that are so many `times` what is observed. More digits would be false precision."""
    if times >= 2:
        return f"about {round(times, times < 10):,g} times as high as they should be"
    step = 10 if abs(times - 1) >= 0.2 else 5 if abs(times - 1) >= 0.05 else 1
    percent = min(max(step * round(100 * abs(times - 1) / step), 1), 99 if times < 1 else 100)
    return f"about {percent}% too {'high' if times > 1 else 'low'}"


def _auc_range(parts: Mapping[str, Any]) -> str:
    figures = {name: own["metrics"][AUC.name] for name, own in parts.items()}
    known = [name for name in figures if figures[name]["estimate"] is not None]
    if not known:
        return "there is no AUC, as each has one class"
    ordered = sorted(known, key=lambda name: figures[name]["estimate"])
    low, high = (
        f"{figure_words(figures[name])} in {quoted(name)}" for name in (ordered[0], ordered[-1])
    )
    return f"the AUC is {low}" if len(known) == 1 else f"the AUC ranges from {low} to {high}"
