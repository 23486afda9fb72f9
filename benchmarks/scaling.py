"""``covey fit`` on one core and on two: a long job, and one too short to gain much."""

import tempfile
from pathlib import Path

from _command import Timing, time_command
from _common import dataset_path, parser, print_table

JOBS = [("segment", "auto"), ("iris", "logistic")]


def fit(table: Path, model: str, n_jobs: int) -> Timing:
    with tempfile.TemporaryDirectory() as out:
        return time_command("fit", table, "--model", model, "--jobs", n_jobs, "--out", out)


def measure(shared: Path, name: str, model: str, n_runs: int) -> list[str]:
    table = dataset_path(shared, name)
    runs = [[fit(table, model, n_jobs) for n_jobs in (1, 2)] for _ in range(n_runs)]
    row = [f"{name}, `--model {model}`"]
    for part in ("folds", "whole"):
        one, two = (min(getattr(run[at], part) for run in runs) for at in (0, 1))
        row += [f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}×"]
    return row


def main() -> None:
    options = parser(__doc__).parse_args()
    jobs, n_runs = (JOBS[-1:], 1) if options.quick else (JOBS, 2)
    print(f"Seconds, the best of {n_runs}.")
    header = ["Job", "Folds, 1 core", "2 cores", "Gain", "Whole command, 1 core", "2 cores", "Gain"]
    print_table(header, (measure(options.shared, *job, n_runs) for job in jobs))


if __name__ == "__main__":
    main()
