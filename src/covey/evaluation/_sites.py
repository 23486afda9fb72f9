"""Leaving out each site in turn, as units of the outer loop."""

import warnings
from collections.abc import Sequence

import numpy as np

from covey._errors import CoveyError, CoveyWarning
from covey.data import Task, quoted
from covey.evaluation._divisions import Division
from covey.evaluation._fits import Fit
from covey.evaluation._out_of_fold import of_one_model
from covey.evaluation._outer import UnitResult
from covey.stats import Predictions


def site_units(task: Task, sites: Division, fit: Fit) -> dict[str, Fit]:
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
            if not (len(train) and task.outcome.can_learn_from(labels, related[train])):
                raise CoveyError("The other sites lack the variety of outcomes to fit on.")
            if cut_off := fit.procedure.cut_off:
                task.outcome.learning.check_cut_off(cut_off, labels, "the rest")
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
    task: Task, units: dict[str, Fit], results: Sequence[UnitResult]
) -> dict[str, Predictions]:
    return {
        name: of_one_model(task.take(np.asarray(unit.test)), own.arrays, unit.procedure.estimator)
        for (name, unit), own in zip(units.items(), results, strict=True)
    }
