"""``covey fit``."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from covey import study
from covey._options import FitOptions, shell_line
from covey.cli._options import taking
from covey.cli._prompts import prompting
from covey.cli._terminal import watching

SCREEN_LINES = 24


@taking(FitOptions, out=Path("covey-run"))
def fit(data: Path, /, **keywords: Any) -> None:
    """Fit a model, estimate its performance by nested cross-validation, and save both.

    ```
    covey fit patients.csv --target outcome --out run
    covey fit patients.csv --model lasso --sensitivity 0.9 --baseline age,sex
    covey fit counts.tsv --labels samples.csv --log-cpm --max-features 15
    ```

    Parameters
    ----------
    data
        The labelled table.
    """

    def attempt(options: FitOptions) -> "study.Study":
        with watching() as watch:
            return study.fit_study(data, options, watch)

    finished, out = prompting(attempt, FitOptions.of(keywords), "fit", data), keywords["out"]
    ending = [
        *_signature_lines(finished.model, out),
        f"\nThe report is {out / 'report.html'}. For new rows:",
        "  " + shell_line("covey", "predict", out / "model.covey", "NEW_FILE"),
    ]
    closing = "\n".join(ending)
    text = f"{finished._report.words(SCREEN_LINES - len(closing.splitlines()))}\n{closing}"
    print(text if len(text.splitlines()) <= SCREEN_LINES else text.replace("\n\n", "\n"))


def _signature_lines(model: Any, folder: Path) -> Iterator[str]:
    from covey.data import counted, listing

    if (shares := model.fitted_.importance) is not None and shares.any():
        yield f"The features on which it rests, with their directions: {folder / 'features.csv'}"
    if not hasattr(model, "signature_"):
        return
    names = model.signature_
    listed = f", strongest first: {listing(names, 15)}" * bool(names)
    yield f"\nThe model chose {counted(len(names), 'feature')}{listed}."
    equation = f"; the model as an equation: {folder / 'formula.csv'}" * hasattr(model, "formula_")
    yield f"How firm that list is: {folder / 'signature.csv'}{equation}"
    if (treated := model.fitted_.abundances) and treated.normalises and names:
        yield (
            f"It normalises each sample by {len(treated.reference_columns):,} features, so new "
            "files need the whole matrix. For an assay of the signature alone: --normalise none"
        )
