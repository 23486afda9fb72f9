"""The names that ``CoveyClassifier(model=...)`` and ``--model`` accept."""

from typing import Any

import covey
from covey._errors import CoveyError
from covey.models._families import SINGLE

TUNED = ("auto", *SINGLE)
ENSEMBLES = {"bagging": "EvolvedBaggingClassifier", "boosting": "HeterogeneousBoostingClassifier"}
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
NAMES = (*TUNED, *ENSEMBLES, *LEARNERS)


def model_name(name: Any) -> str:
    """The name as listed. Case, hyphens and underscores do not matter: OneR is one_r."""
    for known in NAMES:
        if isinstance(name, str) and _letters(name) == _letters(known):
            return known
    raise CoveyError(f"There is no model {name!r}. Choose from {', '.join(NAMES)}.")


def preset_estimator(name: str, **offered: Any) -> Any:
    """The ensemble or classic learner of that name, with those of `offered` that it takes."""
    if name in LEARNERS:
        return getattr(covey.learners, LEARNERS[name])()
    estimator = getattr(covey, ENSEMBLES[name])()
    taken = estimator.get_params(deep=False).keys() & offered.keys()
    return estimator.set_params(**{key: offered[key] for key in taken if offered[key] is not None})


def _letters(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")
