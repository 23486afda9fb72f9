"""scikit-learn estimators and gene scores over compiled kernels."""

from covey.learners._svm import SVM

__all__ = [
    "SVM",
]
