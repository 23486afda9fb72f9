"""The lasso as a scikit-learn classifier."""

from collections.abc import Sequence
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import log_softmax, softmax
from sklearn.utils import check_random_state

from covey._errors import CoveyError
from covey._storable import storable
from covey.data import group_codes
from covey.fitted import Calibration, ClassLink, Transform, linear_formula, lines_of
from covey.learners._base import TableClassifier
from covey.learners._formula import reference_inputs, weighted_columns
from covey.learners._lasso_path import TOLERANCE, LassoPath, Loss, ladder
from covey.learners._option_checks import positive_number, whole_number
from covey.learners._partition import assign_folds
from covey.learners._preprocess import fit_preprocessor
from covey.learners._table import Table


@storable("lasso")
class Lasso(TableClassifier):
    """Logistic regression with an L1 or elastic-net penalty, which leaves most columns out.

    It minimises the mean log-loss plus ``alpha * sum(l1_ratio * |b| + (1 - l1_ratio) * b**2 / 2)``
    over the coefficients ``b`` of standardised columns, as glmnet does. More than two classes get
    a multinomial model. A blank number counts as its column's mean, and a category's values are
    contrasted with its commonest. For calibration, covariates and a limit on the number of columns,
    use ``CoveyClassifier(model="lasso")``.

    Parameters
    ----------
    alpha : float or list of float, optional
        The strength of the penalty. Of several, the one with the least cross-validated log-loss
        is taken; by default, of a ladder from the empty model downwards. Once the classes are
        separated, weaker penalties change nothing more.
    l1_ratio : float, default=1.0
        Above 0 and at most 1. Less keeps more of a group of correlated columns.
    cv : int, default=10
        The number of stratified folds that choose `alpha`.
    tol : float, default=1e-8
        A fit is done when no coefficient's move gains this share of the null deviance.
    random_state : int, default=0
        Deals the folds.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    alpha_ : float
    coef_ : ndarray of shape (1, n_features) or (n_classes, n_features)
        In the columns' own units; with two classes, for ``classes_[1]``. A category that is in
        the model has NaN, and its values' coefficients are in `formula_`.
    intercept_ : ndarray of shape (1,) or (n_classes,)
    formula_ : DataFrame
        The terms of the columns that are in the model, laid out as ``formula.csv``.
    used_features_ : list
        The names, or else the positions, of those columns.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    >>> Lasso(alpha=0.2).fit(X, y).used_features_
    ['worst radius', 'worst perimeter', 'worst concave points']
    """

    _stored = (*TableClassifier._stored, "alpha_", "preprocessor_", "linear_")
    _has_fences = False  # its coefficients are those of the cells as they are

    def __init__(
        self,
        alpha: float | Sequence[float] | None = None,
        *,
        l1_ratio: float = 1.0,
        cv: int = 10,
        tol: float = TOLERANCE,
        random_state: Any = 0,
    ) -> None:
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.cv = cv
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Choose the penalty and fit. Rows with equal `groups` stay in one fold."""
        self._check_options()
        table = self._read_training(X, y)
        if table.n_classes < 2:
            raise CoveyError("A lasso needs at least two classes, but y has one class.")
        self.preprocessor_ = fit_preprocessor(table)
        x = self.preprocessor_.transform(table.values)
        offered = self._offered(x)
        # Each fit starts from the last, so a ladder leads down to the first that is offered.
        alphas = np.r_[ladder(offered[0], self.l1_ratio)[:-1], offered]
        steps = range(len(alphas) - len(offered), len(alphas))
        barred = reference_inputs(self.preprocessor_, x)

        def path(rows: Any) -> LassoPath:
            loss = Loss.logistic(table.labels[rows], table.n_classes)
            return LassoPath(
                x[rows], loss, alphas, self.l1_ratio, barred=barred, tolerance=self.tol
            )

        losses = np.zeros(len(steps))
        for test in self._test_folds(table, groups) if len(steps) > 1 else ():
            logs = log_softmax(path(~test).scores(x[test], steps), axis=2)
            losses -= logs[:, np.arange(test.sum()), table.labels[test]].sum(axis=1)
        best = steps[losses.argmin()]
        self.alpha_, self.linear_ = float(alphas[best]), path(slice(None)).model(best)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each row's class probabilities, in the order of ``classes_``."""
        values = self._read_rows(X)
        return softmax(self.linear_.scores(self.preprocessor_.transform(values)), axis=1)

    @property
    def used_features_(self) -> list[Any]:
        return [self._names[at] for at in self._used_columns]

    @property
    def formula_(self) -> pd.DataFrame:
        n_classes, columns = len(self.classes_), self._used_columns
        transform = Transform(np.arange(self.n_features_in_), self.preprocessor_)
        response = Calibration(1.0, np.zeros(n_classes))
        formula = linear_formula(transform, self.linear_, response, self.schema_, columns)
        link = ClassLink(self.classes_, 1 if n_classes == 2 else None, np.ones(n_classes))
        return lines_of(link.printed(formula, None), self._names, self.schema_)

    @property
    def intercept_(self) -> np.ndarray:
        formula = self.formula_
        return formula["coefficient"][formula["column"].isna()].to_numpy()

    @property
    def coef_(self) -> np.ndarray:
        numeric = self.preprocessor_.numeric
        coefficients = np.zeros((len(self.classes_), self.n_features_in_))
        coefficients[:, self._used_columns] = np.nan
        coefficients[:, numeric] = self.linear_.weights[: len(numeric)].T / self.preprocessor_.scale
        return coefficients[1:] if len(coefficients) == 2 else coefficients

    @property
    def _used_columns(self) -> list[int]:
        return weighted_columns(self.preprocessor_, self.linear_).tolist()

    @property
    def _names(self) -> Sequence[Any]:
        return getattr(self, "feature_names_in_", range(self.n_features_in_))

    def _check_options(self) -> None:
        whole_number(self, "cv", 2)
        positive_number(self, "tol")
        positive_number(self, "l1_ratio", most=1)
        alphas = [1] if self.alpha is None else np.ravel(self.alpha).tolist()
        if not alphas or not all(
            isinstance(one, Real) and 0 < float(one) < np.inf for one in alphas
        ):
            raise CoveyError(
                f"Lasso's alpha must be a number above 0, or a list of such, but is {self.alpha!r}."
            )

    def _offered(self, x: np.ndarray) -> np.ndarray:
        """The penalties to choose from, strongest first."""
        if self.alpha is not None:
            return np.unique(np.asarray(self.alpha, float))[::-1]
        lowest = 2.0**-9 if x.shape[1] > len(x) else 2.0**-13
        return ladder(lowest / self.l1_ratio, self.l1_ratio, per_halving=8)

    def _test_folds(self, table: Table, groups: Any) -> list[np.ndarray]:
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        folds = assign_folds(table.labels, self.cv, rng, group_codes(groups, len(table)))
        if not folds.any():
            raise CoveyError("Choosing alpha needs at least two groups. Give one value of alpha.")
        return [folds == fold for fold in np.unique(folds)]
