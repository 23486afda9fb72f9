"""What is compared: a family under an optimizer, or an estimator that is fitted as it is."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from sklearn.base import is_classifier

from covey._choices import all_models, model_name
from covey._errors import CoveyError
from covey.comparison._design import Design
from covey.models import CoveyClassifier, all_families, procedure_of
from covey.optimize import AUTO, AUTO_POPULATION, OPTIMIZERS


class Search(NamedTuple):
    """`optimizer` is a name, or "default" for the untuned setting."""

    family: str
    optimizer: str

    @property
    def is_random(self) -> bool:
        return self.optimizer not in ("default", "grid")


def read_contenders(estimators: Any, design: Design) -> dict[str, Any]:
    """By name, a :class:`Search` or a seeded procedure."""
    if isinstance(estimators, Mapping):
        named = [(str(name), given) for name, given in estimators.items()]
    else:
        named = _named(estimators if isinstance(estimators, list | tuple) else [estimators])
    if not named:
        raise CoveyError("There is nothing to compare. Name models, such as svm and j48.")
    contenders = {}
    for name, given in named:
        if name in contenders:
            raise CoveyError(f"The model {name!r} is named twice. To repeat a search, use --runs.")
        contender = _read_spec(given, design) if isinstance(given, str) else given
        if not isinstance(contender, Search):
            _check_classifier(name, contender)
            contender = procedure_of(contender).seeded(design.seed)
        contenders[name] = contender
    return contenders


def _named(estimators: list[Any] | tuple[Any, ...]) -> list[tuple[str, Any]]:
    """A spec is its own name. Estimators of one class are numbered."""
    named, kinds = [], []
    for given in estimators:
        if isinstance(given, str):
            named.append((given, given))
        elif isinstance(given, tuple) and len(given) == 2:
            named.append((str(given[0]), given[1]))
        else:
            kinds.append(kind := type(given).__name__)
            named.append((f"{kind} {kinds.count(kind)}" if kind in kinds[:-1] else kind, given))
    return named


def _read_spec(spec: str, design: Design) -> Any:
    model, has_optimizer, optimizer = spec.lower().partition(":")
    searched = {family.name: family for family in all_families() if family.is_tuned}
    model = model_name(model, list(dict.fromkeys([*all_models(), *searched])))
    if model not in searched:
        if has_optimizer:
            raise CoveyError(
                f"{spec!r} names an optimizer, but only {', '.join(searched)} take one. "
                f"Write {model}."
            )
        return CoveyClassifier(model, n_trials=design.n_trials, selection=design.selection)
    if has_optimizer and optimizer not in ("auto", "default", *OPTIMIZERS):
        raise CoveyError(
            f"There is no optimizer {optimizer!r} in {spec!r}. Choose from auto, "
            f"{', '.join(OPTIMIZERS)}, or default for no tuning."
        )
    if design.published and not searched[model].published:
        covered = " and ".join(name for name, family in searched.items() if family.published)
        raise CoveyError(
            f"The published rules cover {covered}, but not {model}. Leave out one or the other."
        )
    auto = AUTO_POPULATION if design.published else AUTO
    return Search(model, auto if optimizer in ("", "auto") else optimizer)


def _check_classifier(name: str, estimator: Any) -> None:
    is_estimator = hasattr(estimator, "__sklearn_tags__") and not isinstance(estimator, type)
    if not (is_estimator and is_classifier(estimator) and hasattr(estimator, "predict")):
        raise CoveyError(
            f"The model {name!r} is {estimator!r}, which is not a classifier. Give an instance of "
            "a scikit-learn classifier, such as SVC(), or a name, such as 'svm:pso'."
        )
