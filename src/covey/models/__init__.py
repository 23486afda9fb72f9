"""Searches, ensembles, the classifier that ``covey fit`` fits, and the model file."""

from covey.fitted import load, model_bytes, save
from covey.models._any_estimator import (
    check_estimator,
    chosen_cut_off,
    cut_off_of,
    describe_options,
    fit_task,
    fold_for,
    predict_by_family,
    predict_rows,
)
from covey.models._bagging import EvolvedBaggingClassifier
from covey.models._blend import BlendClassifier
from covey.models._boosting import HeterogeneousBoostingClassifier
from covey.models._classifier import CoveyClassifier
from covey.models._description import describe
from covey.models._family import (
    Family,
    ParameterWords,
    PublishedRules,
    SearchPlan,
    Shape,
    all_families,
    family_named,
)
from covey.models._learning import Calibrator, Inner, Learning, PlainFit
from covey.models._pool import seeded
from covey.models._search import CoveySearchCV
from covey.models._signature import STAND_IN_CORRELATION, describe_signature, predict_by_panel_size
from covey.models._training_set import training_set

__all__ = [
    "BlendClassifier",
    "CoveyClassifier",
    "CoveySearchCV",
    "EvolvedBaggingClassifier",
    "HeterogeneousBoostingClassifier",
    "load",
    "save",
]
