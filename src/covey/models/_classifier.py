"""``CoveyClassifier``: from a raw table to calibrated probabilities."""

import copy
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from covey._errors import CoveyError
from covey._storable import storable
from covey.data import group_codes, positive_class, take_rows
from covey.folds import (
    HeldOut,
    Memo,
    Split,
    class_scores,
    fingerprint,
    fixed_seed,
    groups_argument,
    make_splits,
    one_thread,
    open_store,
    stratified_sample,
)
from covey.learners import Table, TableClassifier
from covey.models import _families
from covey.models._decision import check_metric, divisors
from covey.models._mixture import Mixture, fit_mixture
from covey.models._presets import TUNED, model_name, preset_estimator
from covey.optimize import check_count, resolve_optimizer
from covey.stats import fold_scores

SELECTIONS = ("auto", "bss_wss", "tnom", "none")
# Settings are compared on at most so many rows on each side of an inner split.
MAX_TUNING_ROWS = 2500


@storable("covey_classifier")
class CoveyClassifier(TableClassifier):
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
    """

    _stored = (
        *TableClassifier._stored,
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
        self._fit(X, y, groups, with_untuned=False)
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

    def _check_options(self) -> str:
        """Refuse a bad option before any work, and return the model's listed name."""
        check_metric(self.metric)
        resolve_optimizer(self.optimizer)
        check_count("n_trials", self.n_trials)
        if self.selection not in SELECTIONS:
            raise CoveyError(
                f"There is no selection {self.selection!r}. Choose from {', '.join(SELECTIONS)}."
            )
        return model_name(self.model)

    def _fit(self, X: Any, y: Any, groups: Any, *, with_untuned: bool) -> Self | None:
        """Fit. If asked, and if anything was tuned, return the same model at its defaults."""
        name = self._check_options()
        for stale in vars(self).keys() & self._stored:
            delattr(self, stale)
        table = self._read_training(X, y)
        if table.n_classes < 2:
            raise CoveyError("A classifier needs at least two classes, but y has one class.")
        positive = positive_class(self.classes_, table.labels, self.positive)
        self.positive_ = None if positive is None else self.classes_.tolist()[positive]
        groups, seed = group_codes(groups, len(table)), fixed_seed(self.random_state)
        untuned = copy.copy(self) if with_untuned else None
        with one_thread():
            if name in TUNED:
                return self._fit_families(name, table, groups, seed, untuned)
            offered = {"cv": self.cv, "store": self.store, "n_jobs": self.n_jobs}
            estimator = preset_estimator(name, random_state=seed, **offered)
            self._fit_preset(estimator, X, y, table, groups, seed)
            if untuned is None or name != "bagging":
                return None
            unevolved = clone(estimator).set_params(n_generations=0)
            untuned._fit_preset(unevolved, X, y, table, groups, seed)
            return untuned

    def _fit_families(
        self, name: str, table: Table, groups: np.ndarray | None, seed: int, untuned: Self | None
    ) -> Self | None:
        shape = shape_of(table, self.selection)
        single = _families.SINGLE.get(name)
        families = [single(shape)] if single else _families.blend(shape, self.n_trials)
        splits = self._inner_splits(table, groups, seed, 10 if name in ("svm", "logistic") else 5)
        gene_score = "tnom" if self.selection == "tnom" else "bss_wss"
        scope = None if self.store is None else fingerprint(table, groups)
        with open_store(self.store) as store:
            memo: Memo = store.memo(scope)
            held_out = HeldOut(
                table,
                groups,
                splits,
                gene_score=gene_score,
                seed=seed,
                memo=memo,
                identity=str(scope and fingerprint(scope, splits, gene_score, seed)),
                n_jobs=self.n_jobs,
            )
            try:
                self._adopt(held_out, families, table, seed, tuned=True)
                self.inner_ |= {"n_folds": len(splits), "grouped": groups is not None}
                self.inner_["selection"] = gene_score if shape.selects_genes else None
                if untuned is None or name == "forest" or (single and self.n_trials == 1):
                    return None
                kept = [family for family in families if family.name in self.searches_]
                untuned._adopt(held_out, kept, table, seed, tuned=False)
                return untuned
            finally:
                store.commit(scope, memo.added)

    def _adopt(
        self,
        held_out: HeldOut,
        families: list[_families.Family],
        table: Table,
        seed: int,
        *,
        tuned: bool,
    ) -> None:
        budget = {"optimizer": self.optimizer, "n_trials": self.n_trials}
        mixture, probabilities, trials = fit_mixture(
            held_out, families, **budget, seed=seed, tuned=tuned
        )
        self.mixture_: Mixture = mixture
        self.searches_: dict[str, dict[str, Any]] = {
            family: {
                "settings": found.settings,
                "losses": found.losses.tolist(),
                "best": found.best,
                "n_averaged": len(mixture.families[family]),
                "weight": float(weight),
            }
            for (family, found), weight in zip(
                trials.items(), mixture.weighting.weights, strict=True
            )
        }
        self._set_rule(table, lambda: (probabilities, held_out.labels))
        # This score chose the settings, so it flatters. It is kept only to be shown as such.
        inner_score = fold_scores(
            self.metric,
            held_out.labels,
            self._decide(probabilities)[None],
            probabilities[None],
            np.zeros((1, len(probabilities)), int),
            n_classes=table.n_classes,
            positive=positive_class(self.classes_, table.labels, self.positive_),
        )
        self.inner_: dict[str, Any] = {"score": float(inner_score[0, 0])}

    def _fit_preset(
        self, estimator: Any, X: Any, y: Any, table: Table, groups: np.ndarray | None, seed: int
    ) -> None:
        X = X if hasattr(X, "iloc") else table.values
        y = y if hasattr(y, "cat") else self.classes_[table.labels]

        def fit_on(rows: np.ndarray) -> Any:
            keywords = groups_argument(estimator, take_rows(groups, rows))
            return clone(estimator).fit(take_rows(X, rows), take_rows(y, rows), **keywords)

        def held_out() -> tuple[np.ndarray, np.ndarray]:
            splits = self._inner_splits(table, groups, seed, 5)
            parts = [class_scores(fit_on(a), take_rows(X, b), self.classes_) for a, b in splits]
            return np.vstack(parts), table.labels[np.concatenate([b for _, b in splits])]

        self.estimator_ = fit_on(np.arange(len(table)))
        self.searches_, self.inner_ = {}, {}
        self._set_rule(table, held_out)

    def _set_rule(
        self, table: Table, held_out: Callable[[], tuple[np.ndarray, np.ndarray]]
    ) -> None:
        shares = np.bincount(table.labels) / len(table)
        positive = positive_class(self.classes_, table.labels, self.positive_)
        self.divisors_ = divisors(self.metric, shares, positive, held_out)

    def _inner_splits(
        self, table: Table, groups: np.ndarray | None, seed: int, small_table_folds: int
    ) -> list[Split]:
        if self.cv is not None:
            return make_splits(self.cv, table.labels, groups, seed)
        n_folds = small_table_folds if len(table) <= 1000 else 5 if len(table) <= 3000 else 3
        return [
            Split(*(stratified_sample(side, table.labels, MAX_TUNING_ROWS, seed) for side in split))
            for split in make_splits(n_folds, table.labels, groups, seed)
        ]


def shape_of(table: Table, selection: str) -> _families.Shape:
    n_rows, n_columns = table.values.shape
    selects = _families.is_wide(n_rows, n_columns) if selection == "auto" else selection != "none"
    n_numeric = int(np.count_nonzero(table.sizes == 0))
    return _families.Shape(n_rows, n_columns, n_numeric, table.n_classes, selects)
