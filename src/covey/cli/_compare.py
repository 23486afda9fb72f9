"""``covey compare``."""

from pathlib import Path
from typing import Any

from covey import study
from covey._errors import CoveyError
from covey._options import CompareOptions
from covey.cli._options import taking
from covey.cli._prompts import prompting
from covey.cli._terminal import watching


@taking(CompareOptions)
def compare(*data: Path, **keywords: Any) -> None:
    """Compare models, or one model under several optimizers, on the same folds.

    ```
    covey compare a.csv b.csv --model auto --model lasso --model j48
    covey compare a.csv --model svm:gp --model svm:default --runs 10
    ```

    Parameters
    ----------
    data
        One or more labelled tables.
    """

    def attempt(options: CompareOptions) -> object:
        with watching() as watch:
            return study.compare_models(data, options, watch)

    options = CompareOptions.of(keywords)
    if not options.model:
        raise CoveyError("Name the models to compare with --model, once for each.")
    print(prompting(attempt, options, "compare", *data))
    page = options.out / "report.html"
    print(f"\nThe report is {page}. The tables are beside it, as CSV and LaTeX.")
