"""scikit-learn estimators and gene scores over compiled kernels."""

from covey.learners._classic._c45 import J48, PART
from covey.learners._classic._decision_stump import DecisionStump
from covey.learners._classic._decision_table import DecisionTable
from covey.learners._classic._ibk import IBk
from covey.learners._classic._naive_bayes import NaiveBayes
from covey.learners._classic._one_r import OneR
from covey.learners._classic._rbf_network import RBFNetwork
from covey.learners._classic._rep_tree import REPTree
from covey.learners._classic._smo import SMO
from covey.learners._genes import bss_wss, tnom
from covey.learners._mlp import MLP
from covey.learners._svm import SVM

__all__ = [
    "J48",
    "MLP",
    "PART",
    "SMO",
    "SVM",
    "DecisionStump",
    "DecisionTable",
    "IBk",
    "NaiveBayes",
    "OneR",
    "RBFNetwork",
    "REPTree",
    "bss_wss",
    "tnom",
]
