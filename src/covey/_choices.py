"""What ``--outcome`` and ``--model`` offer. Nothing numeric is imported, so help is instant."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from covey._errors import CoveyError


class OutcomeChoice(NamedTuple):
    """What the doors know of an outcome without importing it.

    `path` names its `Outcome`, and `title` and `hint` offer it in the app. Its labels are read by
    the `first_options`, with which the app's form begins, and the `further_options`.
    """

    path: str
    title: str
    hint: str
    first_options: tuple[str, ...] = ()
    further_options: tuple[str, ...] = ()

    @property
    def options(self) -> tuple[str, ...]:
        return self.first_options + self.further_options


# Unless the user names one, a target is of the first that suits it. Classes are tried last.
DEFAULT_OUTCOME = "classes"
OUTCOMES = {
    DEFAULT_OUTCOME: OutcomeChoice(
        "covey.outcomes.classes:Classes",
        "A diagnosis",
        "Yes or no, or one of a few classes",
        first_options=("positive",),
    ),
    "survival": OutcomeChoice(
        "covey.outcomes.survival:Survival",
        "A time to an event",
        "Such as death or relapse, with follow-up",
        first_options=("time", "horizon", "positive"),
        further_options=("competing", "censored"),
    ),
    "numeric": OutcomeChoice(
        "covey.outcomes.numeric:Numeric", "A number", "Such as a weight or a score"
    ),
}
OUTCOME_OPTIONS = frozenset(name for outcome in OUTCOMES.values() for name in outcome.options)

BLEND, REGRESSION = "auto", "regression"
FOR_ANY_OUTCOME = (BLEND, REGRESSION, "lasso", "forest")
FAMILIES = ("svm", "mlp", "logistic", "lasso", "forest", "extra_trees")  # those of classes
ENSEMBLES = ("bagging", "boosting")
# The classic learners, with the names of their classes.
LEARNERS = {
    "naive_bayes": "NaiveBayes",
    "rbf_network": "RBFNetwork",
    "smo": "SMO",
    "j48": "J48",
    "rep_tree": "REPTree",
    "ibk": "IBk",
    "decision_stump": "DecisionStump",
    "one_r": "OneR",
    "part": "PART",
    "decision_table": "DecisionTable",
}
_FOR_CLASSES = (*FAMILIES[:3], *ENSEMBLES)


def own_options(outcome: str) -> list[str]:
    """Those that no other outcome takes, so that giving one chooses this outcome."""
    shared = {own for name in OUTCOMES if name != outcome for own in OUTCOMES[name].options}
    return [own for own in OUTCOMES[outcome].options if own not in shared]


def all_models() -> list[str]:
    return [*FOR_ANY_OUTCOME, *_FOR_CLASSES, *LEARNERS]


def model_name(name: Any, offered: Sequence[str], where: str = "") -> str:
    """The name as `offered`. Case, hyphens and underscores do not matter: OneR is one_r."""
    for known in offered:
        if isinstance(name, str) and _letters(name) == _letters(known):
            return known
    raise CoveyError(f"There is no model {name!r}{where}. Choose from {', '.join(offered)}.")


def model_help() -> str:
    return (
        f"{BLEND} (a blend), {REGRESSION} (logistic, Cox or linear, with no selection), "
        f"{' or '.join(FOR_ANY_OUTCOME[2:])}. For classes also {', '.join(_FOR_CLASSES)}, or one "
        f"of the classic learners {', '.join(LEARNERS)}."
    )


def _letters(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")
