"""``covey app``: the study in a browser on the user's own machine. It is a door, like the command.

The server only routes and renders. Tables are read in one helper process and each study runs in
its own, so that the first page waits for no numeric library and a crash leaves the app standing.
"""

from pathlib import Path

__all__: list[str] = []


def serve(folder: Path, *, port: int = 0, browser: bool = True, jobs: int = -1) -> None:
    """Run the app until the process is ended."""
    from covey.app._server import run_server  # not in the processes that it starts

    run_server(folder, port=port, browser=browser, jobs=jobs)
