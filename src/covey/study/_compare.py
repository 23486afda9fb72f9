"""Several models on the same folds of one or more tables, and their folder."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from covey._options import CompareOptions
from covey.comparison import Comparison, Design, Plan, about, name_datasets, read_contenders
from covey.data import csv_text
from covey.study._folder import files_among, write_set
from covey.study._names import COMPARISON, PAGE
from covey.study._progress import Watcher
from covey.study._reading import read_labelled
from covey.study._workspace import store_path, workers, workspace


def compare_models(data: Sequence[Path], options: CompareOptions, watch: Watcher) -> Comparison:
    design = Design.checked(
        protocol=options.protocol,
        variant=options.variant,
        published=options.published,
        n_runs=options.runs,
        n_trials=options.trials,
        max_iter=options.iterations,
        selection=options.selection,
        random_state=options.seed,
    )
    names = [name.strip() for part in options.model for name in part.split(",")]
    contenders = read_contenders(names, design)
    datasets = name_datasets(data)
    for name, path in datasets.items():
        with about(name):
            datasets[name] = read_labelled(path, options)
    folds: dict[str, Any] = {"cv": options.folds, "n_repeats": options.repeats}
    plan = Plan(contenders, datasets, design, positive=options.positive, **folds)
    out, inputs = options.out, files_among(*data, options.labels)
    with workspace(out, COMPARISON, COMPARISON.names, inputs), workers(options) as n_jobs:
        store = store_path(out, options.store)
        result = plan.run(store=store, n_jobs=n_jobs, progress=partial(watch, "fitting"))
        write_set(out, _contents(result), inputs, kind=COMPARISON)
    return result


def _contents(result: Comparison) -> dict[str, bytes]:
    from covey.report import render_comparison

    tables = ("folds", "pairs", "standings", "grids")
    contents = {
        COMPARISON.head: result._json(),
        "comparison.csv": result.to_csv(),
        "comparison.tex": result.to_latex(),
        **{f"{name}.csv": csv_text(getattr(result, name)) for name in tables},
        PAGE: render_comparison(result),
    }
    return {name: text.encode() for name, text in contents.items()}
