import numpy as np
import pandas as pd


def lungs(n_rows=150, seed=0):
    """A lung function that rises with height, and whose noise grows with age."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": rng.uniform(20, 80, n_rows).round(1),
            "height": rng.normal(170, 9, n_rows).round(1),
            "crp": rng.lognormal(1, 0.5, n_rows).round(2),
            "smoker": rng.choice(["no", "yes"], n_rows),
        }
    )
    mean = 0.06 * table["height"] - 0.015 * table["age"] - 0.4 * (table["smoker"] == "yes") - 5
    noise = rng.normal(size=n_rows) * table["age"] ** 2 / 10_000
    return table.assign(fev=(mean + noise).round(2))


def split(table):
    return table.drop(columns="fev"), table["fev"]
