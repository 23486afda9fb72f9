"""Fitting a search's winner on all rows, within the search's `timeout`."""

import time
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import Pipeline

from covey._errors import CoveyWarning
from covey.learners import SVM
from covey.models.estimators._search_svc import read_variant

if TYPE_CHECKING:
    from sklearn.svm import SVC

# Ordinary fits need far fewer iterations than this, and so are run only once.
_FIRST_ITERATIONS = 100_000
_GROWTH = 4


def refit_within(
    seconds: float | None, winner: Any, fit: Callable[[Any], Any], *, took_fast_path: bool
) -> Any:
    """`winner` after `fit`. Only an ``SVC`` can be held to `seconds`.

    On unscaled columns LIBSVM may need hours for a polynomial kernel that covey's solver scored in
    a second. It cannot be interrupted, so it is run with a growing limit on its iterations.
    """
    from sklearn.svm import SVC  # which the commands need not wait for

    last = winner[-1] if isinstance(winner, Pipeline) else winner
    if seconds is None or not isinstance(last, SVC) or last.max_iter != -1:
        fit(winner)
        return winner
    variant = read_variant(last)
    if _converges_within(seconds, last, lambda: fit(winner)):
        last.set_params(max_iter=-1)
        return winner
    if took_fast_path and variant and not variant.one_against_one:
        own = SVM(**variant.options)
        name = winner.steps[-1][0] if last is not winner else None
        winner = winner.set_params(**{name: own}) if name else own
        fit(winner)
        outcome = "uses covey's SVM, which scored this setting in the search"
    else:
        outcome = f"was stopped after {last.max_iter:,} iterations, and may predict badly"
    warnings.warn(
        f"SVC did not converge on all rows within timeout={seconds}, so best_estimator_ {outcome}. "
        "Scaling the columns usually cures this.",
        CoveyWarning,
        stacklevel=3,
    )
    return winner


def _converges_within(seconds: float, svc: "SVC", fit: Callable[[], Any]) -> bool:
    deadline, limit = time.monotonic() + seconds, _FIRST_ITERATIONS
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Solver terminated early", ConvergenceWarning)
        while True:
            start = time.monotonic()
            svc.set_params(max_iter=limit)
            fit()
            now, limit = time.monotonic(), limit * _GROWTH
            # LIBSVM counts its iterations in 32 bits.
            if svc.fit_status_ == 0 or now + _GROWTH * (now - start) > deadline or limit >= 2**31:
                return svc.fit_status_ == 0
