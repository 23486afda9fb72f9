"""Whether a batch passes for a signal, and what guarding against that costs a real one.

Each study draws samples and features from a real matrix, gives them an invented outcome, and
shifts a third of the features in each batch. covey must find the batch in the sheet by itself.
"""

import warnings
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from _common import parser, print_table

import covey
from covey.data import task_of
from covey.evaluation import evaluate_task
from covey.models import Procedure

N_ROWS, N_FEATURES, N_SIGNALS = 96, 300, 10
# The number of batches, and the share of rows whose batch follows from their outcome.
DESIGNS = {"balanced": (4, 0.0), "half": (4, 0.5), "mostly": (2, 0.8), "wholly": (8, 1.0)}
OUTCOMES = ("classes", "survival", "numeric")


def matrices(shared: Path) -> list[np.ndarray]:
    proteins = pd.read_csv(shared / "data/omics/csf_proteins.tsv.gz", sep="\t", index_col=0).T
    genes = pd.read_csv(shared / "data/genes/leukemia_yeoh_filtered.csv.gz").iloc[:, :-1]
    return [np.log2(own.loc[:, (own > 0).all()].to_numpy()) for own in (proteins, genes)]


def study(
    matrix: np.ndarray, outcome: str, design: str, signal: float, seed: int, shift: float = 1.0
) -> covey.Dataset:
    rng = np.random.default_rng(seed)
    values = rng.permutation(rng.permutation(matrix)[:N_ROWS], axis=1)[:, :N_FEATURES]
    values = (values - values.mean(axis=0)) / values.std(axis=0).clip(1e-9)
    risk, (n_batches, share) = rng.normal(size=N_ROWS), DESIGNS[design]
    is_high = risk > np.median(risk)
    ranks = risk.argsort().argsort()
    follows = ranks * n_batches // N_ROWS
    batches = np.where(rng.random(N_ROWS) < share, follows, ranks % n_batches)
    shifts = rng.normal(0, 1, (n_batches, values.shape[1])) * (rng.random(values.shape[1]) < 1 / 3)
    values += shift * shifts[batches]
    values[:, :N_SIGNALS] += signal * (is_high if outcome == "classes" else risk / 2)[:, None]

    until_event, until_end = np.exp(-risk) * 30, rng.uniform(30, 120, N_ROWS)
    sheet = pd.DataFrame(
        {"sample": [f"S{n}" for n in range(N_ROWS)], "v": [f"B{n}" for n in batches]}
    )
    sheet["y"] = {"classes": is_high * 1, "numeric": risk}.get(
        outcome, (until_event < until_end) * 1
    )
    aside = {}
    if outcome == "survival":
        sheet["months"], aside = np.minimum(until_event, until_end), {"time": ["months"]}
    table = pd.DataFrame(values, sheet["sample"]).add_prefix("g").reset_index()
    return covey.read(table, labels=sheet, target="y", aside=aside)


def evaluated(data: covey.Dataset, outcome: str, model: str, **options: Any) -> Any:
    task = task_of(data, outcome=outcome, time=list(data.aside.get("time", ())), **options)
    return evaluate_task(task, Procedure(model), cv=5, n_repeats=1)[0]


def discrimination(result: Any) -> float:
    return result.metrics[result.outcome.assessment.discrimination.name].estimate


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--model", default="auto")
    arguments.add_argument("--studies", type=int, default=20, help="in each cell")
    arguments.add_argument("--outcomes", nargs="+", default=OUTCOMES)
    options = arguments.parse_args()
    warnings.simplefilter("ignore")
    n_studies = 1 if options.quick else options.studies
    drawn = list(enumerate(islice(cycle(matrices(options.shared)), n_studies)))

    def noise(outcome: str, design: str) -> str:
        studies = (study(own, outcome, design, 0, seed) for seed, own in drawn)
        results = [evaluated(own, outcome, options.model) for own in studies]
        called = sum(own.better_than_chance for own in results)
        return f"{called} of {n_studies} (mean {np.mean(list(map(discrimination, results))):.2f})"

    def signal(outcome: str, shift: float, batch: list[str]) -> str:
        studies = (study(own, outcome, "balanced", 0.6, seed, shift) for seed, own in drawn)
        results = (evaluated(own, outcome, options.model, batch=batch) for own in studies)
        return f"{np.mean(list(map(discrimination, results))):.3f}"

    cells = ([own, *(noise(own, design) for design in DESIGNS)] for own in options.outcomes)
    print_table(["Noise called a result", *DESIGNS], cells)
    ways = {"Batches ignored": (1, ["none"]), "Handled": (1, [])}
    ways |= {"No effect, ignored": (0, ["none"]), "No effect, handled": (0, ["v"])}
    cells = ([own, *(signal(own, *way) for way in ways.values())] for own in options.outcomes)
    print_table(["A real signal: AUC, C or R²", *ways], cells)


if __name__ == "__main__":
    main()
