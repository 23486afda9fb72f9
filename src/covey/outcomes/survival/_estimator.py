"""The scikit-learn style estimator of a time to an event."""

from typing import Any, ClassVar

import numpy as np
from sklearn.utils.validation import check_is_fitted

from covey._errors import CoveyError
from covey.models import CoveyEstimator
from covey.outcomes.survival._link import SurvivalLink
from covey.outcomes.survival._outcome import labels_of_y
from covey.outcomes.survival._pairs import harrell


class CoveySurvival(CoveyEstimator):
    """A tuned model of the time to an event, as ``covey fit --time`` fits it.

    `y` is as in scikit-survival: a structured array, or here also a DataFrame, whose first field
    says whether the event happened and whose second is the time. A status of 2 is a competing
    event, and risks are then cumulative incidences.

    Parameters
    ----------
    model : {"auto", "regression", "lasso", "forest", "additive"}, default="auto"
        "auto" is a penalised additive Cox model, which a lasso joins on wide tables and a forest on
        long ones. "regression" is the plain Cox model, and "lasso" the Cox elastic net.
    horizon : float, optional
        The time by which risks are given. By default a round one that the follow-up supports.
    threshold, sensitivity, specificity : float, optional
        One of them sets the risk from which a row is called high risk.
    max_features : int, optional
        The most columns that the model may read, besides the `covariates`.
    covariates : list, optional
        Columns that are always in the model, and are not penalised.
    omics : str or dict, optional
        What the features are: "counts", "intensities", "proportions", "log intensities" or
        "none". By default that is recognised. A dict may have ``kind``, ``min_detected``,
        ``transform``, ``normalise`` and ``blanks``, which are the options of ``covey fit``.
    spline, log, reference : list, optional
        The shapes of a regression's terms.
    optimizer, n_trials, selection, cv, store, n_jobs, random_state
        As for :class:`CoveyClassifier`.

    Attributes
    ----------
    horizon_ : float
    best_params_, weights_, used_features_, signature_, formula_
        As for :class:`CoveyClassifier`.

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(200, 4))
    >>> event, lost = rng.exponential(np.exp(-X[:, 0])), rng.exponential(2, 200)
    >>> y = np.rec.fromarrays([event < lost, np.minimum(event, lost)], names="event,time")
    >>> model = CoveySurvival(horizon=1, random_state=0).fit(X, y)
    >>> low, high = model.predict_risk([[-1, 0, 0, 0], [1, 0, 0, 0]])
    >>> bool(low < 0.5 < high)
    True
    """

    _outcome_name: ClassVar = "survival"

    def __init__(
        self,
        model: str = "auto",
        *,
        horizon: float | None = None,
        threshold: float | None = None,
        sensitivity: float | None = None,
        specificity: float | None = None,
        max_features: int | None = None,
        covariates: Any = None,
        spline: Any = None,
        log: Any = None,
        reference: Any = None,
        omics: Any = None,
        optimizer: Any = "auto",
        n_trials: int | None = None,
        selection: str = "auto",
        cv: Any = None,
        store: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.model = model
        self.horizon = horizon
        self.threshold = threshold
        self.sensitivity = sensitivity
        self.specificity = specificity
        self.max_features = max_features
        self.covariates = covariates
        self.spline = spline
        self.log = log
        self.reference = reference
        self.omics = omics
        self.optimizer = optimizer
        self.n_trials = n_trials
        self.selection = selection
        self.cv = cv
        self.store = store
        self.n_jobs = n_jobs
        self.random_state = random_state

    @property
    def horizon_(self) -> float:
        return self.fitted_.outcome.horizon

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's score, which rises with its hazard."""
        return super().predict(X)

    def predict_risk(self, X: Any, times: Any = None) -> np.ndarray:
        """Return each row's risk of the event by the horizon, or by each of `times` in a column."""
        check_is_fitted(self)
        link = self.fitted_.link
        assert isinstance(link, SurvivalLink)
        asked = np.asarray(link.horizon if times is None else times, float)
        if not (asked.size and ((asked >= 0) & (asked <= link.times[-1])).all()):
            raise CoveyError(
                f"The model knows risks from time 0 to {link.times[-1]:g}, not {times}."
            )
        risks = self._for_rows(X, lambda results: link.risks(results["outputs"], asked.ravel()))
        return risks if asked.ndim else risks[:, 0]

    def score(self, X: Any, y: Any) -> float:
        """Return Harrell's C."""
        scores = self.predict(X)[None]
        labels = labels_of_y(y, scores.size)
        return float(harrell(labels, scores, np.zeros(scores.shape, int)).value[0])
