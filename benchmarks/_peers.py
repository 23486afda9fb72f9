"""The classifiers that a user might pick instead of covey's default, as usually set up."""

from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import (
    ExtraTreesClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC


def encoder() -> Any:
    """Median imputation and z-scores for numbers, and one-hot columns for the rest."""
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    categories = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        (categories, make_column_selector(dtype_exclude="number")),
    )


class VotingSVC(CalibratedClassifierCV):
    """Predicts by the SVC's own votes, and gives Platt's probabilities, as LIBSVM does."""

    def predict(self, X: Any) -> np.ndarray:
        return self.calibrated_classifiers_[0].estimator.predict(X)


class PlainCatBoost(ClassifierMixin, BaseEstimator):
    def fit(self, X: Any, y: Any) -> Self:
        from catboost import CatBoostClassifier

        self.classes_, labels = np.unique(y, return_inverse=True)
        quiet = {"verbose": 0, "allow_writing_files": False}
        self.model_ = CatBoostClassifier(iterations=300, thread_count=1, **quiet).fit(X, labels)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.model_.predict_proba(X)

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


class ShrunkenCentroids(NearestCentroid):
    """scikit-learn's, with the discriminant of Tibshirani et al. (2002) and its class priors."""

    def predict_proba(self, X: Any) -> np.ndarray:
        spread = self.within_class_std_dev_ + np.median(self.within_class_std_dev_)
        distances = (((X[:, None] - self.centroids_) / spread) ** 2).sum(axis=2)
        return softmax(np.log(self.class_prior_) - distances / 2, axis=1)

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def table_peers() -> dict[str, Any]:
    peers = {
        "Random forest": RandomForestClassifier(500, random_state=0),
        "Extra trees": ExtraTreesClassifier(500, random_state=0),
        "Hist. boosting": HistGradientBoostingClassifier(random_state=0),
        "Logistic": LogisticRegression(max_iter=1000),
        "RBF SVM": VotingSVC(SVC(), cv=3, ensemble=False),
        "CatBoost": PlainCatBoost(),
    }
    return {name: make_pipeline(encoder(), peer) for name, peer in peers.items()}


def gene_peers() -> dict[str, Any]:
    thresholds = {"shrink_threshold": [None, 0.5, 1, 1.5, 2, 3]}
    inner = StratifiedKFold(5, shuffle=True, random_state=0)
    peers = {
        "Logistic": LogisticRegression(max_iter=1000),
        "Linear SVM": VotingSVC(SVC(kernel="linear"), cv=3, ensemble=False),
        "Random forest": RandomForestClassifier(500, random_state=0),
        "Shrunken centroids": GridSearchCV(
            ShrunkenCentroids(priors="empirical"), thresholds, cv=inner
        ),
    }
    return {
        name: make_pipeline(SimpleImputer(), StandardScaler(), peer) for name, peer in peers.items()
    }
