"""A summary in plain words, for the terminal and the report's first screen."""

import math
import textwrap
from collections.abc import Sequence
from functools import partial

from covey.data import quoted
from covey.evaluation._clinical_wording import (
    Summary,
    accuracy_caveat,
    baseline_words,
    calibration_words,
    cut_off_advice,
    cut_off_words,
    decision_words,
    development_words,
    is_external,
    leads_with_auc,
    recalibration_words,
    sites_words,
    subgroups_words,
)
from covey.evaluation._more_rows import more_rows_words
from covey.models import family_named
from covey.stats import AUC, METRICS, NPV, PRECISION, RECALL, SPECIFICITY, Metric, shown_beside

_VERDICTS = {
    "better": "Tuning beat the default",
    "worse": "Tuning did worse than the default",
    "equivalent": "Tuning made no difference that matters",
    "inconclusive": "These rows cannot tell whether tuning beat the default",
}
_LABEL_WIDTH, _LINE_WIDTH = 11, 99


def plain_words(summary: Summary, n_lines: float = math.inf) -> str:
    """The result as labelled lines, of which there should be at most `n_lines`."""
    is_new = is_external(summary)
    lines: dict[str, Sequence[str | None]] = {
        "Target": [target_words(summary)],
        "Estimate": _estimate_lines(summary),
        "Ask": reliance_words(summary),
        "Chance": [chance_words(summary)],
        "Before": [development_words(summary)],
        "Cut-off": _cut_off_lines(summary),
        "Risks": [calibration_words(summary)],
        "Updated": [recalibration_words(summary)],
        "Baseline": [baseline_words(summary)],
        "Sites": [sites_words(summary)],
        "Subgroups": [subgroups_words(summary)],
        "More rows": more_rows_words(summary),
        "Chosen": chosen_words(summary),
        "Tuning": [] if is_new else [tuning_words(summary)],
    }
    wrapped = {label: _wrapped(label, texts) for label, texts in lines.items()}
    is_plain = summary["better_than_chance"] and not summary["permutations"]
    # The report has all of it, so what matters least gives way to keep to one screen.
    for label in "Chosen", "More rows", "Tuning", *["Chance"] * is_plain:
        if sum(map(len, wrapped.values())) > n_lines:
            del wrapped[label]
    return "\n".join(line for own in wrapped.values() for line in own)


def _wrapped(label: str, texts: Sequence[str | None]) -> list[str]:
    width = _LINE_WIDTH - _LABEL_WIDTH
    wrap = partial(textwrap.wrap, width=width, break_on_hyphens=False)
    lines = [line for text in texts if text for line in wrap(text)]
    return [("" if at else label).ljust(_LABEL_WIDTH) + line for at, line in enumerate(lines)]


def _estimate_lines(summary: Summary) -> list[str]:
    headline = summary["metric"]
    lines = {headline: f"{metric_words(summary, headline)}; chance is {summary['chance']:.3f}"}
    lines |= {name: metric_words(summary, name) for name in shown_beside(headline)}
    basis = f"on new rows like these, by {design_words(summary)}"
    if not leads_with_auc(summary):
        return [*lines.values(), basis]
    lines[headline] += f"; {accuracy_caveat(summary)}"
    decided = decision_words(summary, RECALL.name, SPECIFICITY.name)
    return [lines.pop(AUC.name), decided, *lines.values(), basis]


def _cut_off_lines(summary: Summary) -> list[str]:
    if (text := cut_off_words(summary)) is None:
        return []
    names = [RECALL.name, SPECIFICITY.name] * (not leads_with_auc(summary))
    text += f" That gives {decision_words(summary, *names, PRECISION.name, NPV.name)}."
    return [" ".join(filter(None, [text, cut_off_advice(summary)]))]


def capitalised(text: str) -> str:
    """Unlike ``str.capitalize``, this leaves AUC and SVM alone."""
    return text[:1].upper() + text[1:]


def target_words(summary: Summary) -> str:
    classes = ", ".join(f"{name} ({count})" for name, count in summary["classes"].items())
    text = f"{summary['target']}: {classes}" if summary.get("target") else classes
    if summary["positive"] is not None:
        text += f". The positive class is {summary['positive']}"
    return f"{text}. {summary['n_rows']:,} rows, {summary['n_features']:,} features."


