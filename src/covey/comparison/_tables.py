"""The tables of a comparison, from its saved form. Errors are shares, not percentages."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from covey.results import Document
from covey.stats import (
    BALANCED_ACCURACY,
    F_MEASURE,
    PRECISION,
    RECALL,
    SPECIFICITY,
    confusion_values,
    corrected_t_test,
    holm_adjust,
)

ALPHA = 0.05
Records = list[dict[str, Any]]

_PER_RUN = ("validation_error", "test_error", "auc", "n_settings", "seconds")
_CLASS_METRICS = BALANCED_ACCURACY, PRECISION, RECALL, SPECIFICITY, F_MEASURE
_PAIR_COLUMNS = ["dataset", "first", "second", "difference", "statistic", "p_value"]
_GRID_COLUMNS = ["dataset", "model", "n_settings", "correlation"] + [
    f"{kind}_{figure}" for kind in ("validation", "test") for figure in ("min", "median", "max")
]


def by_fold(records: Records, figure: str) -> np.ndarray:
    """One figure of each fold (rows) and run (columns), NaN where it does not apply."""
    return np.array([record[figure] for record in records], float)


def fold_table(document: Document) -> pd.DataFrame:
    rows = [
        {"dataset": dataset["name"], "model": model, "fold": fold + 1, "run": run + 1}
        | {figure: record[figure][run] for figure in (*_PER_RUN, "chosen")}
        for dataset, model, records in _results(document)
        for fold, record in enumerate(records)
        for run in range(len(record["chosen"]))
    ]
    return pd.DataFrame(rows).astype(dict.fromkeys(_PER_RUN, float))


def main_table(document: Document) -> pd.DataFrame:
    rows = []
    for dataset, model, records in _results(document):
        row = {"dataset": dataset["name"], "model": model}
        for kind in ("validation", "test"):
            errors = by_fold(records, f"{kind}_error")
            row[f"{kind}_error"] = errors.mean()
            row[f"{kind}_sd"] = _deviation(errors.mean(axis=1))
            row[f"{kind}_run_sd"] = _deviation(errors.mean(axis=0))
        row["auc"] = _defined_mean(by_fold(records, "auc"))
        row |= _class_figures(by_fold(records, "confusion").sum(axis=0), dataset)
        row["n_settings"] = by_fold(records, "n_settings").mean()
        # The median leaves out the fold that loaded the kernels.
        row["seconds"] = np.median(by_fold(records, "seconds").mean(axis=1))
        rows.append(row | {"chosen": _ranges([s for record in records for s in record["chosen"]])})
    return pd.DataFrame(rows)


def pair_table(document: Document) -> pd.DataFrame:
    """Runs are averaged first: they repeat the optimizer, and add no evidence about the data."""
    rows = []
    for dataset in document["datasets"]:
        results, ratio = dataset["results"], dataset["test_share_ratio"]
        errors = {model: by_fold(own, "test_error").mean(axis=1) for model, own in results.items()}
        for first, second in combinations(errors, 2):
            differences = errors[first] - errors[second]
            test = corrected_t_test(differences, test_share_ratio=ratio)
            figures = differences.mean(), test.statistic, test.p_value
            rows.append((dataset["name"], first, second, *figures))
    table = pd.DataFrame(rows, columns=_PAIR_COLUMNS)
    table["p_holm"] = table.groupby("dataset")["p_value"].transform(holm_adjust)
    table["winner"] = table["first"].where(table["difference"] < 0, table["second"])
    table["winner"] = table["winner"].where(table["p_holm"] < ALPHA)
    return table


def standings_table(
    models: list[str], pairs: pd.DataFrame, mean_ranks: np.ndarray | None
) -> pd.DataFrame:
    rows = []
    for model in models:
        winners = pairs.loc[(pairs["first"] == model) | (pairs["second"] == model), "winner"]
        wins, ties = int((winners == model).sum()), int(winners.isna().sum())
        rows.append((model, wins, ties, len(winners) - wins - ties))
    table = pd.DataFrame(rows, columns=["model", "wins", "ties", "losses"])
    return table.assign(mean_rank=np.nan if mean_ranks is None else mean_ranks)


def grid_errors(document: Document) -> dict[tuple[str, str], np.ndarray]:
    """For each data set and exhaustive grid, errors of shape (2, n_folds, n_settings)."""
    return {
        (dataset["name"], model): np.array(
            [by_fold([r["grid"] for r in records], f"{k}_error") for k in ("validation", "test")]
        )
        for dataset, model, records in _results(document)
        if all(record.get("grid") for record in records)
        and len({len(record["grid"]["loss"]) for record in records}) == 1
    }


def grid_table(grids: dict[tuple[str, str], np.ndarray]) -> pd.DataFrame:
    """The extremes are those of the settings' mean errors. The correlation is the folds' mean."""
    rows = []
    for names, errors in grids.items():
        correlations = [
            np.corrcoef(fold)[0, 1] if np.ptp(fold, axis=1).all() else np.nan
            for fold in errors.transpose(1, 0, 2)
        ]
        spread = np.quantile(errors.mean(axis=1), [0, 0.5, 1], axis=1).T.ravel()
        rows.append((*names, errors.shape[2], _defined_mean(np.array(correlations)), *spread))
    return pd.DataFrame(rows, columns=_GRID_COLUMNS)


def _results(document: Document) -> Iterator[tuple[dict[str, Any], str, Records]]:
    for dataset in document["datasets"]:
        yield from ((dataset, model, records) for model, records in dataset["results"].items())


def _deviation(values: np.ndarray) -> float:
    return float(values.std(ddof=1)) if len(values) > 1 else np.nan


def _defined_mean(values: np.ndarray) -> float:
    return np.nan if np.isnan(values).all() else float(np.nanmean(values))


def _class_figures(confusion: np.ndarray, dataset: dict[str, Any]) -> dict[str, float]:
    """Those of the positive class, or else means over the classes. Never predicted counts as 0."""
    classes, positive = list(dataset["classes"]), dataset["positive"]
    values = confusion_values(confusion, None if positive is None else classes.index(positive))
    return {metric.name: np.nan_to_num(values[metric.name]) for metric in _CLASS_METRICS}


def _ranges(settings: list[dict[str, Any]]) -> str:
    """As in "C 0.5 to 32; scaling rank, standard"."""
    values = defaultdict(list)
    for setting in settings:
        for name, value in setting.items():
            values[name].append(value)
    return "; ".join(f"{name} {_range(values[name])}" for name in sorted(values))


def _range(values: list[Any]) -> str:
    if all(isinstance(value, Real) and not isinstance(value, bool) for value in values):
        return " to ".join(dict.fromkeys(map(_number, (min(values), max(values)))))
    return ", ".join(sorted(set(map(str, values))))


def _number(value: float) -> str:
    return f"{value:.0f}" if 100 <= abs(value) < 1e6 else f"{value:.3g}"
