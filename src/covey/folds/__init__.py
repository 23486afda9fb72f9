"""Held-out predictions of candidates on fixed folds: splits, shared work and the store."""

from covey.folds._candidates import Candidate, Planner, configured, ladder_name
from covey.folds._database import Results
from covey.folds._estimator_path import Scores, score_fold
from covey.folds._features import FoldFeatures, Prepared, View
from covey.folds._groups import groups_argument, is_routing, warn_if_groups_ignored
from covey.folds._held_out import HeldOut, Setting
from covey.folds._identity import fingerprint
from covey.folds._inner import InnerFold, InnerLoop
from covey.folds._predictions import class_scores
from covey.folds._scoring import Scoring
from covey.folds._solvers import (
    Options,
    OutOfBagSolver,
    Solver,
)
from covey.folds._splits import Split, fixed_seed, make_splits, stratified_sample, subjects_by_class
from covey.folds._stages import Problem, Stages, columns_for, count_rows
from covey.folds._store import Memo, open_store
from covey.folds._svc_path import read_variant
