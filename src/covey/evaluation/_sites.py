"""Leaving out each site in turn, as units of the outer loop."""

import warnings
from collections.abc import Sequence

import numpy as np

from covey._errors import CoveyError, CoveyWarning
from covey.data import Task, quoted
from covey.evaluation._fits import Fit
from covey.evaluation._outer import Outcome
from covey.evaluation._questions import Division
from covey.folds import subjects_by_class
from covey.stats import ClassPredictions, CutOff


def site_units(task: Task, sites: Division, fit: Fit, cut_off: CutOff | None) -> dict[str, Fit]:
    """`fit` without each site that can be spared. A group seen there stays out of training too."""
    units, faults = {}, []
    related = np.arange(len(task)) if task.groups is None else task.groups
    if len(np.unique(related)) <= len(sites.values):
        raise CoveyError(
            f"There are no more groups than values of {quoted(sites.name)}. Give the centres to "
            "--site alone, and keep --groups for a column that names the patients."
        )
    for name, test in sites:
        train = np.flatnonzero(~np.isin(related, related[test]))
        labels = task.labels[train]
        try:
            if np.count_nonzero(subjects_by_class(labels, related[train]) > 1) < 2:
                raise CoveyError("The other sites lack the two subjects of each class to fit on.")
            if cut_off:
                cut_off.check(labels, task.outcome.positive, "the rest")
        except CoveyError as error:
            faults.append(f"Site {quoted(name)} is not tested. {error}")
        else:
            units[name] = fit._replace(train=train, test=test)
    if not units:
        raise CoveyError(f"No site of {quoted(sites.name)} can be left out. {faults[0]}")
    for fault in faults:
        warnings.warn(fault, CoveyWarning, stacklevel=1)
    return units


def site_predictions(
    task: Task, units: dict[str, Fit], outcomes: Sequence[Outcome]
) -> dict[str, ClassPredictions]:
    """A site's rows are new to the one model that predicts them, and so are independent."""
    return {
        name: ClassPredictions.of_one_model(
            task.labels[unit.test],
            outcome.arrays["predicted"],
            outcome.arrays["scores"],
            positive=task.outcome.positive,
            groups=None if task.groups is None else task.groups[unit.test],
            has_probabilities=hasattr(unit.procedure, "predict_proba"),
        )
        for (name, unit), outcome in zip(units.items(), outcomes, strict=True)
    }
