"""How models of classes are fitted. Their outputs are probabilities, one for each class."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from covey._choices import ENSEMBLES, LEARNERS
from covey._errors import CoveyError
from covey._findings import Answer, OpenQuestions, question
from covey.data import listing, match_values, named_positive, quoted
from covey.fitted import Calibration, ClassLink, Formula, Logistic, Model, Published, Weighting
from covey.folds import Results, subjects_by_class
from covey.learners import Calibrator, Table, best_columns
from covey.models import (
    Inner,
    Learning,
    Method,
    PlainFit,
    Procedure,
    TrainingSet,
    class_scores,
    class_weighting,
)
from covey.outcomes.classes._decisions import class_link
from covey.outcomes.classes._families._forest import EXTRA_TREES_FAMILY, FOREST_FAMILY
from covey.outcomes.classes._families._lasso import LASSO_FAMILY
from covey.outcomes.classes._families._logistic import LOGISTIC_FAMILY, LogisticSolver
from covey.outcomes.classes._families._mlp import MLP_FAMILY
from covey.outcomes.classes._families._plenty import PLENTY_OF_ROWS
from covey.outcomes.classes._families._svm import SVM_FAMILY
from covey.outcomes.classes._outcome import Classes
from covey.outcomes.classes._recalibration import fit_recalibration
from covey.stats import ACCURACY, METRICS, ClassPredictions, CutOff, LogisticLikelihood

# Two numbers are estimated, and ten rows of each class for them is already very few.
_FEWEST_TO_RECALIBRATE = 10


class ClassLearning(Learning):
    outcome: Classes

    families: ClassVar = (
        SVM_FAMILY,
        MLP_FAMILY,
        LOGISTIC_FAMILY,
        LASSO_FAMILY,
        FOREST_FAMILY,
        EXTRA_TREES_FAMILY,
    )
    plain = PlainFit(LogisticSolver, [{"C": 4.0**power} for power in (-3, -1, 1)], {"C": 0.25})
    plenty_for_a_blend = PLENTY_OF_ROWS
    baseline_model = LOGISTIC_FAMILY.name
    estimator_name = "CoveyClassifier"
    ranking = "bss_wss"
    risk_shape = "logit"
    rival_rankings = ("lasso",)

    def model_names(self) -> list[str]:
        return [*super().model_names(), *ENSEMBLES, *LEARNERS]

    def method(self, procedure: Procedure) -> Method:
        if procedure.model in (*ENSEMBLES, *LEARNERS):
            from covey.outcomes.classes._presets import Preset  # which needs scikit-learn

            return Preset(procedure)
        return super().method(procedure)

    def estimator_options(self, procedure: Procedure) -> dict[str, Any]:
        own = {"metric": procedure.metric or ACCURACY.name, "positive": self.outcome.positive_label}
        return super().estimator_options(procedure) | own

    def check_cut_off(self, cut_off: CutOff, labels: np.ndarray, where: str) -> None:
        cut_off.check(labels, self.outcome.positive, where)

    def best_columns(
        self, table: Table, rows: np.ndarray, method: str, count: int, covariates: Sequence[int]
    ) -> np.ndarray:
        return best_columns(table, rows, method, count, covariates)

    def calibrator(self, labels: np.ndarray) -> Callable[[np.ndarray], tuple[Calibration, float]]:
        return Calibrator(labels, self.outcome.n_classes).fit

    def as_fitted(self, labels: np.ndarray) -> Callable[[np.ndarray], tuple[Calibration, float]]:
        softmax = Calibration(1.0, np.zeros(self.outcome.n_classes))
        return lambda scores: (softmax, float(self.losses(softmax.apply(scores), labels).mean()))

    def losses(self, outputs: np.ndarray, labels: np.ndarray) -> np.ndarray:
        return -np.log(np.maximum(outputs[np.arange(len(labels)), labels], 1e-12))

    def weighting(self, outputs: np.ndarray, labels: np.ndarray, *, equal: bool) -> Weighting:
        return class_weighting(outputs, labels, equal=equal)

    def finish(self, model: Model, inner: Inner, rows: TrainingSet, procedure: Procedure) -> Model:
        probabilities, labels, _ = inner
        rule = procedure.metric, procedure.cut_off
        link = class_link(self.outcome, rows.table.labels, lambda: (probabilities, labels), *rule)
        seen = ClassPredictions.of_one_model(
            labels, link.decide(probabilities), probabilities, positive=link.positive
        )
        score = float(METRICS[procedure.metric or ACCURACY.name].value(seen))
        return replace(model, link=link, inner={"score": score, **model.inner})

    def likelihood(self, labels: np.ndarray) -> LogisticLikelihood:
        if self.outcome.positive is None:
            raise CoveyError(
                "--model regression needs two classes, as an odds ratio sets one against the "
                "other. Choose two with --where, or use --model lasso for a formula of all."
            )
        return LogisticLikelihood(labels == self.outcome.positive)

    def finish_formula(
        self, model: Model, inner: Inner, rows: TrainingSet, procedure: Procedure
    ) -> Model:
        assert isinstance(model.predictor, Formula) and self.outcome.positive is not None
        response = Logistic(self.outcome.positive)
        model = replace(model, predictor=replace(model.predictor, response=response))
        risks = inner._replace(outputs=response.apply(inner.outputs))
        return self.finish(model, risks, rows, procedure)

    def plain_predictions(self, scores: np.ndarray, labels: np.ndarray) -> Results:
        positive, n_scores = self.outcome.positive, scores.shape[1]
        response = Logistic(positive or 0) if n_scores == 1 else Calibration(1, np.zeros(n_scores))
        probabilities = response.apply(scores)
        return {"predicted": probabilities.argmax(axis=1), "scores": probabilities}

    def estimator_predictions(self, estimator: Any, X: Any) -> Results:
        classes = self.outcome.classes
        scores = class_scores(estimator, X, classes)
        return {"predicted": pd.Index(classes).get_indexer(estimator.predict(X)), "scores": scores}

    def lined_up(self, results: Results, outcome: Classes) -> Results:
        """A class that the training rows lack gets the probability 0."""
        if outcome.n_classes == self.outcome.n_classes:
            return results
        known = pd.Index(self.outcome.classes).get_indexer(outcome.classes)
        scores = np.zeros((len(results["scores"]), self.outcome.n_classes))
        scores[:, known] = results["scores"]
        return {"predicted": known[results["predicted"]], "scores": scores}

    def published(self, sums: Formula, paper: Published) -> tuple[Formula, ClassLink]:
        """Of more than two classes, one may lack a sum: it is the reference."""
        classes, positive, labels = self.outcome.classes, self.outcome.positive, paper.labels
        link = ClassLink(classes, positive, np.ones(len(classes)))
        if positive is not None and len(labels) == 1:
            paper.check_plain("classes")
            self._check_event(paper)
            return replace(sums, response=Logistic(positive)), link
        places = match_values(labels, classes.tolist())
        if len(places) < max(len(labels), len(classes) - 1):
            raise CoveyError(
                f"The file has the classes {listing(classes, 10)}. A formula needs a sum for each "
                "but one, named in its column 'class'; and --risk needs two classes."
            )
        paper.check_plain("classes", len(labels))
        softmax = Calibration(1.0, np.zeros(len(classes)))
        return sums.mapped(
            np.eye(len(classes))[[places[own] for own in labels]], 0.0, softmax
        ), link

    def _check_event(self, paper: Published) -> None:
        """A guess at the class whose risk a formula gives would turn every figure round."""
        names, [label] = self.outcome.classes.tolist(), paper.labels
        meant = match_values([label], names).get(label)
        if meant not in (None, self.outcome.positive):
            raise CoveyError(
                f"The formula gives the risk of {quoted(label)}. Leave out --positive."
            )
        if meant is None and paper.event is None and (label or named_positive(*names) is None):
            answers = [
                Answer.of(f"That of {quoted(own)}", positive=str(own)) for own in names[::-1]
            ]
            text = (
                f"The outcome is {quoted(names[0])} or {quoted(names[1])}. Whose risk is predicted?"
            )
            raise OpenQuestions([question("event", text, *answers)])

    def check_recalibration(self, labels: np.ndarray, groups: np.ndarray | None) -> None:
        if self.outcome.positive is None:
            raise CoveyError(
                "--recalibrate needs two classes, as an intercept and a slope are those of one "
                "risk. Leave it out."
            )
        if (fewest := subjects_by_class(labels, groups).min()) < _FEWEST_TO_RECALIBRATE:
            raise CoveyError(
                f"--recalibrate needs at least {_FEWEST_TO_RECALIBRATE} subjects of each class, "
                f"and one class has {fewest}. Leave it out, or add rows."
            )

    def recalibrated(self, model: Model, outputs: np.ndarray, labels: np.ndarray) -> Model:
        """The risks change their scale, so the rule that decides from them is chosen again."""
        positive = self.outcome.positive
        assert positive is not None
        line = fit_recalibration(outputs[:, positive], labels == positive)
        line = replace(line, positive=positive, clips=model.formula is None)
        rule = model.options.get("metric"), CutOff.among(model.options)
        link = class_link(self.outcome, labels, lambda: (line.apply(outputs), labels), *rule)
        return replace(model, recalibration=line, link=link)
