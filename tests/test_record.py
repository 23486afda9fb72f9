import copy
import pickle
from dataclasses import FrozenInstanceError, asdict, field, replace

import pytest

from covey._record import Record


class Point(Record):
    x: int
    y: int = 0


class Labelled(Point):
    labels: list[str] = field(default_factory=list)


def test_a_record_is_compared_shown_and_copied_by_its_fields():
    point = Labelled(y=2, x=1)
    assert repr(point) == "Labelled(x=1, y=2, labels=[])"
    assert pickle.loads(pickle.dumps(point)) == copy.deepcopy(point) == point != Point(x=1, y=2)
    assert asdict(replace(point, y=3)) == {"x": 1, "y": 3, "labels": []}
    assert point.labels is not Labelled(x=1).labels
    assert len({Point(x=1), Point(y=0, x=1), Point(x=2)}) == 2


def test_a_record_is_frozen():
    with pytest.raises(FrozenInstanceError):
        Point(x=1).x = 2
    with pytest.raises(FrozenInstanceError):
        del Point(x=1).x


@pytest.mark.parametrize(("given", "message"), [({}, "needs 'x'"), ({"x": 1, "z": 2}, "field 'z'")])
def test_a_record_takes_exactly_its_fields(given, message):
    with pytest.raises(TypeError, match=message):
        Point(**given)
