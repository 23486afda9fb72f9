"""What a fitted model says of some rows, whether it is covey's own or any other estimator."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from covey.fitted import Member, Mixture, Model, ModelAttributes
from covey.folds import Results
from covey.models._training_set import as_table
from covey.runtime import one_thread
from covey.stats import decide_at


class FittedEstimator(NamedTuple):
    """An estimator that sets no cut-off itself, with the `threshold` that was chosen for it."""

    estimator: Any
    threshold: float


def own_model(fitted: Any) -> Model | None:
    """covey's own model inside an estimator, unless a user's subclass predicts in its own way."""
    if not isinstance(fitted, ModelAttributes):
        return fitted if isinstance(fitted, Model) else None
    return fitted.fitted_ if is_unchanged(fitted, "predict", "predict_proba") else None


def is_unchanged(estimator: Any, *methods: str) -> bool:
    found = (getattr(type(estimator), name, is_unchanged) for name in methods)
    return all(method.__module__.startswith("covey.") for method in found)


def predict_rows(fitted: Any, X: Any, outcome: Any) -> Results:
    """The ``scores`` and any decisions, as ``predicted``. `X` is laid out as in training."""
    if model := own_model(fitted):
        results = model.results(model.encode_as_fitted(as_table(X)))
        return outcome.learning.lined_up(results, model.outcome)
    if not isinstance(fitted, FittedEstimator):
        return outcome.learning.estimator_predictions(fitted, X)
    scores = predict_rows(fitted.estimator, X, outcome)["scores"]
    return {"predicted": decide_at(scores, outcome.positive, fitted.threshold), "scores": scores}


def predict_fold(
    fitted: Any, untuned: Any, X: Any, outcome: Any
) -> tuple[Results, Results, dict[str, Results]]:
    """:func:`predict_rows` for a model, for any `untuned` twin, and for each family of a blend."""
    model, twin = own_model(fitted), own_model(untuned)
    if model is None or not isinstance(model.predictor, Mixture) or len(model.searches) < 2:
        of_twin = {} if untuned is None else predict_rows(untuned, X, outcome)
        return predict_rows(fitted, X, outcome), of_twin, {}
    lined_up = partial(outcome.learning.lined_up, outcome=model.outcome)
    values = model.encode_as_fitted(as_table(X))
    with one_thread():
        by_family = model.predictor.by_family(values)
    # On a fold's few rows the link's cost is mostly that of the call, so it gets all at once.
    outputs = [model.predictor.weighting.combine(by_family), *by_family]
    together = lined_up(model.link.apply(np.vstack(outputs), np.vstack([values] * len(outputs))))
    parts = {name: np.split(own, len(outputs)) for name, own in together.items()}
    blend, *alone = ({name: parts[name][at] for name in parts} for at in range(len(outputs)))
    known = dict(zip(map(_scorers, model.predictor.families.values()), by_family, strict=True))
    of_twin = lined_up(_results_of_twin(twin, values, known)) if twin else {}
    return blend, of_twin, dict(zip(model.searches, alone, strict=True))


def _results_of_twin(twin: Any, values: np.ndarray, known: dict[tuple, np.ndarray]) -> Results:
    """A family that tuning left as it was, such as a forest, has predicted these rows already."""
    by_family = [
        known[key] if (key := _scorers(own)) in known else own[0].outputs(values)
        for own in twin.predictor.families.values()
    ]
    return twin.link.apply(twin.predictor.weighting.combine(np.array(by_family)), values)


def _scorers(members: list[Member]) -> tuple:
    return tuple((id(own.scorer), id(own.calibration)) for own in members)
