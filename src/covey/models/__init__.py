"""Fitting a model of any outcome, and covey's scikit-learn estimators, which load on first use."""

from typing import TYPE_CHECKING

from covey._lazy import lazy_names
from covey.fitted import load, save
from covey.models._class_scores import class_scores
from covey.models._description import InnerFolds, describe
from covey.models._family import (
    Family,
    ParameterWords,
    PublishedRules,
    SearchPlan,
    Shape,
    all_families,
    family_named,
)
from covey.models._feature_shares import with_feature_shares
from covey.models._learning import Calibrator, Learning, Method, PlainFit
from covey.models._panel import best_panel, tune_method
from covey.models._panel_description import (
    STAND_IN_CORRELATION,
    describe_signature,
    predict_by_panel_size,
)
from covey.models._predicting import own_model, predict_fold, predict_rows
from covey.models._procedure import AnyProcedure, Procedure, remembering, shareable
from covey.models._training_set import Inner, TrainingSet, as_table, training_set
from covey.models._weighting import class_weighting
from covey.models.regression._method import Regression

if TYPE_CHECKING:
    from covey.models.estimators._any_estimator import fitted_on, outline, procedure_of
    from covey.models.estimators._bagging import EvolvedBaggingClassifier
    from covey.models.estimators._base import CoveyEstimator
    from covey.models.estimators._blend import BlendClassifier
    from covey.models.estimators._boosting import HeterogeneousBoostingClassifier
    from covey.models.estimators._classifier import CoveyClassifier
    from covey.models.estimators._search import CoveySearchCV

__getattr__ = lazy_names(
    __name__,
    {
        ".estimators._any_estimator": "fitted_on outline procedure_of",
        ".estimators._bagging": "EvolvedBaggingClassifier",
        ".estimators._base": "CoveyEstimator",
        ".estimators._blend": "BlendClassifier",
        ".estimators._boosting": "HeterogeneousBoostingClassifier",
        ".estimators._classifier": "CoveyClassifier",
        ".estimators._search": "CoveySearchCV",
    },
)

__all__ = [
    "BlendClassifier",
    "CoveyClassifier",
    "CoveySearchCV",
    "EvolvedBaggingClassifier",
    "HeterogeneousBoostingClassifier",
    "load",
    "save",
]
