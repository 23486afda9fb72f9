"""A `Model` under scikit-learn's names, as covey's estimators and `covey.load` show it."""

import sys
import warnings
from collections.abc import Callable
from dataclasses import replace
from operator import itemgetter
from pkgutil import resolve_name
from typing import Any, cast

import numpy as np
import pandas as pd

from covey._errors import CoveyWarning
from covey.data import NOTE, counted
from covey.fitted._classes import ClassLink
from covey.fitted._formula_table import formula_table
from covey.fitted._model import Learner, Model, Results


class ModelAttributes:
    """Reads `fitted_`. What does not apply to a model raises ``AttributeError``."""

    fitted_: Model
    n_jobs: int | None = None

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's prediction. A DataFrame's columns are matched by name."""
        return self._for_rows(X, self._main_column)

    def _main_column(self, results: Results) -> np.ndarray:
        link = self.fitted_.link
        return link.columns(results)[link.main_column]

    def _for_rows(self, X: Any, part: Callable[[Results], np.ndarray]) -> np.ndarray:
        """A `part` of the results and ``outputs``. A study's model gives NaN for refused rows."""
        rows, model = self._laid_out(X), self.fitted_
        results = self._results(rows)
        if not model.is_of_a_study:
            return part(results)
        bounded, table, is_refused = model.screened(rows, self.n_jobs, results)
        found = part(results if bounded is rows else self._results(bounded))
        if is_refused.any():
            count, first = counted(is_refused.sum(), "row"), table[NOTE][is_refused].iloc[0]
            warnings.warn(f"No prediction for {count}. {first}", CoveyWarning, stacklevel=3)
            found = found.astype(float if found.dtype.kind == "f" else object)
            found[is_refused] = np.nan
        return found

    def _results(self, rows: pd.DataFrame) -> Results:
        values = self.fitted_.encode_as_fitted(rows)
        outputs = self.fitted_.outputs(values, self.n_jobs)
        return {"outputs": outputs} | self.fitted_.link.apply(outputs, values)

    def _laid_out(self, X: Any) -> pd.DataFrame:
        return self.fitted_.laid_out(X)

    def __getstate__(self) -> Any:
        """A pickle is passed on like a model's file, so it too leaves the rows' marks behind."""
        state = dict(cast(dict[str, Any], super().__getstate__() or {}))
        if "fitted_" in state:
            state["fitted_"] = replace(self.fitted_, row_marks=())
        return state

    @property
    def n_features_in_(self) -> int:
        return self.fitted_.schema.n_columns

    @property
    def feature_names_in_(self) -> np.ndarray:
        return np.array(_present(self.fitted_.names, "feature_names_in_", "named columns"), object)

    @property
    def recipe_(self) -> dict[str, Any]:
        return self.fitted_.recipe

    @property
    def schema_(self) -> Any:
        return self.fitted_.schema

    @property
    def best_params_(self) -> dict[str, Any]:
        searches = self.fitted_.searches
        return {
            f"{family}__{name}" if len(searches) > 1 else name: value
            for family, search in searches.items()
            for name, value in search["settings"][search["best"]].items()
        }

    @property
    def weights_(self) -> dict[str, float]:
        return {family: search["weight"] for family, search in self.fitted_.searches.items()}

    @property
    def used_features_(self) -> list[Any]:
        return list(self.fitted_.used_features)

    @property
    def signature_(self) -> list[Any]:
        panel = _present(self.fitted_.panel, "signature_", 'max_features, or the model "lasso"')
        labels = self.fitted_.labels
        return [labels[at] for at in panel.chosen.tolist()]

    @property
    def formula_(self) -> pd.DataFrame:
        _present(self.fitted_.formula, "formula_", 'the model "lasso" or "regression"')
        return formula_table(self.fitted_)

    @property
    def development_(self) -> dict[str, Any]:
        return _present(self.fitted_.development or None, "development_", "a newer model")

    @property
    def baseline_(self) -> Any:
        return as_estimator(_present(self.fitted_.baseline, "baseline_", "covey fit --baseline"))

    @property
    def recalibration_(self) -> Any:
        return _present(self.fitted_.recalibration, "recalibration_", "a recalibrated model")


class ClassifierAttributes(ModelAttributes):
    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each row's class probabilities, in the order of ``classes_``."""
        return self._for_rows(X, itemgetter("scores"))

    @property
    def _link(self) -> ClassLink:
        link = self.fitted_.link
        assert isinstance(link, ClassLink)
        return link

    @property
    def classes_(self) -> np.ndarray:
        return self._link.classes

    @property
    def positive_(self) -> Any:
        link = self._link
        return None if link.positive is None else link.classes.tolist()[link.positive]

    @property
    def threshold_(self) -> float | None:
        return self._link.threshold

    @property
    def estimator_(self) -> Any:
        own = self.fitted_.predictor
        learner = own.estimator if isinstance(own, Learner) else None
        return _present(learner, "estimator_", "an ensemble or a classic learner")


class Loaded(ModelAttributes):
    """Predicts, and becomes its estimator when asked for more, such as ``fit`` or ``score``.

    Until then scikit-learn is not imported, which takes longer than most predictions.
    """

    def __init__(self, model: Model) -> None:
        self.fitted_ = model

    def __getattr__(self, name: str) -> Any:
        is_own = hasattr(type(self), name) or "fitted_" not in vars(self)
        # Programs ask for these names only to see whether they exist, which is worth no import.
        is_probe = name != name.strip("_") or name == "predict_proba"
        if is_own or (is_probe and "sklearn" not in sys.modules):
            return object.__getattribute__(self, name)
        estimator = _estimator(self.fitted_)
        vars(self).update(vars(estimator) | vars(self))
        vars(object)["__class__"].__set__(self, type(estimator))  # past the property below
        return getattr(self, name)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """What ``isinstance`` asks. Whoever names an estimator has imported scikit-learn."""
        return resolve_name(self.fitted_.link.estimator) if "sklearn" in sys.modules else type(self)

    def __reduce__(self) -> tuple[Any, ...]:
        state = self.__getstate__()
        return as_estimator, (state["fitted_"],), state

    def __repr__(self) -> str:
        return repr(_estimator(self.fitted_))


class LoadedClassifier(Loaded, ClassifierAttributes):
    pass


def as_estimator(model: Model) -> Any:
    """The scikit-learn estimator that holds `model`, or its stand-in while that would be slow."""
    if "sklearn" in sys.modules:
        return _estimator(model)
    return (LoadedClassifier if isinstance(model.link, ClassLink) else Loaded)(model)


def _estimator(model: Model) -> Any:
    estimator = resolve_name(model.link.estimator)(**model.options)
    estimator.fitted_ = model
    return estimator


def _present(value: Any, name: str, needs: str) -> Any:
    if value is None:
        raise AttributeError(f"{name} needs {needs}.")
    return value
