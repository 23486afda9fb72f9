"""Tiny fits of the blend's families, by which the workers of a first run share the compiling."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from covey._model_names import BLEND
from covey.data import make_task
from covey.folds import noting_warnings
from covey.models._families._family import all_families
from covey.models._mixture import TunedFamilies
from covey.models._training_set import training_set


def rehearsals(method: Any) -> list[Callable[[], None]]:
    """One for each family, in the order in which a real fit comes to them."""
    if not (isinstance(method, TunedFamilies) and method.model == BLEND):
        return []
    alone = partial(replace, method, n_trials=1, cv=2, store=None, n_jobs=1)
    return [partial(_fit, alone(model=own.name)) for own in all_families() if own.plan_in_blend]


def _fit(method: TunedFamilies) -> None:
    with noting_warnings():  # which are not about the user's table
        task = make_task(np.random.default_rng(0).normal(size=(20, 3)), np.arange(20) % 2)
        method.fit(training_set(task), with_untuned=False)
