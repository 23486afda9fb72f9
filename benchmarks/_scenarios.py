"""The scenarios of intervals.py. Constants were chosen on `DESIGN`; `REPORT` tests them."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial

from _stand_ins import LEARNERS
from _studies import Scenario, Study, saved_studies

LOOSE = {"group_size": 4, "related": 0.2}
THREE, SIX = (40, 35, 25), (25, 20, 20, 15, 10, 10)
_design = partial(Scenario, n_studies=250)
_covey = partial(Scenario, n_studies=80)
_few = partial(Scenario, n_studies=50)

DESIGN = [
    _design("ridge", 30, "noise"),
    _design("selector", 30, "strong"),
    _design("selector", 60, "noise"),
    _design("ridge", 60, "weak"),
    _design("selector", 60, "moderate"),
    _design("kernel", 60, "strong"),
    _design("bayes", 60, "weak"),
    _design("selector", 60, "strong", n_columns=500),
    _design("ridge", 60, "noise", (80, 20)),
    _design("kernel", 60, "weak", (80, 20), metric="balanced_accuracy"),
    _design("selector", 100, "strong", (90, 10)),
    _design("ridge", 200, "noise"),
    _design("selector", 200, "weak"),
    _design("ridge", 200, "weak", (80, 20)),
    _design("ridge", 200, "moderate", (95, 5)),
    _design("bayes", 200, "strong", columns="skewed"),
    _design("selector", 200, "moderate", columns="unequal spread"),
    _design("kernel", 80, "weak", (70, 30), columns="unequal spread"),
    _design("selector", 600, "noise"),
    _design("selector", 600, "weak", (70, 30)),
    _design("ridge", 1200, "moderate", (90, 10)),
    _design("selector", 60, "noise", THREE),
    _design("selector", 90, "strong", THREE),
    _design("ridge", 150, "moderate", SIX),
    _design("kernel", 200, "noise", group_size=4),
    _design("ridge", 200, "weak", group_size=4),
    _design("selector", 200, "weak", **LOOSE),
    _design("ridge", 120, "moderate", group_size=10),
    _design("selector", 120, "noise", group_size=10),
    _design("ridge", 200, "weak", group_size=5, labels="mixed"),
    _design("selector", 120, "diabetes"),
    _design("ridge", 40, "weak", one_out=True),
    _design("selector", 40, "noise", one_out=True),
    _covey("svm", 60, "weak"),
    _covey("svm", 60, "noise"),
    _covey("j48", 100, "moderate"),
    _covey("j48", 1100, "weak", n_columns=10),
]

REPORT = [
    Scenario("selector", 30, "noise"),
    Scenario("ridge", 30, "weak"),
    Scenario("kernel", 30, "strong"),
    Scenario("kernel", 60, "noise"),
    Scenario("bayes", 60, "noise", (80, 20)),
    Scenario("kernel", 60, "weak"),
    Scenario("selector", 60, "weak"),
    Scenario("ridge", 60, "strong", (80, 20)),
    Scenario("selector", 60, "noise", n_columns=500),
    Scenario("selector", 80, "strong", (70, 30), n_columns=300),
    Scenario("ridge", 100, "moderate", columns="skewed"),
    Scenario("selector", 100, "moderate", columns="categorical"),
    Scenario("ridge", 150, "strong", (85, 15), columns="unequal spread"),
    Scenario("selector", 200, "noise", (95, 5)),
    Scenario("selector", 200, "strong", (95, 5)),
    Scenario("ridge", 200, "noise", (90, 10), metric="balanced_accuracy"),
    Scenario("ridge", 200, "weak", (90, 10), metric="balanced_accuracy"),
    Scenario("ridge", 300, "moderate"),
    Scenario("ridge", 1000, "noise"),
    Scenario("selector", 1000, "weak"),
    Scenario("ridge", 1000, "moderate", (95, 5)),
    Scenario("selector", 2000, "weak", (80, 20)),
    Scenario("ridge", 60, "noise", THREE),
    Scenario("kernel", 60, "strong", THREE),
    Scenario("ridge", 120, "noise", SIX),
    Scenario("selector", 120, "strong", SIX),
    Scenario("ridge", 200, "noise", **LOOSE),
    Scenario("ridge", 200, "weak", **LOOSE),
    Scenario("selector", 300, "moderate", (70, 30), group_size=3, related=0.2),
    Scenario("selector", 200, "moderate", group_size=4),
    Scenario("ridge", 100, "noise", group_size=8),
    Scenario("kernel", 100, "moderate", group_size=8, related=0.5),
    Scenario("kernel", 150, "noise", group_size=5, labels="mixed"),
    Scenario("selector", 150, "moderate", group_size=10, labels="mixed"),
    Scenario("ridge", 200, "noise", (70, 30), group_size=2, labels="by size"),
    Scenario("kernel", 50, "noise", one_out=True),
    Scenario("selector", 50, "moderate", one_out=True),
    Scenario("selector", 300, "sick"),
    Scenario("ridge", 140, "segment"),
    Scenario("ridge", 100, "vehicle"),
    Scenario("bayes", 300, "head_injury"),
    _few("logistic", 60, "weak"),
    _few("logistic", 100, "noise", (80, 20)),
    _few("svm", 50, "weak"),
    _few("svm", 60, "strong", n_columns=500),
    _few("svm", 160, "weak", **LOOSE),
    Scenario("forest", 60, "noise"),
    _few("forest", 100, "diabetes"),
    _few("j48", 200, "strong", (80, 20)),
    _few("auto", 60, "weak"),
]


def chosen_studies(
    options: Namespace, keep: Callable[[Scenario], bool] = lambda scenario: True
) -> Iterator[tuple[Scenario, list[Study]]]:
    """Each scenario that the options ask for, with its studies. The two sets share no seed."""
    scenarios, first = (DESIGN, 0) if options.design else (REPORT, 1000)
    for scenario in filter(keep, scenarios):
        if options.quick and scenario.model not in LEARNERS:
            continue
        seeds = range(first, first + (3 if options.quick else scenario.n_studies))
        yield scenario, saved_studies(scenario, seeds, options.keep, options.shared)
