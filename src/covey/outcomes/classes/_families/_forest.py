"""The random forest, and its twin that draws each threshold at random."""

import numpy as np

from covey.fitted import LogProbabilities, Scorer, log_scores
from covey.folds import Options, OutOfBagSolver
from covey.learners import grow_forest
from covey.models import Family, SearchPlan, Shape
from covey.outcomes._shared_families import forest_family


class ForestSolver(OutOfBagSolver):
    name = "forest"

    def with_out_of_bag(self, options: Options) -> tuple[Scorer, np.ndarray]:
        fold = self.fold
        forest, out_of_bag = grow_forest(
            fold.x_train,
            fold.labels,
            fold.n_classes,
            n_trees=options["n_trees"],
            randomised=options["random_thresholds"],
            max_features=round(fold.x_train.shape[1] ** 0.5),  # as in Geurts et al. (2006)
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
        return with_trees(shape, 200 if shape.selects_genes else 100)

    def with_trees(shape: Shape, n_trees: int) -> SearchPlan:
        """Forests are not tuned. They choose among all columns themselves, if memory allows."""
        setting = {"n_trees": n_trees, "random_thresholds": random}
        if shape.selects_genes and (most := shape.gene_counts(())[0]) < shape.n_columns:
            setting |= {"n_genes": most, "n_trees": 150}  # now grown again in each inner fold
        return SearchPlan([{option: [value] for option, value in setting.items()}], setting)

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
