"""The section on features: how steadily genes were selected, or how much columns matter."""

import numpy as np
import pandas as pd

from covey.charts import Axis, Chart, bar_chart
from covey.report._account import Account
from covey.report._contents import Cell, Section, Table
from covey.report._words import decimals, number, range_words, spaced
from covey.stats import selection_stability

_MOST_NAMED, _MOST_BARS, _MOST_COLUMNS = 100, 30, 15


def features_section(account: Account) -> Section | None:
    selected, records = selections(account), account.details.records
    rises = np.array([account.importance_of(own) for own in records if own.importance is not None])
    leads, tables = [], []
    if selected is not None and not records[0].panel:  # which has its own section
        leads.append(_stability_words(account, selected))
        tables.append(_genes(account, selected))
    if (leading := features_frame(account)) is not None:
        leads.append(
            "A feature's importance is its share of the squared changes in the final model's "
            "prediction for a typical row, as each feature in turn goes from one standard "
            "deviation below its mean to one above, or a category takes each of its values. "
            "Features that move together share it."
        )
        tables.insert(0, _leading(account, leading))
    if len(rises):
        leads.append(
            "Importance is how much worse the held-out predictions get when one column's values "
            "are replaced by those of random training rows. It shows what this model leans on, not "
            "what causes the outcome; columns that carry the same information can all look small."
        )
        tables.append(_importance(account, rises))
    if not account.summary.better_than_chance:
        leads.insert(0, "The model is not shown to beat chance, so what follows may all be noise.")
    if not tables:
        return None
    return Section("features", "Features", spaced(*leads), [tables], place="supplement")


def features_frame(account: Account) -> pd.DataFrame | None:
    """``features.csv``: the features on which a model of many rests most."""
    leading = account.details.final and account.details.final.leading
    if not (leading and leading.features):
        return None
    names = account.details.features
    lines = [(names[f.column], f.importance, account.direction(f)) for f in leading.features]
    return labelled(account, pd.DataFrame(lines, columns=["feature", "importance", "direction"]))


def labelled(account: Account, features: pd.DataFrame) -> pd.DataFrame:
    """With a last column of their labels, if the file gave any: a protein's gene, for example."""
    labels = features["feature"].map(account.label)
    return features if labels.equals(features["feature"]) else features.assign(label=labels)


def _leading(account: Account, features: pd.DataFrame) -> Table:
    first = features.head(_MOST_COLUMNS)
    rows: list[list[Cell | str]] = [
        [
            account.label(name),
            direction,
            Cell(f"{share:.1%}", bar=share / first["importance"].max()),
        ]
        for name, share, direction, *_ in first.itertuples(index=False)
    ]
    note = (
        f"These carry {first['importance'].sum():.0%} of the model, and features.csv has the first "
        f"{len(features)}. A direction is that of the feature on its own."
    )
    header = ["Feature", "Direction", "Importance"]
    return Table("What the final model rests on", header, rows, note, n_text_columns=2)


def selections(account: Account) -> np.ndarray | None:
    """Whether each outer fold selected each column. None if no fold left any out."""
    kept = [
        own.panel.chosen if own.panel else own.genes.columns if own.genes else []
        for own in account.details.records
        if own.panel or own.genes
    ]
    selected = np.zeros((len(kept), len(account.details.features)), bool)
    for fold, columns in zip(selected, kept, strict=True):
        fold[columns] = True
    return None if selected.all() else selected


def frequency_chart(account: Account, selected: np.ndarray) -> Chart:
    """Among equally frequent columns, those in the shortest lists come first."""
    counts, exclusiveness = selected.sum(axis=0), (1 / selected.sum(axis=1).clip(1)) @ selected
    order = np.lexsort((-exclusiveness, -counts))[: min(_MOST_BARS, np.count_nonzero(counts))]
    names = [account.details.features[column] for column in order]
    x = Axis("Share of folds that selected it", (0, 1))
    shares, title = counts[order] / len(selected), "The features selected most often"
    return bar_chart("gene-frequency", names, shares, x, alternative=title, title=title)


def _stability_words(account: Account, selected: np.ndarray) -> str:
    counts, chooser = selected.sum(axis=0), "the model"
    for record in account.details.records:
        if record.genes and len(record.searches) > 1:
            chooser = f"the blend's best {account.family(record.genes.family).noun}"
            break
    return (
        f"In each outer fold {chooser} kept {range_words(selected.sum(axis=1).tolist(), ',d')} of "
        f"the {selected.shape[1]:,} features. Of these, {np.count_nonzero(counts):,} were kept at "
        f"least once and {np.count_nonzero(counts == len(selected)):,} every time. The stability "
        f"index is {number(selection_stability(selected), '.2f')}, where 1 means the same features "
        "every time and 0 a random choice. Folds share most of their training rows, so even noise "
        "scores well above 0, and being selected often does not validate a feature."
    )


def _genes(account: Account, selected: np.ndarray) -> Table:
    """A line for each frequency, since many features tie."""
    counts, details = selected.sum(axis=0), account.details
    rows: list[list[Cell | str]] = []
    shown: list[int] = []
    for count in np.unique(counts[counts > 0])[::-1]:
        tied = np.flatnonzero(counts == count).tolist()
        listed = tied[: _MOST_NAMED - len(shown)]
        shown += listed
        text = ", ".join(details.features[column] for column in listed)
        if len(listed) < len(tied):
            text += f" and {len(tied) - len(listed):,} more"
        rows.append([f"{count} of {len(selected)}", Cell(text, is_long=True)])
        if len(shown) == _MOST_NAMED:
            break
    note = "Within a line, features stand in the order of the table."
    if final := details.final and details.final.genes:
        note += (
            f" The final model kept {len(final.columns):,}, among them "
            f"{len(set(shown) & set(final.columns))} of the {len(shown)} named here."
        )
    chart, header = frequency_chart(account, selected), ["Folds", "Features"]
    return Table("Selected most often", header, rows, note, n_text_columns=2, chart=chart)


def _importance(account: Account, rises: np.ndarray) -> Table:
    means = rises.mean(axis=0)
    order = np.argsort(-means, kind="stable")[:_MOST_COLUMNS]
    names = [account.details.features[column] for column in order]
    # Bars of noise must not look as long as bars of signal.
    full_bar = max(means.max(), 0.05)
    form = f",.{decimals((0, full_bar)) + 1}f"
    rows: list[list[Cell | str]] = [
        [
            name,
            Cell(number(means[column], form), bar=max(means[column], 0) / full_bar),
            f"{np.count_nonzero(rises[:, column] > 0)} of {len(rises)}",
        ]
        for name, column in zip(names, order, strict=True)
    ]
    note = "A column that rose in only about half of the folds may not matter at all."
    if len(order) < len(means):
        note = f"The first {len(order)} of {len(means)} columns. {note}"
    title, rise = "Held-out permutation importance", f"Rise in {account.importance_loss}"
    chart = bar_chart("importance", names, means[order], Axis(rise), alternative=title, title=title)
    return Table(
        title, ["Column", rise, "Folds where it rose"], rows, note, chart=chart, as_figure=True
    )
