"""Elastic-net regression along a falling sequence of penalties: logistic, linear or Cox.

It minimises the mean loss plus α Σ [ρ |β| + (1 − ρ) β² / 2] over the coefficients β of
standardised columns, by coordinate descent on a quadratic model of the loss (Friedman, Hastie and
Tibshirani 2010), among the columns that the sequential strong rule keeps (Tibshirani et al. 2012).
It asks a loss only for each row's gradient and curvature. More than two classes have a *logit*
each, and all else has one. A *term* is a column in one logit, numbered
``logit * n_columns + column``.

It departs from the papers in three ways, all for speed. The quadratic model keeps the curvature
between classes. Each fit starts from a line through the two before it, which is nearer than another
fold's fit. And a column's gradient is computed again only when a bound on it no longer rules the
column out.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
from numpy import float32, uint64

from covey.fitted import Linear
from covey.runtime import REORDER, helper, kernel

TOLERANCE = 1e-8
# With this share of the deviance explained, the classes are separated and the path stops.
_SATURATED = 0.999
# Keeps finite the coefficient of an unpenalised column that separates the classes.
_FAINT_RIDGE = 1e-7
_MAX_NEWTON_STEPS = 50
_MAX_SWEEPS = 300
# After about so many products the kernel returns, so that Ctrl-C is heard.
_SLICE_PRODUCTS = 2e9
# Rows are padded with zeros to a multiple of this, which leaves vectorised loops no remainder.
_LANES = 16
_LOGISTIC, _SQUARED, _COX = range(3)


@dataclass(frozen=True)
class Loss:
    """An outcome as the solver reads it. Make one with `logistic`, `squared` or `cox`."""

    kind: int
    null: float  # the mean loss without any column
    least: float = 0.0  # and that of a perfect fit
    n_scores: int = 1
    offset: float = 0.0
    unit: float = 1.0
    labels: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    numbers: np.ndarray = field(default_factory=lambda: np.empty(0))
    order: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))

    @classmethod
    def logistic(cls, labels: np.ndarray, n_classes: int) -> Self:
        """The log-loss, with a score for each class. Of two classes, the first scores 0."""
        shares = np.bincount(labels) / len(labels)
        null = -float(shares @ np.log(np.maximum(shares, 1e-300)))
        return cls(_LOGISTIC, null, n_scores=n_classes, labels=labels)

    @classmethod
    def squared(cls, y: np.ndarray) -> Self:
        """Half the squared error of `y` as a z-score. Scores are in the units of `y`."""
        mean, spread = float(y.mean()), float(y.std()) or 1.0
        return cls(_SQUARED, 0.5, offset=mean, unit=spread, numbers=(y - mean) / spread)

    @classmethod
    def cox(cls, times: np.ndarray, is_event: np.ndarray, efron: bool = True) -> Self:
        """Minus the log partial likelihood, with Efron's ties or else Breslow's.

        A score is the log hazard ratio against a row at the columns' means.
        """
        order = np.lexsort((~is_event, times))  # the censored outlast events at their own time
        places = np.flatnonzero(is_event[order])
        event_times = times[order[places]]
        firsts = event_times.searchsorted(event_times)
        # For each event in order: how many are tied with it, and the share of those already gone.
        n_tied, gone = np.zeros(len(times), np.int64), np.zeros(len(times))
        n_tied[places] = tied = event_times.searchsorted(event_times, "right") - firsts
        before = np.arange(len(places)) - firsts
        gone[places] = efron * before / tied
        null = np.log(len(times) - places + (not efron) * before).sum() / len(times)
        least = np.log(tied - efron * before).sum() / len(times)
        return cls(_COX, null, least, labels=n_tied, numbers=gone, order=order)


# A loss's kind, labels, numbers and order.
_Outcome = tuple[int, np.ndarray, np.ndarray, np.ndarray]


class _Descent(NamedTuple):
    """What the kernel carries from one penalty to the next. The first three have one per term."""

    coefficients: np.ndarray
    previous: np.ndarray
    bounds: np.ndarray  # on the size of the gradient, at the residuals in `checked`
    checked: np.ndarray


class LassoPath:
    """The fits for each of `alphas`, which must fall, computed as far as they are asked for.

    `x` is finite. An `l1_ratio` of 0 is ridge regression, and 1 the lasso. Columns in the mask
    `free` are not penalised, and those in `barred` stay out. Each column is scaled to its standard
    deviation in `spreads`, at most 1, so a smaller one means a stronger penalty.
    A fit is done when no coefficient's move lowers the loss by `tolerance` of the null deviance.
    """

    def __init__(
        self,
        x: np.ndarray,
        loss: Loss,
        alphas: Sequence[float] | np.ndarray,
        l1_ratio: float = 1.0,
        *,
        free: np.ndarray | None = None,
        barred: np.ndarray | None = None,
        spreads: np.ndarray | None = None,
        tolerance: float = TOLERANCE,
    ) -> None:
        n_rows, width = len(x), x.shape[1] + 1  # the last column is the intercept's
        n_logits, padded = 1 if loss.n_scores == 2 else loss.n_scores, -(-n_rows // _LANES) * _LANES
        self._columns = np.empty((width, padded), float32)
        self._centres, self._scales = np.zeros(width), np.ones(width)
        self._scales[:-1] = 1.0 if spreads is None else spreads
        if barred is not None:
            self._scales[:-1][barred] = 0.0
        _standardise(np.require(x, float, ["C", "W"]), self._centres, self._scales, self._columns)
        self._is_free = np.append(np.zeros(width - 1, bool) if free is None else free, True)
        self._loss, self._n_rows = loss, n_rows
        self._alphas, self._l1_ratio = np.array(alphas, float), float(l1_ratio)
        deviance = max(loss.null - loss.least, 1e-3)
        self._tolerance = 2 * deviance * tolerance
        self._least_loss = loss.least + (1 - _SATURATED) * deviance
        self._descent = _Descent(
            np.zeros(n_logits * width),
            np.zeros(n_logits * width),
            np.full(n_logits * width, np.inf, float32),
            np.zeros((n_logits, padded), float32),
        )
        self._fits: list[tuple[np.ndarray, np.ndarray]] = []
        self._is_saturated = False

    def model(self, step: int) -> Linear:
        """The fit at ``alphas[step]``, in the units of `x`."""
        return self.models([step])

    def models(self, steps: Sequence[int]) -> Linear:
        """Several fits as one, with each step's scores side by side."""
        used, found = self.coefficients(steps)
        found = found.reshape(len(found), -1)
        weights = np.zeros((len(self._columns) - 1, found.shape[1]))
        weights[used] = found[:-1] * self._scales[used, None]
        return Linear(weights, found[-1] - self._centres[:-1] @ weights)

    def coefficients(self, steps: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """The columns that any of `steps` uses, and their standardised coefficients.

        Those have the shape (n_used + 1, n_steps, n_scores), with the intercepts last.
        """
        self._fit(max(steps))  # in one call of the kernel
        terms, values = zip(*map(self._fit, steps), strict=True)
        logits, columns = np.divmod(np.concatenate(terms), len(self._columns))
        used = np.union1d(columns, [len(self._columns) - 1])
        places = np.repeat(np.arange(len(steps)), [len(own) for own in terms])
        found = np.zeros((len(used), len(steps), self._loss.n_scores))
        at = used.searchsorted(columns), places, logits + (self._loss.n_scores == 2)
        found[at] = np.concatenate(values) * self._loss.unit
        # Cox's loss ignores the intercept, which only helps the descent.
        found[-1] = 0.0 if self._loss.kind == _COX else found[-1] + self._loss.offset
        return used[:-1], found

    def scores(self, x: np.ndarray, steps: Sequence[int]) -> np.ndarray:
        """The scores of new rows, of shape (n_steps, n_rows, n_scores)."""
        used, found = self.coefficients(steps)
        standard = (x[:, used] - self._centres[used]) * self._scales[used]
        return (np.tensordot(standard, found[:-1], 1) + found[-1]).swapaxes(0, 1)

    def _fit(self, step: int) -> tuple[np.ndarray, np.ndarray]:
        """The terms that are not zero, and their values."""
        while len(self._fits) <= step and not self._is_saturated:
            room = len(self._descent.bounds) + 20_000
            terms, values = np.empty(room, np.int64), np.empty(room)
            ends = np.zeros(step + 2 - len(self._fits), np.int64)
            n_done, loss = _follow(
                self._columns,
                (self._loss.kind, self._loss.labels, self._loss.numbers, self._loss.order),
                self._n_rows,
                self._is_free,
                self._alphas,
                self._l1_ratio,
                self._tolerance,
                self._least_loss,
                *self._descent,
                len(self._fits),
                terms,
                values,
                ends,
            )
            terms, values = terms[: ends[n_done]].copy(), values[: ends[n_done]].copy()
            spans = map(slice, ends[:n_done].tolist(), ends[1 : n_done + 1].tolist())
            self._fits += [(terms[span], values[span]) for span in spans]
            self._is_saturated = loss < self._least_loss
        return self._fits[min(step, len(self._fits) - 1)]


def ladder(lowest: float, l1_ratio: float, per_halving: int = 4, top: float = 0.5) -> np.ndarray:
    """Evenly falling penalties that end at `lowest`, from one at which no column is in.

    A standardised column's gradient is at most the residuals' standard deviation, so `top` is ½
    for classes, and 1 for the other losses.
    """
    n_steps = max(math.ceil(per_halving * math.log2(top / l1_ratio / lowest)), 0)
    return lowest * 2.0 ** (np.arange(n_steps, -1, -1) / per_halving)


@kernel(fastmath=REORDER)
def _standardise(x: np.ndarray, centres: np.ndarray, scales: np.ndarray, out: np.ndarray) -> None:
    """Fill `out` with each column's z-scores times its entry in `scales`, then ones.

    `centres` and `scales` get the map. A constant column has scale 0.
    """
    n_rows, width = x.shape
    squares = np.zeros(width)
    for i in range(n_rows):
        for j in range(uint64(width)):
            offset = x[i, j] - x[0, j]  # so that the squares do not cancel
            centres[j] += offset
            squares[j] += offset * offset
    for j in range(width):
        mean = centres[j] / n_rows
        variance = squares[j] / n_rows - mean * mean
        centre, scale = x[0, j] + mean, scales[j] / np.sqrt(variance) if variance > 0 else 0.0
        centres[j], scales[j] = centre, scale
        for i in range(uint64(n_rows)):
            out[j, i] = (x[i, j] - centre) * scale
        for i in range(n_rows, out.shape[1]):
            out[j, i] = 0.0
    for i in range(out.shape[1]):
        out[width, i] = i < n_rows


@kernel(fastmath=REORDER)
def _follow(
    columns: np.ndarray,
    outcome: _Outcome,
    n_rows: int,
    is_free: np.ndarray,
    alphas: np.ndarray,
    l1_ratio: float,
    tolerance: float,
    least_loss: float,
    coefficients: np.ndarray,
    previous: np.ndarray,
    bounds: np.ndarray,
    checked: np.ndarray,
    first: int,
    terms: np.ndarray,
    values: np.ndarray,
    ends: np.ndarray,
) -> tuple[int, float]:
    """Fit from step `first` on. Fit k goes to `terms` and `values`, up to ``ends[k + 1]``.

    Returns how many fits were made, which may be fewer than `ends` asks for, and the last's loss.
    """
    width, n_logits, n_terms = len(columns), len(checked), len(coefficients)
    working = np.empty((2, n_terms), np.int64)  # the logit and the column of each term
    numbers = np.empty((3, n_terms))
    vectors = np.zeros((3 * n_logits + 1, columns.shape[1]), float32)
    products, loss = 0.0, np.inf
    for done in range(len(ends) - 1):
        if products > _SLICE_PRODUCTS or ends[done] + n_terms > len(terms) or loss < least_loss:
            return done, loss
        step = first + done
        alpha, before = alphas[step], alphas[max(step - 1, 0)]
        l1, l2 = alpha * l1_ratio, alpha * (1 - l1_ratio)
        ahead = np.log(before / alpha) / np.log(alphas[step - 2] / before) if step > 1 else 0.0
        # The strong rule: a gradient seldom changes faster than the penalty does.
        strong = max(2 * alpha - before, 0.5 * alpha) * l1_ratio if step else np.inf
        next_strong = (2 * alphas[min(step + 1, len(alphas) - 1)] - alpha) * l1_ratio
        size = 0
        for logit in range(n_logits):
            for column in range(width):
                term = uint64(logit * width + column)
                if bounds[term] > strong or is_free[column]:
                    working[0, size], working[1, size] = logit, column
                    size += 1
                    now = coefficients[term]
                    guess = now + min(ahead, 1.0) * (now - previous[term])
                    previous[term], coefficients[term] = now, guess if guess * now > 0 else 0.0
        while True:
            loss, n_visits = _minimise(
                columns, outcome, n_rows, is_free, l1, l2, tolerance, coefficients, working, size,
                numbers, vectors,
            )  # fmt: skip
            products += 3.0 * n_visits * columns.shape[1] + n_terms * n_rows
            solved = size
            size = _check(columns, n_rows, l1, next_strong, vectors, checked, bounds, working, size)
            if size == solved:
                break
        end = ends[done]
        for slot in range(size):
            term = working[0, slot] * width + working[1, slot]
            if coefficients[term] != 0:
                terms[end], values[end] = term, coefficients[term]
                end += 1
                bounds[term] = np.inf  # which keeps it in the working set
            else:
                previous[term] = 0.0
                gradient = _dot(columns, working[1, slot], checked, working[0, slot])
                bounds[term] = abs(gradient) / n_rows
        ends[done + 1] = end
    return len(ends) - 1, loss


@helper(fastmath=REORDER)
def _check(
    columns: np.ndarray,
    n_rows: int,
    l1: float,
    next_strong: float,
    residuals: np.ndarray,
    checked: np.ndarray,
    bounds: np.ndarray,
    working: np.ndarray,
    size: int,
) -> int:
    """Add to the working set each term that should not be zero, and return the set's new size.

    If the residuals are c × the old ones + d, then by Cauchy and Schwarz a standardised column's
    gradient is at most |c| × its old one + the root mean square of d.
    """
    width, padded = len(columns), uint64(columns.shape[1])
    for slot in range(size):
        bounds[working[0, slot] * width + working[1, slot]] = -np.inf
    for logit in range(len(checked)):
        squares = _dot(checked, logit, checked, logit)
        ratio = max(_dot(checked, logit, residuals, logit) / (squares + 1e-30), 1e-6)
        rest = 0.0
        for i in range(padded):
            rest += (residuals[logit, i] - ratio * checked[logit, i]) ** 2
            checked[logit, i] = residuals[logit, i]
        factor, slack = float32(ratio), float32(np.sqrt(rest / n_rows))
        for column in range(width):
            term = uint64(logit * width + column)
            bound = factor * bounds[term] + slack
            if bound > next_strong:
                bound = abs(_dot(columns, column, checked, logit)) / float32(n_rows)
                if bound > l1:
                    working[0, size], working[1, size] = logit, column
                    size += 1
            bounds[term] = bound
    return size


@helper(fastmath=REORDER)
def _minimise(
    columns: np.ndarray,
    outcome: _Outcome,
    n_rows: int,
    is_free: np.ndarray,
    l1: float,
    l2: float,
    tolerance: float,
    coefficients: np.ndarray,
    working: np.ndarray,
    size: int,
    numbers: np.ndarray,
    vectors: np.ndarray,
) -> tuple[float, int]:
    """Damped Newton steps on the working set. Returns the loss and how many terms were visited."""
    width = len(columns)
    values, starts, curvatures = numbers[0], numbers[1], numbers[2]
    for slot in range(size):
        values[slot] = coefficients[working[0, slot] * width + working[1, slot]]
    best, loss, n_visits = np.inf, 0.0, 0
    for _ in range(_MAX_NEWTON_STEPS):
        objective = loss = _evaluate(columns, outcome, n_rows, working, size, values, vectors)
        for slot in range(size):
            if not is_free[working[1, slot]]:
                objective += l1 * abs(values[slot]) + l2 * values[slot] ** 2 / 2
        if objective > best * (1 + 1e-5):  # beyond the rounding of single precision
            for slot in range(size):
                values[slot] = (values[slot] + starts[slot]) / 2
            continue
        best = objective
        for slot in range(size):
            starts[slot], curvatures[slot] = values[slot], 0.0
        n_sweeps = _descend(
            columns, n_rows, outcome[0] == _LOGISTIC, is_free, l1, l2, tolerance, working, size,
            values, curvatures, vectors,
        )  # fmt: skip
        n_visits += n_sweeps * size
        if n_sweeps == 1:
            break
    for slot in range(size):
        coefficients[working[0, slot] * width + working[1, slot]] = values[slot]
    return loss, n_visits


@helper(fastmath=REORDER)
def _evaluate(
    columns: np.ndarray,
    outcome: _Outcome,
    n_rows: int,
    working: np.ndarray,
    size: int,
    values: np.ndarray,
    vectors: np.ndarray,
) -> float:
    """The mean loss. `vectors` gets each logit's residuals, curvatures and residuals again.

    A loss finds the scores where it leaves the residuals, which are minus its gradient.
    """
    n_logits, padded = uint64(len(vectors) // 3), uint64(columns.shape[1])
    for logit in range(n_logits):
        for i in range(padded):
            vectors[logit, i] = 0.0
    for slot in range(size):
        if values[slot] != 0:
            _add(vectors, working[0, slot], float32(values[slot]), columns, working[1, slot])
    kind, labels, numbers, order = outcome
    if kind == _LOGISTIC:
        loss = _logistic_loss(labels, vectors)
    elif kind == _SQUARED:
        loss = _squared_loss(numbers, vectors)
    else:
        loss = _cox_loss(labels, numbers, order, vectors)
    for logit in range(n_logits):
        for i in range(padded):
            vectors[n_logits + n_logits + logit, i] = vectors[logit, i]
    return loss / n_rows


@helper(fastmath=REORDER)
def _logistic_loss(labels: np.ndarray, vectors: np.ndarray) -> float:
    """Its curvatures are given as the probabilities, as :func:`_descend` explains."""
    n_logits = uint64(len(vectors) // 3)
    is_binary, loss = n_logits == 1, 0.0
    for i in range(uint64(len(labels))):
        own = labels[i] - is_binary  # of two classes, the first has no logit but 0
        top = float32(0) if is_binary else vectors[0, i]
        for logit in range(n_logits):
            top = max(top, vectors[logit, i])
        total = np.exp(-top) if is_binary else float32(0)
        loss += float(top - (vectors[own, i] if own >= 0 else 0.0))
        for logit in range(n_logits):
            vectors[logit, i] = np.exp(max(vectors[logit, i] - top, float32(-30)))
            total += vectors[logit, i]
        loss += np.log(total)
        for logit in range(n_logits):
            share = vectors[n_logits + logit, i] = vectors[logit, i] / total
            vectors[logit, i] = float32(np.int64(logit) == own) - share
    return loss


@helper(fastmath=REORDER)
def _squared_loss(y: np.ndarray, vectors: np.ndarray) -> float:
    loss = 0.0
    for i in range(uint64(len(y))):
        residual = y[i] - vectors[0, i]
        vectors[0, i], vectors[1, i] = residual, 1.0
        loss += residual * residual
    return loss / 2


@helper(fastmath=REORDER)
def _cox_loss(
    n_tied: np.ndarray, gone: np.ndarray, order: np.ndarray, vectors: np.ndarray
) -> float:
    """One pass back in time sums the risk sets, and one forwards the hazard that each row met."""
    n_rows, top = len(order), -np.inf
    for i in range(n_rows):
        top = max(top, vectors[0, i])
    work = np.empty((2, n_rows))  # each place's hazard ratio, and one over its risk set's
    loss, later, at = 0.0, 0.0, n_rows
    while at > 0:
        first, own = at - max(n_tied[at - 1], 1), 0.0
        for place in range(first, at):
            score = max(vectors[0, order[place]] - top, -300.0)
            work[0, place] = np.exp(score)
            own += work[0, place]
            loss -= score if n_tied[place] else 0.0
        for place in range(first, first + n_tied[first]):
            at_risk = later + (1 - gone[place]) * own
            work[1, place] = 1 / at_risk
            loss += np.log(at_risk)
        later, at = later + own, first
    hazard, squares = 0.0, 0.0
    while at < n_rows:
        own, own_squares = hazard, squares
        for place in range(at, at + n_tied[at]):
            step, share = work[1, place], 1 - gone[place]
            hazard, squares = hazard + step, squares + step * step
            own, own_squares = own + share * step, own_squares + (share * step) ** 2
        first, at = at, at + max(n_tied[at], 1)
        for place in range(first, at):
            ratio, row = work[0, place], order[place]
            vectors[0, row] = (n_tied[place] > 0) - ratio * own
            vectors[1, row] = max(ratio * (own - ratio * own_squares), 0.0)
    return loss


@helper(fastmath=REORDER)
def _descend(
    columns: np.ndarray,
    n_rows: int,
    is_coupled: bool,
    is_free: np.ndarray,
    l1: float,
    l2: float,
    tolerance: float,
    working: np.ndarray,
    size: int,
    values: np.ndarray,
    curvatures: np.ndarray,
    vectors: np.ndarray,
) -> int:
    """Minimise the quadratic model one term at a time, and return the number of sweeps.

    Moving a row's logits by d changes its residual k by −p[k] d[k], which `moved` follows. Classes
    are coupled: their Hessian is diag(p) − ppᵀ, which adds p[k] (p · d), and `shared` follows that.
    """
    coupling = float32(is_coupled)
    n_logits, padded = len(vectors) // 3, uint64(columns.shape[1])
    shared = uint64(3 * n_logits)
    for i in range(padded):
        vectors[shared, i] = 0.0
    for sweep in range(_MAX_SWEEPS):
        largest = 0.0
        for slot in range(size):
            value = values[slot]
            if sweep and value == 0:  # the next Newton step looks at it again
                continue
            column = uint64(working[1, slot])
            shares, moved = (
                uint64(n_logits + working[0, slot]),
                uint64(2 * n_logits + working[0, slot]),
            )
            if is_coupled:
                total = float32(0)
                for i in range(padded):
                    residual = vectors[moved, i] + vectors[shares, i] * vectors[shared, i]
                    total += columns[column, i] * residual
            else:
                total = _dot(columns, column, vectors, moved)
            own_l1, own_l2 = (0.0, _FAINT_RIDGE) if is_free[column] else (l1, l2)
            gradient = total / n_rows
            # The margin keeps rounding from letting in a copy of a column that is in already.
            if value == 0 and abs(gradient) <= own_l1 * (1 + 1e-5):
                continue
            if curvatures[slot] == 0:
                total = float32(0)
                for i in range(padded):
                    share = vectors[shares, i]
                    rest = float32(1) - coupling * share
                    total += columns[column, i] * columns[column, i] * share * rest
                curvatures[slot] = total / n_rows + 1e-7
            # Soft thresholding: Friedman et al.'s equation 5, with weights.
            pull = gradient + curvatures[slot] * value
            values[slot] = (pull - min(max(pull, -own_l1), own_l1)) / (curvatures[slot] + own_l2)
            move = float32(values[slot] - value)
            largest = max(largest, curvatures[slot] * move * move)
            for i in range(padded):
                change = move * columns[column, i] * vectors[shares, i]
                vectors[moved, i] -= change
                if is_coupled:
                    vectors[shared, i] += change
        if largest < tolerance:
            return sweep + 1
    return _MAX_SWEEPS


@helper(fastmath=REORDER)
def _dot(left: np.ndarray, row: int, right: np.ndarray, other: int) -> float32:
    total = float32(0)
    for i in range(uint64(left.shape[1])):
        total += left[uint64(row), i] * right[uint64(other), i]
    return total


@helper(fastmath=REORDER)
def _add(target: np.ndarray, row: int, factor: float, source: np.ndarray, other: int) -> None:
    for i in range(uint64(target.shape[1])):
        target[uint64(row), i] += factor * source[uint64(other), i]
