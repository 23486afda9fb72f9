"""``covey validate``."""

from functools import partial
from pathlib import Path
from typing import Any

from covey import study
from covey._options import ValidateOptions
from covey.cli._options import taking
from covey.cli._prompts import prompting


@taking(ValidateOptions, out=Path("covey-validation"))
def validate(model: Path, data: Path | None = None, /, **keywords: Any) -> None:
    """Assess a finished model on a new labelled file: an external validation, with its report.

    ```
    covey validate run/model.covey other-hospital.csv --recalibrate --out check
    covey validate formula.csv our-patients.csv --target died
    covey validate our-patients.csv --risk predicted_risk --target died
    ```

    Parameters
    ----------
    model
        The model.covey that 'covey fit' wrote, or a formula.csv. It is not changed. With --risk,
        leave it out.
    data
        The new table. Its columns are matched by name, in any order.
    """
    inputs = [model] if data is None else [model, data]
    attempt = partial(study.validate_model, None if data is None else model, inputs[-1])
    out = keywords["out"]
    finished = prompting(attempt, ValidateOptions.of(keywords), "validate", *inputs)
    print(f"{finished.run.report.words()}\n\nThe report is {out / 'report.html'}.")
    if finished.model is not None:
        print(f"The recalibrated model is {out / 'model.covey'}.")
