"""Held-out predictions of each model, and ``compare``'s errors, on three generated tables.

A change that rightly moves some records them again, and its commit says why::

    python -m tests.pins.record svm auto compare-C
"""

import json
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.naive_bayes import GaussianNB

import covey
from tests.mixed_tables import mixed_table

FOLDER = Path(__file__).parent / "predictions"
CLASSIC = "naive_bayes rbf_network smo j48 rep_tree ibk decision_stump one_r part decision_table"
# The other models search as they do by default.
TRIALS = {"svm": 12, "mlp": 2}
MODELS = ["auto", "svm", "mlp", "logistic", "forest", "bagging", "boosting", *CLASSIC.split()]
COMPARISONS = {
    "compare-A": {"protocol": "A", "cv": 3},
    "compare-B": {"protocol": "B", "cv": 2, "variant": "3/1"},
    "compare-C": {"protocol": "C", "cv": 2, "variant": "3/1", "n_runs": 2},
    "compare-published": {"published": True, "cv": 2, "variant": "2/1"},
}
NAMES = [*MODELS, *COMPARISONS]


def tables():
    """By name: the table, its labels, its groups and the metric that decides."""
    rng = np.random.default_rng(0)
    wide_labels = np.arange(36) % 3 == 0
    wide = rng.normal(size=(36, 210)) + np.outer(wide_labels, np.arange(210) < 8)
    groups = np.repeat(np.arange(24), 2)
    grouped_labels = groups % 8 < 3
    grouped = rng.normal(size=(24, 4))[groups] + rng.normal(size=(48, 4)) + grouped_labels[:, None]
    return {
        "mixed": (*mixed_table(n_rows=48), None, "accuracy"),
        "wide": (pd.DataFrame(wide), wide_labels, None, "balanced_accuracy"),
        "grouped": (pd.DataFrame(grouped), grouped_labels, groups, "f1"),
    }


def measure(name):
    """Lists of numbers, by table and column."""
    with warnings.catch_warnings(action="ignore", category=covey.CoveyWarning):
        return dict(_compared(name) if name in COMPARISONS else _predicted(name))


def _predicted(name):
    for title, (X, y, groups, metric) in tables().items():
        model = covey.CoveyClassifier(name, metric=metric, n_trials=TRIALS.get(name))
        result = covey.evaluate(model, X, y, groups=groups, cv=2, n_repeats=1)
        found = result.predictions
        yield f"{title} fold", found["fold"].tolist()
        yield f"{title} prediction", pd.Index(result.classes).get_indexer(found.prediction).tolist()
        for label in result.classes[1:]:
            yield f"{title} probability of {label}", found[f"probability_{label}"].tolist()


def _compared(name):
    options = COMPARISONS[name]
    for title, (X, y, groups, _) in tables().items():
        names = ["svm:pso", "svm:default", "j48"]
        names += ["mlp:random"] if title == "grouped" else []
        names += [] if "published" in options else ["logistic:grid"]
        models = {model: model for model in names}
        models |= {} if title == "mixed" else {"bayes": GaussianNB()}
        if options.get("protocol", "C") != "C":  # these two protocols are for searches alone
            models = {model: model for model in models if ":" in model}
        found = covey.compare(models, (X, y, groups), n_trials=4, **options).folds
        for model, own in found.groupby("model", sort=False):
            for column in ("validation_error", "test_error", "auc", "n_settings"):
                yield f"{title} {model} {column}", own[column].tolist()


def recorded(name):
    return json.loads((FOLDER / f"{name}.json").read_text())


def record(name):
    lines = [
        f'"{key}": {json.dumps([round(value, 5) for value in values], separators=(",", ":"))}'
        for key, values in measure(name).items()
    ]
    (FOLDER / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    for name in sys.argv[1:] or NAMES:
        record(name)
