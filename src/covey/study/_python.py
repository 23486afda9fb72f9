"""Python's door: the command's options as keywords, and messages that spell them so."""

import inspect
import textwrap
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any, TypeVar, cast

from covey._options import FitOptions, Options, StudyOptions, ValidateOptions
from covey._spelling import in_python, speaking_python
from covey.study._progress import Progress, Signal, Watcher
from covey.study._reading import Table

if TYPE_CHECKING:
    from covey.study._check import Check
    from covey.study._study import Study

_Function = TypeVar("_Function", bound=Callable[..., Any])


def door(options: type[Options] = Options) -> Callable[[_Function], _Function]:
    """Make a function speak Python, and show `options` in its signature and its help."""

    def declare(function: _Function) -> _Function:
        @wraps(function)
        def speaking(*arguments: Any, **keywords: Any) -> Any:
            with speaking_python():
                return function(*arguments, **keywords)

        if declared := options.declared().values():
            signature, by_name = inspect.signature(function), inspect.Parameter.KEYWORD_ONLY
            *own, _ = signature.parameters.values()
            own += [inspect.Parameter(o.name, by_name, default=o.default) for o in declared]
            vars(speaking)["__signature__"] = signature.replace(parameters=own)
            helps = (f"{o.name}\n{_indented(in_python(o.help))}" for o in declared)
            heading = f"{inspect.getdoc(function)}\n\nOther Parameters\n----------------"
            speaking.__doc__ = "\n".join([heading, *helps])
        return cast(_Function, speaking)

    return declare


def _indented(text: str) -> str:
    return textwrap.indent(textwrap.fill(text, 92), "    ")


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
    from covey.study._validate import validate_study

    return validate_study(model, data, ValidateOptions.of(options))
