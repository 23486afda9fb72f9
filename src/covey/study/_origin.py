"""What a study was given, so that it can be repeated from any door."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from hashlib import file_digest
from pathlib import Path
from typing import Any, Self

from covey._files import is_path
from covey._options import FitOptions, Options, ValidateOptions, shell_line
from covey.study._names import ORIGIN


@dataclass(frozen=True)
class Origin:
    """A study's command, inputs and options, without those that only say where it runs.

    Attributes
    ----------
    command : {"fit", "validate"}
    inputs : list of str or None
        The full path of each, with the table last. None stands for an object of Python's.
    options : dict
        Those that were not at their defaults.
    checksum : str or None
        Of the table's file.
    """

    command: str
    inputs: list[str | None]
    options: dict[str, Any]
    checksum: str | None

    @classmethod
    def of(cls, command: str, inputs: list[Any], options: Options) -> Self:
        declared = options.declared()
        given = {
            name: _full_path(value) if declared[name].kind is Path else value
            for name, value in options.keywords().items()
            if declared[name].is_of_the_study
        }
        checksum = None
        if is_path(table := inputs[-1]):
            with Path(table).open("rb") as file:
                checksum = file_digest(file, "sha256").hexdigest()
        return cls(command, list(map(_full_path, inputs)), given, checksum)

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        """None if the folder does not say, as those of earlier releases do not."""
        with suppress(OSError):
            return cls.from_bytes((folder / ORIGIN).read_bytes())
        return None

    @classmethod
    def from_bytes(cls, content: bytes) -> Self | None:
        with suppress(ValueError, TypeError):
            return cls(**json.loads(content))
        return None

    def as_bytes(self) -> bytes:
        return json.dumps(asdict(self), indent=2).encode()

    @property
    def paths(self) -> list[str]:
        """Of all the files that it read."""
        return list(filter(None, [*self.inputs, self.options.get("labels")]))

    @property
    def command_line(self) -> str:
        options = (FitOptions if self.command == "fit" else ValidateOptions).of(self.options)
        inputs = (path or "FILE" for path in self.inputs)
        return shell_line("covey", self.command, *inputs, *options.arguments())

    @property
    def python_call(self) -> str:
        *model, data = ("table" if path is None else repr(path) for path in self.inputs)
        keywords = (
            f"{name}={list(value) if isinstance(value, tuple) else value!r}"
            for name, value in self.options.items()
        )
        call = "covey.fit" if self.command == "fit" else "covey.study.validate"
        model = ["None"] if "risk" in self.options else model
        return f"import covey\nstudy = {call}({', '.join([*model, data, *keywords])})"


def picking_words(n_analyses: int, *, before_another: bool = False) -> str:
    """What choosing among the analyses of one table does to an estimate, if there is a choice."""
    if n_analyses + before_another < 2:
        return ""
    tried = "1 analysis has" if n_analyses == 1 else f"{n_analyses:,} analyses have"
    return (
        f"{tried} been tried on this file. If you pick the best of several, its figure flatters, "
        "as part of its lead is luck that its interval does not allow for. Report the one that "
        "you planned and say how many you tried, or validate your choice on new patients."
    )


def _full_path(given: Any) -> str | None:
    return str(Path(given).absolute()) if is_path(given) else None
