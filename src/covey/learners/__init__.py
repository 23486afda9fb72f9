"""Solvers over compiled kernels; and scikit-learn estimators, which load on first use."""

from typing import TYPE_CHECKING

from covey._lazy import lazy_names
from covey.learners._calibration import Calibrator, calibrate
from covey.learners._forest import grow_forest, grow_regression_forest
from covey.learners._formula import input_sources, reference_inputs
from covey.learners._genes import bss_wss, tnom
from covey.learners._kernel_ridge import KernelRidge
from covey.learners._lasso_path import LassoPath, Loss, ladder
from covey.learners._logistic import COSTS, LogisticPath
from covey.learners._mlp_training import MLPFold, MLPSetting, default_units
from covey.learners._panels import best_columns, best_columns_for, ranks_jointly
from covey.learners._partition import assign_folds
from covey.learners._preprocess import (
    MOST_WITH_BLANKS,
    Scaling,
    fit_preprocessor,
    informative_blanks,
)
from covey.learners._svm_ladder import MAX_ROWS, SVMFold, SVMSetting
from covey.learners._table import Table
from covey.learners._without_rows import without_rows

if TYPE_CHECKING:
    from covey.learners._base import TableClassifier
    from covey.learners._classic._base import (
        ClassicLearner,
        Model,
        Sample,
        declared_sample,
        winners,
    )
    from covey.learners._classic._c45 import J48, PART
    from covey.learners._classic._decision_stump import DecisionStump
    from covey.learners._classic._decision_table import DecisionTable
    from covey.learners._classic._ibk import IBk
    from covey.learners._classic._naive_bayes import NaiveBayes
    from covey.learners._classic._one_r import OneR
    from covey.learners._classic._rbf_network import RBFNetwork
    from covey.learners._classic._rep_tree import REPTree
    from covey.learners._classic._smo import SMO
    from covey.learners._lasso import Lasso
    from covey.learners._mlp import MLP
    from covey.learners._option_checks import share, whole_number
    from covey.learners._svm import SVM, resolve_setting

__getattr__ = lazy_names(
    __name__,
    {
        "._base": "TableClassifier",
        "._classic._base": "ClassicLearner Model Sample declared_sample winners",
        "._classic._c45": "J48 PART",
        "._classic._decision_stump": "DecisionStump",
        "._classic._decision_table": "DecisionTable",
        "._classic._ibk": "IBk",
        "._classic._naive_bayes": "NaiveBayes",
        "._classic._one_r": "OneR",
        "._option_checks": "share whole_number",
        "._classic._rbf_network": "RBFNetwork",
        "._classic._rep_tree": "REPTree",
        "._classic._smo": "SMO",
        "._lasso": "Lasso",
        "._mlp": "MLP",
        "._svm": "SVM resolve_setting",
    },
)

__all__ = [
    "J48",
    "MLP",
    "PART",
    "SMO",
    "SVM",
    "DecisionStump",
    "DecisionTable",
    "IBk",
    "Lasso",
    "NaiveBayes",
    "OneR",
    "RBFNetwork",
    "REPTree",
    "bss_wss",
    "tnom",
]
