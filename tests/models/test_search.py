"""CoveySearchCV against GridSearchCV, and what it promises beyond it."""

import pickle
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
import sklearn
from joblib import parallel_config
from scipy import sparse
from scipy.stats import loguniform
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.datasets import load_breast_cancer, make_classification
from sklearn.decomposition import PCA
from sklearn.exceptions import FitFailedWarning
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_val_score
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import Binarizer, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from covey import CoveyError, CoveySearchCV, CoveyWarning
from covey.optimize import GA

pytestmark = pytest.mark.filterwarnings("ignore:The best setting is at the edge")

X, y = make_classification(90, 8, n_informative=4, n_classes=3, random_state=0)
GROUPS = np.arange(90) // 3
TREE = DecisionTreeClassifier(random_state=0)
DEPTHS = {"max_depth": [1, 2, 4]}
SCALED_SVC = Pipeline([("scale", StandardScaler()), ("svc", SVC())])


class Spy(TransformerMixin, BaseEstimator):
    """Notes each fit in a file, where a worker's fits show too."""

    def __init__(self, log, option=0):
        self.log = log
        self.option = option

    def fit(self, X, y, groups=None):
        with self.log.open("a") as file:
            print(0 if groups is None else np.bincount(groups)[groups].min(), file=file)
        return self

    def transform(self, X):
        return X


def depth_and_accuracy(estimator, X, y):
    return {"depth": estimator[-1].get_depth(), "accuracy": estimator.score(X, y)}


AS_GRID_SEARCH = {
    "plain": (TREE, DEPTHS, {"return_train_score": True}, (X, y), {}),
    "several metrics": (TREE, DEPTHS, {"scoring": ["accuracy", "f1_macro"], "refit": "f1_macro"}),
    "own scorer": (
        make_pipeline(PCA(3), TREE),
        {"decisiontreeclassifier__max_depth": [1, 3]},
        {"scoring": depth_and_accuracy, "refit": "accuracy"},
    ),
    "replaced steps": (
        Pipeline([("reduce", PCA()), ("model", GaussianNB())]),
        [
            {"reduce": [SelectKBest()], "reduce__k": [2, 3], "model": [RidgeClassifier(), TREE]},
            {"reduce": ["passthrough", PCA(2)], "model__var_smoothing": [0.1]},
            {"verbose": [False], "model": [SVC()], "model__C": [0.1, 3]},
        ],
        {},
    ),
    "steps that overwrite their input": (
        make_pipeline(Binarizer(copy=False), RidgeClassifier(copy_X=False)),
        {"binarizer__threshold": [-1, 0.5, 1.2], "ridgeclassifier__alpha": [2, 50]},
        {"refit": False},
    ),
    "fit parameters": (
        SCALED_SVC,
        {"svc__C": [0.2, 5]},
        {},
        (X, y),
        {"svc__sample_weight": y + 0.1, "scale__sample_weight": list(3 - y)},
    ),
    "precomputed": (SVC(kernel="precomputed"), {"C": [0.01, 0.1]}, {}, (X @ X.T, y), {}),
    "sparse": (SVC(), {"C": [0.1, 3]}, {}, (sparse.coo_matrix(X), y), {}),
    "regression": (Ridge(), {"alpha": [0.1, 30]}, {}, (X, X[:, 0] ** 2), {}),
    "text": (
        make_pipeline(CountVectorizer(), MultinomialNB()),
        {"multinomialnb__alpha": [0.1, 9]},
        {},
        ([f"w{int(row[0])} w{int(row[1])}x" for row in X + 9], y),
        {},
    ),
}


