"""``signature.csv`` and ``formula.csv``, from the two documents of a run."""

import re
from typing import Any

import numpy as np
import pandas as pd

Document = dict[str, Any]

LOG_CPM_UNITS = "log2(1 + counts per million)"
_BARE_ANSWER = re.compile(r"yes|no|true|false|[-+]?[\d.]+|.", re.IGNORECASE)


def signature_table(summary: Document, details: Document) -> pd.DataFrame | None:
    """The final model's features, strongest first, and then its covariates."""
    final = details["final"] or {}
    if "signature" not in final:
        return None
    names, panels = details["features"], [record["panel"] for record in details["records"]]
    lines = [
        (
            names[column := feature["column"]],
            np.mean([column in own["chosen"] or column in own["covariates"] for own in panels]),
            _direction(feature, summary),
            "; ".join(f"{names[other]} ({r:.2f})" for other, r in feature["stand_ins"]),
            "covariate" if column in final["panel"]["covariates"] else "chosen",
        )
        for feature in final["signature"]["features"]
    ]
    return pd.DataFrame(
        lines, columns=["feature", "share_of_folds", "direction", "stand_ins", "role"]
    )


def formula_lines(details: Document) -> pd.DataFrame | None:
    """The final model's formula. Only a run on log-CPM has the further column ``units``."""
    lines = (details["final"] or {}).get("formula")
    if lines is None:
        return None
    table = pd.DataFrame(lines).astype(dict.fromkeys(["coefficient", "fill", "odds_ratio"], float))
    if details.get("log_cpm"):
        covariates = [details["features"][at] for at in details["final"]["panel"]["covariates"]]
        is_gene = table["fill"].notna() & ~table["column"].isin(covariates)
        table["units"] = np.where(is_gene, LOG_CPM_UNITS, "")
    return table


def _direction(feature: Document, summary: Document) -> str:
    """How it differs in the positive class, or else in the class that stands out most."""
    classes, positive = list(summary["classes"]), summary["positive"]
    by_class = np.array(feature["by_class"])
    gaps = by_class - by_class.mean()
    own = np.abs(gaps).argmax() if positive is None else classes.index(positive)
    if not gaps[own]:
        return "none"
    where = f"in {classes[own]}"
    if "target" in summary and _BARE_ANSWER.fullmatch(classes[own]):
        where = f"where {summary['target']} is {classes[own]}"
    if feature["level"] is None:
        return f"{'higher' if gaps[own] > 0 else 'lower'} {where}"
    return f"{feature['level']} is {'commoner' if gaps[own] > 0 else 'rarer'} {where}"
