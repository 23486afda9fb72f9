"""``covey check``."""

from json import dumps
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from covey import study
from covey._findings import OpenQuestions
from covey._options import Group, StudyOptions
from covey.cli._options import HEADINGS, taking

_Flag = Annotated[bool, Parameter(negative="", show_default=False, group=HEADINGS[Group.FIRST])]


@taking(StudyOptions)
def check(data: Path, /, *, json: _Flag = False, **keywords: Any) -> None:
    """Show how a table is read, what in it is suspect, and what covey fit would ask.

    ```
    covey check patients.csv --target outcome --missing age=999
    ```

    Parameters
    ----------
    data
        The table.
    json
        Print the findings as JSON.
    """
    found = study.check_table(data, StudyOptions.of(keywords))
    if found.refusal:
        if not json:  # what was read often explains the refusal
            print(found.worded("command"))
        raise found.refusal
    print(dumps(found.summary(), indent=2) if json else found.worded("command"))
    if found.dataset is None:  # it could not even be read without the answers
        raise OpenQuestions(found.questions)
