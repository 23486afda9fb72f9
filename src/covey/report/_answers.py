"""The first screen: a reviewer's questions, answered in plain words."""

import math

from covey.report import _sentences as say
from covey.report._account import Account
from covey.report._contents import Answer
from covey.report._words import capitalised, interval_words, number, point_words, spaced
from covey.report.sections import sample_size_words

_CHANCE = {"better": "Yes", "worse": "No, it is worse", "undefined": "No verdict"}
_TUNING = {
    "better": "Yes",
    "worse": "No, it did harm",
    "barely better": "Too little to matter",
    "barely worse": "No difference that matters",
    "equivalent": "No difference that matters",
    "inconclusive": "These rows cannot tell",
}
_ADDS = _TUNING | {"worse": "No, it does worse", "equivalent": "Nothing that matters"}


def headline_answer(account: Account) -> Answer:
    question, metric = "How well will it do on new rows, and how sure is that?", account.headline
    beside = capitalised("; ".join(map(account.metric_words, account.beside))) + "."
    basis = f"This holds for new rows like these, and is estimated by {say.design_words(account)}."
    figure, chance = account.figure(metric), account.headline_chance
    if math.isnan(figure.estimate):
        return Answer(question, capitalised(account.metric_words(metric)), [beside, basis], True)
    rest = spaced(beside, account.headline_remark(), basis, account.more_rows_words())
    is_share = all(0 <= value <= 1 for value in (*figure.interval, chance))
    return Answer(
        question,
        f"{capitalised(account.metric_names[metric])} {point_words(figure, precise=True)}",
        [spaced(account.meaning(), say.selection_words(account)), rest],
        qualifier=f"95% interval {interval_words(figure.interval, chance)}",
        scale=(figure.estimate, figure.interval, chance) if is_share else None,
    )


def verdicts(account: Account) -> list[Answer]:
    found = [
        _chance(account),
        _risks(account),
        *account.answers(),
        _development(account),
        _baseline(account),
        _sites(account),
        _size(account),
        _formula(account),
        None if account.is_external else _tuning(account),
    ]
    return [answer for answer in found if answer]


def data_answer(account: Account) -> Answer:
    """A file and a frame have been checked, but an array has not."""
    question, summary = "What is suspect in the data?", account.summary
    if points := summary.warnings:
        verdict = f"{len(points)} point{'s' * (len(points) > 1)} to check"
        return Answer(question, verdict, points, True)
    if summary.data is None and not summary.procedure.checked:
        text = "The table itself was not examined. A DataFrame would be, or use covey check."
        return Answer(question, "Not checked", [text])
    text = (
        "The checks compare each column with development, as far as the model describes it."
        if account.is_external
        else "The checks look for related rows, wild cells, missing codes and columns that give "
        "the answer away. They cannot see what was done to the table with these outcomes."
    )
    return Answer(question, "Nothing found", [text])


def _chance(account: Account) -> Answer:
    verdict, text = say.chance_verdict(account), capitalised(say.chance_words(account))
    metric, level = account.summary.metric, account.summary.chance
    if verdict == "inconclusive":
        text += " There may be no signal, or too few rows to show it."
    elif verdict == "better" and not account.beats(metric, level):
        text += (
            f" But the {account.metric_names[metric]} is not shown to beat the "
            f"{number(level, '.2f')} of a rule that ignores the features."
        )
    sentences = [text, *filter(None, [say.permutation_words(account)])]
    answer = _CHANCE.get(verdict, "Not shown")
    return Answer("Is it better than chance?", answer, sentences, verdict != "better")


def _risks(account: Account) -> Answer | None:
    if not (verdict := say.risks_verdict(account)):
        return None
    means, slope = capitalised(say.mean_risk_words(account)), say.slope_words(account)
    is_off, at_sites = verdict.startswith("Risks"), say.site_risks_words(account)
    sentences = [f"{means}. The calibration slope is {slope}."]
    sentences += filter(None, [at_sites, say.recalibration_words(account)])
    verdict = "Not at every site" if at_sites and not is_off else verdict
    return Answer("Can its risks be believed?", verdict, sentences, is_off or bool(at_sites))


def _development(account: Account) -> Answer | None:
    then, words = account.summary.development, say.development_words(account)
    if not (then and words):
        return None
    now, before = (
        number(own.metrics[account.ranking].estimate, ".2f") for own in (account.summary, then)
    )
    verdict = f"{capitalised(account.ranking_words)} {now}, against {before}"
    return Answer("How does that compare with development?", verdict, [words])


def _baseline(account: Account) -> Answer | None:
    if not (verdict := say.baseline_verdict(account)):
        return None
    words = say.baseline_words(account)
    return Answer("Does it add to the baseline?", _ADDS[verdict], [words], verdict != "better")


def _size(account: Account) -> Answer | None:
    if (size := account.summary.sample_size) is None:
        return None
    sentences = [sample_size_words(account)]
    verdict = "Yes" if size.is_enough else "Not by Riley's criteria"
    return Answer("Was the study large enough?", verdict, sentences, not size.is_enough)


def _formula(account: Account) -> Answer | None:
    if not (verdict := say.formula_verdict(account)):
        return None
    answer = {"better": "No, the blend is better", "inconclusive": "Perhaps"}.get(verdict, "Yes")
    text = spaced(say.formula_words(account), say.formula_advice(account))
    return Answer("Would a plain formula do?", answer, [text])


def _sites(account: Account) -> Answer | None:
    if not (words := say.sites_words(account)):
        return None
    question = "Does it hold across sites?" if account.is_external else "And at another site?"
    if (pooled := account.summary.pooled_sites) is None:
        return Answer(question, "No pooled figure", [words], True)
    is_doubtful = (pooled.new_site or pooled.interval)[0] <= account.ranking_chance
    verdict = f"{capitalised(account.ranking_words)} {number(pooled.estimate)}"
    return Answer(question, verdict, [words], is_doubtful)


def _tuning(account: Account) -> Answer | None:
    question, verdict = "Did tuning help?", say.tuning_verdict(account)
    if verdict not in _TUNING:
        is_foreign_search = (
            account.details.records[0].chosen and not account.summary.procedure.model
        )
        if is_foreign_search or say.was_tuned(account):
            text = "The estimator has no default settings at which it could be fitted."
            return Answer(question, "Not measured", [text])
        return None
    name, rival = account.metric_names[account.summary.metric], say.default_words(account)
    text = f"The {name} is undefined in single folds, so it cannot be set against {rival}."
    if change := say.tuning_change(account):
        text = f"Against {rival}, the {name} changed by {change}."
    return Answer(question, _TUNING[verdict], [text], verdict == "worse")
