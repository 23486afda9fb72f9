"""A comparison in words and rounded figures, which the terminal, LaTeX and the page all show."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from covey.comparison._tables import ALPHA

if TYPE_CHECKING:
    from covey.comparison._result import Comparison

_LEAKS = {
    "A": "Protocol A chooses one setting for all rotations, so each test row was a validation row.",
    "B": "Protocol B chooses one setting for all outer folds, so each test row helped choose it.",
}
ERRORS_NOTE = (
    "Errors are in percent, with their standard deviation over the folds in brackets. The "
    "validation rows chose the setting, so their error flatters. The balanced error is the test "
    "error with all classes weighted alike. Settings are the distinct ones tried. Seconds are for "
    "one fold; searches that share fits are charged the mean cost of a setting."
)
PAIRS_NOTE = (
    "Corrected paired t-tests of the folds' test errors, averaged over any runs, with Holm's "
    "adjustment within each data set, at the 5% level. A tie does not show equality."
)
GRIDS_NOTE = (
    "The lowest, median and highest error over the settings of a grid, in percent, and the mean "
    "correlation of the two errors within a fold. The lowest test error was picked with hindsight, "
    "so it flatters."
)


class TextTable(NamedTuple):
    """A table of text. The columns at the positions `words` are aligned left."""

    header: Sequence[str]
    rows: list[list[str]]
    words: tuple[int, ...] = (0,)


def caution(result: "Comparison") -> str:
    """Empty under protocol C."""
    if not result.optimistic:
        return ""
    leak = _LEAKS[result._document["design"]["protocol"]]
    return f"These figures are optimistic. {leak} Use protocol C for a figure to report."


def design_words(result: "Comparison") -> str:
    design = result._document["design"]
    nested = "" if result.optimistic else ", nested cross-validation"
    words = f"Protocol {result._protocol}{nested}, with seed {design['seed']}."
    if design["families"]:
        rule = "error, as published" if design["published"] else "calibrated log-loss"
        words += f" Settings are chosen by {rule}."
        if design["n_inner_folds"]:
            words += f" The variant is {design['n_inner_folds']}/{design['n_trainings']}."
        if (n_runs := result.folds["run"].max()) > 1:
            words += f" Each optimizer is run {n_runs} times."
    return words


def dataset_words(dataset: dict[str, Any]) -> str:
    groups = f" in {dataset['n_groups']:,} groups" if dataset["n_groups"] else ""
    positive = "" if dataset["positive"] is None else f" (positive: {dataset['positive']})"
    repeats = f", drawn {dataset['n_repeats']} times" if dataset["n_repeats"] > 1 else ""
    return (
        f"{dataset['n_rows']:,} rows{groups}, {dataset['n_features']:,} features, "
        f"{len(dataset['classes'])} classes{positive}; {dataset['n_folds']} folds{repeats}"
    )


def errors(result: "Comparison", dataset: str) -> TextTable:
    """Columns that apply to no model are left out."""
    table = _of(result.table, dataset)
    columns = {
        "Model": table["model"],
        "Validation error": map(_with_spread, table["validation_error"], table["validation_sd"]),
        "Test error": map(_with_spread, table["test_error"], table["test_sd"]),
        "SD over runs": map(_percent, table["test_run_sd"]),
        "Balanced error": map(_percent, 1 - table["balanced_accuracy"]),
        "AUC": (_figure(auc, ".3f") for auc in table["auc"]),
        "Settings": (_figure(count, ".0f") for count in table["n_settings"]),
        "Seconds": (_figure(time, ".3f" if time < 1 else ".1f") for time in table["seconds"]),
    }
    filled = {name: cells for name, column in columns.items() if any(cells := list(column))}
    return TextTable(list(filled), [list(row) for row in zip(*filled.values(), strict=True)])


def chosen(result: "Comparison", dataset: str) -> TextTable:
    table = _of(result.table, dataset)
    rows = [[row.model, row.chosen] for row in table.itertuples() if row.chosen]
    return TextTable(["Model", "Chosen values"], rows, (0, 1))


def pairs(result: "Comparison", dataset: str) -> TextTable:
    rows = [
        [
            row.first,
            row.second,
            _figure(100 * row.difference, "+z.1f"),
            _figure(row.statistic, "z.2f"),
            _p_value(row.p_value),
            _p_value(row.p_holm),
            "tie" if pd.isna(row.winner) else row.winner,
        ]
        for row in _of(result.pairs, dataset).itertuples()
    ]
    return TextTable(
        ["First", "Second", "Difference", "t", "p", "Holm p", "Better"], rows, (0, 1, 6)
    )


def standings(result: "Comparison") -> TextTable:
    n_columns = 5 if result.friedman else 4
    rows = [
        [row.model, str(row.wins), str(row.ties), str(row.losses), f"{row.mean_rank:.2f}"]
        for row in result.standings.itertuples()
    ]
    header = ["Model", "Wins", "Ties", "Losses", "Mean rank"]
    return TextTable(header[:n_columns], [row[:n_columns] for row in rows if len(rows) > 1])


def grids(result: "Comparison", dataset: str) -> TextTable:
    rows = [
        [
            row["model"],
            *(
                " / ".join(_percent(row[f"{kind}_{end}"]) for end in ("min", "median", "max"))
                for kind in ("validation", "test")
            ),
            _figure(row["correlation"], ".3f"),
        ]
        for row in _of(result.grids, dataset).to_dict("records")
    ]
    return TextTable(["Whole grid", "Validation error", "Test error", "Correlation"], rows)


def verdict(result: "Comparison") -> str:
    """What the tests allow one to say. Empty for a single model."""
    if result.friedman is None or result.nemenyi is None:
        n_found, n_pairs = result.pairs["winner"].count(), len(result.pairs)
        if not n_found:
            return "No difference in test error is significant." if n_pairs else ""
        return " ".join(
            f"{winner} has a significantly lower test error than {', '.join(_beaten(own))}."
            for winner, own in result.pairs.groupby("winner", sort=False)
        )
    friedman, nemenyi = result.friedman, result.nemenyi
    words = (
        f"Over {len(result.datasets)} data sets, Friedman's test "
        f"{'finds' if friedman.p_value < ALPHA else 'does not show'} that the models differ "
        f"(Iman-Davenport F = {friedman.statistic:.2f}, p = {friedman.p_value:.2g}). "
        f"Nemenyi's critical difference in mean rank is {nemenyi.critical_difference:.2f}."
    )
    for rank, model in sorted(zip(nemenyi.mean_ranks, result.models, strict=True)):
        behind = nemenyi.mean_ranks - rank > nemenyi.critical_difference
        if friedman.p_value < ALPHA and behind.any():
            words += f" {model} ranks ahead of {', '.join(pd.Series(result.models)[behind])}."
    return words


def _beaten(won: pd.DataFrame) -> pd.Series:
    return won["first"].where(won["first"] != won["winner"], won["second"])


def _of(table: pd.DataFrame, dataset: str) -> pd.DataFrame:
    return table[table["dataset"] == dataset]


def _figure(value: float, form: str) -> str:
    return "" if pd.isna(value) else format(value, form)


def _percent(share: float) -> str:
    return _figure(100 * share, ".1f")


def _with_spread(error: float, deviation: float) -> str:
    return "" if pd.isna(error) else f"{_percent(error)} ({_percent(deviation)})"


def _p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"
