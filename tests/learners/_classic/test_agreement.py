"""The ten learners against WEKA's stored predictions, on all 19 data sets and ten splits each."""

import gzip
import json

import numpy as np
import pytest

import covey
from covey.models.estimators._pool import PUBLISHED_POOL


@pytest.fixture(scope="module")
def references(shared):
    found = []
    for path in sorted((shared / "data" / "uci").glob("*.arff")):
        splits = json.loads((shared / "weka" / "splits" / f"{path.stem}.json").read_text())
        packed = (shared / "weka" / "predictions" / f"{path.stem}.json.gz").read_bytes()
        data = covey.read(path)
        parts = [
            (data.X.iloc[train], data.y.iloc[train], data.X.iloc[test])
            for train, test in zip(splits["train"], splits["test"], strict=True)
        ]
        found.append((parts, json.loads(gzip.decompress(packed))))
    assert len(found) == 19
    return found


@pytest.mark.parametrize("name", PUBLISHED_POOL)
def test_predictions_agree_with_weka(name, references):
    agreement = []
    for parts, weka in references:
        ours = [getattr(covey.learners, name)().fit(X, y).predict(new) for X, y, new in parts]
        theirs = np.array(weka["classes"])[np.hstack(weka["learners"][name]["predictions"])]
        agreement.append(np.mean(np.hstack(ours) == theirs))
    # WEKA's IBk lets each test row widen the ranges for later ones. Without that, even an exact
    # search (see test_references.py) agrees on 98.995%, and on 95.39% of bupa.
    mean, worst = (0.9899, 0.9539) if name == "IBk" else (0.995, 0.97)
    assert np.mean(agreement) >= mean
    assert min(agreement) >= worst


@pytest.mark.filterwarnings("error")
def test_smo_converges_on_the_near_twins_of_anneal(references):
    X, y, _ = references[0][0][3]
    bag = covey.EvolvedBaggingClassifier([covey.learners.SMO()], random_state=3).fit(X, y)
    assert bag.score(X, y) > 0.95
