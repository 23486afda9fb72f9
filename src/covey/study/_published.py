"""Somebody else's model, as a formula or a column of its risks, and the rows that test it."""

import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey._files import is_path
from covey._findings import Answer, Finding, OpenQuestions, ask, done, question
from covey._options import ValidateOptions
from covey._outcome import Outcome, outcome_of_file
from covey.data import (
    Dataset,
    counted,
    fenced,
    is_numeric,
    listing,
    match_values,
    quoted,
    read_cells,
)
from covey.fitted import Model, Published, as_estimator
from covey.study._reading import Table, read_labelled, row_numbers

_ZIPPED_WORKBOOKS = ".xlsx", ".xlsm", ".xlsb", ".ods"  # a model's file is a zip too


def is_formula(model: Any) -> bool:
    """Whether `model` is the path of a table. A damaged model.covey is none."""
    if not (is_path(model) and (path := Path(model)).is_file()) or path.suffix == ".covey":
        return False
    return path.suffix.lower() in _ZIPPED_WORKBOOKS or not zipfile.is_zipfile(path)


def read_published(
    path: Path | None, data: Table, options: ValidateOptions
) -> tuple[Any, Dataset, np.ndarray]:
    """The formula at `path`, or else the column ``options.risk``, as a model.

    Also the rows that it can predict, and the numbers of all that were read.
    """
    paper = Published.of(read_cells(path, options.encoding), path) if path else None
    role, columns = ("formula", paper.columns) if paper else ("risk", [options.risk])
    source = f"the formula in {path.name}" if path else f"the column {quoted(options.risk)}"
    if paper and paper.reads_log_cpm:
        options = replace(options, log_cpm=True)
    if paper and paper.pooled_columns:
        options = replace(options, nominal=(*options.nominal, *paper.pooled_columns))
    dataset = read_labelled(data, options, aside={role: columns} | options.columns_aside())
    assert dataset.y is not None
    X = _predictors(dataset, role)
    concerns = {*X.columns, dataset.y.name}
    findings = [own for own in dataset.findings if not own.columns or concerns & set(own.columns)]
    ask(findings)

    outcome = _outcome(dataset, paper, options)
    if paper is None:
        X = X / _unit_of_risks(X, dataset, outcome, options)
        paper = Published.of_column(X.columns[0], outcome.learning.risk_shape)
    else:
        X = _without_codes(X, findings)
    sums, schema, found = paper.formula(X)
    formula, link = outcome.learning.published(sums, replace(paper, event=options.positive))
    model = Model(
        outcome=outcome,
        names=X.columns.tolist(),
        schema=schema,
        predictor=formula,
        link=link,
        recipe=dataset.recipe | {"value_labels": {}, "published": source},
    )
    is_known = np.isfinite(formula.sums(schema.encode(X))).all(axis=1) & ~paper.lacks_a_value(X)
    findings += [*found, *_left_out(X, is_known)]
    aside = {name: own for name, own in dataset.aside.items() if name != role}
    unused = dataset.X.drop(columns=X.columns, errors="ignore")
    dataset = replace(dataset, X=X, _dropped=unused, aside=aside, findings=tuple(findings))
    rows = _rows(dataset, is_known)
    return as_estimator(model), rows, row_numbers(dataset)


def _outcome(dataset: Dataset, paper: Published | None, options: ValidateOptions) -> Outcome:
    """As ``covey fit`` would read it, but with the formula's class and horizon."""
    assert dataset.y is not None
    given = options.for_the_outcome()
    kind = outcome_of_file(dataset, options.outcome, **given)
    if paper and given["horizon"] is None and options.time:
        given["horizon"] = max((max(own) for own in paper.baseline.values()), default=None)
    values = dataset.y.dropna().unique().tolist()
    if paper and given["positive"] is None and len(paper.labels) == 1 and len(values) == 2:
        given["positive"] = next(
            (values[at] for at in match_values(paper.labels, values).values()), None
        )
    return kind.from_file(_rows(dataset, dataset.y.notna().to_numpy()), **given).outcome


def _predictors(dataset: Dataset, role: str) -> pd.DataFrame:
    """Only the columns that are features have been through --log-cpm."""
    X = dataset.aside[role].copy()
    if genes := X.columns.intersection(dataset.recipe.get("log_cpm") or ()).tolist():
        X[genes] = dataset.X[genes]
    return X


def _unit_of_risks(
    X: pd.DataFrame, dataset: Dataset, outcome: Outcome, options: ValidateOptions
) -> float:
    """1, or 100 for percentages."""
    name = X.columns[0]
    if not is_numeric(X).all():
        raise CoveyError(
            f"--risk needs a column of numbers, but {quoted(name)} holds "
            f"{listing(X[name].dropna().unique())}."
        )
    low, high = X[name].min(), X[name].max()
    if not outcome.learning.risk_shape:
        return 1.0
    unit = dataset.recipe.get("variables", {}).get(name, {}).get("unit")
    whole = 100.0 if options.percent or unit == "%" else 1.0
    if low >= 0 and high <= whole:
        return whole
    text = (
        f"{quoted(name)} holds numbers outside 0 to {whole:g}, so they are not risks as they "
        "stand. A score in points needs its paper's formula, as a formula.csv."
    )
    if low < 0 or high > 100:
        raise CoveyError(text)
    answer = Answer.of("They are percentages", percent=True)
    raise OpenQuestions([question("risk-scale", text, answer, columns=[name])])


def _without_codes(X: pd.DataFrame, findings: list[Finding]) -> pd.DataFrame:
    """A formula would take 999 for an age, and has no training rows that say otherwise."""
    numbers = X.loc[:, is_numeric(X)]
    bounded = fenced(numbers.to_numpy(float), np.ones(numbers.shape[1], bool))[0]
    is_code = numbers.notna() & np.isnan(bounded)
    if names := numbers.columns[is_code.any()].tolist():
        text = f"Codes such as 999, far from all other values, count as blank in {listing(names)}."
        findings.append(done("missing-codes", text, columns=names))
    return X.mask(is_code.reindex(columns=X.columns, fill_value=False))


def _left_out(X: pd.DataFrame, is_known: np.ndarray) -> list[Finding]:
    if is_known.all():
        return []
    blank = X.columns[X[~is_known].isna().any().to_numpy()]
    cause = f"a blank in {listing(blank)}" if len(blank) else "a value without a logarithm"
    if not is_known.any():
        raise CoveyError(f"No row can be predicted, as each has {cause}.")
    text = (
        f"Left out, as the model gives no prediction for {cause}: "
        f"{counted((~is_known).sum(), 'row')}. The figures hold only for rows like the others."
    )
    return [done("not-predicted", text, columns=list(blank), n_rows=int((~is_known).sum()))]


def _rows(dataset: Dataset, kept: np.ndarray) -> Dataset:
    return dataset._take(np.flatnonzero(kept))
