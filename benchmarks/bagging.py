"""Nascimento and Coelho's experiment on evolved bagging, and the work that they left open.

Each of 18 data sets is split ten times. Split number k is also the seed of everything fitted on
it, so all ensembles of a split draw the same bootstrap samples.
"""

import time
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from _common import IMAGES, cpu_seconds, dataset, parser, print_table, published_splits
from _weka import add_weka_argument, run_weka
from matplotlib.figure import Figure
from scipy.stats import ttest_rel, wilcoxon

from covey import EvolvedBaggingClassifier, HeterogeneousBoostingClassifier, learners
from covey.folds._splits import make_splits
from covey.folds._store import Memo
from covey.models.estimators._bagging_evolution import Ballots, random_chromosomes
from covey.models.estimators._pool import PUBLISHED_POOL
from covey.plots import convergence
from covey.runtime import map_units
from covey.stats import q_statistic

PLOTTED = ("credit-a", "glass")
EVALUATIONS = 420  # what the genetic algorithm spends: 20 individuals, at the start and 20 times
N_SLOTS = N_FOLDS = 10


def run_split(shared: Path, unit: tuple[str, int]) -> dict[str, Any]:
    name, seed = unit
    start, data = time.process_time(), dataset(shared, name)
    train, test = published_splits(shared, name)[seed]
    X, y, new, truth = data.X.iloc[train], data.y.iloc[train], data.X.iloc[test], data.y.iloc[test]

    model = EvolvedBaggingClassifier(store=Memo(), random_state=seed)
    seconds, _ = cpu_seconds(lambda: model.fit(X, y))
    inner = model._ballots(model._bag(X, y, None), {})  # from the store: nothing is fitted again

    # The plain bags hold every member that any chromosome can ask for.
    votes = np.empty((N_SLOTS, len(PUBLISHED_POOL), len(test)), np.int64)
    for position, learner in enumerate(PUBLISHED_POOL):
        pool = [getattr(learners, learner)()]
        bag = EvolvedBaggingClassifier(pool, n_generations=0, random_state=seed).fit(X, y)
        votes[:, position] = [bag.classes_.searchsorted(m.predict(new)) for m in bag.estimators_]
    outer = Ballots(votes, model.classes_.searchsorted(truth.to_numpy()), len(model.classes_))

    drawn = random_chromosomes(inner, EVALUATIONS, np.random.default_rng([seed, 1]))
    drawn_fitness, drawn_errors = model._evolution().fitness(inner, drawn), outer.errors(drawn)
    plain = np.repeat(np.arange(1, len(PUBLISHED_POOL) + 1)[:, None], N_SLOTS, axis=1)
    rbf = plain[[PUBLISHED_POOL.index("RBFNetwork")]]
    boosted = HeterogeneousBoostingClassifier(random_state=seed).fit(X, y)
    return {
        "dataset": name,
        "evolved": 1 - model.score(new, truth),
        "evolved_inner": model.history_["inner_error"][-1],
        "evolved_q": q_statistic(outer.correct(model.chromosome_)),
        "rbf_inner": inner.errors(rbf)[0],
        "rbf_q": q_statistic(outer.correct(rbf[0])),
        "random": drawn_errors.mean(),
        "best_random": drawn_errors[drawn_fitness.argmin()],
        "in_turn": outer.errors(plain.T[:1])[0],
        "boosting": 1 - boosted.score(new, truth),
        **dict(zip(PUBLISHED_POOL, outer.errors(plain), strict=True)),
        "fitness": model.history_["best_fitness"][-1],
        "random_fitness": drawn_fitness.min(),
        "members": model.estimator_names_,
        "boosted_members": boosted.estimator_names_,
        "history": model.history_,
        "random_history": np.minimum.accumulate(drawn_fitness)[19::20],
        "evolved_seconds": seconds,
        "seconds": time.process_time() - start,
    }


