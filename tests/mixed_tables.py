"""A seeded table with everything that the classic learners must handle."""

import numpy as np
import pandas as pd


def mixed_table(seed=0, n_rows=120, n_classes=3, missing=0.1):
    """Numeric and nominal columns with gaps, and labels declared out of order, one never used."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(n_classes, size=n_rows)
    noisy = np.where(rng.random(n_rows) < 0.6, labels, rng.integers(3, size=n_rows))
    X = pd.DataFrame(
        {
            "dose": labels + rng.normal(size=n_rows) * 0.6,
            "site": pd.Categorical.from_codes(noisy % 3, ["north", "east", "south", "west"]),
            "age": rng.integers(20, 30, n_rows) + 2.0 * labels,
            "smoker": pd.Categorical.from_codes(rng.integers(2, size=n_rows), ["yes", "no"]),
            "noise": rng.normal(size=n_rows),
        }
    )
    declared = [f"grade {number}" for number in range(n_classes, -1, -1)]
    y = pd.Series(pd.Categorical.from_codes(labels, declared))
    return X.mask(rng.random(X.shape) < missing), y
