"""The random forest, and its twin that draws each threshold at random."""

import numpy as np

from covey.fitted import LogProbabilities, Scorer, log_scores
from covey.folds import Options, OutOfBagSolver
from covey.learners import grow_forest
from covey.models import Family, SearchPlan, Shape
from covey.outcomes._shared_families import forest_family, untuned_plan
from covey.outcomes.classes._families._plenty import PLENTY_OF_ROWS


class ForestSolver(OutOfBagSolver):
    name = "forest"

    def with_out_of_bag(self, options: Options) -> tuple[Scorer, np.ndarray]:
        fold = self.fold
        root = fold.x_train.shape[1] ** 0.5  # as in Geurts et al. (2006)
        forest, out_of_bag = grow_forest(
            fold.x_train,
            fold.labels,
            fold.n_classes,
            n_trees=options["n_trees"],
            randomised=options["random_thresholds"],
            max_features=round(options.get("breadth", 1) * root),
            count_constant=True,
            bootstrap=True,
            seed=self.seed,
        )
        assert out_of_bag is not None
        return LogProbabilities([forest]), log_scores(out_of_bag)


def _family(name: str, noun: str, sentence: str, *, random: bool) -> Family:
    def plan(shape: Shape) -> SearchPlan:
        return with_trees(
            shape, 500 if shape.n_rows <= 1000 else 300 if shape.n_rows <= 5000 else 150
        )

    def plan_in_blend(shape: Shape, n_trials: int | None) -> SearchPlan:
        """With a quarter of the weight, a sixteenth of the votes' variance reaches the blend."""
        if shape.selects_genes or shape.n_rows <= PLENTY_OF_ROWS:
            return with_trees(shape, 100)
        return with_trees(shape, 50, breadth=2)  # the same work, spent on better splits

    def with_trees(shape: Shape, n_trees: int, **options: int) -> SearchPlan:
        """Forests are not tuned. They choose among all columns themselves, if memory allows."""
        if shape.n_inputs() < shape.n_columns:  # so they are grown again in each inner fold
            n_trees = min(n_trees, 150)
        return untuned_plan(shape, n_trees=n_trees, random_thresholds=random, **options)

    return forest_family(
        name=name,
        noun=noun,
        sentence=sentence,
        solver=ForestSolver,
        plan=plan,
        plan_in_blend=plan_in_blend,
        stands_alone=not random,
    )


FOREST_FAMILY = _family(
    "forest",
    "random forest",
    "a random forest of {n_trees} trees (Breiman 2001)",
    random=False,
)
EXTRA_TREES_FAMILY = _family(
    "extra_trees",
    "extra trees",
    "{n_trees} bagged, extremely randomised trees (Geurts et al. 2006)",
    random=True,
)
