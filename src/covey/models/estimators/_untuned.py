"""Any estimator as it would be without its tuning, wherever in it that happens."""

from collections.abc import Iterator
from typing import Any

from sklearn.base import clone

from covey._choices import ENSEMBLES, LEARNERS, REGRESSION
from covey.models.estimators._base import CoveyEstimator


def without_tuning(part: Any) -> Any:
    """A copy in which each search has given way to its estimator; `part` itself if it has none."""
    if type(part) in (list, tuple):
        items = [without_tuning(item) for item in part]
        return part if all(a is b for a, b in zip(items, part, strict=True)) else type(part)(items)
    if not _is_refitted(part):
        return part
    if _is_search(part):
        return without_tuning(part.estimator)
    if isinstance(part, CoveyEstimator):
        is_fixed = str(part.model).lower() in (REGRESSION, *ENSEMBLES, *LEARNERS)
        is_tuned = not is_fixed and part.n_trials != 1
        return clone(part).set_params(n_trials=1) if is_tuned else part
    own = part.get_params(deep=False)
    changed = {name: new for name in own if (new := without_tuning(own[name])) is not own[name]}
    return clone(part).set_params(**changed) if changed else part


def tunes_itself(estimator: Any) -> bool:
    """Also true of ``LogisticRegressionCV`` and its kind, which have no untuned form."""
    names = {type(part).__name__ for part in _parts(estimator)} - {"CalibratedClassifierCV"}
    return any(n.endswith("CV") for n in names) or without_tuning(estimator) is not estimator


def _parts(estimator: Any) -> Iterator[Any]:
    return filter(_is_refitted, [estimator, *estimator.get_params().values()])


def _is_refitted(part: Any) -> bool:
    """An estimator, but not a frozen one, whose clone is itself."""
    return hasattr(part, "get_params") and not isinstance(part, type) and clone(part) is not part


def _is_search(part: Any) -> bool:
    is_named_so = any(kind.__name__.endswith("SearchCV") for kind in type(part).__mro__)
    return is_named_so and hasattr(part, "estimator")
