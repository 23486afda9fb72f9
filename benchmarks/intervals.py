"""Do covey's 95% intervals hold the truth? Simulated studies, run through covey itself.

The truth of a study is the performance of its final model on many new rows.
"""

import json
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from _common import parser, print_table
from joblib import Parallel, delayed

import covey
from covey.stats import Predictions, summarise

NOISE, WEAK, STRONG = 0.0, 1.2, 2.8  # distances between class means, in deviations
N_INFORMATIVE = 5
N_NEW_ROWS = 3000
METRICS = ("accuracy", "balanced_accuracy", "roc_auc", "precision", "recall", "specificity", "f1")


@dataclass(frozen=True)
class Scenario:
    n_rows: int
    signal: float
    shares: tuple[float, ...] = (0.5, 0.5)
    n_columns: int = 15
    group_size: int = 1  # on average; sizes vary from 1 to twice this, less 1
    model: str = "svm"

    def __str__(self) -> str:
        words = [
            f"{self.n_rows} rows",
            {NOISE: "noise", WEAK: "weak", STRONG: "strong"}[self.signal],
        ]
        words += ["80/20"] * (self.shares[0] == 0.8) + ["three classes"] * (len(self.shares) == 3)
        words += [f"{self.n_columns} columns"] * (self.n_columns > 15)
        words += ["grouped"] * (self.group_size > 1) + ["`auto`"] * (self.model == "auto")
        return ", ".join(words)

    def draw(self, n_rows: int, rng: np.random.Generator, *, grouped: bool) -> tuple:
        """Rows of one group share their label and 80% of their noise."""
        sizes = rng.integers(1, 2 * self.group_size if grouped else 2, n_rows)
        groups = np.repeat(np.arange(n_rows), sizes)[:n_rows]
        n_groups = groups[-1] + 1
        places = (rng.permutation(n_groups) + 0.5) / n_groups
        y = np.searchsorted(np.cumsum(self.shares), places)[groups]
        X = rng.standard_normal((n_rows, self.n_columns), np.float32)
        if grouped:
            X = 0.2**0.5 * X + 0.8**0.5 * rng.normal(size=(n_groups, self.n_columns))[groups]
        for label in range(len(self.shares)):
            columns = slice(label * N_INFORMATIVE, (label + 1) * N_INFORMATIVE)
            X[y == label, columns] += self.signal / (2 * N_INFORMATIVE) ** 0.5
        return X, y, groups if grouped else None


SKEWED, THIRDS = (0.8, 0.2), (0.4, 0.35, 0.25)
SCENARIOS = [
    *(
        Scenario(n_rows, signal, shares)
        for n_rows in (60, 200)
        for shares in ((0.5, 0.5), SKEWED)
        for signal in (NOISE, WEAK, STRONG)
    ),
    Scenario(60, NOISE, n_columns=500),
    Scenario(60, STRONG, n_columns=500),
    Scenario(200, NOISE, group_size=4),
    Scenario(200, WEAK, group_size=4),
    Scenario(60, NOISE, THIRDS),
    Scenario(60, STRONG, THIRDS),
    Scenario(60, NOISE, SKEWED, model="auto"),
    Scenario(60, WEAK, model="auto"),
]


def study(number: int, seed: int) -> dict:
    """One study's estimates and intervals beside the truth."""
    scenario, rng = SCENARIOS[number], np.random.default_rng([number, seed])
    X, y, groups = scenario.draw(scenario.n_rows, rng, grouped=scenario.group_size > 1)
    budget = {"n_trials": 5, "cv": 3} if scenario.model == "svm" else {"n_trials": 5}
    model = covey.CoveyClassifier(scenario.model, random_state=seed, **budget)
    with warnings.catch_warnings(action="ignore", category=covey.CoveyWarning):
        result = covey.evaluate(model, X, y, groups=groups, random_state=seed)
    X_new, y_new, _ = scenario.draw(N_NEW_ROWS, rng, grouped=False)
    probabilities = model.fit(X, y, groups).predict_proba(X_new)
    truth = summarise(
        Predictions.of_one_model(
            y_new, probabilities.argmax(axis=1), probabilities, positive=result.positive
        )
    )
    figures = {
        name: [truth[name].estimate, metric.estimate, *metric.interval]
        for name, metric in result.metrics.items()
    }
    return {"scenario": number, "seed": seed, "said": result.better_than_chance, **figures}


def table_row(scenario: Scenario, studies: list[dict]) -> list[str]:
    """A figure that is undefined, in the study or in truth, makes no claim and is not counted."""
    cells, biases = [str(scenario), str(len(studies))], []
    for name in METRICS:
        figures = np.array([one[name] for one in studies])
        truth, estimate, low, high = figures[np.isfinite(figures).all(axis=1)].T
        cells.append(f"{100 * np.mean((low <= truth) & (truth <= high)):.0f}")
        if name in ("balanced_accuracy", "roc_auc"):
            errors = estimate - truth
            biases.append(f"{errors.mean():+.3f} ± {errors.std() / len(errors) ** 0.5:.3f}")
    return [*cells, *biases, f"{100 * np.mean([one['said'] for one in studies]):.1f}"]


def main() -> None:
    arguments = parser(__doc__, needs_data=False)
    arguments.add_argument("--jobs", type=int, default=-1)
    arguments.add_argument("--log", type=Path, help="keep each study here, and resume from it")
    options = arguments.parse_args()
    lines = options.log.read_text().splitlines() if options.log and options.log.exists() else []
    studies = [json.loads(line) for line in lines]
    done = {(one["scenario"], one["seed"]) for one in studies}
    wanted = [
        (n, seed) for seed in range(3 if options.quick else 300) for n in range(len(SCENARIOS))
    ]
    work = (delayed(study)(*pair) for pair in wanted if pair not in done)
    for one in Parallel(options.jobs, return_as="generator_unordered")(work):
        studies.append(one)
        if options.log:
            with options.log.open("a") as log:
                print(json.dumps(one), file=log)
    header = ["Scenario", "Studies", "Acc.", "Bal. acc.", "AUC", "Prec.", "Recall", "Spec.", "F"]
    header += ["Bias of bal. acc.", "Bias of AUC", '"Better than chance", %']
    rows = (
        table_row(scenario, [one for one in studies if one["scenario"] == number])
        for number, scenario in enumerate(SCENARIOS)
    )
    print_table(header, rows)


if __name__ == "__main__":
    main()
