"""The CPU time that the report adds to covey fit, imports included, and that of the manuscript.

Each is made in a new process that has loaded only what fitting loads.
"""

import contextlib
import io
import subprocess
import sys
import tempfile
from pathlib import Path

from _common import cpu_seconds, dataset_path, parser, print_table

from covey.cli import main as covey

DRAW = """
import json, pathlib, sys, time
import covey.evaluation, covey.models
documents = [json.loads(pathlib.Path(path).read_bytes()) for path in sys.argv[1:]]
covey.models.all_families(documents[0]["outcome"])
start = time.process_time()
from covey.report import report_of
report = report_of(*documents)
assert b"<svg" in report.files()["report.html"]
drawn = time.process_time()
report.manuscript()
print(drawn - start, time.process_time() - drawn)
"""


def measure(data: Path, options: list[str]) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch, contextlib.redirect_stdout(io.StringIO()):
        folder = Path(scratch)
        command = ["fit", str(data), "--out", scratch, "--jobs", "1", *options]
        fit_seconds, status = cpu_seconds(lambda: covey(command))
        assert status == 0
        draw = [sys.executable, "-c", DRAW, folder / "summary.json", folder / "details.json"]
        page, paper = map(float, subprocess.check_output(draw).split())
        size = (folder / "report.html").stat().st_size
    times = [f"{seconds:.2f} s" for seconds in (fit_seconds, page, paper)]
    return [data.name, *times, f"{size / 1000:.0f} kB"]


if __name__ == "__main__":
    arguments = parser(__doc__).parse_args()
    names = ["zoo"] if arguments.quick else ["hepatitis", "zoo", "colon"]
    options = ["--folds", "3", "--repeats", "1"] if arguments.quick else []
    rows = (measure(dataset_path(arguments.shared, name), options) for name in names)
    print_table(["Data", "Whole run", "Report", "Manuscript", "Page"], rows)
