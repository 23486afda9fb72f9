"""The ``covey`` command. Commands import the numeric stack themselves, so that help is instant."""

import sys
from collections.abc import Sequence

__all__ = ["main"]


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    try:
        # Imported here, so that Ctrl-C is handled from the first moment.
        from covey.cli._interrupt import ending_on_interrupt

        # Called with arguments, the process is somebody else's, and not ours to end.
        with ending_on_interrupt(argv is None):
            from covey.cli._commands import run

            return run(sys.argv[1:] if argv is None else argv, owns_process=argv is None)
    except KeyboardInterrupt:
        from covey.cli._interrupt import HOW_TO_RESUME, INTERRUPTED

        print(HOW_TO_RESUME, file=sys.stderr)
        return INTERRUPTED
