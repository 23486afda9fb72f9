"""How near the SVM's two inner loops come to the rate at which this core moves memory."""

import timeit
from collections.abc import Callable

import numpy as np
from _common import parser, print_table

from covey.learners import _svm_solver as solver
from covey.learners._svm_ladder import pair_table


def quickest(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, number=1, repeat=12))


def row(n: int) -> list[str]:
    x = np.random.default_rng(0).normal(size=(n, 10))
    distances = ((x**2).sum(axis=1)[:, None] + (x**2).sum(axis=1) - 2 * x @ x.T).astype(np.float32)
    K, source = np.empty_like(distances), solver.Kernel(solver.Base(distances), 0.1, 0.0)
    pairs = pair_table([n // 2, n // 2])

    def solve(n_times: int) -> None:
        """At so small a cost each iteration sends two rows to their bounds: n/2 read all of K."""
        plan = np.array([(1e-6, 1e-3, -1, 0, 0, 0)] * n_times)
        solver.solve(source, pairs, np.ones(n), plan, np.empty((1, 2, solver.padded(n))))

    copying = quickest(lambda: np.copyto(K, distances))
    # Only the first solution computes the kernel's rows.
    once, five_times = quickest(lambda: solve(1)), quickest(lambda: solve(5))
    iterating = (five_times - once) / 4
    rates = (K.nbytes / seconds / 1e9 for seconds in (copying, once - iterating, iterating))
    copy_rate, *others = rates
    return [f"{n:,}", f"{copy_rate:.1f}", *(f"{r:.1f} ({r / copy_rate:.0%})" for r in others)]


def main() -> None:
    options = parser(__doc__, needs_data=False).parse_args()
    header = ["Rows", "Copying the matrix, GB/s", "Computing the kernel", "SMO iterations"]
    print_table(header, map(row, [300] if options.quick else [300, 1000, 4000]))


if __name__ == "__main__":
    main()
