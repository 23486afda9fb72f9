"""The files of a results folder, and which of them have a row for each patient."""

from collections.abc import Iterable
from typing import NamedTuple

from covey._files import MARKS_FILE, PAGE

SUMMARY = "summary.json"
DETAILS = "details.json"
MANUSCRIPT = "manuscript.docx"
MODEL = "model.covey"
PREDICTIONS = "predictions.csv"
FORMULA = "formula.csv"
CALCULATOR = "calculator.html"
GUIDE = "what-to-share.txt"
ORIGIN = ".covey-study.json"
STORE = "results.sqlite"
BUDGET = ".covey-budget.json"

_PER_PATIENT = {
    PREDICTIONS: "each row's outcome and held-out prediction",
    "misclassified.csv": "the rows that the model got wrong most often",
    DETAILS: "the same predictions, from which the report is drawn",
    MARKS_FILE: "marks by which validate and predict recognise the model's own patients",
    STORE: "a cache of predictions, which lets a run resume",
}
_TABLES = """
    baseline calibration characteristics classes coefficients confusion cut-offs development errors
    flow follow-up likelihood-ratios metrics over-time populations proportional-hazards risk-groups
    sample-size sites subgroups
"""
OF_A_FORMULA = FORMULA, CALCULATOR, MANUSCRIPT


class Kind(NamedTuple):
    """A set of files. Its `head` tells one study from another; `names` are those it may have."""

    name: str
    head: str
    names: tuple[str, ...]


RUN = Kind(
    "run",
    SUMMARY,
    (
        *(SUMMARY, PAGE, MODEL, GUIDE, "signature.csv", "features.csv"),
        *(name for name in _PER_PATIENT if name != STORE),
        *(f"tables/{name}.csv" for name in _TABLES.split()),
        *OF_A_FORMULA,
    ),
)
COMPARISON = Kind(
    "comparison",
    "comparison.json",
    (
        *("comparison.json", "comparison.csv", "comparison.tex", PAGE),
        *("folds.csv", "pairs.csv", "standings.csv", "grids.csv"),
    ),
)


def shareable(names: Iterable[str], *, with_ids: bool, model: bytes | None) -> list[str]:
    """Those of a run's files that hold no patient."""
    from covey.fitted import may_hold_patients

    private = {*_PER_PATIENT, ORIGIN, GUIDE}
    private |= {PAGE} if with_ids else set()
    private |= {MODEL, FORMULA, CALCULATOR} if model and may_hold_patients(model) else set()
    return sorted(set(names) - private)


def guide(names: Iterable[str], safe: list[str]) -> str:
    """The text that says which files may leave the folder."""
    rare = "it comes from an earlier release, so it may name a category of one patient"
    reasons = _PER_PATIENT | {
        PAGE: "it names single rows, as --ids asked",
        MODEL: "this kind of model may hold rows or cells of the table",
        SUMMARY: rare,
        FORMULA: rare,
        CALCULATOR: rare,
    }
    private = [name for name in reasons if name in {*names, STORE} and name not in safe]
    shown = dict.fromkeys(name.partition("/")[0] + "/" * ("/" in name) for name in safe)
    return "\n".join(
        [
            "KEEP WITH THE DATA. These have a row for each patient, or may give one away:",
            *(f"  {name:<20}{reasons[name]}" for name in private),
            f"  {'earlier-*/':<20}what was moved aside, if anything was",
            "",
            "SAFE TO SHARE. These hold no patient:",
            *(f"  {name}" for name in shown),
            "",
        ]
    )
