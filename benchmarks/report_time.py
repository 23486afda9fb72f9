"""The CPU time that the report adds to covey fit, with the import of matplotlib.

Each page is drawn in a new process that has loaded only what a fit loads.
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
from covey.study._study import _report
documents = [json.loads(pathlib.Path(path).read_bytes()) for path in sys.argv[1:]]
start = time.process_time()
assert b"<svg" in _report(*documents)["report.html"]
print(time.process_time() - start)
"""


def measure(data: Path, options: list[str]) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch, contextlib.redirect_stdout(io.StringIO()):
        folder = Path(scratch)
        command = ["fit", str(data), "--out", scratch, "--jobs", "1", *options]
        fit_seconds, status = cpu_seconds(lambda: covey(command))
        assert status == 0
        draw = [sys.executable, "-c", DRAW, folder / "summary.json", folder / "details.json"]
        seconds = float(subprocess.check_output(draw))
        size = (folder / "report.html").stat().st_size
    return [data.name, f"{fit_seconds:.1f} s", f"{seconds:.2f} s", f"{size / 1000:.0f} kB"]


if __name__ == "__main__":
    arguments = parser(__doc__).parse_args()
    names = ["zoo"] if arguments.quick else ["hepatitis", "zoo", "colon"]
    options = ["--folds", "3", "--repeats", "1"] if arguments.quick else []
    rows = (measure(dataset_path(arguments.shared, name), options) for name in names)
    print_table(["Data", "Whole run", "Report", "Page"], rows)
