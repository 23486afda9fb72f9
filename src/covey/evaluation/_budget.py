"""Turning a time limit into a number of trials, once, so that every fold gets the same search."""

import json
import math
import time
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from joblib import effective_n_jobs

from covey._choices import BLEND
from covey._errors import CoveyError, CoveyWarning
from covey._files import write_text
from covey.data import Task
from covey.evaluation._evaluate import count_repeats
from covey.folds import fingerprint, stratified_sample
from covey.models import Procedure

_PILOT_TRIALS = 9
_MOST_TRIALS = 1000


def saved_budget(
    path: Path | None,
    seconds: float,
    procedure: Procedure,
    task: Task,
    n_sites: int = 0,
    **design: Any,
) -> int:
    """The budget that `path` holds for this job, or else a measured one, which is saved there.

    `design` holds :func:`covey.evaluate`'s arguments. A resumed run thus repeats the same search,
    however fast the machine is by then.
    """
    if not 0 < seconds < math.inf:
        raise CoveyError(f"--time-limit must be a positive number of seconds, not {seconds}.")
    tuned = [BLEND, *(own.name for own in task.outcome.learning.families if own.stands_alone)]
    if procedure.name(task.outcome) not in tuned:
        raise CoveyError(
            f"--time-limit sets a number of trials, but {procedure.model} has none to set. "
            f"Leave it out, or choose a model among {', '.join(tuned)}."
        )
    n_jobs = design.pop("n_jobs")
    job = fingerprint(seconds, procedure, task.X, task.y, task.groups, n_sites, design)
    try:
        saved = json.loads(path.read_text() if path else "{}")
        if saved["job"] == job:
            return int(saved["n_trials"])
    except (OSError, ValueError, KeyError, TypeError):
        pass  # nothing usable is saved, so measure
    n_folds = design["cv"] * count_repeats(design["cv"], design["n_repeats"], len(task))
    n_fits = n_folds * (1 + design["n_permutations"]) + n_sites + 1
    rounds = math.ceil(n_fits / effective_n_jobs(n_jobs))
    n_trials = _measure(seconds, max(rounds, 1), procedure, task)
    if path:
        write_text(path, json.dumps({"job": job, "seconds": seconds, "n_trials": n_trials}))
    return n_trials


def _measure(seconds: float, rounds: int, procedure: Procedure, task: Task) -> int:
    """Time two small searches, and extend the line through them. Only their time is used."""

    def pilot(n_trials: int, rows: np.ndarray) -> float:
        part, own = task.take(rows), replace(procedure, n_trials=n_trials, random_state=0)
        start = time.perf_counter()
        own.fit_in_unit(part)
        return time.perf_counter() - start

    rows = np.arange(len(task))
    few = stratified_sample(rows, task.strata, 300, 0) if task.groups is None else rows
    pilot(1, few)  # loads the kernels
    least = pilot(1, rows)
    if least * (rounds + 1) >= seconds:
        warnings.warn(
            f"The default settings alone need about {least * rounds:.2g} s, so nothing is tuned. "
            "Raise --time-limit, or lower --folds or --repeats.",
            CoveyWarning,
            stacklevel=2,
        )
        return 1
    more = pilot(_PILOT_TRIALS, rows)
    per_trial = max(more - least, more / 10) / (_PILOT_TRIALS - 1)
    spare = (seconds - least - more) / rounds - least
    return int(np.clip(1 + spare / per_trial, 1, _MOST_TRIALS))
