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
    from sklearn.datasets import load_breast_cancer

    bundled = load_breast_cancer(as_frame=True)
    table = bundled.data.assign(diagnosis=bundled.target_names[bundled.target])
    path = out / "breast-cancer.csv"
    make_folder(out)
    study.write_file(path, table.to_csv(index=False, lineterminator="\n").encode())
    say(f"Wrote {path}: the Wisconsin diagnostic data of Wolberg, Street and Mangasarian.")
    say("Running: " + shell_line("covey", "fit", path, "--out", out))
    fit(path, out=out)
