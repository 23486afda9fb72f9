"""Finding the column, or the part of an id, that says which rows come from one subject."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from enum import Enum, IntEnum
from typing import Any

import numpy as np
import pandas as pd

from covey._findings import Answer, Finding, done, question
from covey.data._raw import spell
from covey.data._wording import folded, quoted, vocabulary
from covey.data.checks._distinct_values import Tally
from covey.data.checks._identifiers import is_free_text, is_measured
from covey.data.checks._related_rows import UNRELATED
from covey.data.checks._resemblance import Resemblance, pairs_of
from covey.data.columns._id_names import has_id_name, has_subject_name

STEM = "stem:"
_MIN_SUBJECTS, _MIN_DOUBTFUL = 5, 3
_MIN_UNNAMED = 8  # fewer values are a category, unless the name says otherwise
_PART = re.compile(r"\d+|[^\W\d_]+")
_DIGITS = re.compile(r"\d+")
_CATEGORY_WORDS = vocabulary(
    "ward unit site centre center hospital hosp clinic department dept region country county state "
    "city district zip zipcode postcode postal diagnosis diag dx icd drg atc cpt snomed procedure "
    "drug treatment therapy regimen arm dose batch plate well run lane doctor physician surgeon "
    "provider nurse rater operator device scanner room bed type category class grade stage breed "
    "species strain occupation product visit timepoint age year yr month week day score count "
    "station abteilung klinik zentrum diagnose alter jahr servicio sala centro diagnostico edad "
    "service hopital diagnostic reparto diagnosi afdeling"
)
_NUMBER_WORDS = vocabulary("id no nr num number nummer numero")


class _Hint(IntEnum):
    """What a column's name suggests."""

    CATEGORY = 0
    NOTHING = 1
    ID = 2
    SUBJECT = 3


class _Stem(Enum):
    """Where in an id the subject stands."""

    FIRST = "P01_V2"
    LAST = "V2_P01"
    DIGITS = "10102, for patient 101"


@dataclass(frozen=True)
class Subjects:
    """A division of the rows. It is `partial` if it comes from a part of the column's cells.

    Unless the column `is_id`, it may be a measurement that was taken once for each subject.
    """

    groups: Tally
    is_certain: bool
    _merit: tuple[Any, ...] = ()
    partial: bool = False
    is_id: bool = True

    @property
    def finding(self) -> Finding:
        name, n_groups = self.groups.name, len(self.groups.values)
        rows = f"Rows with the same{' stem in' * self.partial} {quoted(name)}"
        count = f"{n_groups:,} groups in {self.groups.n_present:,} rows"
        about: dict[str, Any] = {"columns": [name], "n_groups": n_groups}
        if self.is_certain:
            text = f"{rows} were taken as one subject's, and stay in one fold: {count}."
            return done("subjects", text, UNRELATED, **about)
        return question(
            "subjects",
            f"{rows} may come from one subject: {count}. Do they?",
            Answer.of("Yes, so keep them in one fold", groups=f"{STEM * self.partial}{name}"),
            Answer.of("No, the rows are unrelated", groups="none"),
            is_id=self.is_id,
            **about,
        )