def metric_words(summary: Summary, name: str) -> str:
    metric, words = summary["metrics"][name], METRICS[name].words
    if metric["estimate"] is None:
        return f"{words} is undefined on these folds"
    if name == AUC.name and summary["procedure"].get("intervals", {}).get("pooled_auc"):
        words += " of the pooled folds"
    low, high = metric["interval"]
    return f"{words} {metric['estimate']:.3f} (95% interval {low:.2f} to {high:.2f})"


def was_tuned(summary: Summary) -> bool:
    """The verdict alone is "not tuned" also where there was no default to compare with."""
    has_default = summary["tuning"]["verdict"] != "not tuned"
    return has_default or summary["procedure"].get("tunes_itself", False)


def design_words(summary: Summary) -> str:
    procedure = summary["procedure"]
    nested = "nested " * was_tuned(summary)
    text = f"{nested}{procedure['n_folds']}-fold cross-validation"
    if procedure.get("seen_before"):
        return "predicting rows that the model has seen, which flatters"
    if is_external(summary):
        groups = f" in {procedure['n_groups']:,} groups" if procedure["n_groups"] else ""
        return f"external validation on {summary['n_rows']:,} rows{groups}"
    if procedure["own_splits"]:
        text = f"{nested}validation on custom splits"
    elif procedure["n_repeats"] > 1:
        text += f", repeated {procedure['n_repeats']} times"
    if procedure["n_groups"]:
        text += f", keeping each of {procedure['n_groups']:,} groups whole"
    return text


def reliance_words(summary: Summary) -> list[str]:
    """A question, if the result rests mostly on one column."""
    if not (found := summary.get("rests_on")):
        return []
    name = quoted(found["column"])
    what = f"whether {name} is blank. Is that" if found["blank"] else f"one column, {name}. Is it"
    return [
        f"The result rests mostly on {what} known at the time of prediction? If not, drop the "
        "column, since the estimate then flatters."
    ]


def chance_words(summary: Summary) -> str:
    if summary["metrics"][AUC.name]["estimate"] is None:
        text = "No verdict on chance: that needs the AUC, and no test fold holds two classes."
    elif summary["better_than_chance"]:
        text = "Better than chance: the whole interval of the AUC lies above 0.5."
    else:
        text = "Not shown to be better than chance: the interval of the AUC reaches 0.5."
    return f"{text} {permutation_words(summary)}".strip()


def shuffled_metric(summary: Summary) -> Metric:
    """What the shuffled-label test compared."""
    return AUC if summary.get("shuffled_aucs") else METRICS[summary["metric"]]


def permutation_words(summary: Summary) -> str:
    if not (permutations := summary["permutations"]):
        return ""
    count, name = len(permutations["estimates"]), shuffled_metric(summary).words
    runs = f"{count:,} run{'s' * (count > 1)} on shuffled labels"
    return f"Against {runs}, the {name} has p = {permutations['p_value']:.3g}."


def tuning_words(summary: Summary) -> str:
    tuning = summary["tuning"]
    if tuning["verdict"] not in _VERDICTS:
        if was_tuned(summary):
            return "It was tuned inside each fold, but has no default that could be compared."
        return "Nothing was tuned."
    if tuning["difference"] is None or None in tuning["interval"]:
        return f"{_VERDICTS[tuning['verdict']]}."
    low, high = tuning["interval"]
    change = f"{METRICS[summary['metric']].words} {tuning['difference']:+z.3f}"
    return f"{_VERDICTS[tuning['verdict']]}: {change} (95% interval {low:+z.2f} to {high:+z.2f})."


def chosen_words(summary: Summary) -> list[str]:
    """A line for each family of the final model."""
    lines = []
    for name, setting in summary["chosen"].items():
        family = family_named(name)
        share = f"{summary['weights'][name]:.0%} " if len(summary["chosen"]) > 1 else ""
        lines.append(f"{share}{family.noun}: {family.setting_words(setting)}")
    return lines
