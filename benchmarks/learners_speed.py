"""The ten classic learners against WEKA's: CPU time and agreement on the same splits.

Both sides are warm, use one thread, and are timed over fit plus predict with the rows already
in memory. covey goes through its public methods, on DataFrames.
"""

from pathlib import Path

import numpy as np
from _common import cpu_seconds, dataset, parser, print_table, published_splits
from _weka import WekaRun, add_weka_argument, run_weka
from threadpoolctl import threadpool_limits

from covey import learners
from covey.models.estimators._pool import PUBLISHED_POOL

QUICK = ("colic", "iris")


def run_covey(learner: str, parts: list[tuple]) -> WekaRun:
    def predict_all() -> list[np.ndarray]:
        return [getattr(learners, learner)().fit(X, y).predict(new) for X, y, new in parts]

    predict_all()  # compiles the kernels, or loads them
    seconds, predictions = cpu_seconds(predict_all)
    return WekaRun(1000 * seconds / len(parts), predictions)


def compare(shared: Path, jar: Path, names: list[str]) -> list[list[str]]:
    splits = {name: published_splits(shared, name) for name in names}
    theirs, ours = run_weka(shared, jar, splits, PUBLISHED_POOL), {}
    for name in names:
        data = dataset(shared, name)
        parts = [(data.X.iloc[a], data.y.iloc[a], data.X.iloc[b]) for a, b in splits[name]]
        ours |= {(name, learner): run_covey(learner, parts) for learner in PUBLISHED_POOL}

    def row(title: str, keys: list[tuple[str, str]]) -> list[str]:
        weka, covey = (sum(side[key].milliseconds for key in keys) for side in (theirs, ours))
        agreement = {
            key: np.mean(np.hstack(ours[key].predictions) == np.hstack(theirs[key].predictions))
            for key in keys
        }
        worst = min(agreement, key=agreement.get)
        lowest = "100%" if agreement[worst] == 1 else f"{agreement[worst]:.1%} ({worst[0]})"
        mean = np.mean(list(agreement.values()))
        return [title, f"{weka:.1f}", f"{covey:.1f}", f"{weka / covey:.1f}×", f"{mean:.2%}", lowest]

    rows = [row(learner, [(name, learner) for name in names]) for learner in PUBLISHED_POOL]
    return [*rows, row("All ten", list(ours))]


def main() -> None:
    arguments = parser(__doc__)
    add_weka_argument(arguments)
    options = arguments.parse_args()
    every = sorted(path.stem for path in (options.shared / "weka" / "splits").glob("*.json"))
    names = list(QUICK) if options.quick else every
    with threadpool_limits(1):
        rows = compare(options.shared, options.weka, names)
    print(f"Milliseconds per split, summed over {len(names)} data sets.")
    header = ["Learner", "WEKA, ms", "covey, ms", "Speed-up", "Mean agreement", "Lowest agreement"]
    print_table(header, rows)


if __name__ == "__main__":
    main()
