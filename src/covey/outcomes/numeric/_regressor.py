"""``CoveyRegressor``: from a raw table to predictions with intervals."""

from typing import Any, ClassVar

import numpy as np
from sklearn.base import RegressorMixin

from covey.models import CoveyEstimator


class CoveyRegressor(RegressorMixin, CoveyEstimator):
    """The model that ``covey fit`` fits to a number, with its preprocessing and tuning.

    It imputes, encodes and scales a raw DataFrame, and chooses settings by the squared error of
    held-out rows. Pass it to :func:`covey.evaluate` for a figure that covers all those choices.

    Parameters
    ----------
    model : str, default="auto"
        ``"auto"`` blends ``"additive"`` (an elastic net of smooth terms), ``"kernel_ridge"`` and
        ``"extra_trees"``. ``"lasso"`` and ``"regression"`` give a formula, and ``"forest"`` is a
        random forest.
    optimizer : str or optimizer, default="auto"
    n_trials : int, optional
        The most settings to try in each family. By default its whole, small grid.
    selection : {"auto", "none"}, default="auto"
        Whether the columns of a wide table may be ranked, so that a family reads only the best.
    max_features : int, optional
        The most columns that the model may read besides the covariates.
    covariates : list of str or int, optional
        Columns that are always in the model. The elastic nets do not penalise them.
    omics : str or dict, optional
        What the features are: "counts", "intensities", "proportions", "log intensities" or
        "none". By default that is recognised. A dict may have ``kind``, ``min_detected``,
        ``transform``, ``normalise`` and ``blanks``, which are the options of ``covey fit``.
    spline, log, reference : list of str, optional
        For ``"regression"``: the columns that enter as a spline or a logarithm, and categories'
        reference values, as in ``["sex=female"]``.
    cv : int or splitter, optional
        The inner folds.
    store : path, optional
        A file in which held-out predictions are kept for later fits.
    n_jobs : int, optional
        Threads. The result does not depend on them.
    random_state : int, optional

    Attributes
    ----------
    best_params_, weights_, used_features_, signature_, formula_, development_
        As in :class:`covey.CoveyClassifier`.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> model = CoveyRegressor(random_state=0).fit(X[:400], y[:400])
    >>> list(model.weights_)
    ['additive', 'kernel_ridge', 'extra_trees']
    >>> low, high = model.predict_interval(X[400:]).T
    >>> bool(((low < model.predict(X[400:])) & (model.predict(X[400:]) < high)).all())
    True
    """

    _outcome_name: ClassVar = "numeric"

    def __init__(
        self,
        model: str = "auto",
        *,
        optimizer: Any = "auto",
        n_trials: int | None = None,
        selection: str = "auto",
        max_features: int | None = None,
        covariates: Any = None,
        spline: Any = None,
        log: Any = None,
        reference: Any = None,
        omics: Any = None,
        cv: Any = None,
        store: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.model = model
        self.optimizer = optimizer
        self.n_trials = n_trials
        self.selection = selection
        self.max_features = max_features
        self.covariates = covariates
        self.spline = spline
        self.log = log
        self.reference = reference
        self.omics = omics
        self.cv = cv
        self.store = store
        self.n_jobs = n_jobs
        self.random_state = random_state

    def predict_interval(self, X: Any) -> np.ndarray:
        """Return the ends of each row's 95% prediction interval, with the shape (n_rows, 2)."""
        return self._for_rows(X, lambda results: results["scores"][:, 1:])
