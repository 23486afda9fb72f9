"""Reading the JSON files of a results folder."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from covey._errors import CoveyError

_REMEDY = "Run the command that wrote it again; it reuses what results.sqlite holds."


def read_document(path: Path, newest_format: int) -> dict[str, Any]:
    """The file's contents, unless it is missing, damaged or of a newer ``format_version``."""
    try:
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise CoveyError(f"Cannot read {path}: {error.strerror}. {_REMEDY}") from error
    except ValueError as error:
        raise CoveyError(f"{path} is damaged: it is not valid JSON. {_REMEDY}") from error
    version = document.get("format_version") if isinstance(document, dict) else None
    if not isinstance(version, int):
        raise CoveyError(f"{path} was not written by covey: it has no format_version. {_REMEDY}")
    if version > newest_format:
        raise CoveyError(
            f"{path} has format {version}, from a newer covey; this one reads up to format "
            f"{newest_format}. Upgrade with 'pip install --upgrade covey'."
        )
    return document


@contextmanager
def blaming(folder: Path) -> Iterator[None]:
    """Report a key that is absent, or a value of the wrong kind, as damage to the folder."""
    try:
        yield
    except CoveyError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise CoveyError(
            f"The results in {folder} are damaged, or come from different runs "
            f"({type(error).__name__}: {error}). Run the command that wrote them again; it reuses "
            "what results.sqlite holds."
        ) from error
