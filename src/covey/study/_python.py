"""``covey.fit``, ``check`` and ``validate``. Each imports its step only when it is called."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from covey._options import FitOptions, StudyOptions, ValidateOptions
from covey.study._door import door
from covey.study._progress import Progress, Signal, Watcher
from covey.study._reading import Table

if TYPE_CHECKING:
    from covey.study._check import Check
    from covey.study._study import Study


@door(FitOptions)
def fit(
    data: Table,
    *,
    progress: Callable[[Progress], None] | None = None,
    cancel: Signal | None = None,
    **options: Any,
) -> "Study":
    """Do what ``covey fit`` does: read and check a table, test a model on it, and fit that model.

    The options are the command's, so ``--max-features 5`` is ``max_features=5``. One that the
    command repeats takes a list. Nothing is written, and nothing can resume, without `out`.

    Parameters
    ----------
    data : path or DataFrame
        The table, with its outcome. A sample sheet, `labels`, may be either too.
    progress : callable, optional
        It is called with a :class:`covey.study.Progress` at each step.
    cancel : threading.Event, optional
        Once it is set, the study stops after the fit in hand, and raises :class:`covey.Cancelled`.

    Returns
    -------
    Study

    Raises
    ------
    OpenQuestions
        Before anything is fitted, if the data allow two readings with different results.
    """
    from covey.study._fit import fit_study

    return fit_study(data, FitOptions.of(options), Watcher(progress, cancel))


@door(StudyOptions)
def check(data: Table, **options: Any) -> "Check":
    """Do what ``covey check`` does: say how a table is read, and what :func:`fit` would ask.

    Parameters
    ----------
    data : path or DataFrame

    Returns
    -------
    Check
    """
    from covey.study._check import check_table

    everything = FitOptions.of(options)  # so that one dict serves both calls
    found = check_table(data, everything)
    if found.refusal:
        raise found.refusal
    return found


@door(ValidateOptions)
def validate(model: Any, data: Table, **options: Any) -> "Study":
    """Do what ``covey validate`` does, with a model that comes without its study.

    Parameters
    ----------
    model : path, fitted model or None
        The path may be that of a ``formula.csv``. None goes with the option `risk`.
    data : path or DataFrame

    Returns
    -------
    Study
    """
    from covey.study._study import Study
    from covey.study._validate import validate_model

    return Study(*validate_model(model, data, ValidateOptions.of(options)))
