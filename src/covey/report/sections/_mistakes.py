"""The rows that were predicted worst: a file that stays with the data, and on request a section."""

import numpy as np
import pandas as pd

from covey.report._account import Account
from covey.report._contents import Section, Table
from covey.report._words import capitalised, value_words

MISTAKES = "misclassified.csv"
_MOST_SHOWN = 10


def mistakes_frame(account: Account, row_ids: pd.Series | None) -> pd.DataFrame | None:
    """The outcome's list, after each row's id and its number in the file."""
    if (table := account.mistakes()) is None:
        return None
    details, positions = account.details, table.index.to_numpy()
    table.insert(0, "row", positions + 1 if details.rows is None else details.rows[positions])
    if row_ids is not None:
        name = f"id_{row_ids.name}" if row_ids.name in table else row_ids.name
        table.insert(0, name, row_ids.reindex(table["row"]).to_numpy())
    elif details.ids is not None:
        table.insert(0, "id", np.array(details.ids)[positions])
    return table


def mistakes_section(account: Account, table: pd.DataFrame | None) -> Section | None:
    if table is None or table.empty:
        return None
    advice = (
        "A bad mistake can be a wrong label or a mixed-up sample, so check these against "
        "their records."
        if account.summary.better_than_chance
        else "The model is not shown to beat chance, so this casts no doubt on their labels."
    )
    lead = (
        f"The model was wrong about {len(table):,} of {account.summary.n_rows:,} rows in most of "
        f"their tests. {advice} Removing rows only because they are hard would flatter the "
        "estimate. This section names patients, so keep this page with the data."
    )
    worst = Table(
        "The worst mistakes",
        [capitalised(name.replace("_", " ")) for name in table],
        [list(map(value_words, line)) for line in table[:_MOST_SHOWN].astype(object).to_numpy()],
        "Rows are numbered from 1 in the order of the file, as in predictions.csv.",
        n_text_columns=table.shape[1],
    )
    return Section("mistakes", "Mistakes", lead, [[worst]], place=None)
