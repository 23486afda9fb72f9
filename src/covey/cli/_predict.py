"""``covey predict``."""

import sys
from functools import partial
from pathlib import Path
from typing import Any

from covey import study
from covey._options import PredictOptions
from covey.cli._options import taking
from covey.cli._prompts import prompting
from covey.cli._terminal import print_data


@taking(PredictOptions)
def predict(model: Path, data: Path, /, **keywords: Any) -> None:
    """Predict each row of a table. With the true outcomes, also say how well that went.

    ```
    covey predict run/model.covey new-patients.csv --out risks.csv
    ```

    Parameters
    ----------
    model
        The model.covey that 'covey fit' wrote.
    data
        The table. Its columns are matched by name, in any order.
    """
    from covey.data import csv_text

    attempt, out = partial(study.predict_table, model, data), keywords.get("out")
    table, figures = prompting(attempt, PredictOptions.of(keywords), "predict", model, data)
    if out is None:
        print_data(csv_text(table))
    else:
        print(f"Wrote {len(table):,} predictions to {out}.", file=sys.stderr)
    if figures:
        print(figures, file=sys.stderr if out is None else sys.stdout)
