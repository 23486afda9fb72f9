"""How each column enters a regression: as it is, as a logarithm, a spline or categories."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from covey._errors import CoveyError
from covey._privacy import FEWEST_ROWS
from covey.data import listing, match_values, named_positive, quoted, spline_knots
from covey.fitted import Term
from covey.learners import informative_blanks
from covey.models._training_set import TrainingSet

if TYPE_CHECKING:
    from covey.models._procedure import Procedure

_UNIT = np.ones(1)


@dataclass(frozen=True)
class Predictor:
    """One column's part in a formula. Its `terms`, times `mixing`, give the design's columns.

    `reference` is the position of a category's value from which the others differ.
    """

    column: int
    kind: Literal["linear", "log", "spline", "category", "blank"]
    terms: list[Term]
    mixing: np.ndarray
    reference: int = 0

    @property
    def width(self) -> int:
        return self.mixing.shape[1]

    @property
    def knots(self) -> list[float]:
        return [term.number for term in self.terms if term.shape == "cube above"]

    def design(self, cells: np.ndarray) -> np.ndarray:
        inputs = [replace(term, column=0).inputs(cells[:, None]) for term in self.terms]
        return np.column_stack(inputs) @ self.mixing

    def fitted_terms(self, coefficients: np.ndarray) -> list[Term]:
        """`coefficients` has a line for each column of its design."""
        each = zip(self.terms, self.mixing @ coefficients, strict=True)
        return [replace(term, coefficients=own) for term, own in each]


def design_of(predictors: Sequence[Predictor], values: np.ndarray) -> np.ndarray:
    parts = (own.design(values[:, own.column]) for own in predictors)
    return np.hstack([np.empty((len(values), 0)), *parts])


def spans_of(predictors: Sequence[Predictor]) -> list[np.ndarray]:
    """The positions of each one's columns in the design."""
    ends = np.cumsum([own.width for own in predictors], dtype=int)
    return [np.arange(end - own.width, end) for own, end in zip(predictors, ends, strict=True)]


def predictors_of(rows: TrainingSet, values: np.ndarray, procedure: "Procedure") -> list[Predictor]:
    """One for each column that varies among `values`, which are the cells of `rows`."""
    splines, logs = _shaped_columns(rows, procedure)
    references, predictors = _references(rows, procedure.reference), []
    for column, cells in enumerate(values.T):
        cells = cells[~np.isnan(cells)]
        if not len(cells) or not np.ptp(cells):
            continue
        if column in rows.schema.categories:
            levels = rows.schema.categories[column]
            wish = _position(references[column], levels) if column in references else None
            predictors.append(_category(rows, column, cells, wish))
        elif column in logs:
            term = Term(column, _UNIT, "log", fill=float(np.exp(np.log(cells).mean())))
            predictors.append(Predictor(column, "log", [term], np.eye(1)))
        else:
            line = Predictor(column, "linear", [Term(column, _UNIT, fill=cells.mean())], np.eye(1))
            predictors.append(_spline(line, cells) if column in splines else line)
    return predictors


def blank_predictors(values: np.ndarray) -> list[Predictor]:
    """Whether a cell is blank may itself predict. Only the predicting formula uses that."""
    columns = informative_blanks(values).tolist()
    return [Predictor(at, "blank", [Term(at, _UNIT, "blank")], np.eye(1)) for at in columns]


def batch_terms(rows: TrainingSet) -> np.ndarray:
    """Indicators of any batches. Effects are adjusted for them, but no prediction uses them."""
    if (batches := rows.task.batches) is None:
        return np.empty((len(rows.task), 0))
    return 1.0 * (batches[:, None] == np.unique(batches)[1:])


def _spline(line: Predictor, cells: np.ndarray) -> Predictor:
    """A restricted cubic spline, which is a `line` where the cells have too few values."""
    if not len(knots := spline_knots(cells)):
        return line
    *inner, before, last = knots
    mixing = np.eye(1 + len(knots), 1 + len(inner))
    mixing[-2:, 1:] = np.array([inner - last, before - inner]) / (last - before)
    mixing[:, 1:] /= np.ptp(knots) ** 2
    cubes = [replace(line.terms[0], shape="cube above", number=knot) for knot in knots.tolist()]
    return Predictor(line.column, "spline", [*line.terms, *cubes], mixing)


def _category(rows: TrainingSet, column: int, cells: np.ndarray, wish: int | None) -> Predictor:
    """Unless the user says, the reference is the first in order, the "no", or the commonest."""
    codes, counts = np.unique(cells.astype(int), return_counts=True)
    names = rows.schema.categories[column]
    positive = named_positive(*(names[code] for code in codes)) if len(codes) == 2 else None
    if wish is not None and wish in codes:
        reference = wish
    elif column in rows.encoded.ordered:
        reference = codes[0]
    else:
        reference = codes[counts.argmax() if positive is None else 1 - positive]
    terms = [Term(column, _UNIT, "level", code) for code in codes.tolist() if code != reference]
    return Predictor(column, "category", terms, np.eye(len(terms)), int(reference))


def _shaped_columns(
    rows: TrainingSet, procedure: "Procedure"
) -> tuple[Sequence[int], Sequence[int]]:
    """The positions of the splines, and of the logarithms."""
    splines = rows.positions(procedure.spline, "--spline column")
    return splines, rows.positions(procedure.log, "--log column")


def check_terms(rows: TrainingSet, procedure: "Procedure") -> None:
    """For the whole table. A fold with too few rows of the reference takes another."""
    for column, level in _references(rows, procedure.reference).items():
        name, levels = quoted(rows.name_of(column)), rows.schema.categories.get(column)
        if levels is None:
            raise CoveyError(
                f"--reference needs categories, but {name} holds numbers. Add --nominal."
            )
        if _position(level, levels) is None:
            raise CoveyError(
                f"{name} has no value {quoted(level)} with {FEWEST_ROWS} rows or more, to be the "
                f"reference. Choose from {listing(levels, 10)}."
            )
    values, (splines, logs) = rows.cells(), _shaped_columns(rows, procedure)
    for column in *splines, *logs:
        name = quoted(rows.name_of(column))
        if column in splines and column in logs:
            raise CoveyError(f"{name} is given to both --spline and --log. Choose one.")
        if column in rows.schema.categories:
            raise CoveyError(f"--spline and --log need numbers, but {name} holds categories.")
        if column in logs and (n_low := np.count_nonzero(values[:, column] <= 0)):
            raise CoveyError(
                f"--log needs values above 0, but {n_low:,} of {name} are not. Use --spline, or "
                "--missing if they stand for no value."
            )


def _references(rows: TrainingSet, wishes: Any) -> dict[int, Any]:
    """Each column's reference by its position, from a mapping or from words such as "stage=I"."""
    if not isinstance(wishes, Mapping):
        words = [wishes] if isinstance(wishes, str) else wishes or ()
        wishes = dict(_split(word, rows.names or ()) for word in words)
    return {rows.positions([name], "--reference column")[0]: own for name, own in wishes.items()}


def _position(level: Any, levels: list[Any]) -> int | None:
    if level in levels:
        return levels.index(level)
    return match_values([str(level)], levels).get(str(level))


def _split(word: str, names: Sequence[str]) -> tuple[str, str]:
    """A value may hold an equals sign too, as in "size=<=20"."""
    if "=" not in word:
        raise CoveyError(f"--reference takes a column and its value, as in stage=I, not {word!r}.")
    named = [name for name in names if word.startswith(f"{name}=")]
    name = max(named, key=len, default=word.partition("=")[0])
    return name, word[len(name) + 1 :]
