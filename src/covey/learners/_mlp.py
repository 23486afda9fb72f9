"""The multilayer perceptron as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state

from covey._storable import storable
from covey.data import group_codes
from covey.learners._base import TableClassifier
from covey.learners._mlp_training import MLPFold, MLPSetting
from covey.learners._option_checks import positive_number, share, whole_number
from covey.learners._preprocess import fit_preprocessor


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
        setting, n_repeats = self._setting(), whole_number(self, "n_repeats")
        validation_fraction = share(self, "validation_fraction", most=0.5)
        table = self._read_training(X, y)
        self.preprocessor_ = fit_preprocessor(table, scaling="range")
        fold = MLPFold(
            self.preprocessor_.transform(table.values),
            table.labels,
            table.n_classes,
            groups=group_codes(groups, len(table)),
            seed=int(check_random_state(self.random_state).randint(2**31 - 1)),
            validation_fraction=validation_fraction,
        )
        self.networks_ = fold.train(setting, n_repeats)
        return self

    @property
    def n_epochs_(self) -> np.ndarray:
        return np.array([network.n_epochs for network in self.networks_])

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the output units' values, scaled to sum to 1 and averaged over the networks."""
        values = self._read_rows(X)
        x = self.preprocessor_.transform(values)
        return np.mean([network.probabilities(x) for network in self.networks_], axis=0)

    def _setting(self) -> MLPSetting:
        return MLPSetting(
            hidden_units=None if self.hidden_units is None else whole_number(self, "hidden_units"),
            n_layers=whole_number(self, "n_layers"),
            density=positive_number(self, "density", most=1),
            learning_rate=positive_number(self, "learning_rate", most=1000),
            momentum=share(self, "momentum"),
            max_epochs=whole_number(self, "max_epochs"),
            patience=whole_number(self, "patience"),
        )
