"""The first screen's answers on risks, development, a baseline and sites, where they apply."""

from covey.evaluation import (
    Summary,
    baseline_words,
    calibration_verdict,
    capitalised,
    development_words,
    figure_words,
    is_external,
    mean_risk_words,
    recalibration_words,
    site_risks_words,
    sites_words,
)
from covey.report._answers import Answer
from covey.stats import AUC

_ADDS = {
    "better": "Yes",
    "worse": "No, it does worse",
    "equivalent": "Nothing that matters",
    "inconclusive": "These rows cannot tell",
}


def calibration_answer(summary: Summary) -> Answer | None:
    if (verdict := calibration_verdict(summary)) is None:
        return None
    slope = figure_words(summary["calibration"]["slope"], "z.2f")
    sentences = [f"{capitalised(mean_risk_words(summary))}. The calibration slope is {slope}."]
    is_off, at_sites = verdict.startswith("Risks"), site_risks_words(summary)
    sentences += filter(None, [at_sites, recalibration_words(summary)])
    verdict = "Not at every site" if at_sites and not is_off else verdict
    return Answer("Can its risks be believed?", verdict, sentences, is_off or bool(at_sites))


def development_answer(summary: Summary) -> Answer | None:
    if (words := development_words(summary)) is None:
        return None
    then, now = (own["metrics"][AUC.name]["estimate"] for own in (summary["development"], summary))
    verdict = f"AUC {now:.2f}" + ("" if then is None else f", against {then:.2f}")
    return Answer("How does that compare with development?", verdict, [words])


def baseline_answer(summary: Summary) -> Answer | None:
    if (words := baseline_words(summary)) is None:
        return None
    verdict = summary["baseline"]["verdict"]
    return Answer("Does it add to the baseline?", _ADDS[verdict], [words], verdict != "better")


def sites_answer(summary: Summary) -> Answer | None:
    if (words := sites_words(summary)) is None:
        return None
    question = "Does it hold across sites?" if is_external(summary) else "And at another site?"
    if (pooled := summary["pooled_sites"]) is None:
        return Answer(question, "No pooled figure", [words], True)
    is_doubtful = (pooled["new_site"] or pooled["interval"])[0] <= 0.5
    return Answer(question, f"AUC {pooled['estimate']:.3f}", [words], is_doubtful)
