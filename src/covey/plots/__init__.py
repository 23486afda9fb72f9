"""One figure per function, drawn from finished results."""

from covey.plots._convergence import convergence

__all__ = [
    "convergence",
]
