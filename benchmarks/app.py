"""The app beside `import pandas` and the command: its first page, large tables and a study."""

import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import numpy as np
import pandas as pd
from _command import COVEY, wall_seconds
from _common import parser, print_table

from covey.study import EXAMPLES

Ask = Callable[..., Any]


@contextmanager
def running_app(folder: Path) -> Iterator[Ask]:
    """A function that requests a path of the app, whose first page has been shown."""
    command = [*COVEY, "app", str(folder), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as app:
        try:
            address = re.search(r"http://\S+", app.stdout.readline())[0]
            browser = build_opener(ProxyHandler({}), HTTPCookieProcessor())
            browser.open(address).read()
            home = address.partition("/?")[0]
            yield lambda path, body=None, **form: browser.open(
                home + path.removeprefix(home), urlencode(form).encode() if form else body
            )
        finally:
            app.kill()


def seconds(action: Callable[..., Any], *arguments: Any, **keywords: Any) -> float:
    start = time.perf_counter()
    action(*arguments, **keywords)
    return time.perf_counter() - start


def first_page(folder: Path) -> float:
    start = time.perf_counter()
    with running_app(folder):
        return time.perf_counter() - start


def add(ask: Ask, path: Path) -> str:
    return (
        "/tables/"
        + re.search(r'"key":"(\w+)"', ask("/tables", path.read_bytes()).read().decode())[1]
    )


def whole_study(ask: Ask, table: str) -> None:
    study = ask(table, do="run").url
    while ask(f"{study}/state").read() != b"null":
        time.sleep(0.2)  # as the page does
    ask(study).read()


def large_table(ask: Ask, folder: Path, shape: tuple[int, int]) -> list[str]:
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=shape).round(2)).add_prefix("x")
    table["ill"] = np.where(table["x0"] + rng.normal(size=shape[0]) > 0, "yes", "no")
    table.to_csv(path := folder / "large.csv", index=False)
    url = add(ask, path)
    times = [
        seconds(ask, url),
        seconds(ask, url, do="set", name="target", value="ill"),
        seconds(ask, f"{url}?find=x1&page=2"),
        wall_seconds(*COVEY, "check", path),
    ]
    return [f"{shape[0]:,} × {shape[1]:,}", *(f"{own:.2f}" for own in times)]


def main() -> None:
    is_quick = parser(__doc__, needs_data=False).parse_args().quick
    runs = range(1 if is_quick else 3)
    shapes = [(50, 2000)] if is_quick else [(100, 60_000), (50_000, 30)]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (data := folder / "example.csv").write_bytes(EXAMPLES["diagnosis"].as_bytes())
        pandas = median(wall_seconds(sys.executable, "-c", "import pandas") for _ in runs)
        page = median(first_page(folder / "app") for _ in runs)
        with running_app(folder / "app") as ask:
            ask(table := add(ask, data), do="set", name="target", value="diagnosis")
            whole_study(ask, table)  # compiles the kernels, if need be
            pairs = []
            for number in runs:
                time.sleep(2)  # the app gets ready for the next study, as a user reads the last
                by_command = wall_seconds(*COVEY, "fit", data, "--out", folder / f"run-{number}")
                pairs.append((seconds(whole_study, ask, table), by_command))
            large = [large_table(ask, folder, shape) for shape in shapes]
    in_app, by_command = map(median, zip(*pairs, strict=True))
    rows = {
        "First page": (page, "import pandas", pandas),
        "A study": (in_app, "covey fit", by_command),
    }
    print_table(
        ["Seconds", "App", "Beside", "Its seconds", "Ratio"],
        (
            [name, f"{a:.2f}", peer, f"{b:.2f}", f"{a / b:.2f}"]
            for name, (a, peer, b) in rows.items()
        ),
    )
    print_table(["Seconds", "Show", "Choose the target", "Search", "covey check"], large)


if __name__ == "__main__":
    main()
