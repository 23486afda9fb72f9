"""``covey app``."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from covey._options import Group
from covey.app import serve
from covey.cli._options import HEADINGS

_FIRST = Parameter(group=HEADINGS[Group.FIRST])


def app(
    folder: Path = Path("~/covey-studies"),
    /,
    *,
    port: Annotated[int, _FIRST, Parameter(show_default=False)] = 0,
    no_browser: Annotated[bool, _FIRST, Parameter(negative="", show_default=False)] = False,
    jobs: Annotated[int, _FIRST] = -1,
) -> None:
    """Do a whole study in the browser. Nothing leaves this machine.

    ```
    covey app my-studies --port 8765 --no-browser
    ```

    Parameters
    ----------
    folder
        Where the files and studies are kept. It is made readable by you alone.
    port
        The port to listen on, at 127.0.0.1. By default any that is free.
    no_browser
        Only print the address.
    jobs
        Worker processes for each study; -1 is one for each available core.
    """
    serve(folder, port=port, browser=not no_browser, jobs=jobs)
