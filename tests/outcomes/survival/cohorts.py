import numpy as np
import pandas as pd


def cohort(n_rows=300, seed=0, competing=False, effect=1.0):
    """Whole months, so with many ties and some times of zero. Only `noise` says nothing."""
    rng = np.random.default_rng(seed)
    age, marker, noise = rng.normal(size=(3, n_rows))
    stage = rng.integers(3, size=n_rows)
    score = effect * (0.6 * age + 0.5 * marker + 0.4 * (stage - 1))
    ends = [rng.uniform(6, 110, n_rows), rng.exponential(60 * np.exp(-score))]
    ends += [rng.exponential(70 * np.exp(-0.5 * age))] * competing
    return pd.DataFrame(
        {
            "age": (60 + 10 * age).round(1),
            "marker": np.exp(marker / 2).round(3),
            "stage": np.array(["I", "II", "III"])[stage],
            "noise": noise.round(3),
            "months": np.floor(np.min(ends, axis=0)),
            "status": np.argmin(ends, axis=0),
        }
    )
