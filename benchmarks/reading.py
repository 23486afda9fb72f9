"""The time that covey takes to read a wide table, beside pandas' fastest settings."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from _common import cpu_seconds, parser, print_table

import covey

DIALECTS = {
    "CSV, 4 decimals": ("%.4f", ",", "."),
    "CSV, 17 digits": ("%.17g", ",", "."),
    "semicolons and decimal commas": ("%.4f", ";", ","),
}


def write(path: Path, values: np.ndarray, number_format: str, sep: str, decimal: str) -> None:
    row_format = sep.join([number_format] * values.shape[1])
    with path.open("w") as file:
        print(*(f"gene{gene}" for gene in range(values.shape[1])), "class", sep=sep, file=file)
        for row, numbers in enumerate(values):
            cells = (row_format % tuple(numbers.tolist())).replace(".", decimal)
            print(cells, "ab"[row % 2], sep=sep, file=file)


def measure(path: Path, values: np.ndarray, dialect: str) -> list[str]:
    _, sep, decimal = DIALECTS[dialect]
    write(path, values, *DIALECTS[dialect])
    theirs, frame = cpu_seconds(
        lambda: pd.read_csv(path, sep=sep, decimal=decimal, low_memory=False)
    )
    ours, dataset = cpu_seconds(lambda: covey.read(path))
    np.testing.assert_allclose(dataset.X.to_numpy(), frame.iloc[:, :-1].to_numpy(), atol=1e-12)
    return [dialect, f"{theirs:.2f}", f"{ours:.2f}", f"{ours / theirs:.2f}"]


def main() -> None:
    arguments = parser(__doc__).parse_args()
    values = np.random.default_rng(0).normal(8, 2, (100, 2_000 if arguments.quick else 50_000))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "wide.csv"
        measure(path, values[:, :10], "CSV, 4 decimals")  # imports are not part of the time
        print_table(
            [f"100 × {values.shape[1]:,}", "pandas (s)", "covey (s)", "covey / pandas"],
            (measure(path, values, dialect) for dialect in DIALECTS),
        )


if __name__ == "__main__":
    main()
