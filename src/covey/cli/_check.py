"""``covey check``."""

from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from covey._errors import CoveyError
from covey.cli._options import FIRST, Flag, ReadOptions

if TYPE_CHECKING:
    from covey.data import Dataset


def check(
    data: Path,
    /,
    *,
    target: Annotated[str | None, FIRST] = None,
    groups: Annotated[str | None, FIRST] = None,
    folds: Annotated[int, FIRST] = 10,
    json: Annotated[Flag, FIRST] = False,
    reading: ReadOptions | None = None,
) -> None:
    """Show how a table is read, and what in it is suspect.

    ```
    covey check patients.csv --target outcome --missing age=999
    ```

    Parameters
    ----------
    data
        The table.
    target
        The column of labels. By default, the last.
    groups
        The column that marks the rows of one subject. By default an id that repeats; 'none' says
        that the rows are unrelated.
    folds
        The number of folds that the classes should fill.
    json
        Print the findings as JSON.
    """
    from covey.data import prepare

    dataset = (reading or ReadOptions()).read(data, target=target, groups=groups)
    findings = _as_read(dataset)
    try:
        ready = prepare(dataset, n_folds=folds)
    except CoveyError:
        if not json:  # what was read often explains the refusal
            print(_in_words(findings))
        raise
    findings |= {
        "n_rows_used": len(ready.X),
        "n_features_used": ready.X.shape[1],
        "left_out": dataset.X.columns.difference(ready.X.columns, sort=False).tolist(),
        "warnings": [own.worded(private=True) for own in ready.findings],
    }
    print(dumps(findings, indent=2) if json else _in_words(findings) + _verdict(findings))


def _as_read(dataset: "Dataset") -> dict[str, Any]:
    from covey.data import class_counts, is_numeric

    X, y = dataset.X, dataset.y
    assert y is not None
    return {
        "n_rows": len(X),
        "n_features": X.shape[1],
        "target": y.name,
        "classes": class_counts(y).to_dict(),
        "numeric": X.columns[is_numeric(X)].tolist(),
        "nominal": [name for name in X.columns[~is_numeric(X)] if X[name].dtype == "category"],
        "n_missing": int(X.isna().to_numpy().sum()),
        "id": None if dataset.ids is None else dataset.ids.name,
        "n_groups": None if dataset.groups is None else dataset.groups.nunique(),
        "warnings": [own.worded(private=True) for own in dataset.findings],
    }


def _in_words(findings: dict[str, Any]) -> str:
    from covey.data import counted, listing, quoted

    classes = [f"{quoted(label)} {count:,}" for label, count in findings["classes"].items()]
    more = f" and {len(classes) - 12:,} more" if len(classes) > 12 else ""
    facts = {
        "Rows": f"{findings['n_rows']:,}",
        "Features": f"{findings['n_features']:,}",
        **{
            f"  {kind}": f"{len(findings[kind]):,}: {listing(findings[kind], 8)}"
            for kind in ("numeric", "nominal")
            if findings[kind]
        },
        "Missing": counted(findings["n_missing"], "cell"),
        "Target": quoted(findings["target"]),
        "Classes": ", ".join(classes[:12]) + more,
        "Id": findings["id"] and quoted(findings["id"]),
        "Groups": findings["n_groups"],
    }
    return "\n".join(f"{name:<11}{fact}" for name, fact in facts.items() if fact)


def _verdict(findings: dict[str, Any]) -> str:
    from covey.data import counted

    warnings = findings["warnings"]
    lines = [
        f"\n\nA fit would use {counted(findings['n_rows_used'], 'row')} and "
        f"{counted(findings['n_features_used'], 'feature')}.",
        f"{counted(len(warnings), 'warning')}:" if warnings else "Nothing looks suspect.",
        *(f"- {warning}" for warning in warnings),
    ]
    return "\n".join(lines)