@pytest.mark.parametrize("case", AS_GRID_SEARCH.values(), ids=AS_GRID_SEARCH)
def test_results_equal_grid_searchs(case):
    estimator, grid, options, data, fit_params = (*case, (X, y), {})[:5]
    theirs = GridSearchCV(estimator, grid, cv=3, **options).fit(*data, **fit_params)
    ours = CoveySearchCV(estimator, grid, optimizer="grid", cv=3, **options)
    ours.fit(*data, **fit_params)
    assert list(ours.cv_results_) == list(theirs.cv_results_)
    for name, column in theirs.cv_results_.items():
        if name.startswith("param"):
            assert list(ours.cv_results_[name]) == list(column)
        elif not name.endswith("time"):
            np.testing.assert_allclose(ours.cv_results_[name], column, atol=1e-12, err_msg=name)
    assert (ours.best_params_, ours.best_score_) == (theirs.best_params_, theirs.best_score_)
    assert hasattr(ours, "predict_proba") == hasattr(theirs, "predict_proba")
    if ours.refit:
        assert ours.score(*data) == theirs.score(*data)


@parametrize_with_checks(
    [
        CoveySearchCV(GaussianNB(), {"var_smoothing": [1e-9, 1e-8]}, cv=2),
        CoveySearchCV(SVC(), {"C": [1.0, 2.0]}, cv=2),
    ]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_the_own_setting_is_first_of_exactly_n_trials():
    space = {"svc__C": loguniform(0.01, 100), "svc__gamma": ["auto", "scale", 0.5]}
    search = CoveySearchCV(SCALED_SVC, space, n_trials=23, refine=4, random_state=0).fit(X, y)
    assert search.cv_results_["params"][0] == {"svc__C": 1.0, "svc__gamma": "scale"}
    assert len(pd.DataFrame(search.cv_results_["params"]).drop_duplicates()) == 27


def test_clones_pickles_and_nests():
    search = CoveySearchCV(SVC(), {"C": loguniform(0.1, 9)}, optimizer=GA(4), max_iter=2, cv=2)
    search.set_params(random_state=0)
    assert cross_val_score(search, X, y, cv=2).mean() > 0.5
    frame = pd.DataFrame(X).add_prefix("x")
    copy = pickle.loads(pickle.dumps(search.fit(frame, y)))
    assert (copy.predict(frame) == search.predict(frame)).all()
    assert list(copy.feature_names_in_) == list(frame)
    assert clone(search).optimizer == GA(4)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_shared_steps_are_fitted_once_per_fold_and_get_whole_groups(tmp_path, n_jobs):
    log = tmp_path / "fits"
    pipeline = Pipeline([("spy", Spy(log)), ("model", KNeighborsClassifier())])
    space = {"spy__option": [0, 1], "model__n_neighbors": range(1, 20)}
    search = CoveySearchCV(pipeline, space, n_trials=14, cv=3, n_jobs=n_jobs, random_state=0)
    with parallel_config("threading"):
        search.fit(X, y, groups=GROUPS)
    assert log.read_text().split() == ["3"] * (2 * 3 + 1)


def test_two_workers_agree_with_one():
    pipeline = Pipeline([("reduce", PCA()), ("model", TREE)])
    space = {"reduce__n_components": [2, 4], "model__max_depth": range(1, 9)}
    one, two = (
        CoveySearchCV(pipeline, space, n_trials=9, n_jobs=n, random_state=0).fit(X, y).cv_results_
        for n in (1, 2)
    )
    assert one["params"] == two["params"]
    assert one["mean_test_score"].tolist() == two["mean_test_score"].tolist()


@pytest.mark.parametrize("cv", [None, GroupKFold(3)])
def test_copies_of_a_row_do_not_flatter_once_their_groups_are_named(cv):
    copies, labels = X[GROUPS], np.random.default_rng(0).integers(2, size=30)[GROUPS]
    search = CoveySearchCV(KNeighborsClassifier(), {"n_neighbors": [1]}, cv=cv)
    assert search.fit(copies, labels, groups=GROUPS.astype(str)).best_score_ < 0.7


def test_a_splitter_that_divides_groups_is_refused():
    search = CoveySearchCV(TREE, DEPTHS, cv=KFold(3, shuffle=True, random_state=0))
    with pytest.raises(CoveyError, match="group in both"), pytest.warns(UserWarning):
        search.fit(X, y, groups=GROUPS)


def test_groups_are_routed_without_being_requested():
    search = CoveySearchCV(TREE, DEPTHS, cv=GroupKFold(2))
    with sklearn.config_context(enable_metadata_routing=True):
        scores = cross_val_score(search, X, y, cv=GroupKFold(2), params={"groups": GROUPS})
    assert np.isfinite(scores).all()


def test_failed_settings_never_win_and_are_reported_once():
    search = CoveySearchCV(SVC(), {"C": [-1, -2, 3]}, error_score=5)
    with pytest.warns(FitFailedWarning, match="2 of 3 settings") as caught:
        search.fit(X, y)
    assert sum(issubclass(warning.category, FitFailedWarning) for warning in caught) == 1
    assert search.cv_results_["mean_test_score"][:2].tolist() == [5, 5]
    assert search.cv_results_["rank_test_score"].tolist() == [2, 2, 1]
    assert (search.best_params_, search.path_) == ({"C": 3}, "fast")


def test_a_nan_score_never_wins():
    def shallow_only(tree, X, y):
        return -1.0 if tree.max_depth == 2 else np.nan

    with pytest.warns(CoveyWarning, match="NaN"):
        assert CoveySearchCV(TREE, DEPTHS, scoring=shallow_only).fit(X, y).best_index_ == 1


@pytest.mark.parametrize(
    ("space", "options", "message"),
    [
        ({"max_depth": [-1, -2]}, {}, r"(?s)All 2 settings failed.*Got -1"),
        ({"depth": [1]}, {}, "Invalid parameter 'depth'"),
        (DEPTHS, {"scoring": ["accuracy", "f1_macro"]}, "refit must name"),
        (DEPTHS, {"refit": lambda results: 7}, "number of a trial"),
        (DEPTHS, {"error_score": "ignore"}, "error_score"),
    ],
)
def test_faults_are_explained(space, options, message):
    with pytest.raises(CoveyError, match=message):
        CoveySearchCV(TREE, space, **options).fit(X, y)


def test_a_winner_at_the_edge_is_pointed_out():
    with pytest.warns(CoveyWarning, match="C=2 is the highest"):
        CoveySearchCV(SVC(), {"C": [0.001, 0.01, 2]}).fit(X, y)


def test_callback_and_progress(capsys):
    seen = []
    search = CoveySearchCV(SVC(), {"C": loguniform(0.1, 9)}, verbose=1, random_state=0)
    search.set_params(callback=lambda so_far: seen.append(so_far) or len(seen) == 2).fit(X, y)
    assert search.n_trials_ == len(seen[-1].params) < 25
    assert search.best_score_ == seen[-1].best_score
    assert f"{search.n_trials_} settings on the fast SVM path" in capsys.readouterr().err


@pytest.fixture
def fits():
    fit = DecisionTreeClassifier.fit
    with patch.object(DecisionTreeClassifier, "fit", autospec=True, side_effect=fit) as counted:
        yield counted


def test_the_store_serves_only_what_is_unchanged(tmp_path, fits):
    base = CoveySearchCV(TREE, {"ccp_alpha": [0.0, 0.1]}, cv=3, refit=False)

    def new_fits(labels=y, **changes):
        search = clone(base).set_params(**changes)
        expected = search.fit(X, labels).cv_results_["mean_test_score"]
        fits.reset_mock()
        found = search.set_params(store=tmp_path / "store").fit(X, labels).cv_results_
        assert search.estimator.random_state is None or (found["mean_test_score"] == expected).all()
        return fits.call_count

    assert [new_fits(), new_fits(optimizer="random")] == [6, 0]
    assert new_fits(param_distributions={"ccp_alpha": [0.1, 0.2]}) == 3
    assert new_fits(y[::-1]) == new_fits(estimator__max_depth=1) == 6
    assert new_fits(scoring="f1_macro") == new_fits(cv=KFold(3)) == 6
    assert new_fits(estimator__random_state=None) == new_fits(estimator__random_state=None) == 6


def test_an_interrupted_search_keeps_what_it_finished(tmp_path, fits):
    def interrupt(so_far):
        raise KeyboardInterrupt

    search = CoveySearchCV(TREE, DEPTHS, store=tmp_path / "store", callback=interrupt)
    with pytest.raises(KeyboardInterrupt):
        search.fit(X, y)
    assert fits.call_count == 3 * 5
    search.set_params(callback=None).fit(X, y)
    assert fits.call_count == 3 * 5 + 1


def test_a_tie_goes_to_the_default_but_in_a_whole_grid_as_in_grid_search():
    depths = {"max_depth": [40, 30, None]}
    assert CoveySearchCV(TREE, depths).fit(X, y).best_params_ == {"max_depth": None}
    assert CoveySearchCV(TREE, depths, optimizer="grid").fit(X, y).best_params_ == {"max_depth": 40}


def test_routed_weights_pass_through_a_search_to_its_fits_and_scores():
    weights = np.random.default_rng(0).lognormal(size=90)
    with sklearn.config_context(enable_metadata_routing=True):
        tree = clone(TREE).set_fit_request(sample_weight="w").set_score_request(sample_weight="w")
        theirs, ours = (
            cross_val_score(search(tree, DEPTHS, cv=2), X, y, cv=2, params={"w": weights})
            for search in (GridSearchCV, CoveySearchCV)
        )
    assert ours.tolist() == theirs.tolist()


def test_groups_that_only_a_scorer_asks_for_do_not_move_the_folds_and_say_so():
    def score(y_true, y_pred, groups):
        return np.mean((y_true == y_pred)[groups % 2 == 0])

    with sklearn.config_context(enable_metadata_routing=True):
        scorer = make_scorer(score).set_score_request(groups=True)
        theirs = GridSearchCV(TREE, DEPTHS, scoring=scorer).fit(X, y, groups=GROUPS)
        with pytest.warns(CoveyWarning, match="cv did not ask"):
            ours = CoveySearchCV(TREE, DEPTHS, scoring=scorer).fit(X, y, groups=GROUPS)
    assert ours.best_score_ == theirs.best_score_


def test_scores_weighted_differently_are_stored_apart(tmp_path):
    with sklearn.config_context(enable_metadata_routing=True):
        tree = (
            clone(TREE).set_fit_request(sample_weight=False).set_score_request(sample_weight=True)
        )
        search = CoveySearchCV(tree, DEPTHS, store=tmp_path / "store")
        scores = {search.fit(X, y, sample_weight=1.0 + 9 * (y == k)).best_score_ for k in range(2)}
    assert len(scores) == 2


def test_a_timeout_leaves_an_ordinary_refit_as_it_was():
    bounded, free = (CoveySearchCV(SCALED_SVC, {"svc__C": [3]}, timeout=t) for t in (60, None))
    np.testing.assert_array_equal(*(s.fit(X, y).decision_function(X) for s in (bounded, free)))
    assert bounded.best_estimator_[-1].max_iter == -1


@pytest.mark.parametrize("fast", [True, False])
def test_a_timeout_bounds_the_refit_of_a_polynomial_svm(fast):
    unscaled, labels = (part[:120] for part in load_breast_cancer(return_X_y=True))
    pipeline = Pipeline([("keep", "passthrough"), ("svc", SVC(kernel="poly", gamma=1.0))])
    search = CoveySearchCV(pipeline, {"svc__C": [1]}, cv=[([0, 1, 19, 20], [2, 21])], timeout=1e-3)
    with pytest.warns(CoveyWarning, match="uses covey's SVM" if fast else "was stopped after"):
        search.fit(unscaled if fast else sparse.csr_matrix(unscaled), labels)
    assert not fast or search.score(unscaled, labels) > 0.9
