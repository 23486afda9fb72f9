"""Bounds that keep a few wild cells from flattening a column for all the other rows.

A cell is wild if a wide gap parts it from the rest of its column. A long tail has no such gap, so
skewed measurements stay as they are, which a rule of so many deviations would not allow.
"""

import numpy as np

# The gap, in ranges of the other cells. A slipped decimal point in an age or a weight exceeds it.
_GAP = 5.0
_GAP_TO_CODE = 1.5
_MIN_ROWS = 12
_SAMPLE_ROWS = 100
_BLOCK_CELLS = 2_000_000
_HUGE = 1e15  # programs fill with 1e20, 9.97e36 and the like
CODES = np.unique(
    [
        *(10**digits - less for digits in range(2, 11) for less in (1, 2, 3)),
        *(int(digit * digits) for digit in "678" for digits in range(2, 9)),
        *(round(10**digits - part, 2) for digits in range(2, 7) for part in (0.1, 0.01)),
    ]
)


def is_code(values: np.ndarray) -> np.ndarray:
    """Whether each is a number that people write for 'unknown': 99, -999, 8888, 999.9, 1e20."""
    sizes = np.abs(values)
    return (CODES.take(CODES.searchsorted(sizes), mode="clip") == sizes) | (sizes >= _HUGE)


def usual_range(values: np.ndarray, gap: float = _GAP) -> tuple[np.ndarray, np.ndarray]:
    """Each column's least and greatest cell, first of all and then of those that are not wild.

    Both have the shape (2, n_columns).
    """
    extremes = np.array([np.fmin.reduce(values), np.fmax.reduce(values)])
    usual = extremes.copy()
    if len(values) < _MIN_ROWS:
        return extremes, usual
    suspects = np.flatnonzero(_may_be_wild(values, extremes, gap))
    if len(values) > 3 * _SAMPLE_ROWS:
        # Leaving rows out only widens a gap, so a sample with the extremes clears most columns.
        sample = np.vstack([values[:: len(values) // _SAMPLE_ROWS], extremes])
        is_cut = (_without_wild(sample, suspects, gap) != extremes[:, suspects]).any(axis=0)
        is_thin = (np.abs(sample[:, suspects]) > 0).sum(axis=0) < _MIN_ROWS
        suspects = suspects[is_cut | is_thin]
    usual[:, suspects] = _without_wild(values, suspects, gap)
    return extremes, usual


def fenced(
    values: np.ndarray, is_numeric: np.ndarray, *, in_place: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Training rows as :func:`tamed`, and their fences, of shape (2, n_columns)."""
    extremes, usual = usual_range(values)
    outward = np.array([[-1.0], [1.0]])
    with np.errstate(over="ignore"):
        span = usual[1] - usual[0]
        # Wild cells stay beyond all others, since they may be true, but lose their leverage.
        fences = usual + outward * span * np.where(usual == extremes, _GAP, 0.5)
    is_fenced = is_numeric & (span > 0) & (len(values) >= _MIN_ROWS)
    if len(wild := np.flatnonzero(is_fenced & (usual != extremes).any(axis=0))):
        values = values if in_place else values.copy()
        values[:, wild] = tamed(values[:, wild], fences[:, wild])
    return values, np.where(is_fenced, fences, outward * np.inf)


def tamed(values: np.ndarray, fences: np.ndarray) -> np.ndarray:
    """Beyond the fences a code becomes missing, and any other cell is moved to the fence."""
    is_beyond = (values < fences[0]) | (values > fences[1])
    if not is_beyond.any():
        return values
    rows, columns = np.divmod(np.flatnonzero(is_beyond), values.shape[1])
    cells, values = values[rows, columns], values.copy()
    values[rows, columns] = np.where(is_code(cells), np.nan, cells.clip(*fences[:, columns]))
    return values


def _may_be_wild(values: np.ndarray, extremes: np.ndarray, gap: float) -> np.ndarray:
    """Whether the usual cells could be crowded enough to leave the gap, which is quick to see.

    Wild values are few, so one of four handfuls of rows has none, extremes apart.
    """
    rows = np.linspace(0, len(values) - 1, min(len(values) // 4 * 4, 40)).astype(np.intp)
    sample = values[rows].reshape(len(rows) // 4, 4, values.shape[1])
    sample[(sample == extremes[0]) | (sample == extremes[1])] = np.nan
    with np.errstate(over="ignore"):
        narrowest = np.fmin.reduce(np.fmax.reduce(sample) - np.fmin.reduce(sample))
        is_crowded = np.nan_to_num(narrowest) * (1 + gap) < extremes[1] - extremes[0]
    return (is_crowded | is_code(extremes).any(axis=0)) & (extremes[0] < extremes[1])


def _without_wild(values: np.ndarray, columns: np.ndarray, gap: float) -> np.ndarray:
    ends = np.empty((2, len(columns)))
    step = max(1, _BLOCK_CELLS // len(values))
    with np.errstate(over="ignore", invalid="ignore"):
        for start in range(0, len(columns), step):
            part = slice(start, start + step)
            ends[:, part] = _ends(values.take(columns[part], axis=1).T.copy(), gap)
    return ends


def _ends(columns: np.ndarray, gap: float) -> np.ndarray:
    """The usual ends of each row of `columns`, which is overwritten.

    Gaps lie between distinct values, so a code counts once however often it is written.
    """
    columns.sort(axis=1)  # NaN comes last
    each = np.arange(len(columns))[:, None]
    last_cell = (columns == columns).sum(axis=1, keepdims=True) - 1
    middle = columns[each, (np.array([0.45, 0.55]) * last_cell).round().astype(np.intp)]
    columns[:, 1:][columns[:, 1:] == columns[:, :-1]] = np.nan
    columns.sort(axis=1)
    n_distinct = (columns == columns).sum(axis=1, keepdims=True)

    # The first axis is the end: low, then high. The last counts inward, and signs point outward.
    outward = np.array([-1.0, 1.0])[:, None, None]
    depths = np.arange(4 + columns.shape[1] // 50)
    inward = np.minimum(depths, n_distinct - 1)
    edges = outward * columns[each, np.array([inward, n_distinct - 1 - inward])]
    outer, inner, n_left = edges[..., :-1], edges[..., 1:], n_distinct - depths[1:]
    is_few = (n_left >= np.maximum(depths[1:], 2)) & (inner >= outward * middle.T[..., None])
    # Few distinct values say little about their range: 0, 1, 10 and 100 may be doses.
    needed = np.maximum(gap, 200 / np.maximum(n_left, 1) ** 2)
    could_be_count = (outward * outer > 0) & (outward * outer < 100)
    needed = np.where(is_code(outer) & ~could_be_count, _GAP_TO_CODE, needed)

    # The other end may be wild too, so the range is first measured from a little inside it.
    ends = edges[:, each, np.minimum(depths[-1], (n_distinct - 1) // 3)]
    for _ in range(2):
        span = inner + ends[::-1]
        is_gap = is_few & (span > 0) & (outer - inner > needed * span)
        ends = np.where(is_gap, inner, edges[..., :1]).min(axis=2, keepdims=True)
    return (outward * ends)[..., 0]
