"""From a file to a Dataset."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from covey._errors import CoveyError
from covey._files import PathLike
from covey.data._dataset import Dataset
from covey.data._formats import load
from covey.data._identifiers import find_identifiers, identifier_warning
from covey.data._raw import Column, Layout
from covey.data._roles import features_of, labels_of, locate, positions_of, text_of
from covey.data._wording import quoted


def read(
    path: PathLike,
    *,
    target: Column | None = -1,
    groups: Column | None = None,
    ids: Column | None = None,
    drop: Sequence[Column] = (),
    keep: Sequence[Column] = (),
    nominal: Sequence[Column] = (),
    missing: Sequence[str] = (),
    labels: PathLike | None = None,
    transpose: bool = False,
    log_cpm: bool = False,
    sheet: Column | None = None,
    encoding: str | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    header_row: int | None = None,
) -> Dataset:
    """Read a table from CSV, TSV, ARFF, Excel, Parquet, LIBSVM, GCT or a GEO series matrix.

    The format is recognised from the content, and text may be gzipped. A column is given by its
    name, in any letter case, or by its position from 0.

    Parameters
    ----------
    path : str or path
        The file.
    target : str, int or None, default=-1
        The column of labels, or None for an unlabelled table. With a sample sheet or a GEO file
        it is one of the sheet's columns or of the samples' characteristics.
    groups : str or int, optional
        The column whose equal values mark rows that must stay in one fold, such as a patient.
    ids : str or int, optional
        The column that names the rows. By default it is recognised, except in ARFF.
    drop : list of str or int, optional
        Columns that are not features.
    keep : list of str or int, optional
        Columns that are features although they look like identifiers or free text.
    nominal : list of str or int, optional
        Columns to read as categories although they hold numbers.
    missing : list of str, optional
        Cells that stand for no value, besides the usual ones such as ``NA`` and ``?``.
    labels : str or path, optional
        A sample sheet, joined by id, or a CLS file.
    transpose : bool, default=False
        The file has features in rows. This is recognised where the ids in `labels` match the
        header.
    log_cpm : bool, default=False
        Turn each row's counts into log2(counts per million + 1).
    sheet : str or int, optional
        The worksheet, where a workbook has several.
    encoding : str, optional
        The encoding of a text file that is not UTF-8.
    sep : str, optional
        The separator of cells, if the one recognised is wrong.
    decimal : {".", ","}, optional
        The decimal mark, where the numbers do not show it.
    header_row : int, optional
        The row of column names, counted from 1 as in an editor; 0 if there is none.

    Returns
    -------
    Dataset
        Every row of the file, in order. Read its `warnings`.

    Raises
    ------
    CoveyError
        If the file is damaged, too large or ambiguous. The message names the option that
        settles it as the command spells it: ``--header-row`` is `header_row`, ``--id`` is `ids`.
    """
    missing = [missing] if isinstance(missing, str) else list(map(str, missing))
    table = load(
        path, Layout(labels, transpose, sheet, encoding, sep, decimal, header_row, missing)
    )

    asked = {"--target": target, "--groups": groups, "--id": ids}
    places = {
        option: locate(table, column, option)
        for option, column in asked.items()
        if column is not None
    }
    y = labels_of(*places["--target"], missing) if target is not None else None
    group_column = labels_of(*places["--groups"], missing) if groups is not None else None
    id_column = text_of(*places["--id"]) if ids is not None else None
    if y is not None and group_column is not None and y.name == group_column.name:
        raise CoveyError(
            f"Column {quoted(y.name)} cannot be both the target and the groups. Name the column "
            "of labels with --target."
        )

    taken = table.ignored | positions_of(table, drop, "--drop")
    taken |= {position for home, position in places.values() if home is table}
    as_nominal = positions_of(table, nominal, "--nominal")
    kept = frozenset(table.names[at] for at in positions_of(table, keep, "--keep") | as_nominal)
    X = features_of(
        table, [at for at in range(len(table.names)) if at not in taken], as_nominal, missing
    )

    if not (table.as_declared or table.transposed) and (found := find_identifiers(X, kept)):
        X = X.drop(columns=found)
        table.warnings.append(identifier_warning(found))
        if id_column is None:
            id_column = text_of(table, table.names.index(found[0]))
    if id_column is None:
        id_column = table.ids

    recipe: dict[str, Any] = {}
    return Dataset(X, y, _as_groups(group_column), id_column, tuple(table.warnings), recipe, kept)


def _as_groups(column: pd.Series | None) -> pd.Series | None:
    return None if column is None else column.astype(object)
