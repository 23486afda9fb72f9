"""Groups are named once and reach every ``fit`` that accepts them."""

import warnings
from typing import Any

from sklearn import get_config
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from covey._errors import CoveyWarning


def groups_argument(estimator: Any, groups: Any) -> dict[str, Any]:
    """The keywords that hand `groups` to ``estimator.fit``, or to the steps of a pipeline."""
    if groups is None:
        return {}
    routes = _routes(estimator)
    return dict.fromkeys(["groups"] if routes and is_routing() else routes, groups)


def is_routing() -> bool:
    """Whether scikit-learn's metadata routing is enabled."""
    return get_config()["enable_metadata_routing"]


def warn_if_groups_ignored(estimator: Any, groups: Any) -> None:
    """Warn of each part of `estimator` that splits rows by a ``cv`` that groups cannot reach."""
    if groups is None:
        return
    reached = {route.removesuffix("groups") for route in _routes(estimator)}
    parts = {f"{name}__": part for name, part in estimator.get_params().items()}
    for prefix, part in {"": estimator, **parts}.items():
        handed_on = any(prefix.startswith(route) for route in reached)
        if hasattr(part, "cv") and not (handed_on and _obeys_groups(part)):
            warnings.warn(
                f"{type(part).__name__} makes its own splits, which the groups do not reach. The "
                "outer estimate stays honest, but its inner choices may be poor. CoveySearchCV "
                "and covey's other estimators obey groups.",
                CoveyWarning,
                stacklevel=3,
            )


def _obeys_groups(estimator: Any) -> bool:
    takes_groups = has_fit_parameter(estimator, "groups")
    if not (is_routing() and hasattr(estimator, "get_metadata_routing")):
        return takes_groups or _searches_by_group(estimator)
    try:
        routing = get_routing_for_object(estimator)
    except NotImplementedError:  # as in AdaBoost
        return False
    # Groups go where they were asked for, and where nothing was said about them.
    is_undecided = hasattr(routing, "fit") and routing.fit.requests.get("groups") is None
    return bool(routing.consumes("fit", ["groups"])) or (takes_groups and is_undecided)


def _searches_by_group(estimator: Any) -> bool:
    """scikit-learn's searches take groups through ``**params``, for a splitter that uses them."""
    splitter = type(getattr(estimator, "cv", None)).__name__
    return type(estimator).__name__.endswith("SearchCV") and "Group" in splitter


def _routes(estimator: Any) -> list[str]:
    if isinstance(estimator, Pipeline):
        return [f"{name}__{route}" for name, step in estimator.steps for route in _routes(step)]
    return ["groups"] if _obeys_groups(estimator) else []
