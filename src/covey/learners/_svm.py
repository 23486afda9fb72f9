"""The support vector machine as a scikit-learn classifier."""

import math
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.utils import Tags

from covey._errors import CoveyError
from covey._storable import storable
from covey.fitted import one_against_rest
from covey.learners._base import TableClassifier
from covey.learners._svm_ladder import SVMFold, SVMSetting

KERNELS = ("rbf", "linear", "poly")


@storable("svm")
class SVM(TableClassifier):
    """A support vector classifier on covey's solver, with the options of scikit-learn's ``SVC``.

    It takes finite numbers, which should be scaled, and gives decision values only. For raw tables
    and probabilities use ``CoveyClassifier(model="svm")``. Several classes are fitted one against
    one, and a tie of votes goes to the larger summed margin, like ``SVC(break_ties=True)``.

    Parameters
    ----------
    C : float, default=1.0
        The cost of a margin violation.
    kernel : {"rbf", "linear", "poly"}, default="rbf"
    gamma : float, "scale" or "auto", default="scale"
        ``"auto"`` is 1 / n_features; ``"scale"`` divides that by the variance of all cells.
    degree : int, default=3
    coef0 : float, default=0.0
        The polynomial kernel is ``(gamma * x @ z + coef0) ** degree``.
    class_weight : dict, "balanced" or None, default=None
        Multiplies `C` for each class.
    tol : float, default=1e-3
        The largest violation of optimality that is left, as in LIBSVM.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    support_ : ndarray of shape (n_support_vectors,)
        The training rows that the model keeps.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = SVM(C=10).fit(X[::2], y[::2])
    >>> model.predict(X[[1, 51, 101]]).tolist()
    [0, 1, 2]
    """

    _stored = (*TableClassifier._stored, "machine_")
    _has_fences = False  # it neither scales nor takes missing values

    def __init__(
        self,
        C: float = 1.0,
        *,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        class_weight: Mapping[Any, float] | str | None = None,
        tol: float = 1e-3,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.class_weight = class_weight
        self.tol = tol

    def fit(self, X: Any, y: Any) -> Self:
        """Fit to the rows of `X`, which must be finite numbers."""
        table = self._read_training(X, y)
        if table.n_classes < 2:
            raise CoveyError("An SVM needs at least two classes, but y has one class.")
        x = self._numbers(table.values)
        setting = resolve_setting(self.get_params(), x, table.labels, self.classes_)
        self.machine_ = SVMFold(x, table.labels, table.n_classes, None).machine(setting)
        return self

    @property
    def support_(self) -> np.ndarray:
        return self.machine_.support

    def decision_function(self, X: Any) -> np.ndarray:
        """Return one value per row, positive for ``classes_[1]``, or one per row and class."""
        x = self._numbers(self._read_rows(X))
        return one_against_rest(self.machine_.decisions(x), len(self.classes_))

    def predict(self, X: Any) -> np.ndarray:
        """Return the class that each row's decision values favour."""
        values = self.decision_function(X)
        return self.classes_[values.argmax(axis=1) if values.ndim == 2 else (values > 0) * 1]

    def _numbers(self, values: np.ndarray) -> np.ndarray:
        if self.schema_.categories or np.isnan(values).any():
            raise CoveyError(
                "SVM takes only numbers, but X has nominal columns or NaN. Encode and impute them "
                'in a pipeline, or use CoveyClassifier(model="svm"), which does so.'
            )
        return values

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = False
        return tags


def resolve_setting(
    options: Mapping[str, Any], x: np.ndarray, labels: np.ndarray, classes: np.ndarray
) -> SVMSetting:
    """Check the parameters of an ``SVM`` or ``SVC``, and fill in those that depend on the rows."""
    gamma, degree, kernel = options["gamma"], options["degree"], options["kernel"]
    if gamma in ("auto", "scale"):
        gamma = 1 / x.shape[1] if gamma == "auto" else 1 / (x.shape[1] * x.var() or 1.0)
    if kernel not in KERNELS:
        raise CoveyError(f"kernel must be one of {', '.join(KERNELS)}, not {kernel!r}.")
    if not isinstance(degree, Integral) or degree < 0:
        raise CoveyError(f"degree must be a whole number of at least 0, not {degree!r}.")
    return SVMSetting(
        _number("C", options["C"]),
        _number("gamma", gamma),
        kernel,
        int(degree),
        _number("coef0", options["coef0"], positive=False),
        _number("tol", options["tol"]),
        _class_weights(options["class_weight"], labels, classes),
    )


def _number(name: str, value: Any, *, positive: bool = True) -> float:
    if not isinstance(value, Real) or not math.isfinite(value) or (positive and value <= 0):
        kind = "a finite number above 0" if positive else "a finite number"
        raise CoveyError(f"{name} must be {kind}, not {value!r}.")
    return float(value)


def _class_weights(
    weights: Any, labels: np.ndarray, classes: np.ndarray
) -> tuple[float, ...] | None:
    if weights is None:
        return None
    if weights == "balanced":
        counts = np.bincount(labels, minlength=len(classes))
        return tuple((len(labels) / np.count_nonzero(counts) / np.maximum(counts, 1)).tolist())
    names = classes.tolist()
    # A weight for an absent class is a typing error only if a present class then lacks one.
    if not isinstance(weights, Mapping) or (
        set(weights) - set(names) and set(names) - set(weights)
    ):
        raise CoveyError(
            f'class_weight must be "balanced" or a dict with keys among {names}, not {weights!r}.'
        )
    return tuple(_number("A class weight", weights.get(name, 1.0)) for name in names)
