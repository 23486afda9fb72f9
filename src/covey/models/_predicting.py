"""What a fitted model says of some rows, whether it is covey's own or any other estimator."""

from typing import Any, NamedTuple

from covey.fitted import Mixture, Model, ModelAttributes
from covey.folds import Results
from covey.models._training_set import as_table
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


def predict_by_family(fitted: Any, X: Any, outcome: Any) -> dict[str, Results]:
    """:func:`predict_rows` for each family of a blend on its own. Other models have none."""
    model = own_model(fitted)
    if model is None or not isinstance(model.predictor, Mixture) or len(model.searches) < 2:
        return {}
    values = model.encode_as_fitted(as_table(X))
    return {
        family: outcome.learning.lined_up(model.link.apply(outputs, values), model.outcome)
        for family, outputs in zip(model.searches, model.predictor.by_family(values), strict=True)
    }
