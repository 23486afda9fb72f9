"""A finished study: its figures, its model and its files, in memory or in a folder."""

import json
from pathlib import Path
from typing import Any, Self

import pandas as pd

import covey
from covey._errors import CoveyError
from covey._files import PathLike
from covey._options import PredictOptions, ValidateOptions
from covey.report import Report
from covey.study import _names as names
from covey.study._door import door
from covey.study._folder import files_among, settle, write_set
from covey.study._reading import Table
from covey.study._run import Run, as_frame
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

    def __init__(self, _run: Run, _model: Any, _folder: Path | None = None) -> None:
        self._run = _run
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
        run = Run.read(folder)
        model = covey.load(folder / names.MODEL) if names.MODEL in run.kept else None
        return cls(run, model, folder)

    def summary(self) -> dict[str, Any]:
        """What ``summary.json`` holds."""
        return json.loads(self._run.kept[names.SUMMARY])

    @property
    def predictions(self) -> pd.DataFrame:
        return as_frame(self._run.kept[names.PREDICTIONS])

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        files = (self._report.files() | self._run.kept).items()
        return {Path(name).stem: as_frame(own) for name, own in files if name.endswith(".csv")}

    @door(PredictOptions)
    def predict(self, data: Table, **options: Any) -> pd.DataFrame:
        """What ``covey predict`` writes for a file or a DataFrame, whose index the result has."""
        from covey.study._predict import predict_table

        table = predict_table(self._fitted(), data, PredictOptions.of(options)).table
        if isinstance(data, pd.DataFrame) and len(data) == len(table):
            table.index = data.index
        elif isinstance(data, pd.DataFrame) and "row" in table:  # as with `where`
            table.index = data.index[table["row"] - 1]
        return table

    @door(ValidateOptions)
    def validate(self, data: Table, **options: Any) -> "Study":
        """The external validation that ``covey validate`` makes, on a file or a DataFrame."""
        from covey.study._validate import validate_model

        return Study(*validate_model(self._fitted(), data, ValidateOptions.of(options)))

    @door()
    def save(self, folder: PathLike) -> None:
        """Write the command's folder. A file of yours is never replaced.

        An earlier and different study there, or an output that was edited, is moved aside.
        """
        folder = Path(folder).expanduser()
        origin = self._run.origin
        inputs = files_among(*origin.paths) if origin else []
        with workspace(folder, names.RUN, self._run.files, inputs):
            write_set(folder, self._run.files, inputs)
        self.folder = folder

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
    def _report(self) -> Report:
        return self._run.report

    def _fitted(self) -> Any:
        if self.model is None:
            raise CoveyError("This is a validation, which made no model. Use the study it tested.")
        return self.model
