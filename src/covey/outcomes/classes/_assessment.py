"""How predictions of classes are judged."""

import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from covey._errors import CoveyWarning
from covey.charts import thinned
from covey.data import Dataset, class_numbers, listing, quoted
from covey.evaluation import Assessment, Document
from covey.fitted import Results
from covey.outcomes.classes._auc_comparisons import added_value, pooled_auc
from covey.outcomes.classes._likelihood_ratios import likelihood_ratios
from covey.outcomes.classes._outcome import Classes
from covey.outcomes.classes._risks import cut_offs, net_benefit_lines, threshold_of
from covey.outcomes.classes._rows_needed import rows_needed
from covey.stats import (
    ACCURACY,
    AUC,
    METRICS,
    ClassPredictions,
    Figure,
    Metric,
    Pooled,
    Predictions,
    Tuning,
    auc,
    calibration_figures,
    describe_intervals,
    per_class,
    roc_curve,
    summarise,
)

if TYPE_CHECKING:
    from covey.evaluation import Evaluation


class ClassAssessment(Assessment):
    outcome: Classes

    metrics: ClassVar = METRICS
    discrimination = AUC

    @property
    def headlines(self) -> list[str]:  # type: ignore[override]
        return [name for name, metric in METRICS.items() if metric.rule]

    def predictions(self, predictions: Predictions, estimator: Any) -> ClassPredictions:
        return ClassPredictions.of(
            predictions,
            positive=self.outcome.positive,
            has_probabilities=estimator is None or hasattr(estimator, "predict_proba"),
        )

    def of_labelled_rows(
        self, model: Any, data: Dataset, results: Results
    ) -> tuple[ClassPredictions, np.ndarray]:
        """Unlike a validation, this allows rows of one class only, and of unknown classes."""
        classes = self.outcome.classes.tolist()
        labels, unknown = class_numbers(data.y, classes)
        knows_some = ((labels >= 0) & (labels < len(classes))).any()
        if unknown:
            effect = "their rows count as errors" if knows_some else "there are no metrics"
            warnings.warn(
                f"The model does not know the labels {listing(unknown)}, so {effect}. Its classes "
                f"are {listing(classes, 10)}.",
                CoveyWarning,
                stacklevel=1,
            )
        rows = np.flatnonzero((labels >= 0) & knows_some)
        # The last class stands for all that the model does not know, and is never predicted.
        predictions = ClassPredictions.of_one_model(
            labels[rows],
            results["predicted"][rows],
            np.pad(results["scores"][rows], [(0, 0), (0, 1)]),
            positive=self.outcome.positive,
            groups=None if data.groups is None else data.groups.fillna("").to_numpy(str)[rows],
            has_probabilities=hasattr(model, "predict_proba"),
        )
        return predictions, rows

    def remarks(self, predictions: Predictions) -> tuple[str, str]:
        positive, chance = self.outcome.positive_label, ACCURACY.chance_level(predictions)
        return (
            "" if positive is None else f" (positive class: {quoted(positive)})",
            f"Always guessing the largest class has an accuracy of {chance:.3f}.",
        )

    def figures(self, predictions: Any) -> dict[str, Figure]:
        return summarise(predictions)

    def calibration(self, predictions: Any) -> dict[str, Figure] | None:
        return calibration_figures(predictions)

    def errors(self, scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
        return np.square(scores - self.outcome.targets(labels)).sum(axis=1)

    def columns(self, predictions: Any) -> dict[str, np.ndarray]:
        classes, (repeats, rows) = self.outcome.classes, np.nonzero(predictions.tested)
        kind = "probability" if predictions.has_probabilities else "score"
        by_class = zip(classes, predictions.scores[repeats, rows].T, strict=True)
        return {
            "label": classes[predictions.labels[rows]],
            "prediction": classes[predictions.predicted[repeats, rows]],
            **{f"{kind}_{name}": scores for name, scores in by_class},
        }

    def difference(self, metric: Metric, model: Any, rival: Any, test_share_ratio: float) -> Tuning:
        if metric is AUC:
            return added_value(model, rival, test_share_ratio)
        return super().difference(metric, model, rival, test_share_ratio)

    def pooled(self, sites: Sequence[Any], *, share_training_rows: bool) -> Pooled | None:
        return pooled_auc(sites, share_training_rows=share_training_rows)

    def told(self, scores: np.ndarray) -> np.ndarray:
        """The risk of the positive class, or else of each row's most probable one."""
        positive, likeliest = self.outcome.positive, scores.mean(axis=0).argmax(axis=1)
        return scores[:, np.arange(len(likeliest)), likeliest if positive is None else positive]

    def comparable_shuffles(self, real: Any, shuffled: Sequence[Any]) -> list[float] | None:
        """Groups of unequal size change the classes' sizes when they swap labels.

        The AUC of a guess stays ½, and its spread is brought to that of the real sizes.
        """
        if all(np.array_equal(own.class_sizes, real.class_sizes) for own in shuffled):
            return None
        return [0.5 + (AUC.value(own) - 0.5) * _spread(real) / _spread(own) for own in shuffled]

    def families(self, by_family: Mapping[str, Results], labels: np.ndarray) -> Document:
        """The ``labels``; and by family, the ``predicted`` classes and each class's AUC."""
        return {
            "labels": labels,
            "predicted": {family: own["predicted"] for family, own in by_family.items()},
            "aucs": {
                family: [auc(labels == at, column) for at, column in enumerate(own["scores"].T)]
                for family, own in by_family.items()
            },
        }

    def intervals(self, predictions: Any) -> Document:
        return {"probabilities": predictions.has_probabilities, **describe_intervals(predictions)}

    def summary(self, evaluation: "Evaluation") -> Document:
        own: Any = evaluation.held_out
        positive, has_risks = self.outcome.positive_label, own.has_probabilities
        needed = rows_needed(evaluation.metric, own, evaluation.metrics)
        rare = needed and needed.rare_class
        summary = {
            "positive": None if positive is None else str(positive),
            "likelihood_ratios": likelihood_ratios(own),
            "rows_needed": needed
            and needed._asdict()
            | {"rare_class": None if rare is None else str(self.outcome.classes[rare])},
        }
        if positive is None or not has_risks:
            return summary
        observed, predicted = map(np.mean, own.positive_scores())
        return summary | {
            "threshold": threshold_of(own),
            "mean_risk": {"observed": observed, "predicted": predicted},
            "cut_offs": cut_offs(own),
            "net_benefit": net_benefit_lines(own, evaluation.held_out_baseline),
        }

    def details(self, evaluation: "Evaluation") -> Document:
        own: Any = evaluation.held_out
        rival: Any = evaluation.held_out_baseline
        details: Document = {"per_class": per_class(own)}
        if rival is not None and own.positive is not None:
            details["baseline_roc"] = np.array(thinned(*roc_curve(rival)))
        return details


def _spread(predictions: ClassPredictions) -> float:
    """The deviation of a guess's AUC, but for a constant: 1/√(n₁n₀) with two classes."""
    sizes = np.bincount(predictions.labels)
    return float(np.mean(1 / (sizes * (sizes.sum() - sizes))) ** 0.5)
