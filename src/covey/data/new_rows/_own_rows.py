"""Recognising the rows that a model was fitted on, in any order and under any ids.

A cell is kept only as a short hash, its *mark*. Marks still tell patients apart, so they stay in
the run's folder, and never go into the model's file or its pickle.
"""

import io
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from hashlib import sha256
from pathlib import Path
from typing import Any, Self
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey._files import MARKS_FILE
from covey._findings import Finding, done
from covey.data._task import Task
from covey.data._wording import folded

_MOST_COLUMNS = 32
_CANDIDATES = 200
# A number is marked at several precisions, in powers of ten of its spread, as exports round it.
_PRECISIONS = np.array([-4, -3, -2, -1])
_BLANK = 0
_SORTS = 8
_FEW = 5
_SHORT_SCALE = 10
_DISAGREEMENT = 3.0  # the evidence that a differing cell takes away, in nats
_FALSE_ALARMS = 0.01  # for a whole file
_MOST_CHANCE_TWINS = 0.2
_FEWEST_NEW_ROWS = 20
# A factor for another mix of patients, and standard errors. To refuse a file takes more evidence
# than to leave out a few rows.
_BEYOND_DOUBT, _LIKELY = (1.5, 4), (1, 2)


@dataclass(frozen=True, eq=False)
class RowMarks:
    """`marks` has the shape (n_precisions, n_rows, n_columns). `powers` are the spreads'."""

    names: np.ndarray
    powers: np.ndarray
    marks: np.ndarray
    groups: np.ndarray

    @classmethod
    def of(cls, X: pd.DataFrame, groups: np.ndarray | None, used: Sequence[Any] = ()) -> Self:
        """Marks of the most varied columns, and of some `used` ones, which any new file has."""
        wanted = set(used[:: len(used) // _MOST_COLUMNS + 1])
        is_used = X.columns.isin(wanted)
        is_candidate = np.arange(X.shape[1]) % (X.shape[1] // _CANDIDATES + 1) == 0
        cells = {name: _cells(own) for name, own in X.loc[:, is_used | is_candidate].items()}
        by_variety = sorted(cells, key=lambda name: _sameness(cells[name]))
        first = [name for name in by_variety if name in wanted][: _MOST_COLUMNS // 2]
        names = list(dict.fromkeys([*first, *by_variety]))[:_MOST_COLUMNS]
        powers = np.array([_power(cells[name]) for name in names])
        marks = [_marks(cells[name], power) for name, power in zip(names, powers, strict=True)]
        groups = np.arange(len(X)) if groups is None else groups
        return cls(np.array(names, str), powers, np.stack(marks, axis=2), groups)

    def found_in(self, X: pd.DataFrame) -> np.ndarray:
        """Which rows of `X` are among these, beyond what chance explains."""
        position_of = {str(name): at for at, name in enumerate(X.columns)}
        ours, theirs = [], []
        for at, (name, power) in enumerate(zip(self.names, self.powers, strict=True)):
            if name in position_of and (column := X.iloc[:, position_of[name]]).notna().any():
                level = _written_precision(cells := _cells(column), power)
                ours.append(self.marks[level, :, at])
                theirs.append(_marks(cells, power)[level])
        if not ours:
            return np.zeros(len(X), bool)
        return _shared(np.array(ours).T, self.groups, np.array(theirs).T)


def marks_of(model: Any) -> tuple[RowMarks, ...]:
    """Those of the table that `model` was fitted on, and of any that it was recalibrated on."""
    return getattr(getattr(model, "fitted_", model), "row_marks", ())


def knows_own_rows(model: Any) -> bool:
    """False for one that has left its run's folder, also if it was recalibrated since."""
    marks, then = marks_of(model), getattr(getattr(model, "fitted_", model), "development", {})
    n_tables = 2 if "recalibrated_on" in then else 1
    return len(marks) >= n_tables and len(marks[0].groups) == then.get("n_rows")


def with_marks_of(task: Task, model: Any) -> Any:
    """A `Model` that also knows the rows of `task` for its own."""
    marks = RowMarks.of(pd.DataFrame(task.X), task.groups, model.used_features)
    return replace(model, row_marks=(*model.row_marks, marks))


def own_rows(model: Any, X: Any, groups: Any = None) -> np.ndarray:
    """Which rows of `X`, in the model's columns, are its own patients'."""
    is_own = np.zeros(X.shape[0] if hasattr(X, "shape") else len(X), bool)
    for marks in marks_of(model):
        is_own |= marks.found_in(pd.DataFrame(X))
    return is_own if groups is None else _whole_groups(is_own, pd.factorize(groups)[0])


def without_own_rows(task: Task, model: Any) -> tuple[Task, np.ndarray]:
    """The task of a validation without the patients of `model`, and the rows that remain."""
    if not (is_own := own_rows(model, task.X, task.groups)).any():
        return task, np.arange(len(task))
    finding, task = leaving_out(is_own), task.take(rows := np.flatnonzero(~is_own))
    if not task.outcome.can_learn_from(task.labels, None):
        raise CoveyError(
            f"{finding.text} But those cannot be judged alone. Give more new patients."
        )
    groups = None if task.groups is None else pd.factorize(task.groups)[0]
    return replace(task, groups=groups, findings=(finding, *task.findings)), rows


def leaving_out(is_own: np.ndarray) -> Finding:
    """What to say of a validation's own rows; or a refusal, if too few others remain."""
    n_own, n_new = int(is_own.sum()), int((~is_own).sum())
    found = f"{n_own:,} of the {len(is_own):,} rows are patients that the model was fitted on"
    if n_new < _FEWEST_NEW_ROWS:
        raise CoveyError(
            f"{found}, so this would be no validation. Give a table with at least "
            f"{_FEWEST_NEW_ROWS} patients that it has never seen."
        )
    text = f"{found}, and are left out. The figures are those of the other {n_new:,}."
    return done("own-patients", text, n_own=n_own, n_new=n_new)


def marks_file(marks: Iterable[RowMarks], model: bytes) -> bytes:
    """The contents of the file that belongs beside this model's."""
    arrays: dict[str, Any] = {
        f"{name}-{number}": value
        for number, own in enumerate(marks)
        for name, value in vars(own).items()
    }
    np.savez(buffer := io.BytesIO(), model=sha256(model).hexdigest(), **arrays)
    return buffer.getvalue()


def marks_beside(model: Path) -> tuple[RowMarks, ...]:
    """Those of the model at this path, if it is still in its run's folder."""
    names = [field.name for field in fields(RowMarks)]
    try:
        with np.load(model.resolve().with_name(MARKS_FILE)) as file:
            if file["model"] != sha256(model.read_bytes()).hexdigest():
                return ()
            numbers = range(len(file.files) // len(names))
            return tuple(RowMarks(*(file[f"{name}-{n}"] for name in names)) for n in numbers)
    except FileNotFoundError:
        return ()
    except (OSError, ValueError, KeyError, EOFError, BadZipFile, zlib.error) as error:
        raise CoveyError(
            f"{MARKS_FILE}, beside {model}, cannot be read, so the model's own patients would go "
            "unnoticed. Run covey fit again, or delete that file if no row can be one of them."
        ) from error


def _whole_groups(is_own: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return is_own | np.isin(groups, groups[is_own & (groups >= 0)])


def _cells(column: pd.Series) -> np.ndarray:
    """Numbers as floats, and anything else as its marks."""
    if column.dtype.kind in "fiub":
        return column.to_numpy(float, na_value=np.nan)
    codes, values = column.array.factorize()
    words = np.array([*map(folded, values), ""], object)
    return _hashed(words, np.arange(len(words)) == len(values))[codes]


def _sameness(cells: np.ndarray) -> float:
    """The chance that two rows have the same cell."""
    counts = np.unique(cells[:2000], return_counts=True)[1]
    return float(((counts / counts.sum()) ** 2).sum())


def _power(cells: np.ndarray) -> int:
    if cells.dtype != float or not len(ordered := np.sort(cells[np.isfinite(cells)])):
        return 0
    spread = ordered[len(ordered) * 3 // 4] - ordered[len(ordered) // 4] or ordered.std()
    return int(np.floor(np.log10(spread))) if 0 < spread < np.inf else 0


def _steps(cells: np.ndarray, power: int) -> np.ndarray:
    """A line for each precision."""
    return cells / 10.0 ** (power + _PRECISIONS[:, None])


def _written_precision(cells: np.ndarray, power: int) -> int:
    """The coarsest level at which a column loses no digit."""
    steps = _steps(cells, power)
    return int(np.flatnonzero(~(np.abs(steps - np.rint(steps)) > 1e-3).any(axis=1)).max(initial=0))


def _marks(cells: np.ndarray, power: int) -> np.ndarray:
    """A line for each precision."""
    if cells.dtype != float:
        return np.tile(cells, (len(_PRECISIONS), 1))
    # A half lies just below the boundary, so that the last bits of a float do not decide.
    return _hashed(np.floor(_steps(cells, power) + 0.4999), np.isnan(cells))


def _hashed(values: np.ndarray, is_blank: np.ndarray) -> np.ndarray:
    hashes = pd.util.hash_array(values.ravel(), categorize=False).reshape(values.shape)
    return np.where(is_blank, _BLANK, hashes % 65535 + 1).astype(np.uint16)


def _shared(known: np.ndarray, groups: np.ndarray, new: np.ndarray) -> np.ndarray:
    """The new rows that are among the known. Both are marks of shape (n_rows, n_columns)."""
    kinds = np.unique(next(_sort_keys(np.concatenate([known, new]))), return_inverse=True)[1]
    of_known, of_new = np.split(kinds, [len(known)])
    of_patients = np.unique(np.array([of_known, groups]), axis=1)[0]
    sizes = np.bincount(of_patients, minlength=kinds.max() + 1)
    is_equal = sizes[of_new] > 0

    evidence, among_strangers = _likeness(known, groups, of_known, new)
    is_rare = evidence > np.log(len(known) * len(new) / _FALSE_ALARMS)
    # Related columns make a likeness seem rarer than it is, and real tables hold a few near twins.
    is_near = is_rare & (evidence > 1.5 * among_strangers)
    is_own = (is_rare & is_equal) | (is_near & (is_near.sum() >= _FEW))
    are_twins_common = np.mean(sizes[of_patients] > 1) > _MOST_CHANCE_TWINS
    if are_twins_common and _repeats_too_many(sizes, of_new[~is_own], *_BEYOND_DOUBT):
        raise CoveyError(
            "Many of these rows are the model's own patients, and so many patients have the same "
            "values that covey cannot tell which. Remove those that the model was fitted on."
        )
    overlaps = is_own.sum() >= _FEW or _repeats_too_many(sizes, of_new, *_LIKELY)
    return is_own | (is_equal & overlaps & (not are_twins_common))


def _likeness(
    known: np.ndarray, groups: np.ndarray, kinds: np.ndarray, new: np.ndarray
) -> tuple[np.ndarray, float]:
    """How rare the cells are that each new row shares with its nearest known one, in nats.

    Also the most that two known patients share without being equal.
    """
    counts = np.array([np.bincount(column, minlength=2**16) for column in known.T])
    weights = np.log(len(known) / counts[np.arange(known.shape[1]), known])
    weights[:, np.count_nonzero(counts, axis=1) <= _SHORT_SCALE] /= 4  # such answers go together

    def evidence(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        cells = known[others]
        by_cell = np.where(rows == cells, weights[others], -_DISAGREEMENT)
        return (by_cell * ((rows != _BLANK) & (cells != _BLANK))).sum(axis=1)

    best, among_strangers = np.zeros(len(new)), 0.0
    for keys in _sort_keys(np.concatenate([known, new])):
        order = np.argsort(keys[: len(known)], kind="stable")
        one, other = order[:-1], order[1:]
        are_strangers = (groups[one] != groups[other]) & (kinds[one] != kinds[other])
        among_strangers = evidence(known[one], other)[are_strangers].max(initial=among_strangers)
        after = np.searchsorted(keys[order], keys[len(known) :])
        for neighbour in (after - 1, after):
            best = np.maximum(best, evidence(new, order[neighbour.clip(0, len(known) - 1)]))
    return best, among_strangers


def _sort_keys(marks: np.ndarray) -> Iterator[np.ndarray]:
    """Orders that each begin at another column, so that in one of them two like rows meet."""
    n_columns = marks.shape[1]
    for start in range(0, n_columns, -(-n_columns // _SORTS)):
        rolled = np.ascontiguousarray(np.roll(marks, -start, axis=1))
        yield rolled.view(f"S{2 * n_columns}").ravel()


def _repeats_too_many(sizes: np.ndarray, kinds: np.ndarray, factor: float, errors: float) -> bool:
    """Whether new rows of these `kinds` repeat more known patients than strangers would.

    `sizes` counts the known patients of each kind. By Good and Turing's rule, the kinds that two
    of them have tell how often a stranger would repeat one that a single patient has.
    """
    n_single, n_double = np.count_nonzero(sizes == 1), np.count_nonzero(sizes == 2)
    n_by_chance = factor * len(kinds) * 2 * (n_double + 1) / sizes.sum()
    chance = 1 - np.exp(-n_by_chance / max(n_single, 1))
    most = n_single * chance + errors * np.sqrt(n_single * chance * (1 - chance)) + 1
    return bool(np.count_nonzero(sizes[np.unique(kinds)] == 1) > most)
