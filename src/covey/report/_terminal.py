"""A study's results as a screen of labelled lines."""

import math
import textwrap
from collections.abc import Sequence
from functools import partial

from covey.report import _sentences as say
from covey.report._account import Account
from covey.report._words import spaced
from covey.report.sections import regression_of, separation_words

_CHANCE = {
    "better": "Better than chance",
    "worse": "Worse than chance",
    "undefined": "No verdict on chance",
}
_TUNING = {
    "better": "Tuning beat the default",
    "worse": "Tuning did worse than the default",
    "barely better": "Tuning gained too little to matter",
    "barely worse": "Tuning lost too little to matter",
    "equivalent": "Tuning made no difference that matters",
    "inconclusive": "These rows cannot tell whether tuning beat the default",
}
_LABEL_WIDTH, _LINE_WIDTH = 11, 99


def plain_words(account: Account, n_lines: float = math.inf) -> str:
    """There should be at most `n_lines`."""
    summary = account.summary
    chance = _CHANCE.get(say.chance_verdict(account), "Not shown to be better than chance")
    lines: dict[str, Sequence[str]] = {
        "Target": [say.target_words(account), say.selection_words(account)],
        "Estimate": [
            *account.estimate_lines(),
            f"on new rows like these, by {say.design_words(account)}",
        ],
        "Ask" if "?" in (reliance := say.reliance_words(account)) else "Note": [reliance],
        "Chance": [
            spaced(f"{chance}: {say.chance_words(account)}", say.permutation_words(account))
        ],
        "Before": [say.development_words(account)],
        **{label: [text] for label, text in account.lines().items()},
        "Risks": [say.calibration_words(account)],
        "Updated": [say.recalibration_words(account)],
        "Baseline": [say.baseline_words(account)],
        "Sites": [say.sites_words(account)],
        "Subgroups": [say.subgroups_words(account)],
        "Effects": [separation_words(found)] if (found := regression_of(account)) else [],
        "Size": [summary.sample_size.words()] if summary.sample_size else [],
        "Formula": [spaced(say.formula_words(account), say.formula_advice(account))],
        "More rows": [account.more_rows_words()],
        "Chosen": _chosen(account),
        "Tuning": [] if account.is_external else [_tuning(account)],
    }
    wrapped = {label: _wrapped(label, texts) for label, texts in lines.items()}
    is_plain = summary.better_than_chance and not summary.permutations
    # The report has all of it, so what matters least gives way to keep to one screen.
    is_large = bool(summary.sample_size and summary.sample_size.is_enough)
    for label in "Chosen", "More rows", "Tuning", *["Size"] * is_large, *["Chance"] * is_plain:
        if sum(map(len, wrapped.values())) > n_lines:
            del wrapped[label]
    return "\n".join(line for own in wrapped.values() for line in own).replace("−", "-")


def _wrapped(label: str, texts: Sequence[str]) -> list[str]:
    wrap = partial(textwrap.wrap, width=_LINE_WIDTH - _LABEL_WIDTH, break_on_hyphens=False)
    lines = [line for text in texts for line in wrap(text)]
    return [("" if at else label).ljust(_LABEL_WIDTH) + line for at, line in enumerate(lines)]


def _tuning(account: Account) -> str:
    if not (verdict := _TUNING.get(say.tuning_verdict(account))):
        if say.was_tuned(account):
            return "It was tuned inside each fold, but has no default that could be compared."
        return "Nothing was tuned."
    change, name = say.tuning_change(account), account.metric_names[account.summary.metric]
    return f"{verdict}: {name} {change}." if change else f"{verdict}."


def _chosen(account: Account) -> list[str]:
    """A line for each family of the final model."""
    lines, summary = [], account.summary
    for name, setting in summary.chosen.items():
        family = account.family(name)
        share = f"{summary.weights[name]:.0%} " if len(summary.chosen) > 1 else ""
        lines.append(f"{share}{family.noun}: {family.setting_words(setting)}".removesuffix(": "))
    return lines
