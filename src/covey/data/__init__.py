"""Tables from the files that people have."""

from covey.data._dataset import Dataset
from covey.data._in_memory import as_read, holds_numbers, recipe_of
from covey.data._limits import MAX_TEXT_BYTES, check_training_size
from covey.data._preview import Preview
from covey.data._raw import Layout
from covey.data._read import read, read_table
from covey.data._task import Task, group_codes, make_task, take_rows, task_of
from covey.data._wording import counted, listing, quoted, words_of
from covey.data._writing import csv_bytes, csv_text
from covey.data.checks._afterwards import FOLLOW_UP, LEAKS, afterwards
from covey.data.checks._checked_table import Prepared
from covey.data.checks._distinct_values import Tally
from covey.data.checks._examination import Examination
from covey.data.checks._frames_and_arrays import out_of_order
from covey.data.checks._prepare import prepare
from covey.data.checks._reliance import Reliance, find_reliance
from covey.data.columns._abundances import (
    LOGGED,
    Abundances,
    Treatment,
    kind_of,
    measured_columns,
)
from covey.data.columns._amounts_or_codes import MOST_IN_DOUBT, amounts_or_codes, are_numbered
from covey.data.columns._cells import as_number
from covey.data.columns._dates import as_dates
from covey.data.columns._labels import class_counts, encode_labels, positive_class
from covey.data.columns._numeric import MANY_COLUMNS, is_numeric
from covey.data.columns._outlier_bounds import fenced, tamed
from covey.data.columns._parameters import count_parameters, rounded_to_spread, spline_knots
from covey.data.columns._population import (
    describe_columns,
    profile,
    remembered_columns,
    standardised_differences,
)
from covey.data.columns._positive import named_positive
from covey.data.columns._target_numbers import written_target
from covey.data.formats._as_text import read_cells
from covey.data.formats._frames import as_pandas
from covey.data.new_rows._batches import within_batches
from covey.data.new_rows._differences import differences
from covey.data.new_rows._expected import Expected
from covey.data.new_rows._matching import match_values
from covey.data.new_rows._own_rows import (
    RowMarks,
    knows_own_rows,
    leaving_out,
    marks_beside,
    marks_file,
    marks_of,
    own_rows,
    with_marks_of,
    without_own_rows,
)
from covey.data.new_rows._reading import frame_for, read_new
from covey.data.new_rows._refusals import Ranges, refusals
from covey.data.new_rows._screening import NOTE, Screened, screened_predictions
from covey.data.new_rows._tasks import (
    as_fitted,
    class_numbers,
    columns_of,
    grouped_by_ids,
    make_task_for,
    task_for,
)

__all__ = ["Dataset", "read"]
