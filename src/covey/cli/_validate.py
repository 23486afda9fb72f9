"""``covey validate``."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import covey
from covey._errors import CoveyError
from covey.cli._options import DESIGN, FIRST, QUESTIONS, SHARING, Flag, ReadOptions
from covey.cli._output_set import settle
from covey.cli._workspace import workspace


def validate(
    model: Path,
    data: Path,
    /,
    *,
    target: Annotated[str | None, FIRST] = None,
    groups: Annotated[str | None, FIRST] = None,
    recalibrate: Annotated[Flag, FIRST] = False,
    out: Annotated[Path, FIRST] = Path("covey-validation"),
    site: Annotated[str | None, QUESTIONS] = None,
    by: Annotated[str | None, QUESTIONS] = None,
    seed: Annotated[int, DESIGN] = 0,
    no_ids: Annotated[Flag, SHARING] = False,
    reading: ReadOptions | None = None,
) -> None:
    """Assess a saved model on a new labelled file: an external validation, with its own report.

    ```
    covey validate run/model.covey other-hospital.csv --recalibrate --out check
    ```

    Parameters
    ----------
    model
        The model.covey that 'covey fit' wrote. It is not changed.
    data
        The new table. Its columns are matched by name, in any order.
    target
        The column of true labels, if it is not named as in training.
    groups
        A column, such as the patient, whose equal rows are related. By default that of training,
        or an id that repeats; 'none' says that the rows are unrelated.
    site
        A column of hospitals or centres. Each gets its own figures, and their AUCs are pooled.
    by
        A column, such as sex, each of whose values gets its own figures.
    recalibrate
        Also write a model with a new intercept and slope, cross-validated on the new file.
    seed
        Draws the folds that test a recalibration.
    out
        The folder for the report and the other results.
    no_ids
        Leave the misclassified rows and their ids out of the report, for sharing.
    """
    from covey.cli._outputs import write_outputs
    from covey.data import Expected, task_for
    from covey.evaluation import Questions, plain_words, validate_task

    reading = reading or ReadOptions()
    settle(model.parent)
    fitted = covey.load(model)
    if _holds_development(out):
        raise CoveyError(
            f"{out} holds a fitted model, and a validation there would replace it and its results. "
            "Choose another folder with --out."
        )
    baseline = getattr(fitted, "baseline_", None)
    dataset = reading.read_for(
        fitted,
        data,
        target=target,
        groups=groups,
        aside={"site": site, "by": by},
        baseline=baseline and Expected.of(baseline),
    )
    task = task_for(fitted, dataset, groups_from_ids=groups is None)
    questions = Questions.of_file(dataset, task)
    inputs = model, data, reading.labels
    with workspace(out, inputs):
        evaluation = validate_task(
            task, fitted, questions, baseline, recalibrate=recalibrate, random_state=seed
        )
        summary = evaluation.summary() | {"data": data.name}
        summary |= {name: task.recipe[name] for name in ("target", "groups")}
        updated = evaluation.recalibrated.model if evaluation.recalibrated else None
        write_outputs(out, updated, evaluation, summary, task, show_ids=not no_ids, inputs=inputs)
    print(plain_words(summary))
    print(f"\nThe report is {out / 'report.html'}.")
    if updated is not None:
        print(f"The recalibrated model is {out / 'model.covey'}.")


def _holds_development(folder: Path) -> bool:
    """An earlier validation's recalibrated model is made again in a moment, but a fit's is not."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        if json.loads((folder / "summary.json").read_bytes())["procedure"]["external"]:
            return False
    return (folder / "model.covey").exists()
