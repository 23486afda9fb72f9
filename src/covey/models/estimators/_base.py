"""The scikit-learn estimator around a `Procedure`, for any outcome."""

import warnings
from dataclasses import fields, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from covey._errors import CoveyWarning
from covey._outcome import outcome_named
from covey._python_messages import AS_SCIKIT_LEARN, errors_in_python
from covey.data import make_task
from covey.fitted import ModelAttributes
from covey.models._procedure import Procedure
from covey.models._training_set import in_pandas
from covey.stats import AIMS, CutOff

_NUMBERS: dict[str, Any] = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}


class CoveyEstimator(ModelAttributes, BaseEstimator):
    """A subclass names its outcome, and lists its options in ``__init__``.

    Those that are no option of a `Procedure`, such as ``positive``, say how `y` is read.
    """

    _outcome_name: ClassVar[str]

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Tune and fit. Rows with equal `groups` stay on one side of every inner split.

        A DataFrame gets the checks of ``covey check`` as warnings, and is used as it is given.
        """
        procedure = self._procedure()  # a bad option is refused before bad data
        X = in_pandas(X)
        X = X if _is_frame(X) else check_array(X, estimator=self, **_NUMBERS)
        kind, by_accuracy = outcome_named(self._outcome_name), procedure.metric == "accuracy"
        with errors_in_python(**AS_SCIKIT_LEARN):
            task = make_task(X, y, groups, kind=kind, by_accuracy=by_accuracy, **self._reading())
            for finding in task.findings:
                warnings.warn(finding.worded("python", private=True), CoveyWarning, stacklevel=2)
            self.fitted_ = replace(procedure.fit(task), options=self.get_params(deep=False))
        return self

    def _procedure(self) -> Procedure:
        given = self.get_params(deep=False)
        own = {field.name: given[field.name] for field in fields(Procedure) if field.name in given}
        return Procedure(**own, cut_off=CutOff.among(given))

    def _reading(self) -> dict[str, Any]:
        of_procedure = {*AIMS, *(field.name for field in fields(Procedure))}
        given = self.get_params(deep=False)
        return {name: value for name, value in given.items() if name not in of_procedure}

    def _laid_out(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self)
        X = in_pandas(X)
        return super()._laid_out(
            X if _is_frame(X) else validate_data(self, X, reset=False, **_NUMBERS)
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags


def _is_frame(X: Any) -> bool:
    return isinstance(X, pd.DataFrame) and 0 not in X.shape
