"""The versions of the code that a stored result, or another machine's, must share with ours."""

import hashlib
from functools import cache
from pathlib import Path

from covey import __version__

_WITHOUT_NUMERICS = ("app/", "cli/", "plots/", "report/")
_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "pandas")


@cache
def numerics() -> dict[str, str]:
    """The versions of all code that can change a result. They are alike on every system."""
    from importlib import metadata  # slow to import, and only a fit needs it

    root, source = Path(__file__).parents[1], hashlib.sha256()
    for name in sorted(path.relative_to(root).as_posix() for path in root.rglob("*.py")):
        if not name.startswith(_WITHOUT_NUMERICS):
            source.update((root / name).read_text("utf-8").encode())  # whatever ends its lines
    ours = {"covey": f"{__version__} (source {source.hexdigest()[:8]})"}
    return ours | {name: metadata.version(name) for name in _LIBRARIES}
