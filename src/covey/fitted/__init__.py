"""Fitted models as frozen records, and their predictions. Neither scikit-learn nor numba is used.

Rows pass through the parts in this order: a `Schema` makes numbers of them; in each `Member` a
`Transform` makes a finite matrix, a `Scorer` scores it and a calibration rescales the scores; and
the `Weighting` of a `Mixture` blends the members. A `Model` holds all that, and its `Link`, which
belongs to the outcome, says the result.
"""

from covey.fitted._additive import Additive, AdditiveBasis
from covey.fitted._attributes import ClassifierAttributes, ModelAttributes, as_estimator
from covey.fitted._blend import Member, Mixture, Scorer
from covey.fitted._classes import (
    Calibration,
    ClassLink,
    Forest,
    Logistic,
    LogProbabilities,
    Recalibration,
    Weighting,
    log_mean,
    log_scores,
)
from covey.fitted._explanation import contributions, typical_row
from covey.fitted._file import load, may_hold_patients, model_bytes, save
from covey.fitted._formula import Formula, Printed, Term, Unchanged, linear_formula
from covey.fitted._formula_table import (
    BASELINE,
    LOG_CPM_UNITS,
    formula_file,
    formula_table,
    lines_of,
    scaled_units,
)
from covey.fitted._inputs import MISSING_LEVEL, Panel, Preprocessor, Transform, columns_at
from covey.fitted._linear import Linear
from covey.fitted._model import Learner, Link, Model, Results
from covey.fitted._network import INPUT_LIMIT, Network, as_shares
from covey.fitted._published import Published
from covey.fitted._radial_basis import KernelExpansion, base_blocks, radial_basis
from covey.fitted._schema import Encoded, Schema
from covey.fitted._support_vectors import (
    Machine,
    Pairwise,
    class_scores,
    one_against_rest,
    pair_classes,
    votes,
)
from covey.fitted._trees import BinaryTrees
