"""The names that ``--model`` accepts. Nothing numeric is imported, so that help is instant."""

from typing import Any

from covey._errors import CoveyError

# One line registers a family. Those of the blend are fitted and listed in this order.
FAMILIES = {
    "svm": "covey.models._families._svm:SVM_FAMILY",
    "mlp": "covey.models._families._mlp:MLP_FAMILY",
    "logistic": "covey.models._families._logistic:LOGISTIC_FAMILY",
    "lasso": "covey.models._families._lasso:LASSO_FAMILY",
    "forest": "covey.models._families._forest:FOREST_FAMILY",
    "extra_trees": "covey.models._families._forest:EXTRA_TREES_FAMILY",
}
BLEND = "auto"
_ONLY_IN_THE_BLEND = ("extra_trees",)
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


def family_models() -> list[str]:
    """The models that are made of families: the blend, and each family alone."""
    return [BLEND, *(name for name in FAMILIES if name not in _ONLY_IN_THE_BLEND)]


def all_models() -> list[str]:
    return [*family_models(), *ENSEMBLES, *LEARNERS]


def model_name(name: Any) -> str:
    """The name as listed. Case, hyphens and underscores do not matter: OneR is one_r."""
    for known in all_models():
        if isinstance(name, str) and _letters(name) == _letters(known):
            return known
    raise CoveyError(f"There is no model {name!r}. Choose from {', '.join(all_models())}.")


def model_help() -> str:
    return (
        f"{BLEND} (a blend), {', '.join([*family_models()[1:], *ENSEMBLES])}, or one of the "
        f"classic learners {', '.join(LEARNERS)}."
    )


def _letters(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")
