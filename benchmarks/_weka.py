"""WEKA's side of a benchmark, from the shared folder's Reference.java. It needs a JDK."""

import argparse
import gzip
import json
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from _common import dataset_path

# One JVM runs all data sets, so that WEKA is as warm as it gets.
DRIVER = """
public class Driver {
    public static void main(String[] runs) throws Exception {
        for (String run : runs) Reference.main(run.split("\\t"));
    }
}
"""


class WekaRun(NamedTuple):
    """One learner on one data set: CPU time per split, and the labels predicted on each."""

    milliseconds: float
    predictions: list[np.ndarray]


def add_weka_argument(arguments: argparse.ArgumentParser) -> None:
    default = Path("/usr/share/java/weka.jar")
    arguments.add_argument("--weka", type=Path, default=default, help="WEKA 3.6's weka.jar")


def run_weka(
    shared: Path,
    jar: Path,
    splits: Mapping[str, Sequence[tuple[np.ndarray, np.ndarray]]],
    learners: Sequence[str],
) -> dict[tuple[str, str], WekaRun]:
    """Fit and predict each data set's (train, test) rows. The keys are (data set, learner)."""
    if shutil.which("javac") is None or not jar.exists():
        raise SystemExit(
            f"This benchmark needs a JDK and {jar}, such as Debian's default-jdk-headless and "
            "weka. Name another jar with --weka."
        )
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        (folder / "Driver.java").write_text(DRIVER)
        sources = shared / "weka" / "Reference.java", folder / "Driver.java"
        subprocess.run(["javac", "-nowarn", "-cp", jar, "-d", folder, *sources], check=True)
        runs = []
        for name, pairs in splits.items():
            train, test = ([rows.tolist() for rows in side] for side in zip(*pairs, strict=True))
            rows_file = folder / f"{name}.json"
            rows_file.write_text(json.dumps({"train": train, "test": test}, separators=(",", ":")))
            files = dataset_path(shared, name), rows_file, folder / f"{name}.json.gz"
            runs.append("\t".join([*map(str, files), *learners]))
        command = ["java", "-cp", f"{jar}:{folder}", "Driver", *runs]
        printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
        results = {}
        for line in printed.splitlines():
            name, learner, _, _, milliseconds, _ = line.split(",")
            record = json.loads(gzip.decompress((folder / f"{name}.json.gz").read_bytes()))
            classes = np.array(record["classes"])
            predictions = [classes[split] for split in record["learners"][learner]["predictions"]]
            results[name, learner] = WekaRun(float(milliseconds), predictions)
        return results
