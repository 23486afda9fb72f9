"""A finished study: its figures, its model and its files, in memory or in a folder."""

import io
import json
import warnings
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from hashlib import sha256
from html import escape
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

import covey
from covey._errors import CoveyError, CoveyWarning
from covey._files import PathLike
from covey._options import PredictOptions, ValidateOptions
from covey.data import Task, csv_bytes, marks_file, marks_of
from covey.evaluation import Evaluation
from covey.fitted import formula_file, model_bytes
from covey.report import Report, calculator_page, open_report, report_of
from covey.results import read_documents
from covey.study import _names as names
from covey.study._door import door
from covey.study._folder import files_among, settle, write_set, written_in
from covey.study._origin import Origin
from covey.study._reading import Table, with_ids
from covey.study._workspace import workspace


class Study:
    """What :func:`covey.fit` returns. Print it for plain words; a notebook shows its report.

    Attributes
    ----------
    model : fitted model or None
        The model of all rows. A validation has one only if it recalibrated.
    predictions : DataFrame
        ``predictions.csv``: each row's id, outcome and held-out prediction, for each repeat.
    tables : dict of DataFrame
        Every table of the folder by its name, such as ``"metrics"`` or ``"formula"``.
    folder : Path or None
        Where it was last saved, or opened from.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> import covey
    >>> table = load_iris(as_frame=True).frame.drop_duplicates()
    >>> study = covey.fit(table, target="target", model="logistic", folds=3, repeats=1, jobs=1)
    >>> study.summary()["better_than_chance"]
    True
    >>> study.predict(table.iloc[[0, 100]])["prediction"].tolist()
    ['0', '2']
    """

    def __init__(self, _files: dict[str, bytes], _model: Any, _folder: Path | None = None) -> None:
        self._kept = _files  # all but the report's own, which are drawn when they are wanted
        self.model = _model
        self.folder = _folder

    @classmethod
    def open(cls, folder: PathLike) -> Self:
        """The study that ``covey fit``, ``covey validate``, the app or :meth:`save` left there."""
        folder = Path(folder).expanduser()
        settle(folder)
        if not (folder / names.SUMMARY).is_file():
            raise CoveyError(
                f"{folder} holds no study: it has no {names.SUMMARY}. Give the folder that covey "
                "fit or Study.save wrote."
            )
        open_report(folder)  # refuses what is damaged
        kept = names.SUMMARY, names.DETAILS, names.PREDICTIONS, names.MODEL
        found = {*kept, *written_in(folder, names.RUN)} & {*kept, *_NOT_DRAWN}
        files = {name: (folder / name).read_bytes() for name in found if (folder / name).is_file()}
        if json.loads(files[names.SUMMARY]) != (documents := read_documents(folder))[0]:
            files |= _document_files(*documents)
        return cls(
            files, covey.load(folder / names.MODEL) if names.MODEL in files else None, folder
        )

    def summary(self) -> dict[str, Any]:
        """What ``summary.json`` holds."""
        return json.loads(self._kept[names.SUMMARY])

    @property
    def predictions(self) -> pd.DataFrame:
        return _as_frame(self._kept[names.PREDICTIONS])

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        files = (self._report.files() | self._kept).items()
        return {Path(name).stem: _as_frame(own) for name, own in files if name.endswith(".csv")}

    @door(PredictOptions)
    def predict(self, data: Table, **options: Any) -> pd.DataFrame:
        """What ``covey predict`` writes for a file or a DataFrame, whose index the result has."""
        from covey.study._predict import predict_table

        table = predict_table(self._fitted(), data, PredictOptions.of(options)).table
        if isinstance(data, pd.DataFrame) and len(data) == len(table):
            table.index = data.index
        return table

    @door(ValidateOptions)
    def validate(self, data: Table, **options: Any) -> "Study":
        """The external validation that ``covey validate`` makes, on a file or a DataFrame."""
        from covey.study._validate import validate_study  # which makes a Study in turn

        return validate_study(self._fitted(), data, ValidateOptions.of(options))

    @door()
    def save(self, folder: PathLike) -> None:
        """Write the command's folder. A file of yours is never replaced.

        An earlier and different study there, or an output that was edited, is moved aside.
        """
        folder = Path(folder).expanduser()
        origin = self._origin
        inputs = files_among(*origin.inputs, origin.options.get("labels")) if origin else []
        with workspace(folder, names.RUN, self._files, inputs):
            self._write(folder, inputs)

    def __str__(self) -> str:
        return self._report.words()

    def __repr__(self) -> str:
        summary = self.summary()
        figures = [summary["estimate"], *summary["interval"]]
        estimate, low, high = (float("nan") if own is None else own for own in figures)
        return f"<Study: {summary['metric']} {estimate:.3f} ({low:.2f} to {high:.2f})>"

    def _repr_html_(self) -> str:
        return self._report.html(fragment=True)

    @property
    def _origin(self) -> Origin | None:
        kept = self._kept.get(names.ORIGIN)
        return None if kept is None else Origin(**json.loads(kept))

    @cached_property
    def _files(self) -> dict[str, bytes]:
        """All the files, by their names in the folder."""
        files = _drawn(self._report) | _manuscript(self._report) | self._kept
        safe = self._shareable(files, with_ids=self._report.ids)
        return files | {names.GUIDE: names.guide(files, safe).encode()}

    @cached_property
    def _report(self) -> Report:
        details, predictions = self._details(), self._kept.get(names.PREDICTIONS)
        report = report_of(self.summary(), details)
        return replace(report, ids=details.get("show_ids", False), row_ids=ids_in(predictions))

    def _shareable(self, files: Iterable[str], *, with_ids: bool) -> list[str]:
        return names.shareable(files, with_ids=with_ids, model=self._kept.get(names.MODEL))

    def _details(self) -> dict[str, Any]:
        return json.loads(self._kept[names.DETAILS])

    def _fitted(self) -> Any:
        if self.model is None:
            raise CoveyError("This is a validation, which made no model. Use the study it tested.")
        return self.model

    def _write(self, folder: Path, inputs: list[Path]) -> None:
        write_set(folder, self._files, inputs)
        self.folder = folder