def find_subjects(
    features: list[Tally],
    others: list[Tally],
    labels: np.ndarray | None,
    *,
    ids: Collection[Any] = (),
    kept: Collection[Any] = (),
) -> Subjects | None:
    """The best division into subjects, by one of the `features` or of the `others` columns.

    `ids` are known to name rows, and the user vouches that those in `kept` do not.
    A missing label is -1.
    """
    resemblance = Resemblance(features, labels)
    found = []
    for column in others + features:
        if column.name in kept or len(column.values) < _MIN_DOUBTFUL:
            continue
        if (
            column.is_numeric
            and not column.is_whole
            and len(column.values) > 0.5 * column.n_present
        ):
            continue
        if column.name not in ids and is_measured(column):
            continue
        hint = _Hint.SUBJECT if column.name in ids else _hint(column)
        if len(column.values) < _MIN_UNNAMED and hint < _Hint.SUBJECT:
            found.append(_by_few_codes(column, hint, resemblance))
            continue
        if not column.is_numeric:
            if isinstance(column.values[0], pd.Timestamp) or (
                hint < _Hint.SUBJECT and is_free_text(column)
            ):
                continue
            column = column.mapped(folded(value) or None for value in column.values)
        found.append(_by_value(column, hint, resemblance))
        # Whatever its name, as with visit_id, text that differs in every row is no category.
        is_distinct = len(column.values) >= 0.9 * column.n_present
        is_id = hint >= _Hint.ID or (is_distinct and not column.is_numeric)
        if (is_id or hint > _Hint.CATEGORY) and len(column.values) >= 0.4 * column.n_present:
            is_id |= is_distinct
            # Rounded amounts repeat, but their first digits join no two of them.
            splits = (own for own in _splits(column) if len(own[0].values) < len(column.values))
            found += [_by_stem(*split, resemblance, is_id=is_id) for split in splits]
    return max(filter(None, found), key=lambda own: (own.is_certain, own._merit), default=None)


def find_stems(ids: Tally, features: list[Tally], labels: np.ndarray | None) -> Subjects | None:
    """The division by the stem of `ids`, of which the user says that it names the subject."""
    found = find_subjects(
        features,
        [ids],
        labels,
        ids=[ids.name],
        kept=[c.name for c in features if c.name != ids.name],
    )
    if found is not None:
        return replace(found, is_certain=True)
    stems = (own for own, _, where in _splits(ids) if where == _Stem.FIRST and _is_spread(own, 2))
    finest = max(stems, key=lambda own: len(own.values), default=None)
    return None if finest is None else Subjects(finest, True, partial=True)


def _hint(column: Tally) -> _Hint:
    if has_subject_name(column.name):
        return _Hint.SUBJECT
    if not _CATEGORY_WORDS.isdisjoint(column.words):
        return _Hint.CATEGORY
    return _Hint.ID if has_id_name(column.name) else _Hint.NOTHING


def _is_spread(column: Tally, least: int) -> bool:
    """Whether values repeat, and yet leave enough groups for folds."""
    sizes = column.sizes
    return len(sizes) >= least and 1 < sizes.max() <= 0.4 * column.n_present


def _by_few_codes(column: Tally, hint: _Hint, resemblance: Resemblance) -> Subjects | None:
    """R1 to R6 may be six animals or six subtypes, so they never earn more than a doubt."""
    if hint == _Hint.CATEGORY or column.is_numeric or not _is_spread(column, _MIN_SUBJECTS):
        return None
    found = _by_value(column, hint, resemblance) if _is_serial(column) else None
    is_close = (
        found and resemblance.distance(column, pairs_of(column), against_adjacent=False) < 0.4
    )
    return replace(found, is_certain=False) if found and is_close else None


