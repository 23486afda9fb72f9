"""The files that ``covey fit`` and ``covey validate`` leave in their folder."""

import json
import warnings
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from html import escape
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd

from covey._errors import CoveyWarning
from covey.cli._output_set import Inputs, write_set
from covey.data import Task, csv_text
from covey.evaluation import Evaluation, formula_lines, plain_words, signature_table
from covey.models import model_bytes


def write_outputs(
    folder: Path,
    model: Any,
    evaluation: Evaluation,
    summary: dict[str, Any],
    task: Task,
    *,
    show_ids: bool,
    inputs: Inputs,
) -> None:
    rows = (task.index + 1).tolist()
    ids = None if task.ids is None else task.ids.astype(str).tolist()
    details = evaluation._details() | {"rows": rows, "ids": ids, "show_ids": show_ids}
    details["log_cpm"] = bool(task.recipe.get("log_cpm"))
    files = {"predictions.csv": _predictions(evaluation, task).encode()}
    if model is not None:
        files["model.covey"] = model_bytes(model)
    tables = {"signature": signature_table(summary, details), "formula": formula_lines(details)}
    if evaluation.recalibrated and hasattr(model, "formula_"):
        tables["formula"] = model.formula_
    files |= {f"{n}.csv": csv_text(own).encode() for n, own in tables.items() if own is not None}
    save_run(folder, summary, details, files, inputs)


def save_run(
    folder: Path,
    summary: dict[str, Any],
    details: dict[str, Any],
    files: dict[str, bytes],
    inputs: Inputs,
) -> None:
    """Replace the folder's run by `files`, the two documents and their report, as one set."""
    # The documents share a mark, by which covey report knows that they belong together.
    mark = {"run": sha256(json.dumps([summary, details]).encode()).hexdigest()[:16]}
    documents = {
        "details.json": json.dumps(details | mark, separators=(",", ":")),
        "summary.json": json.dumps(summary | mark, indent=2) + "\n",
    }
    files = files | _report(summary, details)
    write_set(folder, files | {name: text.encode() for name, text in documents.items()}, inputs)


def with_ids(table: pd.DataFrame, ids: pd.Series | None) -> pd.DataFrame:
    """`table` with the id of each of its index's rows first, under a name that no column has."""
    if ids is None:
        return table
    name, table = str(ids.name or "id"), table.copy()
    table.insert(0, f"id_{name}" if name in table else name, ids.loc[table.index].to_numpy())
    return table


def preloading_report(progress: Callable[[int, int], None]) -> Callable[[int, int], None]:
    """`progress`, which also imports the plotting code while the last fold leaves a core idle."""

    def advance(done: int, total: int) -> None:
        progress(done, total)
        if done == total - 1:
            with suppress(Exception):  # drawing meets the same fault, and reports it
                import_module("covey.report")

    return advance


def _report(summary: dict[str, Any], details: dict[str, Any]) -> dict[str, bytes]:
    """The page and its tables; or, as a fault in drawing must not cost the model, bare figures."""
    try:
        from covey.plots import Results
        from covey.report import fit_files

        return fit_files(Results(summary, details))
    except Exception as error:
        message = (
            f"The report could not be drawn ({type(error).__name__}: {error}), so it holds only "
            "the main figures. The model and all results are saved; covey report tries again."
        )
        warnings.warn(message, CoveyWarning, stacklevel=1)
        page = (
            '<!DOCTYPE html>\n<meta charset="utf-8">\n<title>covey</title>\n'
            "<p>The full report could not be drawn. Run covey report on this folder.</p>\n"
            f"<pre>{escape(plain_words(summary))}</pre>\n"
        )
        return {"report.html": page.encode()}


def _predictions(evaluation: Evaluation, task: Task) -> str:
    table = evaluation.predictions.copy()
    table.insert(0, "row", table.index + 1)
    return csv_text(with_ids(table, task.ids).reset_index(drop=True))
