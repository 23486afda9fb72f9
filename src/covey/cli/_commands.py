"""The list of commands, and the exit status of each way in which one can fail."""

import atexit
import gc
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from importlib import import_module

from cyclopts import App, CycloptsError

from covey import __version__, runtime
from covey._errors import CoveyError
from covey._findings import OpenQuestions
from covey.cli._terminal import (
    announcing_compilation,
    is_closed_pipe,
    plain_streams,
    plain_warnings,
    say,
)

# Each is the function of that name in its own module.
COMMANDS = "fit", "validate", "predict", "check", "compare", "report", "demo", "app"
HELP = """A prediction model for a small labelled table, and an honest estimate of its performance.

Try `covey app` in a browser, `covey demo`, or these on a table of your own.
`covey COMMAND --help` lists the options.

```
covey check patients.csv --target outcome
covey fit patients.csv --target outcome --out run
covey predict run/model.covey new-patients.csv
```
"""
_WITH_MODELS = "fit", "validate", "demo"
INPUT_FAULT = 2
NOBODY_READS = 141  # as a shell reports a program whose pipe was closed


def run(arguments: Sequence[str], *, owns_process: bool = False) -> int:
    if owns_process:
        _spare_the_collector()
        # The workers take the cores, and BLAS's own threads would only spin beside them.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    parser = App(name="covey", help=HELP, version=__version__)
    # All are needed only to list them.
    chosen = [name for name in arguments[:1] if name in COMMANDS]
    for position, name in enumerate(chosen or COMMANDS):
        parser.command(command_named(name), sort_key=position)
    try:
        command, given, _ = parser.parse_args(arguments, exit_on_error=False, print_error=False)
        is_help = command.__name__ not in COMMANDS
        streams = nullcontext() if is_help else plain_streams()  # help has colours
        if owns_process and command.__name__ in _WITH_MODELS:
            _import_for_good()
        with streams, plain_warnings(), announcing_compilation(), runtime.forking():
            command(*given.args, **given.kwargs)
            sys.stdout.flush()
    except CycloptsError as error:
        return _refuse(f"{' '.join(str(error).split())} See covey --help.")
    except OpenQuestions as error:
        return _refuse(error.worded("command"))
    except CoveyError as error:
        return _refuse(str(error))
    except MemoryError:
        return _refuse(
            "There is not enough memory. Lower --jobs, close other programs, or use fewer rows "
            "or columns. Finished folds are kept."
        )
    except OSError as error:
        nobody_reads = is_closed_pipe(error)
        _discard_output()
        if nobody_reads:
            return NOBODY_READS
        return _refuse(f"The system refused an operation: {error}.")
    return 0


def command_named(name: str) -> Callable[..., None]:
    return getattr(import_module(f"covey.cli._{name}"), name)


def _spare_the_collector() -> None:
    """Imports make a million objects that live to the end, and scanning them is a fifth of it."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def _import_for_good() -> None:
    """Import the numeric stack, and put it beyond the collector's sight, in the workers too."""
    gc.disable()
    import_module("covey.study._study")
    gc.freeze()
    gc.enable()


def _refuse(message: str) -> int:
    say(f"Error: {message}")
    return INPUT_FAULT


def _discard_output() -> None:
    """Drop what stdout could not take, or Python would fail on it again as it exits."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
