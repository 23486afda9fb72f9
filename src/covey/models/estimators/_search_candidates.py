"""Settings of a scikit-learn estimator, cut into the steps that they share and the last one."""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

from sklearn.base import clone
from sklearn.pipeline import Pipeline

from covey._errors import CoveyError
from covey.models.estimators._search_svc import Variant, read_variant
from covey.optimize import Setting, setting_key


class Step(NamedTuple):
    """An unfitted step. Its number stands for it and all before it, also in another process."""

    number: int
    name: str | None  # None for an estimator that is fitted whole
    estimator: Any


class Siblings(NamedTuple):
    """Settings that differ at most in the C and gamma of their last step."""

    preprocessing: tuple[Step, ...]
    last: Step
    variant: Variant | None  # None where the fast path does not apply


class Candidate(NamedTuple):
    siblings: Siblings
    own: Setting  # the C and gamma of the last step, where the setting names them


def configured(estimator: Any, setting: Setting) -> Any:
    """An unfitted copy of `estimator` with the setting, sharing no object with either."""
    copy = clone(estimator)
    if setting:
        copy.set_params(**{name: clone(value, safe=False) for name, value in setting.items()})
    return copy


def ladder_name(estimator: Any) -> str | None:
    """The name of C, if the fast path will climb through its values."""
    name, last = estimator.steps[-1] if type(estimator) is Pipeline else (None, estimator)
    return None if read_variant(last) is None else f"{name}__C" if name else "C"


class Planner:
    """Turns settings into candidates, building what siblings share once."""

    def __init__(self, estimator: Any, fit_params: Mapping[str, Any], *, routed: bool) -> None:
        """A pipeline stays whole if it has `routed` metadata to hand to its steps."""
        self._estimator = estimator
        self._fit_params = fit_params
        # A pipeline sends the arguments in transform_input through its own steps.
        transformed = getattr(estimator, "transform_input", None) or ()
        is_plain = (
            type(estimator) is Pipeline
            and not routed
            and not any(name.rpartition("__")[2] in transformed for name in (*fit_params, "groups"))
        )
        self._steps = [name for name, _ in estimator.steps] if is_plain else []
        prefix = f"{self._steps[-1]}__" if self._steps else ""
        self._own_names = {f"{prefix}{name}": name for name in ("C", "gamma")}
        self._known: dict[Hashable, Siblings] = {}
        self._numbers: dict[Hashable, int] = {}

    def plan(self, setting: Setting) -> Candidate:
        shared = {name: value for name, value in setting.items() if name not in self._own_names}
        key = setting_key(shared), *(name in setting for name in self._own_names)
        if key not in self._known:
            self._known[key] = self._siblings(setting)
        siblings = self._known[key]
        own = {
            name if siblings.last.name is None else short: setting[name]
            for name, short in self._own_names.items()
            if name in setting
        }
        return Candidate(siblings, own)

    def _siblings(self, setting: Setting) -> Siblings:
        try:
            estimator = configured(self._estimator, setting)
        except (ValueError, AttributeError) as error:
            raise CoveyError(
                f"The setting {setting} does not suit the estimator. {error} The parameters of a "
                "pipeline are named step__parameter."
            ) from error
        *preprocessing, last = self._cut(estimator, setting)
        prefix = "" if last.name is None else f"{last.name}__"
        has_fit_params = any(name.startswith(prefix) for name in self._fit_params)
        variant = None if has_fit_params else read_variant(last.estimator)
        return Siblings(tuple(preprocessing), last, variant)

    def _cut(self, estimator: Any, setting: Setting) -> list[Step]:
        """A pipeline's steps; or the whole, if any name is not that of one step."""
        owners = {name.partition("__")[0] for name in [*setting, *self._fit_params]}
        whole = Step(-1 - len(self._known), None, estimator)
        if not (self._steps and owners <= set(self._steps) and hasattr(estimator[-1], "fit")):
            return [whole]
        steps = []
        so_far: Setting = {}
        for name, step in estimator.steps[:-1]:
            so_far |= {key: setting[key] for key in setting if key.partition("__")[0] == name}
            if step not in (None, "passthrough"):
                number = self._numbers.setdefault((name, setting_key(so_far)), len(self._numbers))
                steps.append(Step(number, name, step))
        return [*steps, Step(whole.number, *estimator.steps[-1])]
