"""What ``covey fit`` says of a model on few columns."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from covey._findings import note
from covey.data import Task, counted, listing
from covey.models import family_named


def with_log_cpm_caveat(task: Task, model: str, max_features: int | None) -> Task:
    is_short = max_features is not None or family_named(model.lower()).has_formula
    if not (is_short and task.recipe.get("log_cpm")):
        return task
    caveat = (
        "With --log-cpm a sample's total needs every gene, so new files must hold them all, not "
        "only the signature. For an assay of a few genes, normalise the table yourself, by genes "
        "that the assay will hold too."
    )
    return replace(task, findings=(*task.findings, note("whole-matrix", caveat)))


def signature_lines(model: Any, folder: Path) -> Iterator[str]:
    if not hasattr(model, "signature_"):
        return
    names = model.signature_
    listed = f", strongest first: {listing(names, 15)}" * bool(names)
    yield f"\nThe model chose {counted(len(names), 'feature')}{listed}."
    equation = f"; the model as an equation: {folder / 'formula.csv'}" * hasattr(model, "formula_")
    yield f"How firm that list is: {folder / 'signature.csv'}{equation}"
