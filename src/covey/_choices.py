"""What ``--outcome`` and ``--model`` offer. Nothing numeric is imported, so help is instant."""

from collections.abc import Sequence
from typing import Any

from covey._errors import CoveyError

# One line registers an outcome. Unless the user names one, the first that suits a table is taken.
OUTCOMES = {
    "survival": "covey.outcomes.survival:Survival",
    "numeric": "covey.outcomes.numeric:Numeric",
    "classes": "covey.outcomes.classes:Classes",
}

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
