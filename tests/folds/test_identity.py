from functools import partial, wraps
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn import config_context
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectKBest, mutual_info_classif
from sklearn.frozen import FrozenEstimator
from sklearn.gaussian_process import GaussianProcessClassifier, kernels
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import fbeta_score, make_scorer
from sklearn.model_selection import GridSearchCV, KFold, ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from covey import CoveyClassifier, CoveySearchCV
from covey.folds import _identity
from covey.folds._identity import fingerprint
from covey.learners import J48, bss_wss
from covey.optimize import PSO


def column(values, dtype=None, name="a"):
    return pd.DataFrame({name: pd.Series(values, dtype=dtype)})


def different_data():
    pair = pd.DataFrame({"a": [1.0, 2.0], "b": [3.0, 4.0]})
    return [
        *(None, 1, 1.0, True, "1", b"1", np.float32(1), np.datetime64(1, "ns"), [1], (1,), {1}),
        *([1, [2]], [[1], 2], {"a": 1}, ("dict", ("a", 1)), slice(1, 2), range(1, 2)),
        *(np.zeros(shape) for shape in [(), 4, (2, 2), (4, 1), (0, 2), (2, 0)]),
        np.zeros(4, np.int64),
        *(np.zeros(2, [(name, float)]) for name in "ab"),
        *(np.array(["a", absent], object) for absent in (None, np.nan, pd.NA, "nan")),
        *(column([1, 2], dtype) for dtype in ("f8", "f4", "i8", "Int64", "O", "category")),
        column([1, 2], "f8", name="b"),
        *(column([2**53 + step, None], "Int64") for step in (0, 1)),
        *(
            column(["x", "y"], pd.CategoricalDtype(list(declared), ordered))
            for declared in ("xy", "yx", "xyz")
            for ordered in (False, True)
        ),
        *(column(pd.to_datetime(["2020-01-01"]).tz_localize(z)) for z in (None, "UTC")),
        *(pair, pair[::-1], pair[["b", "a"]], pair.astype({"a": "f4"}), pair[["a", "a"]]),
        *(sparse.csr_array(np.eye(2) * scale) for scale in (1, 2)),
    ]


def different_settings():
    return [
        *(SVC(), SVC(C=2), SVC(class_weight={0: 2}), LogisticRegression(), J48()),
        *(StandardScaler(), StandardScaler().set_output(transform="pandas")),
        *(make_pipeline(PCA(n, svd_solver="full"), SVC()) for n in (1, 2)),
        *(RandomForestClassifier(random_state=seed) for seed in (0, 1)),
        *(BaggingClassifier(DecisionTreeClassifier(max_depth=d), random_state=0) for d in (1, 2)),
        *(SelectKBest(partial(mutual_info_classif, random_state=seed)) for seed in (0, 1)),
        *(SelectKBest(), SelectKBest(bss_wss)),
        *(FunctionTransformer(function) for function in (np.log1p, np.sqrt, np.nan_to_num)),
        *(OneHotEncoder(dtype=dtype) for dtype in (int, np.float32, np.dtype("i2"))),
        *(make_scorer(fbeta_score, beta=beta) for beta in (1, 2)),
        *(
            make_column_transformer((StandardScaler(), columns))
            for columns in (pd.Index(["a"]), slice(2), make_column_selector("a"))
        ),
        *(GaussianProcessClassifier(kernels.RBF(width), random_state=0) for width in (1.0, 2.0)),
        *(stats.uniform(1, 2), stats.uniform(1, 3), stats.loguniform(1, 2), stats.randint(1, 3)),
        *(KFold(), KFold(3), KFold(shuffle=True, random_state=0)),
        *(CoveyClassifier(optimizer=PSO(population=n), random_state=0) for n in (5, 6)),
    ]


@pytest.mark.parametrize("make", [different_data, different_settings])
def test_different_causes_have_different_fingerprints_and_equal_ones_the_same(make):
    found = [(fingerprint(value), value) for value in make()]
    assert [value for key, value in found if key is None] == []
    assert [(a[1], b[1]) for a, b in combinations(found, 2) if a[0] == b[0]] == []
    assert [key for key, _ in found] == [fingerprint(value) for value in make()]


class OwnSVC(SVC):
    pass


class OwnDict(dict):
    pass


@wraps(fbeta_score)
def disguised(*arguments):
    return 1


def fitted_scaler():
    return StandardScaler().fit([[0.0], [1.0]])


@pytest.mark.parametrize(
    "value",
    [
        OwnSVC(),
        OwnDict(a=1),
        disguised,
        make_scorer(disguised),
        SVC(kernel=lambda a, b: a @ b.T),
        SVC(probability=np.True_),
        RandomForestClassifier(),
        RandomForestClassifier(random_state=np.random.RandomState(0)),
        make_pipeline(PCA(2), SVC()),
        BaggingClassifier(SVC()),
        SelectKBest(mutual_info_classif),
        SelectKBest(partial(mutual_info_classif, n_neighbors=2)),
        FunctionTransformer(np.random.permutation),
        FunctionTransformer(fitted_scaler().transform),
        FunctionTransformer(partial(StandardScaler.transform, fitted_scaler())),
        FrozenEstimator(fitted_scaler()),
        fitted_scaler(),
        TfidfVectorizer(input="filename"),
        GridSearchCV(SVC(), {"C": [1]}, cv=ShuffleSplit()),
        CoveySearchCV(SVC(), {"C": [1]}, timeout=5, random_state=0),
        stats.rv_discrete(values=([1, 2], [0.1, 0.9]))(),
        stats.rv_histogram(([1, 2], [0, 1, 2]))(),
        np.ma.masked_array([1, 2], [True, False]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_may_answer_differently_has_no_fingerprint(value):
    assert fingerprint(value) is None


def test_what_has_no_effect_is_left_out():
    assert fingerprint(SVC(C=np.float64(2), verbose=True)) == fingerprint(SVC(C=2.0))
    here, there = (CoveyClassifier(store=f"{n}.sqlite", n_jobs=n, random_state=0) for n in (1, 2))
    assert fingerprint(here) == fingerprint(there)
    values = np.arange(6.0).reshape(2, 3)
    assert fingerprint(values) == fingerprint(np.asfortranarray(values))
    assert fingerprint(pd.DataFrame(values)) == fingerprint(pd.DataFrame(values, index=[7, 8]))


def test_global_settings_count():
    usual = fingerprint(StandardScaler())
    with config_context(transform_output="pandas"):
        assert fingerprint(StandardScaler()) not in (usual, None)
    with config_context(enable_metadata_routing=True):
        asked = {fingerprint(SVC().set_fit_request(sample_weight=on)) for on in (True, False)}
    assert len(asked - {None}) == 2


@pytest.mark.parametrize("wrap", [np.asarray, pd.DataFrame])
def test_every_cell_of_a_sliced_table_counts(wrap, monkeypatch):
    monkeypatch.setattr(_identity, "_SLICE_CELLS", 10)
    assert len({fingerprint(wrap(cells.reshape(5, 5))) for cells in np.eye(25)}) == 25
