"""Reading a run's two documents. Only what goes wrong here is blamed on the folder."""

import json
from pathlib import Path

from covey._errors import CoveyError
from covey.results._migration import FORMAT_VERSION, are_one_run, migrated
from covey.results._parsing import Document

_REMEDY = "Run the command that wrote it again; it reuses what results.sqlite holds."


def read_documents(folder: Path) -> tuple[Document, Document]:
    """``summary.json`` and ``details.json``, in today's format whichever they were saved in."""
    summary, details = (_read(folder / name) for name in ("summary.json", "details.json"))
    try:
        if not are_one_run(summary, details):
            raise CoveyError(
                f"summary.json and details.json in {folder} come from different runs. Put back the "
                "one that belongs there, or run the command that wrote them again."
            )
        if summary["format_version"] < FORMAT_VERSION:
            return migrated(summary, details)
    except CoveyError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        # Both functions read documents that nothing has checked yet.
        raise damaged(folder, f"{type(error).__name__}: {error}") from error
    return summary, details


def damaged(folder: Path, fault: str) -> CoveyError:
    return CoveyError(f"The results in {folder} are damaged ({fault}). {_REMEDY}")


def _read(path: Path) -> Document:
    try:
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise CoveyError(f"Cannot read {path}: {error.strerror}. {_REMEDY}") from error
    except ValueError as error:
        raise CoveyError(f"{path} is damaged: it is not valid JSON. {_REMEDY}") from error
    version = document.get("format_version") if isinstance(document, dict) else None
    if not isinstance(version, int):
        raise CoveyError(f"{path} was not written by covey: it has no format_version. {_REMEDY}")
    if version > FORMAT_VERSION:
        raise CoveyError(
            f"{path} has format {version}, from a newer covey; this one reads up to format "
            f"{FORMAT_VERSION}. Upgrade with 'pip install --upgrade covey'."
        )
    return document
