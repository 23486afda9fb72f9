"""Rossi's (2009) tuning experiments, beside the published errors.

svm:        protocol C, six methods × 30 runs, on four UCI sets and six gene sets
protocol-a: the SVM under protocol A, on colon and glioma
genes:      those two with genes chosen on all rows, as published, beside the honest results
mlp:        the MLP under C with 1/1, C and B on those two, and against the SVM

The MLP takes hours. With --store it resumes from the last outer fold that it finished.
"""

import argparse
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from _common import IMAGES, cpu_seconds, dataset, parser, print_table

import covey
from covey.learners import tnom
from covey.stats import corrected_t_test, holm_adjust

METHODS = ("aco", "ga", "csa", "pso", "random", "default")
UCI = ("australian", "diabetes", "segment", "vehicle")
PAIR = ("colon", "glioma")
GENES = (*PAIR, "golub", "yeoh", "lung", "srbct")
N_RUNS = 30
BEFOREHAND = ", genes beforehand (optimistic)"
PUBLISHED_GENES = {"colon": 32, "glioma": 16}
PUBLISHED_CORRELATIONS = dict(
    zip((*PAIR, *UCI), (0.630, 0.681, 0.972, 0.876, 0.998, 0.987), strict=True)
)


class Study:
    def __init__(self, options: argparse.Namespace, store: Path) -> None:
        self.options, self.store = options, store
        table = pd.read_csv(options.shared / "published" / "tuning.csv")
        table["dataset"] = table["dataset"].replace({"leukemia-yeoh": "yeoh"})
        keys = ["learner", "protocol", "dataset", "optimizer"]
        self.published = table.set_index(keys).to_dict("index")

    def data(self, name: str) -> Any:
        plain = name.removesuffix(BEFOREHAND)
        data = dataset(self.options.shared, plain)
        if plain == name:
            return data
        best = np.argsort(-tnom(data.X, data.y), kind="stable")[: PUBLISHED_GENES[plain]]
        genes = data.X.iloc[:, best]
        return covey.read(genes.assign(label=data.y), target="label", keep=list(genes))

    def compare(self, family: str, methods: Any, names: Any, **design: Any) -> covey.Comparison:
        return covey.compare(
            {method: f"{family}:{method}" for method in methods},
            {name: self.data(name) for name in names},
            published=True,
            store=self.store,
            n_jobs=self.options.jobs,
            **design,
        )

    def show(self, result: covey.Comparison, family: str, protocol: str, figure: str) -> None:
        """One figure of each data set and method, with the published one in brackets."""

        def cell(row: Any) -> str:
            key = family, protocol, row.dataset.removesuffix(BEFOREHAND), row.model
            if figure == "n_settings":
                own, theirs = f"{row.n_settings:.0f}", "distinct_settings"
            else:
                spread = getattr(row, f"{figure}_run_sd")
                own, theirs = f"{100 * getattr(row, f'{figure}_error'):.1f}", f"{figure}_error"
                own += f" ± {100 * spread:.1f}" if figure == "test" and spread == spread else ""
            value = self.published.get(key, {}).get(theirs, np.nan)
            digits = 0 if figure == "n_settings" else 1
            return own if np.isnan(value) else f"{own} ({value:.{digits}f})"

        print(f"\n{family}, protocol {protocol}{' (optimistic)' * result.optimistic}: {figure}")
        by_dataset = result.table.groupby("dataset", sort=False)
        rows = ([name, *map(cell, own.itertuples())] for name, own in by_dataset)
        print_table(["Data", *result.models], rows)
        if figure == "test":
            print(f"\nPairs that differ: {result.pairs.winner.count()} of {len(result.pairs)}")

    def svm(self) -> None:
        quick = self.options.quick
        names = ("colon", "diabetes") if quick else (*UCI, *GENES)
        design = {"cv": 3} if quick else {}
        start = time.perf_counter()
        fitting, grids = cpu_seconds(lambda: self.compare("svm", ["grid"], names, **design))
        design["n_runs"] = 2 if quick else N_RUNS
        searching, result = cpu_seconds(lambda: self.compare("svm", METHODS, names, **design))
        print(f"Wall time {time.perf_counter() - start:.0f} s with --jobs {self.options.jobs}.")
        if self.options.jobs == 1:
            print(f"CPU time: {fitting:.0f} s for the grids and {searching:.0f} s for the runs.")
        for figure in ("test", "validation", "n_settings"):
            self.show(result, "svm", "C", figure)
        print_table(result.standings.columns, result.standings.round(2).to_numpy())
        assert result.friedman and result.nemenyi
        print(
            f"\nF = {result.friedman.statistic:.2f}, p = {result.friedman.p_value:.2g}; "
            f"critical difference {result.nemenyi.critical_difference:.2f}"
        )
        print_table(
            ["Data", "Lowest", "Median", "Highest", "Correlation", "Published correlation"],
            (
                [
                    row.dataset,
                    *(f"{100 * e:.1f}" for e in (row.test_min, row.test_median, row.test_max)),
                    f"{row.correlation:.3f}",
                    PUBLISHED_CORRELATIONS.get(row.dataset, ""),
                ]
                for row in grids.grids.itertuples()
            ),
        )
        if self.options.figures:
            ax = covey.plots.critical_difference(result)
            ax.figure.savefig(IMAGES / "tuning-ranks.png", dpi=110)

    def protocol_a(self) -> None:
        design = {"max_iter": 2} if self.options.quick else {"n_runs": N_RUNS}
        result = self.compare(
            "svm", [*METHODS[:4], "grid", "default"], self.options.data, protocol="A", **design
        )
        for figure in ("test", "validation"):
            self.show(result, "svm", "A", figure)

    def genes(self) -> None:
        names = [name + variant for name in PAIR for variant in ("", BEFOREHAND)]
        for family, methods, sets, design in [
            ("svm", METHODS, names, {"n_runs": N_RUNS}),
            ("svm", ["grid", "default"], names, {"protocol": "A"}),
            ("mlp", ["default"], names, {}),
        ]:
            if self.options.quick:
                design = design | {"n_runs": 1, "cv": 3, "variant": "2/1", "max_iter": 1}
            result = self.compare(family, methods, sets, **design)
            self.show(result, family, design.get("protocol", "C"), "test")

    def mlp(self) -> None:
        options = self.options
        names, folds, n_runs = (PAIR[:1], 3, 1) if options.quick else (options.data, 10, N_RUNS)
        design = {"cv": folds, "n_runs": n_runs, "max_iter": 1 if options.quick else None}
        thorough = "3/1" if options.quick else f"10/{options.trainings}"
        results = {}
        for protocol, variant in [("C-1/1", "1/1"), ("C", thorough), ("B", thorough)]:
            results[protocol] = self.compare(
                "mlp", METHODS, names, protocol=protocol[0], variant=variant, **design
            )
            for figure in ("test", "validation", "n_settings"):
                self.show(results[protocol], "mlp", protocol, figure)
        svm = self.compare("svm", METHODS, names, cv=folds, n_runs=n_runs)
        print("\nThe SVM's test error minus the MLP's under C, with Holm's p")
        rows = (_duel(svm, results["C"], name, folds) for name in names)
        print_table(["Data", *METHODS], rows)


