"""A whole family in one file: the nearest centroid, with the centroids shrunk towards 0."""

from dataclasses import dataclass

import numpy as np

from covey._storable import storable
from covey.folds._solvers import Solver
from covey.models._family import Family, ParameterWords, SearchPlan


@storable("toy_centroids")
@dataclass(frozen=True)
class Centroids:
    means: np.ndarray

    def scores(self, x):
        return -((x[:, None] - self.means) ** 2).sum(axis=2)


class CentroidSolver(Solver):
    name = "centroid"

    def model(self, options):
        x, labels = self.fold.x_train, self.fold.labels
        means = np.array([x[labels == label].mean(axis=0) for label in range(self.fold.n_classes)])
        return Centroids(np.sign(means) * np.maximum(abs(means) - options["shrink"], 0))


def plan(shape, n_trials=None):
    return SearchPlan([{"shrink": [0.0, 0.1, 0.4]}], {"shrink": 0.0}).with_genes(shape)


CENTROID_FAMILY = Family(
    name="centroid",
    noun="centroid rule",
    sentence="a nearest centroid rule, shrunk by {shrink} (Toy 2000)",
    references={"Toy 2000": "Toy (2000). A reference that only this test cites."},
    parameters={"shrink": ParameterWords("shrinkage", "shrunk by {:g}")},
    solver=CentroidSolver,
    plan=plan,
    plan_in_blend=plan,
    n_inner_folds=4,
    max_rows=200,
)