def print_reproduction(runs: pd.DataFrame, published: pd.DataFrame) -> None:
    by_set = runs.groupby("dataset")
    ours, spread = by_set.mean(numeric_only=True), by_set["evolved"].std()
    away = (ours.evolved - published.evolved_test_error) / published.evolved_test_sd
    p_values = {name: ttest_rel(part.evolved, part.RBFNetwork).pvalue for name, part in by_set}
    commonest = {name: Counter(part.members.sum()).most_common(1)[0][0] for name, part in by_set}

    def beside(columns: dict[str, str], digits: int) -> pd.DataFrame:
        """Each published column and then covey's, as text, with a last row of means."""
        both = {}
        for theirs, own in columns.items():
            both |= {f"published_{own}": published[theirs], own: ours[own]}
        table = pd.DataFrame(both)
        table.loc["Mean"] = table.mean()
        return table.map(lambda value: f"{value:.{digits}f}")

    errors = beside({"rbf_test_error": "RBFNetwork", "evolved_test_error": "evolved"}, 4)
    errors.loc[ours.index, "published_evolved"] += published.evolved_test_sd.map(" ± {:.3f}".format)
    errors.loc[ours.index, "evolved"] += spread.map(" ± {:.3f}".format)
    errors["away"] = away.map("{:+.1f}".format)
    errors["published_p"] = published.p_value.map("{:.2f}".format)
    errors["p"] = pd.Series(p_values).map("{:.2f}".format)
    header = ["Data set", *both_sides("RBF bag", "Evolved"), "Deviations away", *both_sides("p")]
    print_table(header, errors.fillna("").itertuples())

    inside = beside({"rbf_cv_error": "rbf_inner", "evolved_cv_error": "evolved_inner"}, 3)
    inside = inside.join(beside({"rbf_q": "rbf_q", "evolved_q": "evolved_q"}, 2))
    inside["published_learner"], inside["learner"] = published.commonest_learner, commonest
    titles = "RBF inner error", "Evolved inner error", "RBF Q", "Evolved Q", "Commonest"
    print_table(["Data set", *both_sides(*titles)], inside.fillna("").itertuples())

    significant = pd.Series(p_values) < 0.05
    wins = (significant & (ours.evolved < ours.RBFNetwork)).sum()
    gap = (ours.evolved - published.evolved_test_error).abs().mean()
    print(f"\nMean distance from the published test error: {gap:.4f}.")
    print(f"Against the RBF bag: {wins} wins, {(~significant).sum()} ties,", end=" ")
    print(f"{significant.sum() - wins} losses; Q is lower on {sum(ours.evolved_q < ours.rbf_q)}.")
    print(f"Winners with one member, and so no Q: {runs.evolved_q.isna().sum()} of {len(runs)}.")


def both_sides(*titles: str) -> list[str]:
    return [f"{title}, {side}" for title in titles for side in ("published", "covey")]


def print_baselines(runs: pd.DataFrame) -> None:
    titles = {
        "evolved": "Evolved bagging",
        "best_random": f"Fittest of {EVALUATIONS} random chromosomes",
        "random": "One random chromosome",
        "in_turn": "Each of the ten once",
        "boosting": "Heterogeneous boosting",
        **{learner: f"Plain bag of {learner}" for learner in PUBLISHED_POOL},
    }
    errors = runs.groupby("dataset")[list(titles)].mean()
    ranks = errors.rank(axis=1).mean()

    def row(key: str) -> list[Any]:
        gaps = errors[key] - errors.evolved
        against = ["", ""]
        if gaps.any():
            against = [(gaps < 0).sum(), f"{wilcoxon(gaps).pvalue:.2f}".replace("0.00", "<0.01")]
        return [titles[key], f"{errors[key].mean():.4f}", f"{ranks[key]:.1f}", *against]

    header = ["Ensemble", "Mean test error", "Mean rank", "Data sets better than evolved", "p"]
    print_table(header, map(row, errors.mean().sort_values().index))
    print(f"\nMean best fitness: evolved {runs.fitness.mean():.4f},", end=" ")
    print(f"random {runs.random_fitness.mean():.4f}.")


