"""The first screen: a reviewer's questions, answered in plain words."""

import re
from dataclasses import dataclass

from covey.evaluation import (
    Summary,
    accuracy_caveat,
    capitalised,
    cut_off_advice,
    cut_off_words,
    decision_words,
    design_words,
    is_external,
    leads_with_auc,
    metric_words,
    more_rows_words,
    permutation_words,
    was_tuned,
)
from covey.report._page import number
from covey.stats import AUC, METRICS, RECALL, SPECIFICITY, shown_beside

_DEFAULTS = {
    "auto": "the same families at their default settings, weighted equally",
    "bagging": "the same ensemble without evolution",
}
_TUNING_VERDICTS = {
    "better": "Yes",
    "worse": "No, it did harm",
    "equivalent": "No difference that matters",
    "inconclusive": "These rows cannot tell",
}
# A reader's warning may point to the cell that caused it.
_QUOTED_CELL = re.compile(r"""row [\d,]+ has (['"])(?:\\.|(?!\1).)*\1""")


@dataclass(frozen=True)
class Answer:
    question: str
    verdict: str
    sentences: list[str]
    is_caution: bool = False
    qualifier: str = ""
    scale: tuple[float, list[float], float] | None = None  # estimate, interval and chance


def performance_answer(summary: Summary) -> Answer:
    question = "How well will it do on new rows, and how sure is that?"
    by_auc = leads_with_auc(summary)
    metric = AUC.name if by_auc else summary["metric"]
    others = dict.fromkeys([*shown_beside(metric), *[summary["metric"]] * by_auc])
    beside = capitalised("; ".join(metric_words(summary, other) for other in others)) + "."
    basis = f"This holds for new rows like these, and is estimated by {design_words(summary)}."
    if summary["estimate"] is None:
        return Answer(question, capitalised(metric_words(summary, metric)), [beside, basis], True)
    figure, chance = summary["metrics"][metric], 0.5 if by_auc else summary["chance"]
    sentences = [_meaning(summary, metric, chance)]
    if cut_off := cut_off_words(summary):
        decided = decision_words(summary, RECALL.name, SPECIFICITY.name)
        sentences[0] += f" {cut_off} That gives {decided}. {cut_off_advice(summary) or ''}".rstrip()
    if by_auc:
        beside += (
            f" Accuracy says little here, as {accuracy_caveat(summary)}: always giving the "
            f"commoner class scores {summary['chance']:.3f}."
        )
    return Answer(
        question,
        f"{capitalised(METRICS[metric].words)} {figure['estimate']:.3f}",
        [*sentences, " ".join([beside, basis, *more_rows_words(summary)])],
        qualifier="95% interval {:.2f} to {:.2f}".format(*figure["interval"]),
        scale=(figure["estimate"], figure["interval"], chance),
    )


def chance_answer(summary: Summary) -> Answer:
    question, auc = "Is it better than chance?", summary["metrics"][AUC.name]
    if auc["estimate"] is None:
        verdict = "No verdict"
        text = "That needs the AUC, and no test fold holds two classes."
    else:
        interval = "The AUC's interval, {:.2f} to {:.2f},".format(*auc["interval"])
        if not summary["better_than_chance"]:
            verdict = "Not shown"
            text = (
                f"{interval} reaches the 0.5 of guessing. There may be no signal, or too few "
                "rows to show it."
            )
        else:
            verdict, text = "Yes", f"{interval} lies wholly above the 0.5 of guessing."
            metric, level = METRICS[summary["metric"]], summary["chance"]
            if summary["estimate"] is not None and not metric.beats(summary["interval"], level):
                text += (
                    f" But the {metric.words} is not shown to beat the "
                    f"{level:.2f} of a rule that ignores the features."
                )
    sentences = [text, *filter(None, [permutation_words(summary)])]
    return Answer(question, verdict, sentences, not summary["better_than_chance"])


def tuning_answer(summary: Summary, *, searched: bool) -> Answer:
    question, tuning = "Did tuning help?", summary["tuning"]
    if tuning["verdict"] not in _TUNING_VERDICTS:
        if searched or was_tuned(summary):
            text = "The estimator has no default settings at which it could be fitted."
            return Answer(question, "Not measured", [text])
        text = "No search over settings was recorded, so there is no default to compare with."
        return Answer(question, "Nothing to compare", [text])
    name, rival = METRICS[summary["metric"]].words, default_words(summary)
    if tuning["difference"] is None:
        text = f"The {name} is undefined in single folds, so it cannot be set against {rival}."
    else:
        low, high = (number(end, "+.2f") for end in tuning["interval"])
        text = (
            f"Against {rival}, the {name} changed by {number(tuning['difference'], '+.3f')} "
            f"(95% interval {low} to {high})."
        )
    verdict = tuning["verdict"]
    return Answer(question, _TUNING_VERDICTS[verdict], [text], verdict == "worse")


def data_answer(summary: Summary, *, show_ids: bool) -> Answer:
    """A file and a frame have been checked, but an array has not."""
    question, warnings = "What is suspect in the data?", summary["warnings"]
    if warnings:
        if not show_ids:
            warnings = [_QUOTED_CELL.sub("one row has text", warning) for warning in warnings]
        verdict = f"{len(warnings)} point{'s' * (len(warnings) > 1)} to check"
        return Answer(question, verdict, warnings, True)
    if "data" not in summary and not summary["procedure"].get("checked"):
        text = "The table itself was not examined. A DataFrame would be, or use covey check."
        return Answer(question, "Not checked", [text])
    if is_external(summary):
        text = (
            "The checks compare each column with development, as far as the model describes it. "
            "They cannot see whether some of these subjects were in development too."
        )
        return Answer(question, "Nothing found", [text])
    text = (
        "The checks look for related rows, wild cells, rare classes and columns that give the "
        "answer away. They cannot see batch effects, or features chosen with these labels."
    )
    return Answer(question, "Nothing found", [text])


def default_words(summary: Summary) -> str:
    """What the tuned model was compared with."""
    return _DEFAULTS.get(summary["procedure"]["model"], "its default settings")


def _meaning(summary: Summary, metric: str, chance: float) -> str:
    positive, figure = summary["positive"], summary["metrics"][metric]
    return METRICS[metric].meaning.format(
        low=figure["interval"][0],
        high=figure["interval"][1],
        chance=chance,
        percent=_percent(figure["estimate"]),
        chance_percent=_percent(chance),
        commonest=max(summary["classes"], key=summary["classes"].get),
        subject="a class" if positive is None else f"“{positive}”",
        averaged=", averaged over the classes" if positive is None else "",
    )


def _percent(share: float) -> str:
    """Rounding never makes a perfect score."""
    return f"{share:.0%}" if share < 0.99 or share == 1 else f"{int(share * 1000) / 1000:.1%}"
