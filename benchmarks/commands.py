"""What the other commands take, and what a second core, forked workers and the store save."""

import sys
import tempfile
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from _command import COVEY, wall_seconds
from _common import parser, print_table

# The command as it runs on Windows and macOS, where each worker starts afresh.
SPAWNING = """
import contextlib, covey.cli, covey.runtime
covey.runtime.forking = contextlib.nullcontext
raise SystemExit(covey.cli.main())
"""


def contests(folder: Path, n_runs: int) -> Iterator[list[str]]:
    """`folder` holds the results of the demo."""
    table, model = folder / "breast-cancer.csv", folder / "model.covey"
    few, many = folder / "few.csv", folder / "many.csv"
    rows = pd.read_csv(table)
    others = rows.sample(200, random_state=0)
    # The model's own patients would get no figures.
    others.iloc[:, :-1] *= np.random.default_rng(0).normal(1, 0.03, (200, rows.shape[1] - 1))
    others.to_csv(few, index=False)
    rows.iloc[:, :-1].sample(50_000, replace=True, random_state=0).to_csv(many, index=False)
    outputs = (folder / f"output-{number}" for number in count())

    def best(*command: Any) -> float:
        return min(wall_seconds(*command, "--out", next(outputs)) for _ in range(n_runs))

    def line(words: str, seconds: float, peer: str, its_seconds: float) -> list[str]:
        return [words, f"{seconds:.2f}", peer, f"{seconds / its_seconds:.2f}"]

    check = min(wall_seconds(*COVEY, "check", few) for _ in range(n_runs))
    for words, path in ("200", few), ("50,000", many):
        seconds = best(*COVEY, "predict", model, path)
        yield line(f"`predict`, {words} rows", seconds, "`check`, 200 rows", check)
    fit = best(*COVEY, "fit", table)
    variants = {
        "`fit --jobs 1`": best(*COVEY, "fit", table, "--jobs", 1),
        "`fit`, with workers that are not forked": best(
            sys.executable, "-c", SPAWNING, "fit", table
        ),
        "`fit --store none`": best(*COVEY, "fit", table, "--store", "none"),
        "`fit` again, from its store": best(*COVEY, "fit", table, "--store", folder),
    }
    yield from (line(words, seconds, "`fit`", fit) for words, seconds in variants.items())


def main() -> None:
    options = parser(__doc__, needs_data=False).parse_args()
    with tempfile.TemporaryDirectory() as folder:
        wall_seconds(*COVEY, "demo", "--out", folder)
        header = ["Command", "Seconds", "Beside", "Ratio"]
        print_table(header, contests(Path(folder), 1 if options.quick else 2))


if __name__ == "__main__":
    main()
