"""How near the SVM's two inner loops come to the rate at which this core moves memory."""

import timeit
from collections.abc import Callable

import numpy as np
from _common import parser, print_table

from covey.learners import _svm_solver as solver


def quickest(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, number=1, repeat=12))


def row(n: int) -> list[str]:
    x = np.random.default_rng(0).normal(size=(n, 10))
    distances = ((x**2).sum(axis=1)[:, None] + (x**2).sum(axis=1) - 2 * x @ x.T).astype(np.float32)
    K, rows = np.empty_like(distances), np.arange(n)

    def solve() -> None:
        """At so small a cost each iteration sends two rows to their bounds: n/2 read all of K."""
        state, progress = np.zeros((solver.STATE_ROWS, n)), np.zeros(solver.PROGRESS_ENTRIES)
        state[solver.LIMIT] = 1 - 2 * (rows % 2)
        problem = K, np.empty((n, 0), np.float32), rows, state, progress, np.empty(0)
        plan = np.array([1e-6]), np.array([True]), 1e-3, np.empty((1, 0))
        while not solver.climb(*problem, *plan):
            pass

    copying = quickest(lambda: np.copyto(K, distances))
    kernel = quickest(lambda: solver.gather(distances, rows, np.array([[0, n]]), 0.1, 0.0, K))
    rates = (K.nbytes / seconds / 1e9 for seconds in (copying, kernel, quickest(solve)))
    copy_rate, *others = rates
    return [f"{n:,}", f"{copy_rate:.1f}", *(f"{r:.1f} ({r / copy_rate:.0%})" for r in others)]


def main() -> None:
    options = parser(__doc__, needs_data=False).parse_args()
    header = ["Rows", "Copying the matrix, GB/s", "Computing the kernel", "SMO iterations"]
    print_table(header, map(row, [300] if options.quick else [300, 1000, 4000]))


if __name__ == "__main__":
    main()
