"""The time for which a subject was followed, which ends with the event and so comes after it."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from covey.data._wording import words_of
from covey.data.checks._distinct_values import Tally
from covey.data.checks._giveaways import Hindsight

_UNIT = (
    "time|times|days?|weeks?|wks?|months?|mos?|mths?|mons?|years?|yrs?|duration|dur|length|period|"
    "zeit|dauer|tage|wochen|monate|jahre|tiempo|tempo|dias|meses|anos|duracion|temps|duree|delai|"
    "jours|mois|annees|giorni|mesi|anni|durata|tijd|duur|dagen|maanden|jaren"
)
_EVENT = (
    "events?|death|dead|died|deceased|mortality|relapsed?|recurrence|recur|progression|progressed|"
    "failure|censor|censored|censoring|cens|metastasis|tod|verstorben|rezidiv|ereignis|muerte|"
    "fallecido|exitus|obito|evento|recaida|recidiva|deces|decede|rechute|evenement|decesso|morte|"
    "overleden"
)
_FOLLOWED = (
    "followup|followed|fup|survival|surv|tte|observation|nachbeobachtungs?|beobachtungs|"
    "uberlebens?|ueberlebens?|seguimiento|seguimento|acompanhamento|supervivencia|sobrevida|"
    "sobrevivencia|suivi|survie|sopravvivenza|overleving"
)
_ABBREVIATED = "os|rfs|pfs|dfs|efs|dss|dmfs|ttp|ttr|pfi|dfi|fu|obs"
_FILLER = "overall|disease|specific|free|total|last|known|of|in|de|di|du|del|la|global[e]?|[dmyt]"
# Names are matched with their words run together, since 'rfstime' and 'futime' have just one.
_MORE = f"(?:{_UNIT}|{_FILLER}|{_EVENT}|{_ABBREVIATED})*"
_FOLLOW_UP = re.compile(
    rf"{_MORE}(?:{_FOLLOWED})(?<!observation){_MORE}|"
    rf"{_MORE}(?:(?:{_ABBREVIATED}|{_EVENT}|observation)(?:{_UNIT})|"
    rf"(?:{_UNIT})(?:{_ABBREVIATED}|observation)){_MORE}|"
    rf"(?:{_UNIT}|t)(?:to|until|till|bis|biszum|hasta|ate)?(?:last|first)?"
    rf"(?:{_EVENT}|followup|contact|alive|atrisk)(?:or)?{_MORE}|"
    rf"(?:{_UNIT})(?:observed|(?:on|in|under)(?:study|trial|observation))|"
    r"person(?:time|years?|months|days)|pyrs?|pyears"
)
_BARE_TIME = re.compile(rf"(?:len|n|s|t)?(?:{_UNIT}|{_ABBREVIATED}|fol|t)(?:in)?(?:{_UNIT})?")
_TIME_WORD = re.compile(_UNIT)
_BEFOREHAND = re.compile(
    r"\bage|since|before|prior|previous|\bpre\b|baseline|onset|symptom|histor|smok|educ|school|"
    r"thromb|clot|bleed|react|operat|surg|\balter|\bedad|\bidade|\beta\b|birth|\bper\b|\bold\b"
)
_EVENT_NAME = re.compile(rf"\b(?:{_EVENT}|{_ABBREVIATED}|f?sta(?:t|tus)|vital|alive|surviv\w+)\b")
_UNTIL = re.compile(rf"(?:{_UNIT}|t) (?:to|until|till|bis|hasta) ")
_STAY = re.compile(r"(?:(?:icu|hospital|hosp) )?(?:los|length of stay|stay)(?: days)?")
_MIN_VALUES = _MIN_PILE = 8


def find_follow_up(
    columns: list[Tally], labels: np.ndarray, positive: int | None, target_words: list[Any]
) -> Iterator[Hindsight]:
    """`target_words` are the name of the target, and then those of its classes."""
    is_event = bool(_EVENT_NAME.search(" ".join(words_of(" ".join(map(str, target_words))))))
    own_words = [word[:5] for word in words_of(target_words[0]) if len(word) > 2]
    # As in TIMECVD beside CVD, or days_to_readmission beside readmitted.
    own_time = re.compile(rf"(?:{_UNIT})(?:to|until|till)?(?:{'|'.join(own_words) or '$.'})")
    for column in columns:
        if not column.is_numeric or len(column.values) < _MIN_VALUES or column.values[0] < 0:
            continue
        if column.values[0] > 0.6 * column.values[-1]:  # a year, or a gene with such a name
            continue
        words = [word for word in column.words if not word.isdigit()]
        name = "".join(words)[:40]
        if _FOLLOW_UP.fullmatch(name):
            yield Hindsight(column.name, "is a follow-up time", True)
            continue
        if _BEFOREHAND.search(" ".join(words)):
            continue
        if is_event and _STAY.fullmatch(" ".join(words)):
            yield Hindsight(column.name, "is a length of stay, which the event may end", False)
            continue
        is_own, is_until = bool(own_time.match(name)), bool(_UNTIL.match(" ".join(words)))
        is_bare = words == column.words and bool(_BARE_TIME.fullmatch(name))
        is_time = is_bare or is_own or any(map(_TIME_WORD.fullmatch, words))
        if not (is_time or is_event or column.sizes[-1] >= _MIN_PILE):
            continue
        counts = column.by_class(labels)[1:]
        # Where 1 marks the censored, the positive class is not the event.
        ways = [] if positive is None else [positive, *[1 - positive] * (is_event and is_time)]
        event = next((label for label in ways if _comes_sooner(counts, label)), None)
        is_closed = event is not None and _ends_with_the_study(column.values, counts, event)
        is_bounded = event is not None and _has_no_tail(column.values, counts, event)
        signs = is_event + (event is not None) + is_closed
        if (is_bare and signs >= 2) or (is_own and event is not None):
            yield Hindsight(column.name, "is a follow-up time", True)
        elif (
            is_closed
            or (is_bare and signs)
            or (is_until and event is not None)
            or (is_time and signs >= 2)
            or (is_event and is_bounded)
        ):
            yield Hindsight(column.name, "looks like a follow-up time", False)


def _comes_sooner(counts: np.ndarray, event: int) -> bool:
    """Whether that class has the smaller values, by the rank-sum test at about 1%."""
    own, others = counts[:, event], counts[:, 1 - event]
    n_pairs = own.sum() * others.sum()
    later = own @ (others.cumsum() - others / 2)
    return bool(later < n_pairs / 2 - 2.4 * np.sqrt(n_pairs * (counts.sum() + 1) / 12))


def _ends_with_the_study(values: np.ndarray, counts: np.ndarray, event: int) -> bool:
    """Whether those without the event pile up at the last value, and the others spread below it.

    A test's top score also has a pile, but the scores just below it are common too.
    """
    own, others = counts[:, event], counts[:, 1 - event]
    is_pile = others[-1] >= max(0.25 * others.sum(), _MIN_PILE) and own[-1] <= 0.05 * own.sum()
    is_alone = others[:-1][values[:-1] > 0.85 * values[-1]].sum() < 0.35 * others[-1]
    return bool(is_pile and is_alone and _quantile(values, own, 0.2) < 0.4 * values[-1])


def _has_no_tail(values: np.ndarray, counts: np.ndarray, event: int) -> bool:
    """Whether events crowd towards zero, while the others reach evenly to an abrupt end.

    That end is the study's. A measurement that crowds towards zero has a long tail instead.
    """
    own, others, last = counts[:, event], counts[:, 1 - event], values[-1]
    if len(values) < 25 or min(own.sum(), others.sum()) < 15:
        return False
    is_early = (
        _quantile(values, own, 0.25) < 0.2 * last and _quantile(values, own, 0.5) < 0.4 * last
    )
    return is_early and _quantile(values, others, 0.85) > 0.68 * last


def _quantile(values: np.ndarray, counts: np.ndarray, share: float) -> float:
    return float(values[counts.cumsum().searchsorted(share * counts.sum())])
