"""Time and peak memory of ``covey fit`` from the usual sizes up to its limits.

Memory is the proportional set size summed over the command and its workers, so it needs Linux.
"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from _common import parser, print_table
from sklearn.datasets import make_classification

SIZES = ["1000x50", "10000x50", "1000x500", "100x20000", "1000x20000", "1000x60000"]
# The most rows, columns and cells that covey takes. The class is one more column.
SIZES += ["50000x50", "100x199999", "1000x99999"]


def write_table(path: Path, n_rows: int, n_columns: int) -> None:
    """Twenty informative columns with 5% of the labels wrong, and noise in all the others."""
    X, y = make_classification(n_rows, 25, n_informative=20, flip_y=0.1, random_state=0)
    rng = np.random.default_rng(0)
    spellings = np.array([f"{value / 100:.2f}" for value in range(-3000, 3001)], object)
    with path.open("w") as file:
        print(*(f"x{column}" for column in range(n_columns)), "class", sep=",", file=file)
        for row, label in zip(X, y, strict=True):
            values = np.r_[row, rng.normal(size=n_columns - 25)].clip(-30, 30)
            print(
                ",".join(spellings[(values * 100).astype(int) + 3000]),
                "ab"[label],
                sep=",",
                file=file,
            )


def watch(command: list[str]) -> tuple[float, float]:
    """Run a command, and return its seconds and peak GiB."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_full_info().pss for member in family))
        time.sleep(0.2)
    if process.returncode:
        raise SystemExit(process.stderr.read().decode())
    return time.perf_counter() - start, peak / 2**30


def measure(size: str, model: str) -> list[str]:
    n_rows, n_columns = map(int, size.split("x"))
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder) / "table.csv"
        write_table(table, n_rows, n_columns)
        arguments = ["fit", str(table), "--out", folder, "--model", model]
        seconds, peak = watch([sys.executable, "-m", "covey", *arguments])
        megabytes = table.stat().st_size / 1e6
    return [f"{n_rows:,} × {n_columns:,}", f"{megabytes:.1f}", f"{seconds:.0f}", f"{peak:.2f}"]


def main() -> None:
    arguments = parser(__doc__, needs_data=False)
    arguments.add_argument("--sizes", nargs="+", default=SIZES)
    arguments.add_argument("--model", default="auto")
    options = arguments.parse_args()
    sizes = options.sizes[:1] if options.quick else options.sizes
    header = ["Rows × features", "File, MB", "Seconds", "Peak memory, GiB"]
    print_table(header, (measure(size, options.model) for size in sizes))


if __name__ == "__main__":
    main()
