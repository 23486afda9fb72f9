"""``covey fit``."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from covey._errors import CoveyError
from covey._findings import done
from covey._model_names import model_help
from covey.cli._options import (
    CUT_OFF,
    DESIGN,
    FIRST,
    MACHINE,
    QUESTIONS,
    SHARING,
    SIGNATURE,
    TUNING,
    Flag,
    Label,
    ReadOptions,
    Words,
)
from covey.cli._terminal import progress, shell_line
from covey.cli._workspace import BUDGET, store_path, workspace

# Above this many rows five folds estimate as well as ten, in half the time.
PLENTIFUL_ROWS = 5000
SCREEN_LINES = 24


def fit(
    data: Path,
    /,
    *,
    target: Annotated[str | None, FIRST] = None,
    positive: Annotated[Label, FIRST] = None,
    groups: Annotated[str | None, FIRST] = None,
    model: Annotated[str, Parameter(help=model_help()), FIRST] = "auto",
    out: Annotated[Path, FIRST] = Path("covey-run"),
    metric: Annotated[str, CUT_OFF] = "accuracy",
    threshold: Annotated[float | None, CUT_OFF] = None,
    sensitivity: Annotated[float | None, CUT_OFF] = None,
    specificity: Annotated[float | None, CUT_OFF] = None,
    baseline: Annotated[Words, QUESTIONS] = (),
    site: Annotated[str | None, QUESTIONS] = None,
    by: Annotated[str | None, QUESTIONS] = None,
    max_features: Annotated[int | None, SIGNATURE] = None,
    covariates: Annotated[Words, SIGNATURE] = (),
    selection: Annotated[str, SIGNATURE] = "auto",
    folds: Annotated[int | None, DESIGN] = None,
    repeats: Annotated[int | None, DESIGN] = None,
    permutations: Annotated[int, DESIGN] = 0,
    seed: Annotated[int, DESIGN] = 0,
    trials: Annotated[int | None, TUNING] = None,
    time_limit: Annotated[float | None, TUNING] = None,
    optimizer: Annotated[str, TUNING] = "auto",
    no_ids: Annotated[Flag, SHARING] = False,
    jobs: Annotated[int, MACHINE] = -1,
    scheduler: Annotated[str | None, MACHINE] = None,
    store: Annotated[str | None, MACHINE] = None,
    reading: ReadOptions | None = None,
) -> None:
    """Tune a classifier, estimate its performance by nested cross-validation, and save both.

    ```
    covey fit patients.csv --target outcome --out run
    covey fit patients.csv --model lasso --sensitivity 0.9 --baseline age,sex
    covey fit counts.tsv --labels samples.csv --log-cpm --max-features 15
    ```

    Parameters
    ----------
    data
        The labelled table.
    target
        The column of labels. By default the last.
    groups
        A column, such as the patient, whose equal rows must stay in one fold. By default an id
        that repeats; 'none' says that the rows are unrelated.
    optimizer
        auto, gp, pso, aco, csa, ga, random or grid. It matters only where there are fewer trials
        than settings.
    trials
        The most settings of the hyperparameters to try in each family; 1 is no tuning.
    time_limit
        Seconds to aim for. They are turned into a number of trials before the first fold.
    selection
        How genes are ranked: auto (bss_wss on wide tables), bss_wss, tnom or none.
    max_features
        The most columns that the model may read, besides the covariates: a short signature.
    covariates
        Columns, also of the sample sheet, that are always in the model. Put commas between names.
    metric
        The headline and the decision rule: accuracy, balanced_accuracy, roc_auc or f1.
    positive
        The positive one of two classes. By default as the names say, or else the rarer.
    threshold
        The cut-off: the risk from which a row is called positive. By default 0.5 for accuracy.
    sensitivity
        Choose the cut-off, inside each fold, that finds this share of the positive rows.
    specificity
        Choose the cut-off, inside each fold, that clears this share of the negative rows.
    baseline
        Columns, such as age,sex or an existing score, whose logistic model is the one to beat.
    site
        A column of hospitals or centres, each of which is also left out in turn. It is no feature.
    by
        A column, such as sex, each of whose values gets its own figures.
    folds
        The outer folds. By default 10, or 5 above 5,000 rows.
    repeats
        How often the folds are drawn. By default 3 up to 500 rows, 2 up to 1,000, else 1.
    permutations
        How often to repeat everything on shuffled labels, for a p-value.
    seed
        The same seed gives the same answer. Trying seeds until the figure is good flatters it.
    jobs
        Worker processes; -1 is one for each available core.
    scheduler
        The address of a Dask scheduler, whose workers are then used instead.
    store
        The file or folder for the cache that lets a run resume, or none. By default --out.
    out
        The folder for the model, the report and the other results.
    no_ids
        Leave the misclassified rows and their ids out of the report, for sharing.
    """
    from covey.cli._outputs import preloading_report, write_outputs
    from covey.cli._signature import signature_lines, with_log_cpm_caveat
    from covey.data import task_of
    from covey.evaluation import Questions, evaluate_task, plain_words, saved_budget
    from covey.models import CoveyClassifier, check_estimator
    from covey.stats import ACCURACY, CutOff

    classifier = CoveyClassifier(
        model, metric=metric, optimizer=optimizer, n_trials=trials, selection=selection
    )
    check_estimator(classifier.set_params(max_features=max_features))
    cut_off = CutOff.of(threshold=threshold, sensitivity=sensitivity, specificity=specificity)
    if trials is not None and time_limit is not None:
        raise CoveyError("--trials and --time-limit both set the budget. Give one of them.")
    aside = {"baseline": baseline, "site": site, "by": by}
    read = (reading or ReadOptions()).read(
        data, target=target, groups=groups, covariates=covariates, aside=aside
    )
    task = task_of(read, positive, n_folds=folds or 10, by_accuracy=metric == ACCURACY.name)
    task = with_log_cpm_caveat(task, model, max_features)
    classifier.set_params(covariates=task.recipe["covariates"] or None)
    groups = None if read.groups is None else str(read.groups.name)
    questions = Questions.of_file(read, task)
    if cut_off:
        cut_off.check(task.labels, task.outcome.positive)
    del read  # the largest tables must not be held twice
    check_estimator(classifier, len(task))
    if folds is None and len(task) > PLENTIFUL_ROWS:
        folds = 5
        text = "Using 5 folds, not 10, as rows are plentiful. Set their number with --folds."
        task = replace(task, findings=(*task.findings, done("five-folds", text)))

    inputs = data, reading.labels if reading else None
    with workspace(out, inputs, jobs=jobs, scheduler=scheduler) as n_jobs:
        design: dict[str, Any] = {
            "cv": 10 if folds is None else folds,
            "n_repeats": repeats,
            "n_permutations": permutations,
            "random_state": seed,
            "n_jobs": n_jobs,
        }
        if time_limit is not None:
            n_sites = len(questions.site.values) if questions.site else 0
            budget = saved_budget(out / BUDGET, time_limit, classifier, task, n_sites, **design)
            classifier.set_params(n_trials=budget)
        with progress("Fitting and testing") as advance:
            evaluation, fitted = evaluate_task(
                task,
                classifier,
                questions,
                cut_off=cut_off,
                store=store_path(out, store),
                with_model=True,
                progress=preloading_report(advance),
                **design,
            )
        summary = evaluation.summary()
        summary |= {"data": data.name, "target": str(task.recipe["target"]), "groups": groups}
        write_outputs(out, fitted, evaluation, summary, task, show_ids=not no_ids, inputs=inputs)
    ending = [
        *signature_lines(fitted, out),
        f"\nThe report is {out / 'report.html'}. For new rows:",
        "  " + shell_line("covey", "predict", out / "model.covey", "NEW_FILE"),
    ]
    closing = "\n".join(ending)
    print(plain_words(summary, SCREEN_LINES - len(closing.splitlines())), closing, sep="\n")
