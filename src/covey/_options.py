"""Every option, declared once: the command's flags, Python's keywords and the app's form.

To add one, add a field to the class of the step that reads it. Nothing numeric is imported here,
so that help is instant.
"""

import os
import re
import shlex
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from enum import Enum
from functools import cache
from numbers import Integral, Real
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args, get_origin

from covey._choices import OUTCOME_OPTIONS, OUTCOMES, all_models, model_help
from covey._errors import CoveyError
from covey._findings import as_arguments, with_id_renamed
from covey._record import Record


class Group(Enum):
    """The headings under which options are shown, in this order."""

    FIRST = "Start with these"
    OUTCOME = "Is the outcome a number, or a time to an event?"
    CUT_OFF = "Who is called positive?"
    QUESTIONS = "Does it add anything, and does it hold for everyone?"
    SIGNATURE = "Which columns may the model use?"
    TERMS = "What shape has each predictor in the regression?"
    DESIGN = "How is it tested?"
    TUNING = "How is it tuned?"
    PUBLISHED = "Are you reproducing Rossi (2009)?"
    COLUMNS = "Which rows count, and what do the columns hold?"
    GENES = "Is it gene expression, or other omics?"
    LAYOUT = "Is the file misread?"
    SHARING = "Will you share the report?"
    MACHINE = "Where does it run?"


Words = tuple[str, ...]
# What a value names, so that the app can offer a list.
Column = Annotated[str | None, "column"]
Columns = Annotated[Words, "column"]
Label = Annotated[str | None, "label"]
Labels = Annotated[Words, "label"]


@dataclass(frozen=True)
class Option:
    """One declared option. `choices` are those to offer; whoever uses the value checks it."""

    name: str
    annotation: Any
    default: Any
    group: Group
    help: str
    choices: Words

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    @property
    def title(self) -> str:
        """What a form calls it."""
        return _TITLES.get(self.name, self.name.replace("_", " ").capitalize())

    @property
    def type(self) -> Any:
        """The annotation without its note."""
        return get_args(self.annotation)[0] if self.names else self.annotation

    @property
    def names(self) -> str | None:
        """Whether its values name a "column" or a "label"."""
        return get_args(self.annotation)[1] if get_origin(self.annotation) is Annotated else None

    @property
    def kind(self) -> Any:
        """The type of a value that is given: bool, int, float, str, Path or tuple."""
        given = (get_args(self.type) or [self.type])[0]
        return tuple if self.type == Words else str if get_origin(given) is Literal else given

    @property
    def is_of_the_study(self) -> bool:
        """Whether it says what is studied and how, and not just where."""
        return self.group is not Group.MACHINE and self.name != "out"

    def converted(self, value: Any) -> Any:
        """A Python caller's value, as the command would have parsed it."""
        kind = self.kind
        if value is None:
            return self.default
        if getattr(value, "ndim", None) == 0:  # one of NumPy's scalars
            value = value.item()
        if kind is tuple:
            return tuple(_words(value))
        if kind is Path and (isinstance(value, os.PathLike | str) or hasattr(value, "columns")):
            return value if hasattr(value, "columns") else Path(value).expanduser()
        if kind is str and isinstance(value, str | os.PathLike | Real):
            return str(value)
        if kind is bool and isinstance(value, bool):
            return value
        if isinstance(value, {int: Integral, float: Real}.get(kind, ())):
            return kind(value)
        raise CoveyError(f"{self.flag} takes {_KINDS[kind]}, not {value!r:.60}. {self.help}")


# For the names that would not do as they are.
_TITLES = {
    "target": "Column to predict",
    "positive": "Event, or positive class",
    "outcome": "Kind of outcome",
    "time": "Follow-up time",
    "labels": "Sample sheet",
    "where": "Rows to use",
    "drop": "Leave out",
    "nominal": "Read as categories",
    "missing": "Codes for missing",
    "by": "Subgroups",
    "log_cpm": "Log-CPM",
    "sheet": "Worksheet",
    "sep": "Separator",
    "decimal": "Decimal mark",
    "ids": "Ids in the report",
}
_KINDS = {
    bool: "True or False",
    int: "a whole number",
    float: "a number",
    str: "one name or value",
    Path: "a path",
}


