"""Held-out predictions of candidates on fixed folds: splits, shared work and the store."""

from covey.folds._database import Results, is_marked_store
from covey.folds._features import FoldFeatures, Prepared, View
from covey.folds._held_out import HeldOut, Setting
from covey.folds._identity import fingerprint
from covey.folds._inner import InnerFold, InnerLoop
from covey.folds._solvers import Options, OutOfBagSolver, Solver
from covey.folds._splits import Split, fixed_seed, make_splits, stratified_sample, subjects_by_class
from covey.folds._store import Memo, open_store
