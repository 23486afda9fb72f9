"""The readers that are written in C or Rust, which a damaged file can crash.

``_isolation.py`` runs this file as a program of its own, so it imports nothing from covey.
"""

import pickle
import sys
from pathlib import Path
from typing import Any


def statistical(
    path: Path, function: str, options: dict[str, Any], max_cells: int
) -> tuple[dict[str, list[Any]], dict[str, Any]]:
    """The columns, unless there are too many cells, and what describes them."""
    import pyreadstat

    read = getattr(pyreadstat, function)
    options = options | {"output_format": "dict"}
    if function == "read_sas7bcat":
        return {}, vars(read(path, **options)[1])
    about = read(path, metadataonly=True, **options)[1]
    if (about.number_rows or 0) * about.number_columns > max_cells:
        return {}, vars(about)
    columns, about = read(path, disable_datetime_conversion=True, **options)
    return columns, vars(about)


def workbook(path: Path) -> list[tuple[str, bool, list[list[Any]], list[Any]]]:
    """Each worksheet's name, whether it is a visible table, its cells and its merged ranges."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    sheets = []
    with path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
        for about in book.sheets_metadata:
            if about.typ == SheetTypeEnum.WorkSheet:
                sheet = book.get_sheet_by_name(about.name)
                is_table = about.visible == SheetVisibleEnum.Visible
                is_table &= min(sheet.height, sheet.width) > 1
                cells = sheet.to_python(skip_empty_area=False)
                sheets.append((about.name, is_table, cells, sheet.merged_cell_ranges or []))
    return sheets


if __name__ == "__main__":
    name, arguments = pickle.load(sys.stdin.buffer)
    reader: Any = statistical if name == "statistical" else workbook
    try:
        result = reader(*arguments)
    except BaseException as error:  # a panic in Rust is no Exception
        result = str(error) or type(error).__name__
    pickle.dump(result, sys.stdout.buffer)
