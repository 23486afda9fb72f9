"""What bagging and boosting share: members from a pool, and their weighted vote."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from covey.data import group_codes
from covey.folds import warn_if_groups_ignored
from covey.learners import TableClassifier, declared_sample, winners
from covey.models._pool import Pool, PoolMember, Training, class_positions, composition, is_classic


class PoolClassifier(TableClassifier):
    """``fit`` starts with :meth:`_training` and ends with :meth:`_keep`."""

    _stored = (
        *TableClassifier._stored,
        "estimators_",
        "estimator_names_",
        "estimator_weights_",
        "composition_",
        "history_",
        "q_statistic_",
    )

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each class's share of the members' votes, in the order of ``classes_``."""
        values = self._read_rows(X)
        rows, shares = np.arange(len(values)), np.zeros((len(values), len(self.classes_)))
        for member, weight in zip(self.estimators_, self.estimator_weights_, strict=True):
            if is_classic(member):
                votes = winners(member.model_.probabilities(values), member.declared_)
            else:
                votes = class_positions(member.predict(_indexable(X)), self.classes_)
            shares[rows, votes] += weight
        return shares / shares.sum(axis=1, keepdims=True)

    def _training(self, X: Any, y: Any, groups: Any, pool: Pool) -> Training:
        table = self._read_training(X, y)
        sample, declared = declared_sample(table, y, self.classes_)
        codes = group_codes(groups, len(table))
        for estimator in pool.values():
            warn_if_groups_ignored(estimator, codes)
        if not isinstance(y, pd.Series | pd.Categorical):
            y = self.classes_[table.labels]
        return Training(_indexable(X), y, codes, sample, table.labels, self.classes_, declared)

    def _keep(self, members: list[PoolMember], weights: np.ndarray, training: Training) -> None:
        self.estimators_ = [self._as_estimator(member, training) for member in members]
        self.estimator_names_ = [member.name for member in members]
        self.estimator_weights_ = weights
        self.composition_ = composition(members)

    def _as_estimator(self, member: PoolMember, training: Training) -> Any:
        """Give a classic member all that its own ``fit`` would, so that it predicts and prints."""
        if member.model is None:
            return member.estimator
        fitted = clone(member.estimator)
        for name in TableClassifier._stored:
            if hasattr(self, name):
                setattr(fitted, name, getattr(self, name))
        fitted.declared_, fitted.model_ = training.declared, member.model
        return fitted


def _indexable(X: Any) -> Any:
    """Tables keep their column names, and all else becomes an array."""
    return X if hasattr(X, "columns") else np.asarray(X)
