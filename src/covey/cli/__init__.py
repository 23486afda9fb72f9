"""The ``covey`` command. Commands import the numeric stack themselves, so that help is instant."""

import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError

from covey import __version__
from covey._errors import CoveyError
from covey.cli._check import check
from covey.cli._demo import demo
from covey.cli._fit import fit
from covey.cli._predict import predict
from covey.cli._report import report
from covey.cli._terminal import plain_warnings

__all__ = ["main"]

INPUT_FAULT = 2
INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    app = App(
        name="covey",
        help="A classifier for a small labelled table, and an honest estimate of its performance.",
        version=__version__,
        result_action="return_value",
    )
    for position, command in enumerate([fit, predict, check, report, demo]):
        app.command(command, sort_key=position)
    try:
        with plain_warnings():
            app(sys.argv[1:] if argv is None else argv, exit_on_error=False, print_error=False)
    except CycloptsError as error:
        print(f"Error: {error} See covey --help.", file=sys.stderr)
        return INPUT_FAULT
    except CoveyError as error:
        print(f"Error: {error}", file=sys.stderr)
        return INPUT_FAULT
    except KeyboardInterrupt:
        print("Interrupted. Run the same command again to resume.", file=sys.stderr)
        return INTERRUPTED
    return 0
