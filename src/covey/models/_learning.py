"""What an outcome contributes to fitting. Tuning, blending and signatures are written once."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol

import numpy as np

from covey._choices import BLEND, REGRESSION
from covey._errors import CoveyError
from covey.data import Task
from covey.fitted import Formula, Link, Model, Published
from covey.folds import Results, Solver
from covey.learners import Table, best_columns_for
from covey.models._family import Family
from covey.models._training_set import ROWS_FOR_THREE_FOLDS, Inner, TrainingSet
from covey.models._tuning import TunedFamilies
from covey.models.regression._method import Regression
from covey.stats import CutOff, Likelihood

if TYPE_CHECKING:
    from covey.models._procedure import Procedure

_FEWEST_TO_RECALIBRATE = 20

# Turns one setting's held-out scores into their calibration and the loss that judges the setting.
Calibrator = Callable[[np.ndarray], tuple[Any, float]]


class Method(Protocol):
    """A way to fit one ``--model``. It is made from the procedure."""

    def check(self, task: Task, n_rows: int) -> None:
        """Refuse, before any work, what does not suit the task or so many training rows."""

    def describe(self, rows: TrainingSet) -> dict[str, Any]:
        """Its part of ``procedure`` in ``summary.json``."""

    def fit(self, rows: TrainingSet, *, with_untuned: bool) -> tuple[Model, Model | None]:
        """The model; and if asked, and if anything was tuned, the same at its defaults."""


class PlainFit(NamedTuple):
    """A ridge regression, which stands in for the model wherever a few columns are judged.

    The best of the `tried` options compares ways of ranking columns. The `firm` ones are untuned,
    and suit a few dozen rows.
    """

    solver: type[Solver]
    tried: Sequence[Mapping[str, Any]]
    firm: Mapping[str, Any]


class Learning(ABC):
    """Numbers pass through three stages, each an array of shape (n_rows, any width).

    A solver gives raw *scores*. A calibration, learned from held-out ones, makes them *outputs*,
    which are averaged and blended. The finished model's link makes those its *predictions*.

    Attributes
    ----------
    families : sequence of Family
        Each is a ``--model``. Those with a ``plan_in_blend`` make the default, in this order.
    plain : PlainFit
    plenty_for_a_blend : int
        Above so many training rows the default model has three inner folds, not five.
    baseline_model : str
        The ``--model`` that is fitted to the columns of ``--baseline``.
    risk_shape : str
        If it predicts risks, the shape of the `Term` that turns one back into a formula's sum.
    estimator_name : str
        That of the outcome's scikit-learn estimator.
    ranking : str
        The name of the way in which `best_columns` ranks single columns.
    rival_rankings : sequence of str
        Any other ways that compete with it, and with "forward", to choose a panel.
    """

    families: ClassVar[Sequence[Family]]
    plain: ClassVar[PlainFit]
    plenty_for_a_blend: ClassVar[int] = ROWS_FOR_THREE_FOLDS
    baseline_model: ClassVar[str] = REGRESSION
    estimator_name: ClassVar[str] = ""
    ranking: ClassVar[str] = "correlation"
    rival_rankings: ClassVar[Sequence[str]] = ()
    risk_shape: ClassVar[str] = ""

    def __init__(self, outcome: Any) -> None:
        self.outcome = outcome

    def model_names(self) -> list[str]:
        return [
            BLEND,
            REGRESSION,
            *(family.name for family in self.families if family.stands_alone),
        ]

    def method(self, procedure: "Procedure") -> Method:
        if procedure.model == REGRESSION:
            return Regression(procedure)
        return TunedFamilies(procedure, self.families)

    def estimator_options(self, procedure: "Procedure") -> dict[str, Any]:
        """The arguments with which the outcome's estimator would fit the same model."""
        options = {name: own for name, own in vars(procedure).items() if own is not None}
        options.pop("metric", None)
        cut_off = options.pop("cut_off", None)
        return options | ({cut_off.aim: cut_off.value} if cut_off else {})

    def check_cut_off(self, cut_off: CutOff, labels: np.ndarray, where: str) -> None:
        """Refuse a cut-off that these training rows cannot give. `where` says what they are."""
        raise CoveyError(f"--{cut_off.aim} has no meaning{self.outcome.for_whom}. Leave it out.")

    def best_columns(
        self, table: Table, rows: np.ndarray, method: str, count: int, covariates: Sequence[int]
    ) -> np.ndarray:
        """The best `count` columns besides the covariates, in order, judged on `rows` alone."""
        targets = self.outcome.targets(table.labels[rows])
        return best_columns_for(targets, table, rows, method, count, covariates)

    @abstractmethod
    def calibrator(self, labels: np.ndarray) -> Calibrator:
        """For these held-out rows. A calibration is storable, and has ``apply(scores)``.

        The loss is NaN for scores that are not finite.
        """

    def as_fitted(self, labels: np.ndarray) -> Calibrator:
        """A `calibrator` that leaves a regression's coefficients as they are."""
        return self.calibrator(labels)

    @abstractmethod
    def losses(self, outputs: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Each row's loss."""

    @abstractmethod
    def weighting(self, outputs: np.ndarray, labels: np.ndarray, *, equal: bool) -> Any:
        """How to blend held-out outputs of shape (n_families, n_rows, width): a ``Weighting``.

        :func:`blend_weights` gives the weights from each family's errors.
        """

    @abstractmethod
    def finish(
        self, model: Model, inner: Inner, rows: TrainingSet, procedure: "Procedure"
    ) -> Model:
        """Give its link to a `model` whose predictor is a mixture, which may be replaced too."""

    def finish_twin(
        self, model: Model, inner: Inner, rows: TrainingSet, procedure: "Procedure"
    ) -> Model:
        """The same for the untuned twin, of which only the headline is ever asked."""
        return self.finish(model, inner, rows, procedure)

    @abstractmethod
    def likelihood(self, labels: np.ndarray) -> Likelihood:
        """That of the plain regression: logistic, Cox's or linear."""

    def likelihoods(self, labels: np.ndarray) -> list[Likelihood]:
        """One for each output, such as a competing event's. The first is that which is reported."""
        return [self.likelihood(labels)]

    @abstractmethod
    def finish_formula(
        self, model: Model, inner: Inner, rows: TrainingSet, procedure: "Procedure"
    ) -> Model:
        """The same for the plain regression, whose outputs are its shrunk linear predictors.

        Where the likelihood has an intercept, the formula's is already fitted.
        """

    def plain_predictions(self, scores: np.ndarray, labels: np.ndarray) -> Results:
        """What a link would give, from raw scores of `plain` or from linear predictors.

        Only their discrimination is judged. `labels` are those of the training rows.
        """
        return {"scores": scores}

    @abstractmethod
    def estimator_predictions(self, estimator: Any, X: Any) -> Results:
        """What a link would give, from any fitted scikit-learn estimator."""

    @abstractmethod
    def published(self, sums: Formula, paper: Published) -> tuple[Formula, Link]:
        """The predictor and the link of somebody else's formula, given its `sums`."""

    def lined_up(self, results: Results, outcome: Any) -> Results:
        """The results of a model that was fitted on some rows, whose `outcome` may be narrower."""
        return results

    def with_horizon(self, model: Model, horizon: float) -> Model:
        """The finished `model`, giving its risks by another time."""
        raise CoveyError(f"There is no --horizon{self.outcome.for_whom}. Leave it out.")

    def check_recalibration(self, labels: np.ndarray, groups: np.ndarray | None) -> None:
        n_subjects = len(labels if groups is None else np.unique(groups))
        if n_subjects < _FEWEST_TO_RECALIBRATE:
            raise CoveyError(
                f"--recalibrate needs at least {_FEWEST_TO_RECALIBRATE} subjects, and there are "
                f"{n_subjects}. Leave it out, or add rows."
            )

    @abstractmethod
    def recalibrated(self, model: Model, outputs: np.ndarray, labels: np.ndarray) -> Model:
        """A copy for the new rows that got these `outputs`.

        Its ``recalibration`` has an ``intercept`` and a ``slope``.
        """
