"""Several models on the same folds of one or many data sets."""

from covey.comparison import _sections as sections
from covey.comparison._compare import Plan, compare
from covey.comparison._contenders import read_contenders
from covey.comparison._design import Design
from covey.comparison._result import Comparison
from covey.comparison._tasks import about, name_datasets

__all__ = ["Comparison", "compare"]
