"""Searches, ensembles, the classifier that ``covey fit`` fits, and the model file."""

from covey.models._bagging import EvolvedBaggingClassifier
from covey.models._blend import BlendClassifier
from covey.models._boosting import HeterogeneousBoostingClassifier
from covey.models._classifier import MAX_TUNING_ROWS, CoveyClassifier, shape_of
from covey.models._families import SINGLE, Family, blend
from covey.models._file import load, model_bytes, save
from covey.models._pool import seeded
from covey.models._pool_classifier import PoolClassifier
from covey.models._presets import LEARNERS, TUNED, model_name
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
