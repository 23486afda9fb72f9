"""A frame's columns and labels as numbers."""

import numpy as np
import pandas as pd
import pytest

from covey import CoveyError
from covey.data import encode_labels
from covey.fitted import Schema
from covey.learners import NaiveBayes

FRAME = pd.DataFrame(
    {
        "float": [0.5, np.nan, 2.0],
        "text": ["b", None, "a"],
        "int": [1, 2, 3],
        "declared": pd.Categorical(["y", "z", None], ["z", "x", "y"]),
        "nullable": pd.array([1, None, 3], "Int64"),
        "flag": [True, False, True],
        "boxed": np.array([1.5, None, 2], object),
        "single": np.float32([1, 2, 4]),
    }
)
ENCODED = [
    [0.5, 1, 1, 2, 1, 1, 1.5, 1],
    [np.nan, np.nan, 2, 0, np.nan, 0, np.nan, 2],
    [2, 0, 3, np.nan, 3, 1, 2, 4],
]


def test_columns_of_every_type_become_numbers():
    schema = Schema.infer(FRAME)
    assert schema.categories == {1: ["a", "b"], 3: ["z", "x", "y"]}
    np.testing.assert_array_equal(schema.encode(FRAME), ENCODED)
    reordered = FRAME.assign(declared=FRAME.declared.cat.reorder_categories(["x", "y", "z"]))
    np.testing.assert_array_equal(schema.encode(reordered), ENCODED)


def test_a_nominal_column_may_come_back_as_plain_numbers():
    schema = Schema.infer(pd.DataFrame({"stage": pd.Categorical([3, 1], [3, 1]), "age": [5, 6]}))
    encoded = schema.encode(pd.DataFrame({"stage": [1, 3, 2], "age": [1, 3, 2]}))
    np.testing.assert_array_equal(encoded, [[1, 1], [0, 3], [np.nan, 2]])


@pytest.mark.parametrize(
    "dtype", [object, "string", pd.CategoricalDtype(["é", "b", "unused", "B"])]
)
def test_text_labels_are_sorted_as_numpy_does(dtype):
    y = pd.Series(["b", "é", "B", "b"], dtype=dtype)
    expected = np.unique(np.asarray(y), return_inverse=True)
    for found, wanted in zip(encode_labels(y, 4), expected, strict=True):
        np.testing.assert_array_equal(found, wanted, strict=True)
    with pytest.raises(CoveyError, match="missing"):
        encode_labels(y.mask(y == "B"), 4)


def test_columns_are_matched_by_name():
    model = NaiveBayes().fit(FRAME, [0, 1, 0])
    shuffled = FRAME.iloc[:, ::-1].assign(more=1)
    np.testing.assert_array_equal(model.predict_proba(shuffled), model.predict_proba(FRAME))
    with pytest.raises(ValueError, match="missing"):
        model.predict(FRAME.iloc[:, 1:])
    assert not hasattr(model.fit(FRAME.set_axis(range(8), axis=1), [0, 1, 0]), "feature_names_in_")
