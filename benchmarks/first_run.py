"""``covey demo`` with an empty numba cache, and then again with the cache that it left."""

import tempfile
from pathlib import Path

from _command import time_command
from _common import parser, print_table


def measure() -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        cache = Path(folder) / "cache"
        first, second = (
            time_command("demo", "--out", Path(folder) / out, env={"NUMBA_CACHE_DIR": str(cache)})
            for out in ("first", "second")
        )
        n_functions = len(list(cache.rglob("*.nbc")))
    notices = [run.stderr.count("Compiling") for run in (first, second)]
    if notices != [1, 0]:
        raise SystemExit(f"Expected one notice of compiling and then none, but got {notices}.")
    seconds = first.whole, second.whole, first.whole - second.whole
    return [*(f"{value:.1f} s" for value in seconds), str(n_functions)]


def main() -> None:
    parser(__doc__, needs_data=False).parse_args()
    header = ["Empty cache", "Full cache", "Compiling: the difference", "Functions compiled"]
    print_table(header, [measure()])


if __name__ == "__main__":
    main()
