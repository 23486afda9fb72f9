"""From a file to a Dataset."""

from collections.abc import Sequence
from dataclasses import replace
from inspect import unwrap

from covey._errors import CoveyError
from covey._python_messages import errors_in_python
from covey.data._dataset import Dataset
from covey.data._in_memory import noting_recipe
from covey.data._raw import UNSAVED_FORMULAS, Column, Layout, Source
from covey.data._wording import quoted
from covey.data.checks._grouping import identified, stem_asked
from covey.data.columns._counts import to_log_cpm
from covey.data.columns._covariates import covariate_names, with_sheet_columns
from covey.data.columns._missing_codes import MissingCodes, as_entries
from covey.data.columns._non_features import SITE, TIME, Aside, columns_aside
from covey.data.columns._numeric import is_numeric
from covey.data.columns._roles import (
    features_of,
    groups_of,
    is_none,
    locate,
    locate_target,
    not_features,
    places_of,
    positions_of,
    target_of,
    text_of,
    with_dates,
)
from covey.data.columns._tick_boxes import with_ticks
from covey.data.columns._value_labels import questions_about_labels
from covey.data.formats._recognise import load
from covey.data.formats._visit_rows import join_visits


@errors_in_python(id="ids")
def read(
    path: Source,
    *,
    target: Column | None = -1,
    groups: Column | None = None,
    ids: Column | None = None,
    drop: Sequence[Column] = (),
    keep: Sequence[Column] = (),
    nominal: Sequence[Column] = (),
    covariates: Sequence[Column] = (),
    aside: Aside | None = None,
    missing: MissingCodes = (),
    where: Sequence[str] = (),
    labels: Source | None = None,
    transpose: bool = False,
    log_cpm: bool = False,
    sheet: Column | None = None,
    encoding: str | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    header_row: int | None = None,
) -> Dataset:
    """Read a table from CSV, TSV, Excel, SPSS, Stata, SAS, Parquet, ARFF, LIBSVM, GCT or GEO.

    The format is recognised from the content, and text may be gzipped. A column is given by its
    name, in any letter case, or by its position from 0.

    Parameters
    ----------
    path : str, path or DataFrame
        The file. A DataFrame is read as the same table in a file would be.
    target : str, int or None, default=-1
        The column of labels, or None for an unlabelled table. With a sample sheet or a GEO file
        it is one of the sheet's columns or of the samples' characteristics.
    groups : str or int, optional
        The column whose equal values mark rows that must stay in one fold, such as a patient.
        By default ids that repeat, or that share a subject's stem, give the groups. ``"none"``
        says that the rows are unrelated, and ``"stem:sample"`` names the stem of a column's ids.
    ids : str or int, optional
        The column that names the rows. By default it is recognised, except in ARFF.
    drop : list of str or int, optional
        Columns that are not features.
    keep : list of str or int, optional
        Columns that are features although they look like identifiers, free text or something
        known only after the outcome.
    nominal : list of str or int, optional
        Columns to read as categories although they hold numbers.
    missing : list of str, or dict, optional
        Cells that stand for no value, besides the usual ones such as ``NA`` and ``?``. For one
        column only, write ``["age=999"]`` or ``{"age": [999]}``.
    where : list of str, optional
        Conditions that a row must meet, such as ``"year>=2015"`` or ``"group!=QC"``.
    labels : str, path or DataFrame, optional
        A sample sheet, joined by id, or a CLS file.
    transpose : bool, default=False
        The file has features in rows. This is recognised where the ids in `labels` match the
        header.
    covariates : list, optional
        Features that `log_cpm` leaves alone. They may be columns of the sample sheet.
    aside : dict, optional
        Columns of the table or the sample sheet for ``evaluate``'s keywords, as in
        ``{"site": "hospital", "baseline": ["age", "stage"]}``. The site is no feature, nor
        is a follow-up ``"time"``.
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
        Every row of the file, in order; or every subject, where its rows complete each other.
        Read its `warnings`.

    Raises
    ------
    CoveyError
        If the file is damaged, too large or ambiguous. The message names the keyword that
        settles it.

    Examples
    --------
    >>> import covey, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "trial.csv")
    ...     _ = path.write_text("patient;dose;outcome\\n007;0,5;ill\\n012;NA;well\\n")
    ...     data = covey.read(path, target="outcome", ids="patient")
    >>> data.X["dose"].tolist(), data.y.tolist(), data.ids.tolist()
    ([0.5, nan], ['ill', 'well'], ['007', '012'])
    """
    missing = as_entries(missing)
    layout = Layout(labels, ids, transpose, sheet, encoding, sep, decimal, header_row, missing)
    table = load(path, replace(layout, where=where))

    target_at = None if target is None else locate_target(table, target)
    is_ungrouped = groups is not None and is_none(table, groups)
    is_column = not is_ungrouped and stem_asked(table, groups) is None
    groups_at = locate(table, groups, "--groups") if groups is not None and is_column else None
    ids_at = None if ids is None else locate(table, ids, "--id")
    if target_at and target_at in (groups_at, ids_at):
        raise CoveyError(
            f"Column {quoted(target_at[0].names[target_at[1]])} cannot be both the target and the "
            "groups or ids. Name the column of labels with --target."
        )
    aside = aside or {}
    dropped = positions_of(table, drop, "--drop")
    for option in SITE, TIME:
        dropped |= positions_of(table, aside.get(option) or (), f"--{option}")
    kept = {home.names[at] for home, at in places_of(table, keep, "--keep")}
    joined_by = join_visits(table, [groups_at, ids_at], target_at, dropped, kept, missing)
    y = target_of(*target_at, missing) if target_at else None
    group_column = groups_of(*groups_at, missing, table.findings) if groups_at else None

    taken = dropped | {
        at for home, at in filter(None, [target_at, groups_at, ids_at]) if home is table
    }
    as_nominal = positions_of(table, nominal, "--nominal")
    kept.update(table.names[at] for at in as_nominal)
    roles = [home.names[at] for home, at in filter(None, [target_at, groups_at, ids_at])]
    given = covariate_names(table, covariates, [*roles, *(table.names[at] for at in dropped)])
    kept.update(given)
    taken |= not_features(table, taken | {table.names.index(n) for n in kept if n in table.names})
    X = features_of(table, [at for at in table.positions if at not in taken], as_nominal, missing)
    set_aside = columns_aside(table, aside, target_at, nominal, missing)
    X = with_sheet_columns(X, table, given, nominal, missing)
    X = with_ticks(
        X if table.transposed or table.omits_zeros else with_dates(X, kept),
        table.as_declared,
        table.findings,
    )
    judged = [at for at in table.labelled_points if table.names[at] not in kept]
    table.findings += questions_about_labels(table, set(judged) - dropped)
    for finding in table.findings:
        if finding.code == UNSAVED_FORMULAS:
            if y is not None and y.name in finding.columns and y.isna().all():
                raise CoveyError(finding.text)
            X = X.drop(columns=[n for n in finding.columns if n in X and X[n].isna().all()])

    recipe = {
        "target": None if y is None else y.name,
        "groups": None if group_column is None else group_column.name,
        "missing": [*missing, *table.non_answers],
        "joined_by": joined_by,
        "covariates": given,
        "value_labels": {table.names[at]: labels for at, (_, labels) in table.coded.items()},
        "variables": table.variables,
        "kind": table.kind,
    }
    named = text_of(*ids_at) if ids_at else None
    dataset = Dataset(
        X, y, group_column, named, tuple(table.findings), recipe, frozenset(kept), table.lines
    )
    dataset = identified(replace(dataset, _is_unrelated=is_ungrouped), table, dropped, groups)
    X = dataset.X
    genes = X.columns[is_numeric(X) & ~X.columns.isin(given)].tolist() if log_cpm else None
    X = X if genes is None else to_log_cpm(X, genes)
    recipe = dataset.recipe | {"log_cpm": genes}
    dataset = replace(dataset, _chosen_rows=table.chosen_rows, _decimal=table.decimal)
    return noting_recipe(replace(dataset, X=X, recipe=recipe, aside=set_aside))


read_table = unwrap(read)  # for a study, whose own door words the errors