def _by_value(column: Tally, hint: _Hint, resemblance: Resemblance) -> Subjects | None:
    if not _is_spread(column, _MIN_DOUBTFUL):
        return None
    n_values, n_rows, is_number = len(column.values), column.n_present, column.is_numeric
    is_serial = _is_serial(column) or (hint >= _Hint.ID and column.is_whole)
    if not is_serial and is_number and not 0.08 * n_rows < n_values <= 0.7 * n_rows:
        return None
    if hint < _Hint.ID and _is_sparse(column) and not _repeats_beyond_chance(column):
        return None
    pairs = pairs_of(column)
    exceptions = 0.45 if is_number and not is_serial else 0.2  # two subjects may be equally tall
    chance = resemblance.chance_of_shared_labels(
        pairs, against_adjacent=is_number, exceptions=exceptions
    )
    # A table has many columns of numbers, so one of them needs more to stand out.
    shares_labels = chance < (1e-5 if is_number and hint < _Hint.ID else 2e-3)
    if is_number and not (is_serial or shares_labels):
        return None
    distance = resemblance.distance(column, pairs, against_adjacent=is_number)
    are_small = n_values**2 >= n_rows
    is_designed = _is_regular(column) or _is_in_blocks(column)
    if is_number and (_is_regular(column) or distance < 1):  # cases may be numbered first
        shares_labels |= resemblance.chance_of_shared_labels(pairs, against_adjacent=False) < 1e-5
    # Of a real category's values a few are common and most are rare.
    is_even = column.sizes.var() < 2 * column.sizes.mean()
    are_related = shares_labels and distance < 0.8

    if hint == _Hint.CATEGORY or (is_number and not is_serial):
        is_likely = are_related and distance < 0.5
        # A hospital number is a patient's, if it has only a few rows.
        is_numbered = is_serial and not _NUMBER_WORDS.isdisjoint(column.words)
        is_certain = is_likely and is_numbered and n_rows <= 6 * n_values
    elif hint == _Hint.SUBJECT:
        # Words under "animal" may be species, and one name that repeats may be a namesake.
        is_coded = is_number or any(map(str.isdigit, str(column.values[0])))
        is_likely = is_coded or are_related or (are_small and n_rows - n_values > 1)
        is_certain = is_likely and n_values >= _MIN_SUBJECTS
    else:
        is_certain = (
            (are_related and (is_serial or are_small))
            or (is_serial and shares_labels and is_even)
            or (is_serial and distance < (0.6 if are_small else 0.4))
            or (is_serial and is_designed and distance < 1 and n_rows <= 8 * n_values)
            or (is_serial and not is_number and n_values >= max(0.8 * n_rows, 20))
        )
        if hint == _Hint.ID and are_small:
            is_certain |= shares_labels or distance < 0.8 or n_values > n_rows / 2
            is_certain |= is_designed and n_rows <= 6 * n_values
        is_likely = are_small and ((shares_labels and is_even) or distance < 0.5)
    if not (is_certain or is_likely):
        return None
    # Patients hold their samples, so of two divisions the coarser is the safe one.
    merit = hint >= _Hint.ID, shares_labels, is_serial and not _is_sparse(column), -n_values
    is_named = hint >= _Hint.ID or not _NUMBER_WORDS.isdisjoint(column.words)
    is_id = is_named or (are_small and not _is_sparse(column) and (is_serial or not is_number))
    return Subjects(column, bool(is_certain), merit, is_id=is_id)


def _by_stem(
    stems: Tally, rests: Tally, where: _Stem, resemblance: Resemblance, *, is_id: bool
) -> Subjects | None:
    """Unless the column `is_id`, its form proves nothing: the stage T2N1M0 has such parts too."""
    is_cut = where == _Stem.DIGITS
    if not _is_spread(stems, _MIN_SUBJECTS) or len(stems.values) > 0.9 * stems.n_present:
        return None
    n_stems, n_rests, n_rows = len(stems.values), len(rests.values), stems.n_present
    # The last digit of a plain serial number takes all ten values, and that of a visit a few.
    if is_cut and n_rests > min(9, stems.sizes.max() + 1):
        return None
    pairs = pairs_of(stems)
    shares_labels = resemblance.chance_of_shared_labels(pairs, against_adjacent=False) < 1e-3
    distance = resemblance.distance(stems, pairs, against_adjacent=True)
    are_small, is_likely = n_stems**2 >= n_rows, shares_labels and distance < 0.8
    if n_stems >= _MIN_UNNAMED and distance < 0.8:
        is_certain = shares_labels or are_small or distance < 0.4
    else:
        # A few tags that follow many stems are visits, tissues or replicates. Tags in front are
        # as often classes or sites that are numbered apart, as in case_1 and control_1.
        are_tagged = 2 * n_rests <= n_stems and where == _Stem.FIRST and _is_serial(stems)
        # Where the rows are sorted by class, any blocks of them share their labels.
        is_own_label = resemblance.chance_of_shared_labels(pairs, against_adjacent=True) < 1e-3
        is_certain = is_own_label and are_small and n_stems >= _MIN_UNNAMED
        is_likely |= is_id and are_tagged and n_rows <= 6 * n_stems
    if not (is_certain or is_likely):
        return None
    merit = True, shares_labels, True, -n_stems if shares_labels or distance == 1 else -distance
    return Subjects(stems, is_certain, merit, partial=True, is_id=is_id or not is_cut)


