"""Tables to try covey on: one for each kind of outcome."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Example:
    title: str
    about: str
    file_name: str
    make: Callable[[], "pd.DataFrame"]
    options: dict[str, Any]

    def as_bytes(self) -> bytes:
        return self.make().to_csv(index=False, lineterminator="\n").encode()


def _breast_cancer() -> "pd.DataFrame":
    from sklearn.datasets import load_breast_cancer

    bundled = load_breast_cancer(as_frame=True)
    return bundled.data.assign(diagnosis=bundled.target_names[bundled.target])


def _diabetes() -> "pd.DataFrame":
    from sklearn.datasets import load_diabetes

    table = load_diabetes(as_frame=True, scaled=False).frame
    names = "age sex bmi blood_pressure cholesterol ldl hdl cholesterol_to_hdl log_triglycerides"
    return table.set_axis([*names.split(), "glucose", "progression"], axis=1)


def _survival() -> "pd.DataFrame":
    import numpy as np
    import pandas as pd

    rng, n_rows = np.random.default_rng(0), 400
    stage = rng.choice(3, n_rows, p=[0.4, 0.35, 0.25])
    age, albumin = rng.normal(64, 10, n_rows).round(), rng.normal(39, 4.5, n_rows).round(1)
    marker = rng.lognormal(1.5, 0.7, n_rows).round(1)
    log_hazard = 0.6 * stage + 0.035 * (age - 64) - 0.08 * (albumin - 39) + 0.4 * np.log(marker)
    death, last_seen = rng.exponential(260 / np.exp(log_hazard)), rng.uniform(24, 120, n_rows)
    columns = {"age": age.astype(int), "sex": rng.choice(["female", "male"], n_rows)}
    columns |= {"stage": np.array(["I", "II", "III"])[stage], "albumin": albumin, "marker": marker}
    columns["months"] = np.minimum(death, last_seen).round(1) + 0.5
    return pd.DataFrame(columns | {"status": np.where(death < last_seen, "died", "alive")}).round(1)


EXAMPLES = {
    "diagnosis": Example(
        "A diagnosis",
        "Is a breast mass malignant? The Wisconsin data of Wolberg, Street and Mangasarian.",
        "breast-cancer.csv",
        _breast_cancer,
        {"target": "diagnosis", "outcome": "classes"},
    ),
    "survival": Example(
        "A time to an event",
        "Who dies within five years? 400 simulated patients, followed for up to ten.",
        "simulated-survival.csv",
        _survival,
        {"target": "status", "outcome": "survival", "time": ["months"], "horizon": 60},
    ),
    "number": Example(
        "A number",
        "How far has diabetes progressed after a year? The data of Efron and others (2004).",
        "diabetes.csv",
        _diabetes,
        {"target": "progression", "outcome": "numeric"},
    ),
}
