"""One seeded table with all three kinds of outcome, whose cells are easy to recognise."""

from functools import cache

import numpy as np
import pandas as pd

MEASURED = ["age", "marker", '<b>dose</b> & "unit"</script>']
OUTCOMES = {
    "classes": {"target": "ill"},
    "numeric": {"target": "level"},
    "survival": {"target": "died", "time": "days", "horizon": 500},
}
_RESULTS = ["ill", "level", "died", "days"]


@cache
def patients(seed=0, n_rows=160):
    rng = np.random.default_rng(seed)
    age, marker = rng.normal(60, 10, n_rows), rng.lognormal(size=n_rows)
    dose, job = (
        rng.normal(size=n_rows),
        rng.choice(["clerk", "nurse", "=<i>x</i>"], n_rows).astype(object),
    )
    job[[7, 40, 41]] = "astronaut", "falconer", "falconer"
    signal = (age - 60) / 10 + np.log(marker) + dose / 2 + (job == "nurse")
    death, lost = 700 * rng.exponential(np.exp(-signal / 2)), rng.uniform(300, 2000, n_rows)
    return pd.DataFrame(
        {
            "id": [f"Patient-{seed}-{number}" for number in rng.permutation(n_rows)],
            **dict(
                zip(
                    MEASURED,
                    [age, np.where(rng.random(n_rows) < 0.1, np.nan, marker), dose],
                    strict=True,
                )
            ),
            "job": job,
            "ill": np.where(signal + rng.logistic(size=n_rows) > 0.5, "yes", "no"),
            "level": 20 + 2 * signal + rng.normal(size=n_rows) * np.exp(dose / 2),
            "died": (death < lost).astype(int),
            "days": np.minimum(death, lost),
        }
    )


def table_for(outcome, seed=0):
    """Without the other outcomes."""
    return patients(seed).drop(
        columns=[own for own in _RESULTS if own not in OUTCOMES[outcome].values()]
    )