def _words(value: Any) -> Iterator[str]:
    """``"age"``, ``["age", "sex"]`` or ``{"age": [999]}`` as the words of a repeated flag."""
    if isinstance(value, Mapping):
        yield from (f"{name}={word}" for name, own in value.items() for word in _words(own))
    elif isinstance(value, str) or not hasattr(value, "__iter__"):
        yield str(value)
    else:
        yield from map(str, value)


def shell_line(*words: object) -> str:
    """A command as it must be typed on this system."""
    if sys.platform != "win32":
        return shlex.join(map(str, words))
    # Double quotes serve cmd and PowerShell alike, and no path on Windows holds one.
    return " ".join(w if re.fullmatch(r"[\w\\/.:-]+", w) else f'"{w}"' for w in map(str, words))


def option(group: Group, help: str, default: Any = None, choices: Words = ()) -> Any:
    return field(default=default, metadata={"group": group, "help": help, "choices": choices})


class Options(Record):
    """The values of one command's options."""

    @classmethod
    @cache
    def declared(cls) -> dict[str, Option]:
        """The options by name, in the order of their groups."""
        found = [Option(own.name, own.type, own.default, **own.metadata) for own in fields(cls)]
        found.sort(key=lambda own: (list(Group).index(own.group), own.name == "out"))
        return {own.name: own for own in found}

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> Self:
        """Check and convert a caller's keywords. ``ids="patient"`` is `id`, as in ``read``."""
        declared, keywords = cls.declared(), with_id_renamed(keywords)
        for name in keywords.keys() - declared.keys():
            close = get_close_matches(name, declared, 1)
            advice = f"Did you mean {close[0]}?" if close else f"They are {', '.join(declared)}."
            raise TypeError(f"There is no option {name!r}. {advice}")
        return cls(**{name: declared[name].converted(own) for name, own in keywords.items()})

    def keywords(self) -> dict[str, Any]:
        """Those that differ from their defaults."""
        values = ((own, getattr(self, name)) for name, own in self.declared().items())
        return {
            own.name: value
            for own, value in values
            if hasattr(value, "columns") or value != own.default
        }

    def for_the_outcome(self) -> dict[str, Any]:
        """Those by which an outcome reads its labels. It gets `columns_aside` with the table."""
        return {
            name: getattr(self, name)
            for name, own in self.declared().items()
            if name in OUTCOME_OPTIONS and own.names != "column"
        }

    def columns_aside(self) -> dict[str, Any]:
        """The columns that are read for a purpose besides that of a feature, by their options."""
        return {
            name: getattr(self, name)
            for name, own in self.declared().items()
            if own.names == "column" and own.group in (Group.OUTCOME, Group.QUESTIONS)
            if getattr(self, name)
        }

    def arguments(self) -> list[str]:
        """The same as words of a command."""
        return as_arguments(self.keywords())


class ReadOptions(Options):
    """How a table is read, by every command."""

    where: Words = option(
        Group.COLUMNS,
        "Use only the rows that meet a condition, such as 'year>=2015', 'centre=A,B' or "
        "'group!=QC'. Repeat the option for each.",
        (),
    )
    id: Column = option(Group.COLUMNS, "The column that names the rows.")
    drop: Columns = option(
        Group.COLUMNS,
        "A column that is not a feature. Repeat the option, or put commas between names.",
        (),
    )
    keep: Columns = option(
        Group.COLUMNS,
        "A column that is a feature although it looks like an identifier, free text or something "
        "known only after the outcome.",
        (),
    )
    nominal: Columns = option(
        Group.COLUMNS, "A column to read as categories although it holds numbers.", ()
    )
    missing: Words = option(
        Group.COLUMNS,
        "A cell that stands for no value, such as n.d. or -999; or age=999 for one column. Repeat "
        "the option for each code.",
        (),
    )
    labels: Path | None = option(Group.GENES, "A sample sheet to join by id, or a CLS file.")
    transpose: bool = option(
        Group.GENES, "The file has genes in rows and samples in columns.", False
    )
    log_cpm: bool = option(
        Group.GENES,
        "Turn each sample's counts into log2(counts per million + 1). The model remembers this.",
        False,
    )
    sheet: str | None = option(Group.LAYOUT, "The name of the worksheet.")
    encoding: str | None = option(
        Group.LAYOUT, "The encoding of text that is not UTF-8, such as cp1252."
    )
    sep: str | None = option(Group.LAYOUT, "The separator of cells: a character, tab or space.")
    decimal: str | None = option(
        Group.LAYOUT, "The decimal mark: a point or a comma.", choices=(".", ",")
    )
    header_row: int | None = option(
        Group.LAYOUT, "The row of column names, counted from 1; 0 if there is none."
    )


