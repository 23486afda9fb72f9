"""Searches, ensembles, the classifier that ``covey fit`` fits, and the model file."""

from covey.models._bagging import EvolvedBaggingClassifier
from covey.models._blend import BlendClassifier
from covey.models._boosting import HeterogeneousBoostingClassifier
from covey.models._classifier import CoveyClassifier
from covey.models._file import load, save
from covey.models._search import CoveySearchCV

__all__ = [
    "BlendClassifier",
    "CoveyClassifier",
    "CoveySearchCV",
    "EvolvedBaggingClassifier",
    "HeterogeneousBoostingClassifier",
    "load",
    "save",
]
