"""Formats 1 and 2, in which a ``CoveyClassifier`` held the parts of its model as attributes.

Format 2 only added to format 1, and every other class of theirs is stored as it was.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from covey._storable import class_named
from covey.fitted._classes import ClassLink
from covey.fitted._model import Learner, Model


def model_of(options: dict[str, Any], old: dict[str, Any]) -> Model:
    """From the parameters and the fitted attributes of a ``CoveyClassifier``."""
    classes, schema, panel = old["classes_"], old["schema_"], old.get("panel_")
    positive = None if old["positive_"] is None else classes.tolist().index(old["positive_"])
    predictor, fences = old.get("mixture_"), old.get("fences_")
    if predictor is None:
        columns = np.arange(schema.n_columns) if panel is None else panel.columns
        predictor, fences = Learner(old["estimator_"], columns), None
    if recalibration := old.get("recalibration_"):
        is_formula = list(old["searches_"]) == ["lasso"]
        recalibration = replace(recalibration, positive=positive, clips=not is_formula)
    return Model(
        outcome=class_named("classes")(classes, positive),
        names=old["feature_names_in_"].tolist() if "feature_names_in_" in old else None,
        schema=schema,
        fences=fences,
        predictor=predictor,
        recalibration=recalibration,
        link=ClassLink(classes, positive, old["divisors_"], old.get("cut_off_")),
        recipe=old.get("recipe_", {}),
        options=options,
        searches=old["searches_"],
        inner=old["inner_"],
        panel=panel,
        development=old.get("development_", {}),
        is_migrated=True,
        baseline=old["baseline_"].fitted_ if "baseline_" in old else None,
    )
