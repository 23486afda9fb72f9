"""``covey compare``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from covey.cli._options import (
    DESIGN,
    FIRST,
    MACHINE,
    PUBLISHED,
    SIGNATURE,
    TUNING,
    Flag,
    Label,
    ReadOptions,
    Words,
)
from covey.cli._output_set import write_set
from covey.cli._terminal import progress
from covey.cli._workspace import store_path, workspace

if TYPE_CHECKING:
    from covey.comparison import Comparison


def compare(
    *data: Path,
    model: Annotated[Words, FIRST],
    target: Annotated[str | None, FIRST] = None,
    positive: Annotated[Label, FIRST] = None,
    groups: Annotated[str | None, FIRST] = None,
    out: Annotated[Path, FIRST] = Path("covey-comparison"),
    selection: Annotated[str, SIGNATURE] = "auto",
    folds: Annotated[int | None, DESIGN] = None,
    repeats: Annotated[int, DESIGN] = 1,
    seed: Annotated[int, DESIGN] = 0,
    trials: Annotated[int | None, TUNING] = None,
    runs: Annotated[int, TUNING] = 1,
    protocol: Annotated[str, PUBLISHED] = "C",
    published: Annotated[Flag, PUBLISHED] = False,
    variant: Annotated[str | None, PUBLISHED] = None,
    iterations: Annotated[int | None, PUBLISHED] = None,
    jobs: Annotated[int, MACHINE] = -1,
    scheduler: Annotated[str | None, MACHINE] = None,
    store: Annotated[str | None, MACHINE] = None,
    reading: ReadOptions | None = None,
) -> None:
    """Compare models, or one model under several optimizers, on the same folds.

    ```
    covey compare a.csv b.csv --model auto --model lasso --model j48
    covey compare a.csv --model svm:gp --model svm:default --runs 10
    ```

    Parameters
    ----------
    data
        One or more labelled tables.
    model
        A model of covey fit, such as auto or j48. Repeat the option for each. A single tuned
        family may add an optimizer or default, as in svm:pso, svm:grid and svm:default.
    target
        The column of labels. By default the last.
    groups
        A column, such as the patient, whose equal rows must stay in one fold. By default an id
        that repeats; 'none' says that the rows are unrelated.
    protocol
        C is nested cross-validation. A and B choose one setting for all folds, and are optimistic.
    runs
        How often each search is repeated, with another seed for the optimizer alone.
    trials
        The distinct settings that each search may try. By default 50 with the SVM, and all for
        a grid.
    folds
        The outer folds. By default 10, or 5 under protocol A.
    repeats
        How often the folds are drawn.
    variant
        The inner folds and the trainings of each network, as in 10/10 or 1/1.
    published
        Follow Rossi (2009): choose settings by error, and stop searches by iterations.
    iterations
        Replaces the published number of iterations.
    selection
        How genes are ranked: auto (bss_wss on wide tables), bss_wss, tnom or none.
    positive
        The positive one of two classes. By default as the names say, or else the rarer.
    seed
        The same seed gives the same answer.
    jobs
        Worker processes; -1 is one for each available core.
    scheduler
        The address of a Dask scheduler, whose workers then do the fitting.
    store
        The file or folder for the cache that lets a run resume, or none. By default --out.
    out
        The folder for the tables, the report and the saved results.
    """
    from covey.comparison import Design, Plan, about, name_datasets, read_contenders

    design = Design.checked(
        protocol=protocol,
        variant=variant,
        published=published,
        n_runs=runs,
        n_trials=trials,
        max_iter=iterations,
        selection=selection,
        random_state=seed,
    )
    contenders = read_contenders(
        [name.strip() for part in model for name in part.split(",")], design
    )
    datasets = name_datasets(data)
    for name, path in datasets.items():
        with about(name):
            datasets[name] = (reading or ReadOptions()).read(path, target=target, groups=groups)
    plan = Plan(contenders, datasets, design, cv=folds, n_repeats=repeats, positive=positive)
    inputs = *data, reading.labels if reading else None
    with workspace(out, inputs, kind="comparison", jobs=jobs, scheduler=scheduler) as n_jobs:
        with progress("Comparing") as advance:
            result = plan.run(store=store_path(out, store), n_jobs=n_jobs, progress=advance)
        write_set(out, _contents(result), inputs, kind="comparison")
    print(result)
    print(f"\nThe report is {out / 'report.html'}. The tables are beside it, as CSV and LaTeX.")


def _contents(result: "Comparison") -> dict[str, bytes]:
    from covey.comparison import FILE_NAME
    from covey.data import csv_text
    from covey.report import PAGE, render_comparison

    tables = ("folds", "pairs", "standings", "grids")
    contents = {
        FILE_NAME: result._json(),
        "comparison.csv": result.to_csv(),
        "comparison.tex": result.to_latex(),
        **{f"{name}.csv": csv_text(getattr(result, name)) for name in tables},
        PAGE: render_comparison(result),
    }
    return {name: text.encode() for name, text in contents.items()}
