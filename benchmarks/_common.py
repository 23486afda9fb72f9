"""What the benchmark scripts share: arguments, data, clocks and tables."""

import argparse
import json
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import covey

IMAGES = Path(__file__).resolve().parent / "images"


def parser(description: str | None, *, needs_data: bool = True) -> argparse.ArgumentParser:
    """The arguments that every script takes."""
    arguments = argparse.ArgumentParser(description=description)
    if needs_data:
        arguments.add_argument("shared", type=Path, help="folder with data/, weka/ and published/")
    arguments.add_argument("--quick", action="store_true", help="a small run, to try the script")
    return arguments


def dataset_path(shared: Path, name: str) -> Path:
    """The file of a UCI set, or of the gene set whose file name contains `name`."""
    uci = shared / "data" / "uci" / f"{name}.arff"
    return uci if uci.exists() else next((shared / "data" / "genes").glob(f"*{name}*"))


def dataset(shared: Path, name: str) -> Any:
    return covey.read(dataset_path(shared, name))


def published_splits(shared: Path, name: str) -> list[tuple[np.ndarray, np.ndarray]]:
    """The ten fixed train and test splits of a UCI set."""
    splits = json.loads((shared / "weka" / "splits" / f"{name}.json").read_text())
    pairs = zip(splits["train"], splits["test"], strict=True)
    return [(np.array(train), np.array(test)) for train, test in pairs]


def cpu_seconds(work: Callable[[], Any]) -> tuple[float, Any]:
    """The CPU time that this process spends on `work`, and what it returns."""
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def geometric_mean(ratios: Iterable[float]) -> float:
    return float(np.exp(np.mean(np.log(list(ratios)))))


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print a Markdown table, each row as soon as it is known."""
    print("\n| " + " | ".join(header) + " |\n|---|" + "--:|" * (len(header) - 1), flush=True)
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
