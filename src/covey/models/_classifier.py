"""``CoveyClassifier``: from a raw table to calibrated probabilities."""

import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.utils import indexable
from sklearn.utils.validation import check_is_fitted

from covey._errors import CoveyError
from covey._model_names import family_models, model_name
from covey._storable import storable
from covey.data import Task, make_task, positive_class
from covey.folds import fixed_seed, one_thread
from covey.models._description import (
    Description,
    FamilySearch,
    InnerFolds,
    SelectedGenes,
    describe,
)
from covey.models._mixture import Mixture, TunedFamilies
from covey.models._presets import Preset
from covey.models._training_set import Learned, TaskClassifier, TrainingSet
from covey.optimize import check_count, resolve_optimizer
from covey.stats import ACCURACY, METRICS, Predictions, decision_rule, headline_metric

SELECTIONS = ("auto", "bss_wss", "tnom", "none")


@storable("covey_classifier")
class CoveyClassifier(TaskClassifier):
    """The model that ``covey fit`` fits: preprocessing, tuning and calibration in one estimator.

    It imputes, encodes and scales a raw DataFrame, selects genes if the table is wide, and chooses
    settings by the calibrated log-loss of inner folds. Pass it to :func:`covey.evaluate` for a
    figure that covers all those choices.

    Parameters
    ----------
    model : str, default="auto"
        ``"auto"`` blends a tuned SVM, a tuned logistic regression and two kinds of forest.
        ``"svm"``, ``"mlp"``, ``"logistic"`` and ``"forest"`` are single families. ``"bagging"``,
        ``"boosting"`` and the ten classic learners (``"j48"``, ``"part"``, ``"naive_bayes"``, ...)
        run with their published options, on all columns, and are not calibrated.
    metric : {"accuracy", "balanced_accuracy", "roc_auc", "f1"}, default="accuracy"
        Sets the decision rule. ``predict`` takes the most probable class, except that balanced
        accuracy first divides by the class shares, and F uses a threshold from the inner folds.
    positive : label, optional
        The positive one of two classes. By default the rarer.
    optimizer : str or optimizer, default="auto"
    n_trials : int, optional
        The most distinct settings to try in each family, its default included. By default 100
        for ``"svm"``, 30 for ``"mlp"``, and otherwise the family's whole, small grid.
    selection : {"auto", "bss_wss", "tnom", "none"}, default="auto"
        How genes are ranked; their number is tuned. ``"auto"`` is BSS/WSS if there are more than
        200 columns and more columns than rows, and otherwise none.
    cv : int or splitter, optional
        The inner folds. By default 10 up to 1,000 rows (5 for the blend and the MLP), 5 up to
        3,000 and 3 above.
    store : path, optional
        A file in which held-out predictions are kept for later fits.
    n_jobs : int, optional
        Threads for the inner folds. The result does not depend on it.
    random_state : int, optional

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    positive_ : label or None
    best_params_ : dict
        The chosen setting. In a blend each name starts with its family, as in ``"svm__C"``.
    weights_ : dict
        Each family's weight.
    used_features_ : list
        The names, or else the positions, of the columns on which predictions depend.
    estimator_ : estimator
        The fitted ensemble or classic learner, for those models only.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> model = CoveyClassifier(random_state=0).fit(X, y)
    >>> list(model.weights_)
    ['svm', 'logistic', 'forest', 'extra_trees']
    >>> model.predict(X.iloc[[0, 50, 100]]).tolist()
    [0, 1, 2]
    """

    mixture_: Mixture
    estimator_: Any
    searches_: dict[str, FamilySearch]
    inner_: InnerFolds

    _stored = (
        *TaskClassifier._stored,
        "positive_",
        "divisors_",
        "mixture_",
        "estimator_",
        "searches_",
        "inner_",
        "recipe_",
    )

    def __init__(
        self,
        model: str = "auto",
        *,
        metric: str = "accuracy",
        positive: Any = None,
        optimizer: Any = "auto",
        n_trials: int | None = None,
        selection: str = "auto",
        cv: Any = None,
        store: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.model = model
        self.metric = metric
        self.positive = positive
        self.optimizer = optimizer
        self.n_trials = n_trials
        self.selection = selection
        self.cv = cv
        self.store = store
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Tune and fit. Rows with equal `groups` stay on one side of every inner split."""
        self._method()  # a bad option is refused before bad data
        self._fit_task(make_task(*indexable(X), y, groups, self.positive))
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each row's class probabilities, in the order of ``classes_``."""
        if hasattr(self, "estimator_"):
            return self.estimator_.predict_proba(X)
        values = self._read_rows(X)
        with one_thread():
            return self.mixture_.probabilities(values)

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's class, by the decision rule of `metric`."""
        decided = self._decide(self.predict_proba(X))
        return self.classes_[decided]

    @property
    def best_params_(self) -> dict[str, Any]:
        blended = len(self.searches_) > 1
        return {
            f"{family}__{name}" if blended else name: value
            for family, search in self.searches_.items()
            for name, value in search["settings"][search["best"]].items()
        }

    @property
    def weights_(self) -> dict[str, float]:
        return {family: search["weight"] for family, search in self.searches_.items()}

    @property
    def used_features_(self) -> list[Any]:
        check_is_fitted(self)
        names = getattr(self, "feature_names_in_", np.arange(self.n_features_in_))
        return (names[self.mixture_.used_columns] if hasattr(self, "mixture_") else names).tolist()

    def _decide(self, probabilities: np.ndarray) -> np.ndarray:
        return (probabilities / self.divisors_).argmax(axis=1)

    def _method(self) -> TunedFamilies | Preset:
        """How the options say to fit. A bad one is refused here, before any work."""
        headline_metric(self.metric)
        resolve_optimizer(self.optimizer)
        check_count("n_trials", self.n_trials)
        if self.selection not in SELECTIONS:
            raise CoveyError(
                f"There is no selection {self.selection!r}. Choose from {', '.join(SELECTIONS)}."
            )
        name, common = model_name(self.model), (self.cv, self.store, self.n_jobs)
        if name in family_models():
            return TunedFamilies(name, self.optimizer, self.n_trials, self.selection, *common)
        return Preset(name, *common)

    def _fit_task(self, task: Task, *, with_untuned: bool = False) -> Self | None:
        """Fit. If asked, and if anything was tuned, return the same model at its defaults."""
        method = self._method()
        method.check_rows(len(task))
        for stale in vars(self).keys() & self._stored:
            delattr(self, stale)
        rows = self._read_task(task, fixed_seed(self.random_state))
        blank = copy.copy(self)
        with one_thread():
            tuned, untuned = method.fit(rows, with_untuned=with_untuned)
            self._adopt(tuned, rows)
            return untuned and blank._adopt(untuned, rows)

    def _adopt(self, fit: Learned, rows: TrainingSet) -> Self:
        """Take over what was fitted, and choose the decision rule from its inner predictions."""
        vars(self).update(fit.attributes)
        named = rows.task.positive_label if self.positive is None else self.positive
        positive = positive_class(self.classes_, rows.table.labels, named)
        self.positive_ = None if positive is None else self.classes_.tolist()[positive]
        shares = np.bincount(rows.table.labels) / len(rows.table)
        self.divisors_ = decision_rule(self.metric).divisors(shares, positive, fit.inner)
        if self.searches_:
            probabilities, labels = fit.inner()
            inner = Predictions.of_one_model(
                labels, self._decide(probabilities), probabilities, positive=positive
            )
            self.inner_ = {"score": float(METRICS[self.metric].value(inner)), **self.inner_}
        return self

    def _description(self) -> Description:
        by_accuracy = self.metric == ACCURACY.name
        return replace(
            describe(getattr(self, "estimator_", None)),
            chosen=self.best_params_,
            weights=self.weights_ if len(self.searches_) > 1 else None,
            inner=self.inner_,
            searches=self.searches_,
            genes=self._selected_genes(),
            inner_accuracy=self.inner_.get("score", np.nan) if by_accuracy else np.nan,
            n_settings=sum(len(own["settings"]) for own in self.searches_.values()) or np.nan,
        )

    def _selected_genes(self) -> SelectedGenes | None:
        for family, search in self.searches_.items():
            if "n_genes" in search["settings"][search["best"]]:
                columns = self.mixture_.families[family][0].transform.columns
                return SelectedGenes(family=family, columns=columns)
        return None
