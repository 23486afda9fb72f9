"""Do covey's 95% intervals hold the truth? Simulated studies, beside other rules.

The truth of a study is the performance of its final model on many new rows.
"""

import tempfile
from pathlib import Path

import _clinical
import _coverage
import _interval_checks
from _common import parser

PARTS = {
    "coverage": _coverage.main,
    "shuffles": _interval_checks.shuffles,
    "rows": _interval_checks.more_rows,
    "clinical": _clinical.main,
}


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--part", choices=PARTS, action="append", help="by default, all")
    arguments.add_argument(
        "--design", action="store_true", help="the scenarios on which the constants were chosen"
    )
    arguments.add_argument("--keep", type=Path, help="a folder that keeps the studies for reuse")
    options = arguments.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        options.keep = options.keep or Path(temporary)
        options.keep.mkdir(parents=True, exist_ok=True)
        for part in options.part or PARTS:
            PARTS[part](options)


if __name__ == "__main__":
    main()
