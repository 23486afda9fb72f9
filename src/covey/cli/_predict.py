"""``covey predict``."""

import sys
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import covey
from covey._errors import CoveyWarning
from covey._files import write_text
from covey.cli._options import FIRST, ReadOptions
from covey.cli._output_set import settle, spare_inputs
from covey.cli._terminal import print_data

if TYPE_CHECKING:
    import numpy as np

    from covey.data import Dataset


def predict(
    model: Path,
    data: Path,
    /,
    *,
    out: Annotated[Path | None, FIRST] = None,
    target: Annotated[str | None, FIRST] = None,
    reading: ReadOptions | None = None,
) -> None:
    """Predict the class of each row of a table. With labels, also say how well that went.

    ```
    covey predict run/model.covey new-patients.csv --out risks.csv
    ```

    Parameters
    ----------
    model
        The model.covey that 'covey fit' wrote.
    data
        The table. Its columns are matched by name, in any order.
    out
        The CSV file to write. By default, the predictions are printed.
    target
        The column of true labels, if it is not named as in training.
    """
    import pandas as pd

    from covey.cli._outputs import with_ids
    from covey.data import as_fitted, csv_text
    from covey.models import CoveyClassifier, predict_rows

    reading = reading or ReadOptions()
    spare_inputs([out] if out else [], [model, data, reading.labels])
    settle(model.parent)
    fitted = covey.load(model)
    if isinstance(fitted, CoveyClassifier):
        fitted.n_jobs = -1
    dataset = reading.read_for(fitted, data, target=target)
    for finding in dataset.findings:
        warnings.warn(finding.worded(private=True), CoveyWarning, stacklevel=1)

    X = as_fitted(fitted, dataset.X)
    arrays = predict_rows(fitted, X, fitted.classes_)
    parts = [pd.Series(fitted.classes_[arrays["predicted"]], name="prediction")]
    if hasattr(fitted, "predict_proba"):
        names = [f"probability_{name}" for name in fitted.classes_]
        parts.append(pd.DataFrame(arrays["scores"], columns=names))
    table = pd.concat(parts, axis=1)
    if dataset.recipe["has_empty_rows"]:  # only then, as programs may take columns by position
        table.insert(0, "row", table.index + 1)
    text = csv_text(with_ids(table, dataset.ids))
    if out is None:
        print_data(text)
    else:
        write_text(out, text)
        print(f"Wrote {len(X):,} predictions to {out}.", file=sys.stderr)
    if validation := _validation(fitted, dataset, **arrays):
        print(validation, file=sys.stderr if out is None else sys.stdout)


def _validation(model: Any, data: "Dataset", predicted: "np.ndarray", scores: "np.ndarray") -> str:
    import numpy as np

    from covey.data import counted, positive_of, quoted
    from covey.stats import ACCURACY, METRICS, ClassPredictions, summarise

    classes, positive = model.classes_.tolist(), positive_of(model)
    labels = _class_numbers(data, classes)
    rows = labels >= 0
    if not rows.any():
        return ""
    # The last class stands for all that the model does not know, and is never predicted.
    predictions = ClassPredictions.of_one_model(
        labels,
        predicted,
        np.pad(scores, [(0, 0), (0, 1)]),
        positive=positive,
        groups=None if data.groups is None else data.groups.fillna("").to_numpy(str),
        has_probabilities=hasattr(model, "predict_proba"),
    ).subset(rows)
    of_class = "" if positive is None else f" (positive class: {quoted(classes[positive])})"
    lines = [f"External validation on {counted(rows.sum(), 'labelled row')}{of_class}"]
    for name, metric in summarise(predictions).items():
        low, high = metric.interval
        figures = f"{metric.estimate:.3f}  (95% interval {low:.3f} to {high:.3f})"
        shown = "undefined on these rows" if np.isnan(metric.estimate) else figures
        words = METRICS[name].words
        words = words if len(words) < 19 else name.upper()
        lines.append(f"  {words:<19}{shown}")
    lines.append(
        f"Always guessing the largest class has an accuracy of "
        f"{ACCURACY.chance_level(predictions):.3f}. These figures flatter if "
        "any of the rows, or their subjects, were in the training data. For calibration and a "
        "report, use covey validate."
    )
    return "\n".join(lines)


def _class_numbers(data: "Dataset", classes: list[Any]) -> "np.ndarray":
    """Each row's position in `classes`: -1 without a label, and one past the end if unknown."""
    import numpy as np

    from covey.data import class_numbers, listing

    if data.y is None:
        return np.full(len(data.X), -1)
    labels, unknown = class_numbers(data.y, classes)
    knows_some = bool(((labels >= 0) & (labels < len(classes))).any())
    if unknown:
        outcome = "their rows count as errors" if knows_some else "there are no metrics"
        warnings.warn(
            f"The model does not know the labels {listing(unknown)}, so {outcome}. Its classes "
            f"are {listing(classes, 10)}.",
            CoveyWarning,
            stacklevel=1,
        )
    return labels if knows_some else np.full(len(data.X), -1)