def _duel(svm: covey.Comparison, mlp: covey.Comparison, name: str, n_folds: int) -> list[str]:
    """One seed gives the two comparisons the same folds."""
    first, second = (
        result.folds[result.folds.dataset == name].pivot_table("test_error", "fold", "model")
        for result in (svm, mlp)
    )
    gaps = [(first - second)[method] for method in METHODS]
    tests = [corrected_t_test(gap, test_share_ratio=1 / (n_folds - 1)) for gap in gaps]
    adjusted = holm_adjust([test.p_value for test in tests])
    return [
        name,
        *(f"{100 * g.mean():+.1f} ({p:.2f})" for g, p in zip(gaps, adjusted, strict=True)),
    ]


def main() -> None:
    parts = {
        "svm": Study.svm,
        "protocol-a": Study.protocol_a,
        "genes": Study.genes,
        "mlp": Study.mlp,
    }
    arguments = parser(__doc__)
    arguments.formatter_class = argparse.RawDescriptionHelpFormatter
    arguments.add_argument("--part", choices=parts, help="by default all")
    arguments.add_argument(
        "--data", nargs="+", choices=PAIR, default=PAIR, help="for the MLP and A"
    )
    arguments.add_argument("--trainings", type=int, default=10, help="of each network")
    arguments.add_argument("--jobs", type=int, default=1)
    arguments.add_argument("--store", type=Path, help="keeps finished work, for another run")
    arguments.add_argument("--figures", action="store_true", help="write to benchmarks/images")
    options = arguments.parse_args()
    warnings.simplefilter("ignore", covey.CoveyWarning)  # of these sets' known quirks
    with tempfile.TemporaryDirectory() as scratch:
        study = Study(options, options.store or Path(scratch, "results.sqlite"))
        for name in [options.part] if options.part else parts:
            parts[name](study)
    print(f"\nCPU time of this process: {time.process_time():.0f} s")


if __name__ == "__main__":
    main()
