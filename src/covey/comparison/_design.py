"""The options of a comparison, checked."""

import re
from dataclasses import dataclass
from typing import Any, Self

from covey._errors import CoveyError
from covey.folds import fixed_seed
from covey.models import Procedure
from covey.optimize import check_count

PROTOCOLS = ("A", "B", "C")


@dataclass(frozen=True)
class Design:
    """How every search is run. None leaves a number as ``covey fit`` has it.

    `n_trainings` is how often a network is trained from fresh weights. `families` are those that
    are tuned, and so share a budget.
    """

    protocol: str
    n_inner_folds: int | None
    n_trainings: int | None
    published: bool
    n_runs: int
    n_trials: int | None
    max_iter: int | None
    selection: str
    seed: int
    families: tuple[str, ...] = ()

    @classmethod
    def checked(
        cls,
        *,
        protocol: Any,
        variant: Any,
        published: bool,
        n_runs: Any,
        n_trials: Any,
        max_iter: Any,
        selection: Any,
        random_state: Any,
    ) -> Self:
        if str(protocol).upper() not in PROTOCOLS:
            raise CoveyError(
                f"There is no protocol {protocol!r}. Choose C, which is nested cross-validation, "
                "or A or B, which are optimistic."
            )
        check_count("n_runs", n_runs or 0)
        check_count("max_iter", max_iter)
        Procedure(n_trials=n_trials, selection=selection)  # which refuses bad options
        if max_iter and (n_trials or not published):
            raise CoveyError(
                "A number of iterations is the published stopping rule. Give it with --published "
                "and without --trials, or set the budget with --trials alone."
            )
        n_inner_folds, n_trainings = _read_variant(variant or ("10/10" if published else None))
        return cls(
            protocol.upper(),
            n_inner_folds,
            n_trainings,
            bool(published),
            int(n_runs),
            n_trials and int(n_trials),
            max_iter and int(max_iter),
            selection,
            fixed_seed(random_state),
        )


def _read_variant(variant: Any) -> tuple[int | None, int | None]:
    if variant is None:
        return None, None
    if numbers := re.fullmatch(r"([1-9][0-9]*)/([1-9][0-9]*)", str(variant)):
        return int(numbers[1]), int(numbers[2])
    raise CoveyError(
        f"There is no variant {variant!r}. Give the inner folds and the trainings of each "
        "network, as in 10/10 or 1/1."
    )
