"""Seeded patients whose true risks are known."""

import numpy as np
import pandas as pd
from scipy import special

from covey.stats import ClassPredictions


def cohort(n_rows=200, seed=0, *, shift=0.0, n_sites=3):
    """A table with the label in "outcome". `shift` moves the true log-odds."""
    rng = np.random.default_rng(seed)
    age, marker = rng.normal(60, 10, n_rows).round(1), rng.normal(size=n_rows).round(3)
    sex = rng.choice(["female", "male"], n_rows)
    odds = (age - 60) / 20 + 1.5 * marker + 0.4 * (sex == "male") - 0.5 + shift
    return pd.DataFrame(
        {
            "age": age,
            "sex": sex,
            "marker": marker,
            "noise": rng.normal(size=n_rows).round(3),
            "hospital": rng.choice(list("ABCDEFGH"[:n_sites]), n_rows),
            "outcome": np.where(rng.random(n_rows) < special.expit(odds), "yes", "no"),
        }
    )


def features(table):
    return table[["age", "sex", "marker", "noise"]]


def of_risks(labels, risks, **options):
    risks = np.asarray(risks, float)
    scores = np.column_stack([1 - risks, risks])
    return ClassPredictions.of_one_model(labels, risks > 0.5, scores, positive=1, **options)
