"""A journal's words for covey's: participants and predictors, and each column's label."""

import re
from collections.abc import Iterator

from covey.data import quoted
from covey.report._account import Account

_NOUNS = {"feature": "predictor", "column": "variable", "label": "outcome"}
_PHRASES = {
    "(95% interval ": "(95% CI ",
    "These rows cannot": "These data cannot",
    "The rows studied": "Participants",
    "training rows'": "training data's",
    "training rows": "training data",
    "test rows": "test data",
    "Precision (PPV), recall (sensitivity),": "Predictive values, sensitivity,",
}
_CELLS = {
    "95% interval": "95% CI",
    "(blank)": "Missing",
    "If blank": "If missing",
    "Figure": "Measure",
    "Recall": "Sensitivity",
    "Precision": "Positive predictive value",
}
_MOST_NAMES = 200
_NOUN = r"\b(?P<article>[Aa] )?(?P<noun>(?i:row|feature|column|label))(?P<plural>s?)\b"


class JournalWords:
    """Rewords a text, but never what the user wrote: a column called "row count" stays that."""

    def __init__(self, account: Account) -> None:
        # Where several rows are one person's, a row is no participant.
        row = "observation" if account.summary.procedure.n_groups else "participant"
        self._nouns = _NOUNS | {"row": row}
        self._names = {name: account.label(name) for name in _users_text(account)}
        self._fixed = dict(_PHRASES)
        for name, label in self._names.items():
            self._fixed |= {quoted(name): label, f"“{name}”": f"“{label}”"}
            if re.search(_NOUN, name) and not re.fullmatch(_NOUN, name):
                self._fixed[name] = name
        fixed = sorted(self._fixed, key=len, reverse=True)
        self._pattern = re.compile("|".join([*map(re.escape, fixed), _NOUN]))

    def __call__(self, text: str) -> str:
        # A term or a subgroup starts with its column, as in "smoker = yes".
        for joint in " = ", ": ":
            column, _, rest = text.partition(joint)
            if rest and column in self._names:
                return self._names[column] + joint + rest
        if text in self._names:
            return self._names[text]
        return _CELLS.get(text) or self._pattern.sub(self._swapped, text)

    def _swapped(self, found: re.Match[str]) -> str:
        if not found["noun"]:
            return self._fixed[found[0]]
        noun = self._nouns[found["noun"].lower()]
        article = found["article"] or ""
        if article and noun[0] in "aeiou":
            article = f"{article[0]}n "
        return article + (noun.capitalize() if found["noun"].istitle() else noun) + found["plural"]


def _users_text(account: Account) -> Iterator[str]:
    """Of a wide table's thousands of names, only those that could be reworded."""
    summary, details = account.summary, account.details
    is_narrow = len(details.features) <= _MOST_NAMES
    yield from (name for name in details.features if is_narrow or re.search(_NOUN, name))
    yield from (*details.variables, *details.variables.values())
    yield from (*account.strata, *summary.sites, *summary.subgroups)
    yield from filter(
        None, [summary.target, summary.data, summary.groups, summary.site, summary.by]
    )
    yield from summary.baseline.columns if summary.baseline else ()
    for own in details.characteristics:
        yield from (own.column, *(own.all.counts or ()))
