"""The multilayer perceptron as a scikit-learn classifier."""

from collections.abc import Mapping
from dataclasses import fields
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state

from covey._errors import CoveyError
from covey._storable import storable
from covey.learners._base import TableClassifier
from covey.learners._mlp_training import MLPFold, MLPSetting
from covey.learners._preprocess import fit_preprocessor

# Each real parameter's range: in words, and as a test.
_RANGES = {
    "density": ("above 0 and at most 1", lambda value: 0 < value <= 1),
    "learning_rate": ("above 0 and at most 1000", lambda value: 0 < value <= 1000),
    "momentum": ("from 0 to 1", lambda value: 0 <= value <= 1),
    "validation_fraction": ("from 0 to 0.5", lambda value: 0 <= value <= 0.5),
}
_COUNTS = ("hidden_units", "n_layers", "max_epochs", "patience", "n_repeats")


@storable("mlp")
class MLP(TableClassifier):
    """A network of sigmoid units, trained row by row by back-propagation with momentum.

    It takes a raw table: missing values are imputed, nominal columns are one-hot encoded and
    numbers are scaled to [0, 1]. Training lowers the squared error of one output per class, and
    keeps the weights of the epoch that did best on held-out rows.

    Parameters
    ----------
    hidden_units : int or None, default=None
        The units in each hidden layer. None means (inputs + classes) / 2, up to 100.
    n_layers : int, default=1
        The number of hidden layers.
    density : float, default=1.0
        The share of the layer below, drawn at random, to which each hidden unit is connected.
    learning_rate : float, default=0.3
    momentum : float, default=0.2
        The share of a weight's last change that is added to its next. 1 usually diverges, which
        gives poor but valid predictions.
    max_epochs : int, default=500
    patience : int, default=20
        Stop after this many epochs in which the held-out error per row has not fallen by 0.001.
    validation_fraction : float, default=0.1
        One of ``round(1 / validation_fraction)`` stratified folds is held out. With 0, or when
        every fold would take a whole class, all rows train for `max_epochs` epochs.
    n_repeats : int, default=1
        The number of networks, each trained from fresh weights, whose probabilities are averaged.
    random_state : int, RandomState or None, default=None

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    n_epochs_ : ndarray of shape (n_repeats,)
        How long each network trained.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = MLP(hidden_units=5, random_state=0).fit(X[::2], y[::2])
    >>> model.predict(X[[1, 51, 101]]).tolist()
    [0, 1, 2]
    """

    _stored = (*TableClassifier._stored, "preprocessor_", "networks_")

    def __init__(
        self,
        hidden_units: int | None = None,
        *,
        n_layers: int = 1,
        density: float = 1.0,
        learning_rate: float = 0.3,
        momentum: float = 0.2,
        max_epochs: int = 500,
        patience: int = 20,
        validation_fraction: float = 0.1,
        n_repeats: int = 1,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.hidden_units = hidden_units
        self.n_layers = n_layers
        self.density = density
        self.learning_rate = learning_rate
        self.momentum = momentum
        self.max_epochs = max_epochs
        self.patience = patience
        self.validation_fraction = validation_fraction
        self.n_repeats = n_repeats
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit to a table. Rows with the same value in `groups` are held out together."""
        setting = checked_setting(vars(self))
        table = self._read_training(X, y)
        self.preprocessor_ = fit_preprocessor(table, scaling="range")
        fold = MLPFold(
            self.preprocessor_.transform(table.values),
            table.labels,
            table.n_classes,
            groups=None if groups is None else _numbered(groups, len(table)),
            seed=int(check_random_state(self.random_state).randint(2**31 - 1)),
            validation_fraction=self.validation_fraction,
        )
        self.networks_ = fold.train(setting, self.n_repeats)
        return self

    @property
    def n_epochs_(self) -> np.ndarray:
        return np.array([network.n_epochs for network in self.networks_])

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the output units' values, scaled to sum to 1 and averaged over the networks."""
        values = self._read_rows(X)
        x = self.preprocessor_.transform(values)
        return np.mean([network.probabilities(x) for network in self.networks_], axis=0)


def checked_setting(options: Mapping[str, Any]) -> MLPSetting:
    """Check any of the parameters of an ``MLP``, and return those that shape one training."""
    for name, value in options.items():
        if name in _RANGES:
            words, allows = _RANGES[name]
            if not (isinstance(value, Real) and allows(value)):
                raise CoveyError(f"{name} must be a number {words}, not {value!r}.")
        elif name == "hidden_units" and value is None:
            continue
        elif name in _COUNTS and not (isinstance(value, Integral) and int(value) >= 1):
            raise CoveyError(f"{name} must be a whole number of at least 1, not {value!r}.")
    names = {field.name for field in fields(MLPSetting)}
    return MLPSetting(**{name: value for name, value in options.items() if name in names})


def _numbered(groups: Any, n_rows: int) -> np.ndarray:
    names = np.asarray(groups, object)
    if names.shape != (n_rows,) or pd.isna(names).any():
        raise CoveyError(f"groups must name one group for each of the {n_rows} rows, with no gap.")
    return pd.factorize(names)[0]
