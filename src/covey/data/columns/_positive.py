"""Which of two classes is the positive one, by what their names say."""

from typing import Any

from covey.data._wording import vocabulary, words_of
from covey.data.columns._cells import as_number

_POSITIVE = vocabulary(
    "yes true positive pos case cases patient patients event events present detected died die dead "
    "death deceased expired fatal disease diseased ill sick affected infected abnormal "
    "pathological malignant cancer tumor tumour carcinoma relapse relapsed recurrence recurred "
    "progression progressed metastatic responder response treated exposed mutant mutated "
    "ja wahr positiv fall krank verstorben tot maligne si sim verdadero positivo positiva caso "
    "enfermo doente fallecido muerto obito maligno oui vrai positif cas malade decede malin malato "
    "readmitted deceduto positief ziek overleden tak evet kylla да 是 有 阳性 陽性 はい 예 "
    "presence severe adverse fraud spam"
)
_NEGATIVE = vocabulary(
    "false negative neg control controls ctrl ctl hc absent alive live living survived survivor "
    "survive censored healthy well normal benign placebo sham wt wildtype "
    "absence favorable favourable "
    "falsch negativ kontrolle gesund lebend benigne falso negativo negativa controle controllo "
    "sano saudavel vivo benigno faux negatif temoin sain vivant benin negatief gezond 阴性 陰性"
)
_NEGATIONS = vocabulary(
    "no not non none never without free nein nicht kein nao pas sin nee nie нет 否 无 いいえ 아니오"
)
_PREFIXES = ("non", "un", "in", "a", "not", "no", "n")
_BESIDE_N = frozenset("yjsopt")  # yes, ja, si, oui, positive and tumour


def named_positive(first: Any, second: Any) -> int | None:
    """0 or 1; or None if the names say nothing, as with 'ALL' and 'AML', or 1 and 2."""
    one, other = _sign(str(first), str(second)), _sign(str(second), str(first))
    return None if one == other else int(other > one)


def _sign(name: str, rival: str) -> int:
    """1 for the name of something present, -1 for that of its absence, and otherwise 0."""
    name, rival = name.strip(), rival.strip()
    number, rival_number = as_number(name), as_number(rival)
    if number is not None and rival_number is not None:
        return -1 if number in (0, -1) and rival_number > 0 else 0
    if "+" in name and name.replace("+", "-") == rival.replace("−", "-"):
        return 1
    if name.endswith("+") and rival.endswith(("-", "−")):
        return 1
    words, rival_words = words_of(name), words_of(rival)
    if len(name) == len(rival) == 1 and (name + rival).isascii():
        pair = name.lower(), rival.lower()
        return -int(pair == ("f", "t") or (pair[0] == "n" and pair[1] in _BESIDE_N))
    own = set(words).difference(rival_words)
    is_negated = not own.isdisjoint(_NEGATIONS)
    if "".join(words) in [prefix + "".join(rival_words) for prefix in _PREFIXES]:
        is_negated, words = True, rival_words
    if is_negated:  # "not survived" is the event
        return 2 if not _NEGATIVE.isdisjoint(words) and own.isdisjoint(_NEGATIVE) else -2
    if not own.isdisjoint(_NEGATIVE):  # "disease control" is a control
        return -1
    return 1 if not own.isdisjoint(_POSITIVE) else -int("0" in own and "1" in rival_words)
