"""``CoveyClassifier``: from a raw table to calibrated probabilities."""

import copy
import warnings
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import indexable
from sklearn.utils.validation import check_is_fitted

from covey._errors import CoveyError, CoveyWarning
from covey._model_names import family_models, model_name
from covey._storable import storable
from covey.data import Task, make_task, positive_class
from covey.fitted import Mixture, Panel, Recalibration
from covey.folds import fixed_seed
from covey.models._description import (
    Description,
    FamilySearch,
    InnerFolds,
    PanelRecord,
    SelectedGenes,
    describe,
)
from covey.models._family import family_named
from covey.models._formula import formula_of, weighted_panel
from covey.models._mixture import TunedFamilies
from covey.models._panel import best_panel, covariate_positions
from covey.models._presets import Preset
from covey.models._recalibration import fit_recalibration
from covey.models._training_set import Learned, TaskClassifier, TrainingSet
from covey.optimize import check_count, resolve_optimizer
from covey.runtime import one_thread
from covey.stats import (
    ACCURACY,
    METRICS,
    ClassPredictions,
    CutOff,
    InnerPredictions,
    decide_at,
    decision_rule,
    headline_metric,
)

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
        ``"svm"``, ``"mlp"``, ``"logistic"``, ``"lasso"`` and ``"forest"`` are single families.
        ``"bagging"``, ``"boosting"`` and the ten classic learners (``"j48"``, ``"part"``,
        ``"naive_bayes"``, ...) run with their published options, and are not calibrated.
    metric : {"accuracy", "balanced_accuracy", "roc_auc", "f1"}, default="accuracy"
        Sets the decision rule. ``predict`` takes the most probable class, except that balanced
        accuracy first divides by the class shares, and F uses a threshold from the inner folds.
    positive : label, optional
        The positive one of two classes. By default as the names say, or else the rarer.
    threshold, sensitivity, specificity : float, optional
        At most one of them, for two classes, in place of that rule. A row is called positive from
        the probability `threshold` up; or from the one that gives that sensitivity, or that
        specificity, on the inner folds.
    optimizer : str or optimizer, default="auto"
    n_trials : int, optional
        The most distinct settings to try in each family, its default included. By default 50
        for ``"svm"``, 30 for ``"mlp"``, and otherwise the family's whole, small grid.
    selection : {"auto", "bss_wss", "tnom", "none"}, default="auto"
        How genes are ranked; their number is tuned. ``"auto"`` is BSS/WSS if there are more than
        200 columns and more columns than rows, and otherwise none. With `max_features` it lets the
        inner folds choose among forward selection, the lasso's order and BSS/WSS.
    max_features : int, optional
        The most columns that the model may read besides the covariates. A category counts as one.
    covariates : list of str or int, optional
        Columns, by name or position, that are always in the model. The lasso and the logistic
        regression do not penalise them.
    cv : int or splitter, optional
        The inner folds. By default 10 up to 1,000 rows (5 for the blend and the MLP), 5 up to
        3,000 and 3 above.
    store : path, optional
        A file in which held-out predictions are kept for later fits.
    n_jobs : int, optional
        Threads for the inner folds, and for predicting many rows. The result does not depend on it.
    random_state : int, optional

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    positive_ : label or None
    threshold_ : float or None
        The probability from which the positive class is predicted, whichever rule set it.
    best_params_ : dict
        The chosen setting. In a blend each name starts with its family, as in ``"svm__C"``.
    weights_ : dict
        Each family's weight.
    used_features_ : list
        The names, or else the positions, of the columns on which predictions depend.
    signature_ : list
        The same without the covariates, strongest first. Only with `max_features` or the lasso,
        whose models also predict from a DataFrame of `used_features_` alone.
    formula_ : DataFrame
        The lasso's calibrated model in the columns' own units, laid out as ``formula.csv``.
    estimator_ : estimator
        The fitted ensemble or classic learner, for those models only.
    development_ : dict
        ``n_rows`` and ``classes`` of the training table. ``covey fit`` adds its ``metrics``,
        ``calibration`` and ``threshold``, which :func:`covey.validate` sets beside its own.
    baseline_ : CoveyClassifier
        The baseline model, if ``covey fit --baseline`` made one.
    recalibration_ : object
        The ``intercept`` and ``slope`` that a validation gave it, if any.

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
    panel_: Panel
    recalibration_: Recalibration
    development_: dict[str, Any]
    baseline_: "CoveyClassifier"

    _stored = (
        *TaskClassifier._stored,
        "positive_",
        "divisors_",
        "cut_off_",
        "mixture_",
        "estimator_",
        "searches_",
        "inner_",
        "panel_",
        "recalibration_",
        "development_",
        "baseline_",
    )

    def __init__(
        self,
        model: str = "auto",
        *,
        metric: str = "accuracy",
        positive: Any = None,
        threshold: float | None = None,
        sensitivity: float | None = None,
        specificity: float | None = None,
        optimizer: Any = "auto",
        n_trials: int | None = None,
        selection: str = "auto",
        max_features: int | None = None,
        covariates: Any = None,
        cv: Any = None,
        store: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.model = model
        self.metric = metric
        self.positive = positive
        self.threshold = threshold
        self.sensitivity = sensitivity
        self.specificity = specificity
        self.optimizer = optimizer
        self.n_trials = n_trials
        self.selection = selection
        self.max_features = max_features
        self.covariates = covariates
        self.cv = cv
        self.store = store
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Tune and fit. Rows with equal `groups` stay on one side of every inner split.

        A DataFrame gets the checks of ``covey check`` as warnings, and is used as it is given.
        """
        self._method()  # a bad option is refused before bad data
        by_accuracy = self.metric == ACCURACY.name
        task = make_task(indexable(X)[0], y, groups, self.positive, by_accuracy=by_accuracy)
        for finding in task.findings:
            warnings.warn(finding.worded("python", private=True), CoveyWarning, stacklevel=2)
        if cut_off := self._cut_off:
            cut_off.check(task.labels, task.outcome.positive)
        self._fit_task(task)
        self._remember(task)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each row's class probabilities, in the order of ``classes_``."""
        return self._after_recalibration(self._as_developed(X))

    def _as_developed(self, X: Any) -> np.ndarray:
        if hasattr(self, "panel_"):
            X = self._with_unused_columns(X)
        if hasattr(self, "estimator_"):
            if hasattr(self, "panel_"):
                X = self._validated(X, reset=False).take(self.panel_.columns, axis=1)
            return self.estimator_.predict_proba(X)
        values = self._read_rows(X)
        with one_thread():
            return self.mixture_.outputs(values, self.n_jobs)

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's class, by the cut-off or else the decision rule of `metric`."""
        decided = self._decide(self.predict_proba(X))
        return self.classes_[decided]

    @property
    def threshold_(self) -> float | None:
        if hasattr(self, "cut_off_"):
            return self.cut_off_
        at = self._positive
        return None if at is None else float(self.divisors_[at] / self.divisors_.sum())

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
        names = self._names()
        if hasattr(self, "panel_"):
            return names[self.panel_.columns].tolist()
        return (names[self.mixture_.used_columns] if hasattr(self, "mixture_") else names).tolist()

    @property
    def signature_(self) -> list[Any]:
        if not hasattr(self, "panel_"):
            raise AttributeError('signature_ needs a model fitted with max_features or as "lasso".')
        return self._names()[self.panel_.chosen].tolist()

    @property
    def formula_(self) -> pd.DataFrame:
        if not self._has_formula():
            raise AttributeError('formula_ needs a model fitted as "lasso".')
        columns = self.panel_, self._names().tolist(), self.schema_.categories
        own = formula_of(self.mixture_, *columns, self.classes_.tolist(), self.positive_)
        return self.recalibration_.folded_into(own) if hasattr(self, "recalibration_") else own

    def _remember(self, task: Task) -> None:
        """Keep what another file is read by, and compared with."""
        self.recipe_ = task.remembered()
        self.development_ = {"n_rows": len(task), **task.outcome.describe(task.labels)}

    def _after_recalibration(self, probabilities: np.ndarray) -> np.ndarray:
        if hasattr(self, "recalibration_") and (positive := self._positive) is not None:
            return self.recalibration_.apply(probabilities, positive, clip=not self._has_formula())
        return probabilities

    def _recalibrated(self, probabilities: np.ndarray, labels: np.ndarray) -> Self:
        """A copy for the new rows that got these `probabilities` as developed.

        The risks change their scale, so the rule that decides from them is chosen again.
        """
        new, positive = copy.copy(self), self._positive
        new.recalibration_ = fit_recalibration(probabilities[:, positive], labels == positive)
        new._set_rule(labels, lambda: (new._after_recalibration(probabilities), labels))
        return new

    def _names(self) -> np.ndarray:
        return getattr(self, "feature_names_in_", np.arange(self.n_features_in_))

    def _has_formula(self) -> bool:
        families = list(getattr(self, "searches_", ()))
        return len(families) == 1 and family_named(families[0]).has_formula

    def _with_unused_columns(self, X: Any) -> Any:
        """A DataFrame of just the columns that the model reads gets the others, blank."""
        is_named = isinstance(X, pd.DataFrame) and hasattr(self, "feature_names_in_")
        if is_named and X.columns.is_unique and set(X.columns) == set(self.used_features_):
            return X.reindex(columns=self.feature_names_in_)
        return X

    @property
    def _positive(self) -> int | None:
        return None if self.positive_ is None else self.classes_.tolist().index(self.positive_)

    @property
    def _cut_off(self) -> CutOff | None:
        aims = {"sensitivity": self.sensitivity, "specificity": self.specificity}
        return CutOff.of(threshold=self.threshold, **aims)

    def _set_rule(self, labels: np.ndarray, inner: InnerPredictions) -> None:
        """Choose how to decide, from the training rows' class numbers and inner predictions."""
        positive, shares = self._positive, np.bincount(labels) / len(labels)
        if (cut_off := self._cut_off) and positive is not None:
            self.cut_off_ = cut_off.choose(positive, inner)
        self.divisors_ = decision_rule(self.metric).divisors(shares, positive, inner)

    def _decide(self, probabilities: np.ndarray) -> np.ndarray:
        if hasattr(self, "cut_off_") and (positive := self._positive) is not None:
            return decide_at(probabilities, positive, self.cut_off_)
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
        check_count("max_features", self.max_features)
        if self.max_features is not None and self.selection == "none":
            raise CoveyError(
                "A limit on the features needs a way to choose them, but selection is 'none'. "
                "Leave out one of the two."
            )
        name = model_name(self.model)
        common = self.selection, self.max_features, self.cv, self.store, self.n_jobs
        if name in family_models():
            return TunedFamilies(name, self.optimizer, self.n_trials, *common)
        return Preset(name, *common)

    def _fit_task(self, task: Task, *, with_untuned: bool = False) -> Self | None:
        """Fit. If asked, and if anything was tuned, return the same model at its defaults."""
        method = self._method()
        method.check_rows(len(task))
        for stale in vars(self).keys() & self._stored:
            delattr(self, stale)
        rows = self._read_task(task, fixed_seed(self.random_state))
        covariates = covariate_positions(self.covariates, self._names().tolist())
        rows = replace(rows, covariates=covariates)
        blank = copy.copy(self)
        with one_thread():
            tuned, untuned = method.fit(rows, with_untuned=with_untuned)
            self._adopt(tuned, rows)
            return untuned and blank._adopt(untuned, rows)

    def _adopt(self, fit: Learned, rows: TrainingSet) -> Self:
        """Take over what was fitted, and choose the decision rule from its inner predictions."""
        for name, value in fit.attributes.items():
            setattr(self, name, value)
        self._adopt_panel(rows)
        named = rows.task.outcome.positive_label if self.positive is None else self.positive
        positive = positive_class(self.classes_, rows.table.labels, named)
        self.positive_ = None if positive is None else self.classes_.tolist()[positive]
        self._set_rule(rows.table.labels, fit.inner)
        if self.searches_:
            probabilities, labels = fit.inner()
            inner = ClassPredictions.of_one_model(
                labels, self._decide(probabilities), probabilities, positive=positive
            )
            self.inner_ = {"score": float(METRICS[self.metric].value(inner)), **self.inner_}
        return self

    def _adopt_panel(self, rows: TrainingSet) -> None:
        if self._has_formula():
            self.panel_ = weighted_panel(self.mixture_, rows)
            self.__dict__.pop("fences_", None)  # a formula takes the cells as they are
        elif self.max_features is not None:
            method = str(self.inner_["selection"])
            panel = best_panel(rows, np.arange(len(rows.table)), method, self.max_features)
            used = self.mixture_.used_columns if hasattr(self, "mixture_") else panel.chosen
            self.panel_ = replace(panel, chosen=panel.chosen[np.isin(panel.chosen, used)])

    def _description(self) -> Description:
        by_accuracy, panel = self.metric == ACCURACY.name, getattr(self, "panel_", None)
        return replace(
            describe(getattr(self, "estimator_", None)),
            chosen=self.best_params_,
            weights=self.weights_ if len(self.searches_) > 1 else None,
            threshold=self.threshold_,
            inner=self.inner_,
            searches=self.searches_,
            genes=self._selected_genes(),
            panel=panel and PanelRecord(chosen=panel.chosen, covariates=panel.covariates),
            inner_accuracy=self.inner_.get("score", np.nan) if by_accuracy else np.nan,
            n_settings=sum(len(own["settings"]) for own in self.searches_.values()) or np.nan,
        )

    def _selected_genes(self) -> SelectedGenes | None:
        for family, search in self.searches_.items():
            if "n_genes" in search["settings"][search["best"]]:
                columns = self.mixture_.families[family][0].transform.columns
                return SelectedGenes(family=family, columns=columns)
        return None