class TableOptions(ReadOptions):
    """What a labelled table is for, in ``check``, ``fit`` and ``compare``."""

    target: Column = option(Group.FIRST, "The column that holds the outcome. By default the last.")
    positive: Label = option(
        Group.FIRST, "The positive one of two classes, or the event. By default as the names say."
    )
    groups: Column = option(
        Group.FIRST,
        "A column, such as the patient, whose equal rows must stay in one fold. By default an id "
        "that repeats; 'none' says that the rows are unrelated.",
    )
    selection: str = option(
        Group.SIGNATURE,
        "How genes are ranked: auto (bss_wss on wide tables), bss_wss, tnom or none.",
        "auto",
        ("auto", "bss_wss", "tnom", "none"),
    )
    seed: int = option(
        Group.DESIGN,
        "The same seed gives the same answer. Trying seeds until the figure is good flatters it.",
        0,
    )


class JudgingOptions(Options):
    """How a time to an event is read, and which rows are compared."""

    time: Columns = option(
        Group.OUTCOME,
        "The column of follow-up times, or two of dates as FROM,TO. The target is then the status, "
        "and --positive the event.",
        (),
    )
    competing: Labels = option(
        Group.OUTCOME,
        "A value of the status after which the event cannot happen, such as death from another "
        "cause.",
        (),
    )
    censored: Labels = option(
        Group.OUTCOME, "A value of the status that only ends the follow-up.", ()
    )
    batch: Columns = option(
        Group.GENES,
        "A column of runs or plates, within which rows are compared. By default a wide table's "
        "other columns and its sample sheet are searched; 'none' says that there are no batches.",
        (),
    )


