"""``covey demo``."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from covey import study
from covey._files import make_folder
from covey._options import Group, shell_line
from covey.cli._fit import fit
from covey.cli._options import HEADINGS
from covey.cli._terminal import say

_Folder = Annotated[Path, Parameter(group=HEADINGS[Group.FIRST])]


def demo(*, out: _Folder = Path("covey-demo")) -> None:
    """Write scikit-learn's breast-cancer table as a CSV, and fit it as you would your own.

    ```
    covey demo --out demo
    ```

    Parameters
    ----------
    out
        The folder for the table and the results.
    """
    example = study.EXAMPLES["diagnosis"]
    path = out / example.file_name
    make_folder(out)
    study.write_file(path, example.as_bytes())
    say(f"Wrote {path}: the Wisconsin diagnostic data of Wolberg, Street and Mangasarian.")
    say("Running: " + shell_line("covey", "fit", path, "--out", out))
    fit(path, out=out)