def _splits(column: Tally) -> Iterator[tuple[Tally, Tally, _Stem]]:
    """The ways to part each id into a stem and a rest: P01_V2 gives P01 and V2, and the reverse."""
    if column.is_numeric and not (_is_serial(column) and len(np.unique(column.values % 10)) < 10):
        return
    ids = [spell(value) for value in column.values.tolist()]
    if not column.is_numeric:
        fields = [re.split(r"[\W_]+", text) for text in ids]
        parts = [_PART.findall(text) for text in ids]
        # P01a has no separator; but in hashes and barcodes, letters and digits alternate freely.
        for pieces in (fields, parts) if len(set(map(len, parts))) <= 3 else (fields,):
            most = min(max(map(len, pieces)), 8)
            for cut in [*range(1, most), *([-1] if min(map(len, pieces)) < most else [])]:
                head = column.mapped(" ".join(own[:cut]) or None for own in pieces)
                tail = column.mapped(" ".join(own[cut:]) for own in pieces)
                yield head, tail, _Stem.FIRST
                yield tail, head, _Stem.LAST
    if all(text[-3:].isdigit() for text in ids):
        for cut in (-1, -2):
            order = sorted({text[:cut] for text in ids}, key=lambda stem: (len(stem), stem))
            place = {stem: at for at, stem in enumerate(order)}
            codes = np.array([*(place[text[:cut]] for text in ids), -1])[column.codes]
            stems = Tally(column.name, np.array(order, object), codes)
            yield stems, column.mapped(text[cut:] for text in ids), _Stem.DIGITS


def _is_serial(column: Tally) -> bool:
    """Whether the values look issued, like 1001, 1002, ... or P017, and not measured or named."""
    values = column.values
    if not column.is_numeric:
        texts = [str(value) for value in values[:200]]
        forms = Counter(_DIGITS.sub("#", text) for text in texts)
        is_numbered = sum(n for form, n in forms.most_common(3) if "#" in form) >= 0.9 * len(texts)
        lengths = set(map(len, texts))
        are_hashes = len(lengths) == 1 and min(lengths) >= 6 and len(forms) > 0.8 * len(texts)
        return is_numbered or (are_hashes and any("#" in form for form in forms))
    if not column.is_whole or values[0] < 0 or 1900 <= values[0] <= values[-1] <= 2100:
        return False
    codes = column.codes[column.codes >= 0]
    is_sorted = (codes[1:] >= codes[:-1]).all()
    return bool(is_sorted or not _is_sparse(column) or values[len(values) // 4] >= 1000)


def _is_sparse(column: Tally) -> bool:
    return column.is_numeric and len(column.values) < 0.8 * (np.ptp(column.values) + 1)


def _repeats_beyond_chance(column: Tally) -> bool:
    n_equal, n_next = column.equal_and_neighbouring_pairs
    return bool(n_equal >= 0.05 * column.n_present and (n_equal > n_next or _is_regular(column)))


def _is_regular(column: Tally) -> bool:
    """Whether most values have one number of rows, as planned visits give and chance does not."""
    return bool(np.bincount(column.sizes)[2:].max() >= 0.75 * len(column.values))


def _is_in_blocks(column: Tally) -> bool:
    return int(np.count_nonzero(np.diff(column.codes))) < 1.1 * len(column.values)
