"""Reading a binary file in another process, so that a damaged one cannot end this one."""

import pickle
import subprocess
import sys
from pathlib import Path
from typing import Any

_PROGRAM = Path(__file__).with_name("_compiled_readers.py")


class UnreadableError(Exception):
    """The reader refused the file, or crashed on it."""


def read_isolated(reader: str, path: Path, *arguments: Any) -> Any:
    """Call a function of ``_compiled_readers.py``."""
    try:
        ended = subprocess.run(
            [sys.executable, "-P", _PROGRAM],
            input=pickle.dumps((reader, (path, *arguments))),
            capture_output=True,
            timeout=60 + path.stat().st_size / 1e5,
        )
    except subprocess.TimeoutExpired:
        raise UnreadableError("reading it does not end, so it is damaged") from None
    if ended.returncode:
        raise UnreadableError("it is damaged")
    if isinstance(result := pickle.loads(ended.stdout), str):
        raise UnreadableError(result)
    return result