class StudyOptions(JudgingOptions, TableOptions):
    """What is studied, and how. ``check`` takes these too, so that it sees what ``fit`` would."""

    model: str = option(Group.FIRST, model_help(), "auto", tuple(all_models()))
    outcome: str | None = option(
        Group.OUTCOME,
        f"What the target is: {', '.join(sorted(OUTCOMES))}. By default as its values show.",
        choices=tuple(sorted(OUTCOMES)),
    )
    horizon: float | None = option(
        Group.OUTCOME,
        "The time by which risks are given, in the unit of --time (days, for dates). By default a "
        "round one that the follow-up supports.",
    )
    metric: str | None = option(
        Group.CUT_OFF,
        "The headline and the decision rule: accuracy, balanced_accuracy, roc_auc or f1. For a "
        "number r2, rmse or mae; for a time to an event concordance. By default the first.",
        None,
        ("accuracy", "balanced_accuracy", "roc_auc", "f1", "r2", "rmse", "mae"),
    )
    threshold: float | None = option(
        Group.CUT_OFF,
        "The cut-off: the risk from which a row is called positive. By default 0.5 for accuracy.",
    )
    sensitivity: float | None = option(
        Group.CUT_OFF,
        "Choose the cut-off, inside each fold, that finds this share of the positive rows.",
    )
    specificity: float | None = option(
        Group.CUT_OFF,
        "Choose the cut-off, inside each fold, that clears this share of the negative rows.",
    )
    baseline: Columns = option(
        Group.QUESTIONS,
        "Columns, such as age,sex or an existing score, whose regression is the one to beat.",
        (),
    )
    site: Column = option(
        Group.QUESTIONS,
        "A column of hospitals or centres, each of which is also left out in turn. It is no "
        "feature.",
    )
    by: Columns = option(
        Group.QUESTIONS,
        "Columns, such as sex,age, whose values or bands each get their own figures.",
        (),
    )
    omics: str = option(
        Group.GENES,
        "What the features are: counts, intensities, proportions, 'log intensities', or none to "
        "use them as read. By default that is recognised.",
        "auto",
        ("auto", "counts", "intensities", "proportions", "log intensities", "none"),
    )
    min_detected: float | None = option(
        Group.GENES, "The share of samples in which a feature must be detected. By default 0.1."
    )
    transform: str = option(
        Group.GENES,
        "Whether to take logarithms: auto, log or none.",
        "auto",
        ("auto", "log", "none"),
    )
    normalise: str = option(
        Group.GENES,
        "What to divide each sample by: auto, median (its median ratio), total or none.",
        "auto",
        ("auto", "median", "total", "none"),
    )
    blanks: str = option(
        Group.GENES,
        "What a blank abundance is: auto, low (below detection) or missing (not measured).",
        "auto",
        ("auto", "low", "missing"),
    )
    max_features: int | None = option(
        Group.SIGNATURE,
        "The most columns that the model may read, besides the covariates: a short signature.",
    )
    spline: Columns = option(
        Group.TERMS, "Numbers whose effect may bend, as restricted cubic splines.", ()
    )
    log: Columns = option(Group.TERMS, "Numbers that enter as their logarithms.", ())
    reference: Words = option(
        Group.TERMS,
        "The value of a category with which its others are compared, as in stage=I. By default "
        "the commonest, or the 'no'. Repeat the option for each column.",
        (),
    )
    covariates: Columns = option(
        Group.SIGNATURE,
        "Columns, also of the sample sheet, that are always in the model. Put commas between "
        "names.",
        (),
    )
    folds: int | None = option(
        Group.DESIGN, "The outer folds. By default 10, or 5 above 5,000 rows."
    )
    repeats: int | None = option(
        Group.DESIGN,
        "How often the folds are drawn. By default 3 up to 500 rows, 2 up to 1,000, else 1.",
    )
    permutations: int = option(
        Group.DESIGN, "How often to repeat everything on shuffled labels, for a p-value.", 0
    )
    trials: int | None = option(
        Group.TUNING,
        "The most settings of the hyperparameters to try in each family; 1 is no tuning.",
    )
    time_limit: float | None = option(
        Group.TUNING,
        "Seconds to aim for. They are turned into a number of trials before the first fold.",
    )
    optimizer: str = option(
        Group.TUNING,
        "auto, gp, pso, aco, csa, ga, random or grid. It matters only where there are fewer "
        "trials than settings.",
        "auto",
        ("auto", "gp", "pso", "aco", "csa", "ga", "random", "grid"),
    )


class SharingOptions(Options):
    """What a report may show."""

    ids: bool = option(
        Group.SHARING,
        "Name single rows in the report, by their ids. It is then not safe to share.",
        False,
    )


class MachineOptions(Options):
    """Where the fits run, which changes no result."""

    jobs: int = option(Group.MACHINE, "Worker processes; -1 is one for each available core.", -1)
    scheduler: str | None = option(
        Group.MACHINE, "The address of a Dask scheduler, whose workers are then used instead."
    )
    store: str | None = option(
        Group.MACHINE,
        "The file or folder for the cache that lets a run resume, or none. By default --out.",
    )


class FitOptions(MachineOptions, SharingOptions, StudyOptions):
    """Those of ``fit``."""

    out: Path | None = option(
        Group.FIRST, "The folder for the model, the report and the other results."
    )


class NewRowOptions(ReadOptions):
    """How a table is read for a finished model."""

    target: Column = option(
        Group.FIRST, "The column of true outcomes, if it is not named as in training."
    )
    align: bool | None = option(
        Group.GENES,
        "The table was measured on another scale: give each feature its mean and deviation in "
        "training. This assumes about the same mix of cases, and needs 20 samples.",
    )


