"""The files of one fit or validation: those that hold its results, and those drawn from them."""

import io
import json
import warnings
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from covey._errors import CoveyWarning
from covey.data import Task, csv_bytes, marks_file, marks_of
from covey.evaluation import Evaluation
from covey.fitted import formula_file, model_bytes
from covey.report import Report, bare_page, calculator_page, open_report, report_of
from covey.results import FORMAT_VERSION, read_documents
from covey.study import _names as names
from covey.study._folder import written_in
from covey.study._origin import Origin
from covey.study._reading import column_titles, with_ids

# The results are read even if the folder's list lacks them. The others may then be a user's.
_RESULTS = names.SUMMARY, names.DETAILS, names.PREDICTIONS, names.MODEL
_BESIDE_THE_RESULTS = names.ORIGIN, names.MARKS_FILE, names.FORMULA, names.CALCULATOR


@dataclass(frozen=True, eq=False)
class Run:
    """`kept` has the files that the `report` cannot draw, by their names in the folder.

    One that `is_old` was read from documents of an earlier format, and keeps them in today's.
    """

    kept: dict[str, bytes]
    report: Report
    is_old: bool = False

    @classmethod
    def of(
        cls,
        evaluation: Evaluation,
        model: Any,
        task: Task,
        rows: np.ndarray,
        origin: Origin,
        *,
        ids: bool,
        **named: Any,
    ) -> Self:
        """`rows` numbers the rows that were read. `named` are further keys of the summary."""
        table = origin.inputs[-1]
        summary = evaluation.summary() | ({"data": Path(table).name} if table else {}) | named
        details = evaluation._details() | {
            "rows": rows[task.index].tolist(),
            "ids": task.ids.astype(str).tolist() if ids and task.ids is not None else None,
            "show_ids": ids,
            "variables": column_titles(task.recipe),
            "log_cpm": bool(task.recipe.get("log_cpm")),
        }
        # The documents share a mark, by which covey report knows that they belong together.
        mark = {"run": sha256(json.dumps([summary, details]).encode()).hexdigest()[:16]}
        predictions = evaluation.predictions.copy()
        predictions.insert(0, "row", rows[predictions.index])
        kept = {
            **_document_files(summary | mark, details | mark),
            names.ORIGIN: origin.as_bytes(),
            names.PREDICTIONS: csv_bytes(with_ids(predictions, task.ids)),
        }
        # As covey report would read them.
        report = report_of(json.loads(kept[names.SUMMARY]), json.loads(kept[names.DETAILS]))
        if model is not None:
            kept[names.MODEL] = model_bytes(model)
            kept[names.MARKS_FILE] = marks_file(marks_of(model), kept[names.MODEL])
        if model is not None and model.fitted_.formula is not None:
            kept[names.FORMULA] = csv_bytes(formula_file(model.fitted_))
            kept[names.CALCULATOR] = calculator_page(model.fitted_, report.account).encode()
        return cls(kept, replace(report, ids=ids, row_ids=_ids_in(kept)))

    @classmethod
    def read(cls, folder: Path) -> Self:
        report = open_report(folder)
        wanted = {*_RESULTS, *set(written_in(folder, names.RUN)).intersection(_BESIDE_THE_RESULTS)}
        kept = {name: (folder / name).read_bytes() for name in wanted if (folder / name).is_file()}
        if is_old := json.loads(kept[names.SUMMARY])["format_version"] < FORMAT_VERSION:
            kept |= _document_files(*read_documents(folder))
        ids = report.account.details.show_ids
        return cls(kept, replace(report, ids=ids, row_ids=_ids_in(kept)), is_old)

    @property
    def origin(self) -> Origin | None:
        return Origin.from_bytes(self.kept.get(names.ORIGIN, b""))

    @cached_property
    def files(self) -> dict[str, bytes]:
        """All of them. A model that is a formula is fitted for a paper, so it gets a manuscript."""
        files = _page_and_tables(self.report)
        if names.FORMULA in self.kept and not self.report.account.is_external:
            files |= _manuscript(self.report)
        files |= self.kept
        return files | {names.GUIDE: names.guide(files, self.shareable(files)).encode()}

    def showing_ids(self, ids: bool) -> Self:
        return replace(self, report=replace(self.report, ids=ids))

    def shareable(self, files: Iterable[str]) -> list[str]:
        return names.shareable(files, with_ids=self.report.ids, model=self.kept.get(names.MODEL))


def as_frame(content: bytes) -> pd.DataFrame:
    """Ids, which stand before ``row``, stay text, so that 007 is not 7."""
    header = pd.read_csv(io.BytesIO(content), nrows=0).columns.tolist()
    ids = header[: header.index("row")] if "row" in header else []
    as_text = dict.fromkeys([*ids, "level"], str)
    return pd.read_csv(io.BytesIO(content), dtype=as_text, keep_default_na=False, na_values=[""])


def _ids_in(kept: dict[str, bytes]) -> pd.Series | None:
    """The ids in ``predictions.csv`` by the rows' numbers, unless it is gone or edited too much."""
    with suppress(ValueError, KeyError):
        if (table := as_frame(kept[names.PREDICTIONS])).columns[0] != "row":
            return table.drop_duplicates("row").set_index("row").iloc[:, 0]
    return None


def _document_files(summary: dict[str, Any], details: dict[str, Any]) -> dict[str, bytes]:
    return {
        names.SUMMARY: (json.dumps(summary, indent=2) + "\n").encode(),
        names.DETAILS: json.dumps(details, separators=(",", ":")).encode(),
    }


def _manuscript(report: Report) -> dict[str, bytes]:
    try:
        return {names.MANUSCRIPT: report.manuscript()}
    except Exception as error:
        message = (
            f"The manuscript could not be written ({type(error).__name__}: {error}). All else is "
            "saved; covey report --manuscript tries again."
        )
        warnings.warn(message, CoveyWarning, stacklevel=1)
        return {}


def _page_and_tables(report: Report) -> dict[str, bytes]:
    """A fault in drawing must not cost the model, so the page then has the bare figures."""
    try:
        return report.files()
    except Exception as error:
        message = (
            f"The report could not be drawn ({type(error).__name__}: {error}), so it holds only "
            "the main figures. The model and all results are saved; covey report tries again."
        )
        warnings.warn(message, CoveyWarning, stacklevel=1)
        return {names.PAGE: bare_page(report).encode()}
