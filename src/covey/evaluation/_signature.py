"""``formula.csv``, from the details of a run."""

from typing import Any

import numpy as np
import pandas as pd

Document = dict[str, Any]

LOG_CPM_UNITS = "log2(1 + counts per million)"


def formula_lines(details: Document) -> pd.DataFrame | None:
    """The final model's formula. Only a run on log-CPM has the further column ``units``."""
    lines = (details["final"] or {}).get("formula")
    if lines is None:
        return None
    table = pd.DataFrame(lines).astype(dict.fromkeys(["coefficient", "fill"], float))
    if details.get("log_cpm"):
        covariates = [details["features"][at] for at in details["final"]["panel"]["covariates"]]
        is_gene = table["fill"].notna() & ~table["column"].isin(covariates)
        table["units"] = np.where(is_gene, LOG_CPM_UNITS, "")
    return table
