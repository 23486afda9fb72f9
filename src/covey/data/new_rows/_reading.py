"""Reading a new file, or a frame, for a finished model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from covey._findings import Finding, OpenQuestions, ask
from covey.data._dataset import Dataset
from covey.data._raw import Column, Layout, Place, RawTable, Source
from covey.data.checks._grouping import facts_of
from covey.data.columns._id_names import has_id_name
from covey.data.columns._non_features import BASELINE, Aside, columns_aside
from covey.data.columns._numeric import outermost, without_infinities
from covey.data.columns._roles import (
    is_none,
    labels_of,
    locate,
    places_of,
    positions_of,
    text_of,
)
from covey.data.formats._recognise import load
from covey.data.formats._visit_rows import join_visits_by
from covey.data.new_rows._alignment import aligned
from covey.data.new_rows._differences import differences
from covey.data.new_rows._expected import Expected
from covey.data.new_rows._matching import features_for, find_columns, typed_columns


def read_new(
    path: Source,
    expected: Expected,
    layout: Layout,
    *,
    target: str | None = None,
    drop: Sequence[Column] = (),
    keep: Sequence[Column] = (),
    log_cpm: bool = False,
    align: bool | None = None,
    groups: str | None = None,
    aside: Aside | None = None,
    with_target: Mapping[str, Sequence[str]] | None = None,
    baseline: Expected | None = None,
) -> Dataset:
    """Every row of a file, in the model's columns, with whichever labels and ids it has.

    The columns of the model's `baseline` are set aside too, if the file has them all; and so are
    those that go `with_target`, if it has that too. A column that seems to be in other units raises
    a question, unless the user says to `keep` or to `drop` it, or whether to `align` the file.
    """
    expected = expected.with_log_cpm() if log_cpm else expected
    recipe = expected.recipe
    missing = [*recipe.get("missing", ()), *layout.missing]
    table = load(path, replace(layout, missing=missing), expected.used, recipe.get("missing", ()))
    target_at = _place(table, target, recipe.get("target"), "--target")
    ids_at = _place(table, layout.ids, recipe.get("ids"), "--id")
    is_ungrouped = is_none(table, groups)
    groups_at = None if is_ungrouped else _place(table, groups, recipe.get("groups"), "--groups")
    dropped = positions_of(table, drop, "--drop")
    taken = dropped | {at for home, at in filter(None, [target_at, ids_at]) if home is table}
    free = [position for position in table.positions if position not in taken]
    found = find_columns(table, free, expected)
    blanked = find_columns(table, sorted(dropped), expected) if expected.is_named else {}

    has_empty_rows = False
    if key_at := _place(table, None, recipe.get("joined_by"), "--id"):
        used = [found[name] for name in expected.used if name in found]
        join_visits_by(*key_at, [*used, *([target_at[1]] if target_at else [])], missing)
    elif has_empty_rows := _settle_empty_lines(table):
        _restore_empty_rows(table)

    X = features_for(table, found, expected, missing, blanked.keys() - found.keys())
    set_aside = columns_aside(table, aside or {}, target_at, (), missing)
    if baseline and (own_columns := _baseline_columns(table, baseline, missing)) is not None:
        set_aside[BASELINE] = own_columns
    kept = positions_of(table, keep, "--keep")
    vouched = [name for name, at in found.items() if at in kept] + list(blanked)
    X = aligned(X, expected, list(found), table.findings) if align else X
    table.findings += differences(X, expected, vouched, asks_about_scale=align is None)
    ask(table.findings)

    y = labels_of(*target_at, missing) if target_at else None
    if target_at and with_target:
        set_aside |= _aside_if_readable(table, with_target, target_at, missing)
    related = labels_of(*groups_at, missing).astype(object) if groups_at else None
    rest = [] if table.transposed else sorted({*free} - {found.get(n) for n in expected.used})
    beside = outermost(np.array(rest, np.intp)).tolist()
    unused, facts = ([], []) if y is None else facts_of(table, beside, y)
    if not ids_at:
        extra = sorted(set(free) - set(found.values()))
        ids_at = next(((table, at) for at in extra if has_id_name(table.names[at])), None)
    ids = text_of(*ids_at) if ids_at else table.ids
    notes = tuple(table.findings)
    return Dataset(
        X,
        y,
        related,
        ids,
        notes,
        {"has_empty_rows": has_empty_rows},
        _kept=frozenset(home.names[at] for home, at in places_of(table, keep, "--keep")),
        _dropped=pd.concat(unused, axis=1) if unused else None,
        _sheet=pd.concat(facts, axis=1) if facts else None,
        aside=set_aside,
        _chosen_rows=table.chosen_rows,
        _decimal=table.decimal,
    )


def frame_for(expected: Expected, frame: pd.DataFrame) -> tuple[pd.DataFrame, list[Finding]]:
    """A frame's rows, one for one, as :func:`read_new` would give them, and what was done."""
    missing = expected.recipe.get("missing", ())
    table = load(frame, Layout(missing=missing), remembered=missing)
    X = features_for(table, find_columns(table, table.positions, expected), expected, missing)
    return X.set_axis(frame.index), table.findings


def _aside_if_readable(
    table: RawTable, aside: Mapping[str, Sequence[str]], target: Place, missing: Sequence[str]
) -> dict[str, pd.DataFrame]:
    """No prediction depends on these columns, so a question about them is only a finding."""
    if all(_place(table, None, name, option) for option in aside for name in aside[option]):
        try:
            return columns_aside(table, aside, target, (), missing)
        except OpenQuestions as error:
            table.findings += error.questions
    return {}


def _baseline_columns(
    table: RawTable, baseline: Expected, missing: Sequence[str]
) -> pd.DataFrame | None:
    columns = []
    for name in baseline.names:
        if (place := _place(table, None, name, "--baseline")) is None:
            return None
        home, needed = place[0], frozenset([name])
        home.findings = table.findings
        columns.append(
            typed_columns(home, [name], {name: place[1]}, needed, baseline.categories, missing)
        )
    return without_infinities(pd.concat(columns, axis=1), table.findings)


def _settle_empty_lines(table: RawTable) -> bool:
    """Whether any row is empty. Python on Windows often leaves an empty line after every row."""
    if len(table.lines) > 2 and len({line % 2 for line in table.lines}) == 1:
        table.empty_lines = [line for line in table.empty_lines if (line - table.lines[0]) % 2 == 0]
    return bool(table.empty_lines)


def _restore_empty_rows(table: RawTable) -> None:
    """Without them, the predictions below would stand beside other subjects' rows."""
    lines = np.array([*table.lines, *table.empty_lines])
    order = np.argsort(lines)
    table.rearrange(np.where(order < len(table), order, -1)[:, None], lines[order].tolist())


def _place(
    table: RawTable, asked: Column | None, remembered: str | None, option: str
) -> Place | None:
    """A column that the user asks for must exist. One that the model remembers need not."""
    if asked is not None:
        return locate(table, asked, option)
    for home in (table.annotations, table):
        if home is not None and remembered is not None:
            position = home.search(remembered)
            if position is None and home is table.annotations:  # of a two-channel array
                position = home.search(f"{remembered}:ch1")
            if position is not None:
                return home, position
    return None