def print_recruitment(runs: pd.DataFrame) -> None:
    bagged, boosted = Counter(runs.members.sum()), Counter(runs.boosted_members.sum())
    print_table(
        ["Learner", "Share of evolved members", "Winners that hold it", "Share of boosted members"],
        (
            [
                learner,
                f"{count / bagged.total():.0%}",
                f"{np.mean([learner in members for members in runs.members]):.0%}",
                f"{boosted[learner] / boosted.total():.0%}",
            ]
            for learner, count in bagged.most_common()
        ),
    )
    kinds = runs.members.map(set).map(len).mean()
    print(f"\nA winner has {bagged.total() / len(runs):.1f} members of {kinds:.1f} kinds.")


def plot_convergence(runs: pd.DataFrame, path: Path) -> None:
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    for ax, name in zip(figure.subplots(1, len(PLOTTED)), PLOTTED, strict=True):
        part = runs[runs.dataset == name]
        histories = {
            "Best so far": [history["best_fitness"] for history in part.history],
            "Population mean": [history["mean_fitness"] for history in part.history],
            "Best of as many random": list(part.random_history),
        }
        convergence(histories, ax=ax, xlabel="Generation (1 is the random start)", ylabel="Fitness")
        ax.set_title(name)
        ax.get_legend().remove()
    figure.legend(ax.get_lines(), histories, loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(path, dpi=110)


def weka_seconds(shared: Path, jar: Path, names: list[str], n_splits: int) -> float:
    """An estimate for the inner fits: WEKA is timed on one slot of the first split's folds."""
    samples = {}
    for name in names:
        data, rows = dataset(shared, name), published_splits(shared, name)[0][0]
        bag = EvolvedBaggingClassifier(random_state=0)._bag(
            data.X.iloc[rows], data.y.iloc[rows], None
        )
        samples[name] = [
            (rows[bag.bootstrap(fold.train, 0, number).numbers], rows[fold.test])
            for number, fold in enumerate(make_splits(N_FOLDS, bag.training.labels, None, 0))
        ]
    timed = run_weka(shared, jar, samples, PUBLISHED_POOL).values()
    return sum(run.milliseconds for run in timed) / 1000 * N_FOLDS * N_SLOTS * n_splits


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--jobs", type=int, default=2)
    arguments.add_argument("--plot", type=Path, help="where to draw; by default in the docs")
    add_weka_argument(arguments)
    options = arguments.parse_args()
    published = pd.read_csv(options.shared / "published" / "bagging.csv", index_col="dataset")
    if options.quick:
        published = published.loc[list(PLOTTED)]
    names, n_splits = list(published.index), 2 if options.quick else 10

    start, units = time.perf_counter(), [(name, k) for name in names for k in range(n_splits)]
    results = dict(map_units(run_split, options.shared, units, n_jobs=options.jobs))
    runs = pd.DataFrame([results[position] for position in range(len(units))])
    wall = time.perf_counter() - start

    print_reproduction(runs, published)
    print_baselines(runs)
    print_recruitment(runs)
    if options.plot or not options.quick:
        plot_convergence(runs, options.plot or IMAGES / "bagging-convergence.png")
    evolved = runs.evolved_seconds.sum()
    print(
        f"\nAll tables: {wall:.0f} s on {options.jobs} workers, {runs.seconds.sum():.0f} s of CPU."
    )
    print(f"Fitting the evolved ensembles: {evolved:.0f} s of CPU.", flush=True)
    if options.weka.exists():
        weka = weka_seconds(options.shared, options.weka, names, n_splits)
        print(f"Their inner fits in WEKA, estimated: {weka:.0f} s, or {weka / evolved:.1f}× that.")


if __name__ == "__main__":
    main()
