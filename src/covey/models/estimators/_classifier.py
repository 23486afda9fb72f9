"""``CoveyClassifier``: from a raw table to calibrated probabilities."""

from typing import Any

from sklearn.base import ClassifierMixin

from covey.fitted import ClassifierAttributes
from covey.models.estimators._base import CoveyEstimator


class CoveyClassifier(ClassifierMixin, CoveyEstimator, ClassifierAttributes):
    """The model that ``covey fit`` fits: preprocessing, tuning and calibration in one estimator.

    It imputes, encodes and scales a raw DataFrame, selects genes if the table is wide, and chooses
    settings by the calibrated log-loss of inner folds. Pass it to :func:`covey.evaluate` for a
    figure that covers all those choices.

    Parameters
    ----------
    model : str, default="auto"
        ``"auto"`` blends a tuned SVM, a tuned logistic regression and two kinds of forest.
        ``"regression"`` is a logistic regression of all columns, shrunk by one factor.
        ``"svm"``, ``"mlp"``, ``"logistic"``, ``"lasso"`` and ``"forest"`` are single families.
        ``"bagging"``, ``"boosting"`` and the ten classic learners (``"j48"``, ``"part"``,
        ``"naive_bayes"``, ...) run with their published options, and are not calibrated.
    metric : {"accuracy", "balanced_accuracy", "roc_auc", "f1"}, default="accuracy"
        Sets the decision rule. ``predict`` takes the most probable class, except that balanced
        accuracy first divides by the class shares, and F uses a threshold from the inner folds.
    positive : label, optional
        The positive one of two classes. By default as the names say, or else the rarer.
    threshold, sensitivity, specificity : float, optional
        At most one of them, for two classes, in place of that rule. A row is called positive from
        the probability `threshold` up; or from the one that gives that sensitivity, or that
        specificity, on the inner folds.
    optimizer : str or optimizer, default="auto"
    n_trials : int, optional
        The most distinct settings to try in each family, its default included. By default 50
        for ``"svm"``, 30 for ``"mlp"``, and otherwise the family's whole, small grid.
    selection : {"auto", "bss_wss", "tnom", "none"}, default="auto"
        How genes are ranked; their number is tuned. ``"auto"`` is BSS/WSS if there are more than
        200 columns and more columns than rows, and otherwise none. With `max_features` it lets the
        inner folds choose among forward selection, the lasso's order and BSS/WSS.
    max_features : int, optional
        The most columns that the model may read besides the covariates. A category counts as one.
    covariates : list of str or int, optional
        Columns, by name or position, that are always in the model. The lasso and the logistic
        regression do not penalise them, and are then not calibrated, which would shrink them.
    omics : str or dict, optional
        What the features are: "counts", "intensities", "proportions", "log intensities" or
        "none". By default that is recognised. A dict may have ``kind``, ``min_detected``,
        ``transform``, ``normalise`` and ``blanks``, which are the options of ``covey fit``.
    spline, log : list of str or int, optional
        Columns that the model ``"regression"`` takes as restricted cubic splines, or as logarithms.
    reference : dict, optional
        For a category in that model, the value with which its others are compared.
    cv : int or splitter, optional
        The inner folds. By default 10 up to 1,000 rows (5 for the blend and the MLP), 5 up to
        3,000 and 3 above.
    store : path, optional
        A file in which held-out predictions are kept for later fits.
    n_jobs : int, optional
        Threads for the inner folds, and for predicting many rows. The result does not depend on it.
    random_state : int, optional

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    positive_ : label or None
    threshold_ : float or None
        The probability from which the positive class is predicted, whichever rule set it.
    best_params_ : dict
        The chosen setting. In a blend each name starts with its family, as in ``"svm__C"``.
    weights_ : dict
        Each family's weight.
    used_features_ : list
        The names, or else the positions, of the columns on which predictions depend.
    signature_ : list
        The same without the covariates, strongest first. Only with `max_features` or the lasso,
        whose models also predict from a DataFrame of `used_features_` alone.
    formula_ : DataFrame
        The lasso's calibrated model in the columns' own units, laid out as ``formula.csv``.
    estimator_ : estimator
        The fitted ensemble or classic learner, for those models only.
    development_ : dict
        ``n_rows`` and ``classes`` of the training table. ``covey fit`` adds its ``metrics``,
        ``calibration`` and ``threshold``, which :func:`covey.validate` sets beside its own.
    baseline_ : CoveyClassifier
        The baseline model, if ``covey fit --baseline`` made one.
    recalibration_ : object
        The ``intercept`` and ``slope`` that a validation gave it, if any.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> model = CoveyClassifier(random_state=0).fit(X, y)
    >>> list(model.weights_)
    ['svm', 'logistic', 'forest', 'extra_trees']
    >>> model.predict(X.iloc[[0, 50, 100]]).tolist()
    [0, 1, 2]
    """

    _outcome_name = "classes"

    def __init__(
        self,
        model: str = "auto",
        *,
        metric: str = "accuracy",
        positive: Any = None,
        threshold: float | None = None,
        sensitivity: float | None = None,
        specificity: float | None = None,
        optimizer: Any = "auto",
        n_trials: int | None = None,
        selection: str = "auto",
        max_features: int | None = None,
        covariates: Any = None,
        spline: Any = None,
        log: Any = None,
        reference: Any = None,
        omics: Any = None,
        cv: Any = None,
        store: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.model = model
        self.metric = metric
        self.positive = positive
        self.threshold = threshold
        self.sensitivity = sensitivity
        self.specificity = specificity
        self.optimizer = optimizer
        self.n_trials = n_trials
        self.selection = selection
        self.max_features = max_features
        self.covariates = covariates
        self.spline = spline
        self.log = log
        self.reference = reference
        self.omics = omics
        self.cv = cv
        self.store = store
        self.n_jobs = n_jobs
        self.random_state = random_state
