"""Multiple imputation by chained equations, with predictive mean matching (van Buuren 2018)."""

from collections.abc import Iterator, Sequence

import numpy as np

from covey.models.regression._terms import Predictor, design_of, spans_of

_FEWEST_IMPUTATIONS, _MOST_IMPUTATIONS = 20, 50
_CYCLES = 8
_DONORS = 5


def count_imputations(share_incomplete: float) -> int:
    """About one for each percent of rows that have a blank (White et al. 2011)."""
    return int(np.clip(100 * share_incomplete, _FEWEST_IMPUTATIONS, _MOST_IMPUTATIONS))


def imputed_designs(
    predictors: Sequence[Predictor], values: np.ndarray, outcomes: np.ndarray, count: int, seed: int
) -> Iterator[np.ndarray]:
    """`count` designs, in which each blank has the cell of a row with a like prediction.

    Those predictions come from the other columns and from the `outcomes`, without which every
    effect would be diluted.
    """
    rng, start = np.random.default_rng(seed), design_of(predictors, values)
    gaps = [
        (span, np.flatnonzero(is_blank), np.flatnonzero(~is_blank), own.kind == "category")
        for own, span in zip(predictors, spans_of(predictors), strict=True)
        if (is_blank := np.isnan(values[:, own.column])).any()
    ]
    known = np.hstack([start, outcomes])
    centres, units = known.mean(axis=0), np.where(np.ptp(known, axis=0) > 0, known.std(axis=0), 1)
    for _ in range(count):
        x = np.column_stack([(known - centres) / units, np.ones(len(known))])
        design = start.copy()
        for span, blanks, filled, _ in gaps:
            x[np.ix_(blanks, span)] = x[np.ix_(rng.choice(filled, len(blanks)), span)]
        products = x.T @ x
        for span, blanks, filled, is_category in gaps * (_CYCLES if len(gaps) > 1 else 1):
            observed = products - x[blanks].T @ x[blanks]
            donors = _donors(x, observed, span, is_category, blanks, filled, rng)
            for own in x, design:
                own[np.ix_(blanks, span)] = own[np.ix_(donors, span)]
            products = observed + x[blanks].T @ x[blanks]
        yield design


def _donors(
    x: np.ndarray,
    products: np.ndarray,
    span: np.ndarray,
    is_category: bool,
    blanks: np.ndarray,
    filled: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """For each of the `blanks`, a row among the `filled`, whose `products` of columns are given."""
    others = np.setdiff1d(np.arange(x.shape[1]), span)
    span = span if is_category else span[:1]
    ridge = 1e-4 * len(filled) * np.eye(len(others))
    inverse = np.linalg.inv(products[np.ix_(others, others)] + ridge)
    crossed = products[np.ix_(others, span)]
    explained = crossed.T @ inverse @ crossed
    # A category's values are scored along the direction that is best predicted.
    direction = np.linalg.eigh(explained)[1][:, -1]
    squares = direction @ (products[np.ix_(span, span)] - explained) @ direction
    deviation = np.sqrt(max(squares, 0) / rng.chisquare(max(len(filled) - len(others), 1)))
    best, drawn = np.zeros((2, x.shape[1]))
    best[others] = inverse @ crossed @ direction
    noise = np.linalg.cholesky((inverse + inverse.T) / 2) @ rng.normal(size=len(others))
    drawn[others] = best[others] + deviation * noise

    shuffled = rng.permutation(filled)  # so that ties fall anew
    means = (x @ best)[shuffled]
    order = np.argsort(means, kind="stable")
    wanted, means = x[blanks] @ drawn, means[order]
    lows, highs = means.searchsorted(wanted), means.searchsorted(wanted, "right")
    places = rng.integers(lows - _DONORS // 2, highs + _DONORS // 2 + 1)
    return shuffled[order[places.clip(0, len(filled) - 1)]]