class ValidateOptions(JudgingOptions, SharingOptions, NewRowOptions):
    """Those of ``validate``."""

    groups: Column = option(
        Group.FIRST,
        "A column, such as the patient, whose equal rows are related. By default that of "
        "training, or an id that repeats; 'none' says that the rows are unrelated.",
    )
    positive: Label = option(
        Group.OUTCOME, "The value of the outcome that is the event, if the model does not say."
    )
    risk: Column = option(
        Group.FIRST, "In place of a model: the column that holds somebody's risks or predictions."
    )
    percent: bool = option(Group.COLUMNS, "The column of --risk holds percentages.", False)
    outcome: str | None = option(
        Group.OUTCOME,
        "With a formula or --risk, what the target is. By default as its values show.",
        choices=tuple(sorted(OUTCOMES)),
    )
    horizon: float | None = option(
        Group.OUTCOME,
        "The time by which risks are judged. By default the model's own, or the last at which a "
        "formula has a baseline survival. With --risk, the time by which those are the risks.",
    )
    recalibrate: bool = option(
        Group.FIRST,
        "Also write a model with a new intercept and slope, cross-validated on the new file.",
        False,
    )
    out: Path | None = option(Group.FIRST, "The folder for the report and the other results.")
    site: Column = option(
        Group.QUESTIONS,
        "A column of hospitals or centres. Each gets its own figures, and those are pooled.",
    )
    by: Columns = option(
        Group.QUESTIONS,
        "Columns, such as sex,age, whose values or bands each get their own figures.",
        (),
    )
    seed: int = option(Group.DESIGN, "Draws the folds that test a recalibration.", 0)


class PredictOptions(NewRowOptions):
    """Those of ``predict``."""

    out: Path | None = option(
        Group.FIRST, "The CSV file to write. By default, the predictions are printed."
    )
    explain: bool = option(
        Group.FIRST, "Add each predictor's contribution to each prediction.", False
    )


class ReportOptions(SharingOptions):
    """Those of ``report``."""

    figures: Literal["svg", "pdf", "png", "tiff"] | None = option(
        Group.FIRST, "Also save each figure in this format, in the subfolder figures."
    )
    manuscript: bool = option(
        Group.FIRST,
        "Also write manuscript.docx: the methods, results and TRIPOD+AI checklist, for Word.",
        False,
    )


class CompareOptions(MachineOptions, TableOptions):
    """Those of ``compare``."""

    model: Words = option(
        Group.FIRST,
        "A model of covey fit, such as auto or j48. Repeat the option for each. A single tuned "
        "family may add an optimizer or default, as in svm:pso, svm:grid and svm:default.",
        (),
    )
    out: Path = option(
        Group.FIRST,
        "The folder for the tables, the report and the saved results.",
        Path("covey-comparison"),
    )
    folds: int | None = option(
        Group.DESIGN, "The outer folds. By default 10, or 5 under protocol A."
    )
    repeats: int = option(Group.DESIGN, "How often the folds are drawn.", 1)
    trials: int | None = option(
        Group.TUNING,
        "The distinct settings that each search may try. By default 50 with the SVM, and all for "
        "a grid.",
    )
    runs: int = option(
        Group.TUNING,
        "How often each search is repeated, with another seed for the optimizer alone.",
        1,
    )
    protocol: str = option(
        Group.PUBLISHED,
        "C is nested cross-validation. A and B choose one setting for all folds, and are "
        "optimistic.",
        "C",
    )
    published: bool = option(
        Group.PUBLISHED,
        "Follow Rossi (2009): choose settings by error, and stop searches by iterations.",
        False,
    )
    variant: str | None = option(
        Group.PUBLISHED, "The inner folds and the trainings of each network, as in 10/10 or 1/1."
    )
    iterations: int | None = option(Group.PUBLISHED, "Replaces the published number of iterations.")


# For the doors that respell the flags in a message.
BY_FLAG = {
    own.flag: own
    for options in (PredictOptions, ValidateOptions, FitOptions)
    for own in options.declared().values()
}