_NOT_DRAWN = names.ORIGIN, names.MARKS_FILE, names.FORMULA, names.CALCULATOR


def study_of(
    evaluation: Evaluation,
    model: Any,
    task: Task,
    rows: np.ndarray,
    origin: Origin,
    *,
    ids: bool,
    **named: Any,
) -> Study:
    """`rows` numbers the rows that were read. `named` are further keys of the summary."""
    table = origin.inputs[-1]
    summary = evaluation.summary() | ({"data": Path(table).name} if table else {}) | named
    details = evaluation._details() | {
        "rows": rows[task.index].tolist(),
        "ids": task.ids.astype(str).tolist() if ids and task.ids is not None else None,
        "show_ids": ids,
        "variables": _labels_of(task),
        "log_cpm": bool(task.recipe.get("log_cpm")),
    }
    # The documents share a mark, by which covey report knows that they belong together.
    mark = {"run": sha256(json.dumps([summary, details]).encode()).hexdigest()[:16]}
    predictions = evaluation.predictions.copy()
    predictions.insert(0, "row", rows[predictions.index])
    files = {
        **_document_files(summary | mark, details | mark),
        names.ORIGIN: origin.as_bytes(),
        names.PREDICTIONS: csv_bytes(with_ids(predictions, task.ids)),
    }
    if model is not None:
        files[names.MODEL] = model_bytes(model)
        files[names.MARKS_FILE] = marks_file(marks_of(model), files[names.MODEL])
    study = Study(files, model)
    if model is not None and model.fitted_.formula is not None:
        files[names.FORMULA] = csv_bytes(formula_file(model.fitted_))
        files[names.CALCULATOR] = calculator_page(model.fitted_, study._report.account).encode()
    return study


def ids_in(predictions: bytes | None) -> pd.Series | None:
    """The ids in ``predictions.csv`` by the rows' numbers, unless it was edited beyond reading."""
    with suppress(ValueError, KeyError):
        if predictions and (table := _as_frame(predictions)).columns[0] != "row":
            return table.drop_duplicates("row").set_index("row").iloc[:, 0]
    return None


def _labels_of(task: Task) -> dict[str, str]:
    """What a paper calls each column that has a label or a unit, as in "Weight (kg)"."""
    return {
        str(name): own.get("label", str(name)) + (f" ({own['unit']})" if "unit" in own else "")
        for name, own in task.recipe.get("variables", {}).items()
    }


def _document_files(summary: dict[str, Any], details: dict[str, Any]) -> dict[str, bytes]:
    return {
        names.SUMMARY: (json.dumps(summary, indent=2) + "\n").encode(),
        names.DETAILS: json.dumps(details, separators=(",", ":")).encode(),
    }


def _as_frame(content: bytes) -> pd.DataFrame:
    """Ids, which stand before ``row``, stay text, so that 007 is not 7."""
    header = pd.read_csv(io.BytesIO(content), nrows=0).columns.tolist()
    ids = header[: header.index("row")] if "row" in header else []
    as_text = dict.fromkeys([*ids, "level"], str)
    return pd.read_csv(
        io.BytesIO(content),
        dtype=as_text,
        keep_default_na=False,
        na_values=[""],
    )


def _manuscript(report: Report) -> dict[str, bytes]:
    """A model that is a formula is fitted for a paper, so it gets one unasked."""
    procedure = report.account.summary.procedure
    if procedure.external or procedure.model not in ("regression", "lasso"):
        return {}
    try:
        return {names.MANUSCRIPT: report.manuscript()}
    except Exception as error:
        message = (
            f"The manuscript could not be written ({type(error).__name__}: {error}). All else is "
            "saved; covey report --manuscript tries again."
        )
        warnings.warn(message, CoveyWarning, stacklevel=1)
        return {}


def _drawn(report: Report) -> dict[str, bytes]:
    """The page and its tables; or, as a fault in drawing must not cost the model, bare figures."""
    try:
        return report.files()
    except Exception as error:
        message = (
            f"The report could not be drawn ({type(error).__name__}: {error}), so it holds only "
            "the main figures. The model and all results are saved; covey report tries again."
        )
        warnings.warn(message, CoveyWarning, stacklevel=1)
        page = (
            '<!DOCTYPE html>\n<meta charset="utf-8">\n<title>covey</title>\n'
            "<p>The full report could not be drawn. Run covey report on this folder.</p>\n"
            f"<pre>{escape(report.words())}</pre>\n"
        )
        return {names.PAGE: page.encode()}
