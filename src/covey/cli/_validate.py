"""``covey validate``."""

from functools import partial
from pathlib import Path
from typing import Any

from covey import study
from covey._options import ValidateOptions
from covey.cli._options import taking
from covey.cli._prompts import prompting


@taking(ValidateOptions, out=Path("covey-validation"))
def validate(model: Path, data: Path, /, **keywords: Any) -> None:
    """Assess a saved model on a new labelled file: an external validation, with its own report.

    ```
    covey validate run/model.covey other-hospital.csv --recalibrate --out check
    ```

    Parameters
    ----------
    model
        The model.covey that 'covey fit' wrote. It is not changed.
    data
        The new table. Its columns are matched by name, in any order.
    """
    attempt, out = partial(study.validate_study, model, data), keywords["out"]
    finished = prompting(attempt, ValidateOptions.of(keywords), "validate", model, data)
    print(f"{finished}\n\nThe report is {out / 'report.html'}.")
    if finished.model is not None:
        print(f"The recalibrated model is {out / 'model.covey'}.")
