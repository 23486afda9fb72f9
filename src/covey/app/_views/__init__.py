"""What the pages ask of the study. This runs in the reading process, and only arranges answers.

A page calls one of the names here through ``visit.view``.
"""

from importlib import import_module
from pathlib import Path

from covey import study
from covey.app._views._card import card
from covey.app._views._predictions import patient, predict_file
from covey.app._views._table import table
from covey.data import MAX_TEXT_BYTES


def warm_up() -> None:
    import_module("covey.report")


def most_bytes() -> int:
    return MAX_TEXT_BYTES


def example(name: str) -> bytes:
    return study.EXAMPLES[name].as_bytes()


def downloads(folder: Path) -> "list[study.Download]":
    return study.downloads_in(folder)


def download(folder: Path, name: str) -> bytes | None:
    return study.download_from(folder, name)
