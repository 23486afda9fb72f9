"""Any fitted classifier's output, lined up with all the classes of the study."""

from typing import Any

import numpy as np
import pandas as pd


def class_scores(model: Any, X: Any, classes: np.ndarray) -> np.ndarray:
    """Probabilities if `model` has them, else decision values, else 1 for the predicted class.

    There is one column for each of the `classes`. One that the model never saw gets
    probability 0, or a decision value below all the others.
    """
    columns = pd.Index(classes).get_indexer(model.classes_)
    own, absent = None, 0.0
    if hasattr(model, "predict_proba"):
        own = np.asarray(model.predict_proba(X))
    elif hasattr(model, "decision_function"):
        values = np.asarray(model.decision_function(X))
        if values.ndim == 1 or not _is_one_against_one(model):
            own = np.column_stack([-values, values]) if values.ndim == 1 else values
            absent = own.min() - 1
    if own is None:
        own = np.asarray(model.predict(X))[:, None] == model.classes_
    scores = np.full((len(own), len(classes)), absent, np.float64)
    scores[:, columns] = own
    return scores


def _is_one_against_one(model: Any) -> bool:
    parameters = getattr(model, "best_estimator_", model).get_params()
    return any(
        name.endswith("decision_function_shape") and value == "ovo"
        for name, value in parameters.items()
    )
