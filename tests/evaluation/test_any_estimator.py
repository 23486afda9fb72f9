"""``evaluate`` gives scikit-learn's estimators, splitters and tables what scikit-learn would."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn
from matplotlib.figure import Figure
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, RidgeClassifierCV
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import covey
from covey import CoveyClassifier, CoveyError, CoveySearchCV, CoveyWarning, evaluate, plots
from covey.cli import main

pytestmark = pytest.mark.filterwarnings("ignore:The best setting is at the edge")

X, CODES = make_classification(60, 5, random_state=0)
Y = np.array(["well", "ill"])[CODES]
FRAME = pd.DataFrame(X).add_prefix("x")
YEARS = pd.Series(np.tile([2021, 2019, 2020], 20))
FOLDS = KFold(3, shuffle=True, random_state=0)
COSTS = {"C": [1e-3, 0.5]}


class LatestYear:
    """Tests on the latest year, and notes what it was given."""

    def __init__(self, seen):
        self.seen = seen

    def __deepcopy__(self, memo):
        return self

    def split(self, X, y, groups):
        self.seen.append((list(X.columns), set(y), set(groups)))
        is_latest = np.asarray(groups == groups.max())
        yield np.flatnonzero(~is_latest), np.flatnonzero(is_latest)

    def get_n_splits(self, *_, **__):
        return 1


@pytest.mark.parametrize(
    "with_cv",
    [
        lambda cv: CoveyClassifier("logistic", cv=cv),
        lambda cv: CoveyClassifier("bagging", cv=cv),
        lambda cv: CoveyClassifier("one_r", metric="f1", cv=cv),
        lambda cv: covey.BlendClassifier([GaussianNB()], cv=cv),
        lambda cv: CoveySearchCV(SVC(), COSTS, cv=cv),
    ],
)
def test_outer_and_inner_splitters_get_the_users_own_data(with_cv):
    outer, inner = [], []
    result = evaluate(with_cv(LatestYear(inner)), FRAME, Y, groups=YEARS, cv=LatestYear(outer))
    assert result.predictions.index.tolist() == YEARS.index[YEARS == 2021].tolist()
    assert outer == [(list(FRAME), {"ill", "well"}, {2019, 2020, 2021})]
    assert inner[0] == (list(FRAME), {"ill", "well"}, {2019, 2020})


def test_compare_gives_a_splitter_the_users_own_groups():
    years = np.tile([2021, 2019, 2020, 2018], 15)
    expected = [
        1 - GaussianNB().fit(X[a], Y[a]).score(X[b], Y[b])
        for a, b in GroupKFold(3).split(X, Y, years)
    ]
    compared = covey.compare(GaussianNB(), (X, Y, years), cv=GroupKFold(3))
    assert compared.folds.test_error.tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    "estimator", [SVC(kernel="precomputed"), CoveySearchCV(SVC(kernel="precomputed"), COSTS)]
)
def test_a_precomputed_kernel_is_cut_along_both_axes(estimator):
    result = evaluate(estimator, X @ X.T, Y, cv=FOLDS, n_permutations=1)
    expected = cross_val_predict(estimator, X @ X.T, Y, cv=FOLDS)
    assert result.predictions.prediction.tolist() == expected.tolist()
    with pytest.raises(CoveyError, match="square kernel"):
        evaluate(estimator, X, Y, cv=FOLDS)


@pytest.mark.parametrize("estimator", [LogisticRegression(), CoveyClassifier("logistic", cv=2)])
@pytest.mark.parametrize("table", [pa.Table.from_pandas, pl.from_pandas])
def test_arrow_and_polars_tables_give_what_pandas_gives(estimator, table):
    columns = table(pd.DataFrame({"y": Y, "year": YEARS}))
    theirs = evaluate(estimator, table(FRAME), columns["y"], groups=columns["year"], cv=3)
    ours = evaluate(estimator, FRAME, Y, groups=YEARS, cv=3)
    pd.testing.assert_frame_equal(theirs.predictions, ours.predictions)
    assert theirs._details()["features"] == list(FRAME)


@pytest.mark.parametrize("search", [GridSearchCV, CoveySearchCV])
@pytest.mark.parametrize(
    "wrap",
    [
        lambda part: make_pipeline(StandardScaler(), part),
        lambda part: CalibratedClassifierCV(part, cv=2),
    ],
)
def test_a_search_inside_an_estimator_is_compared_with_its_default(wrap, search):
    default = SVC(C=1e-3)
    tuned = evaluate(wrap(search(default, COSTS, cv=2)), X, Y, cv=FOLDS)
    untuned = evaluate(wrap(default), X, Y, cv=FOLDS)
    assert tuned.tuning.difference == pytest.approx(tuned.estimate - untuned.estimate)
    assert "Nothing was tuned" in str(untuned)
    assert "Nothing was tuned" not in str(tuned)
    assert "nested" in str(tuned)
    assert "Did tuning help" in tuned._repr_html_()


def test_tuning_without_a_default_is_not_denied():
    assert "It was tuned inside each fold" in str(evaluate(RidgeClassifierCV(), X, Y, cv=FOLDS))


def test_a_frozen_search_is_left_alone():
    search = GridSearchCV(SVC(), COSTS).fit(X, Y)
    frozen = FrozenEstimator(search)
    assert evaluate(CalibratedClassifierCV(frozen), X, Y, cv=FOLDS).tuning is None
    assert frozen.estimator is search


class NumbersOnly(GaussianNB):
    """Refuses other labels, as XGBoost does."""

    def fit(self, X, y):
        if np.unique(y).tolist() != list(range(len(set(y)))):
            raise ValueError("Invalid classes")
        return super().fit(X, y)


@pytest.mark.parametrize("labels", [Y, 2 * CODES])
def test_a_classifier_that_needs_class_numbers_gets_them(labels):
    with pytest.warns(CoveyWarning, match="so it got their numbers: {0: "):
        numbered = evaluate(NumbersOnly(), X, labels, cv=FOLDS)
    plain = evaluate(GaussianNB(), X, labels, cv=FOLDS)
    pd.testing.assert_frame_equal(numbered.predictions, plain.predictions)


def test_a_failure_that_numbers_do_not_cure_keeps_its_cause():
    with pytest.raises(ValueError, match="'C' parameter"):
        evaluate(SVC(C=-1), X, Y, cv=FOLDS)


def test_groups_reach_a_step_that_asks_for_them_under_routing():
    calibrated = CalibratedClassifierCV(SVC(), cv=GroupKFold(2))
    with sklearn.config_context(enable_metadata_routing=True):
        result = evaluate(calibrated, X, Y, groups=YEARS, cv=GroupKFold(3))
        expected = cross_val_predict(calibrated, X, Y, cv=GroupKFold(3), params={"groups": YEARS})
    assert result.predictions.prediction.tolist() == expected.tolist()
    assert not any("own splits" in text for text in result.warnings)


@pytest.mark.parametrize("plot", [plots.roc, plots.precision_recall])
def test_two_curves_share_axes(plot):
    ax = Figure().add_subplot()
    for name, estimator in {"Bayes": GaussianNB(), "SVM": SVC()}.items():
        plot(evaluate(estimator, X, Y, cv=FOLDS), ax=ax, label=name)
    legend = ax.get_legend()
    assert sorted(text.get_text() for text in legend.get_texts()) == ["Bayes", "Chance", "SVM"]
    assert len({line.get_color() for line in legend.get_lines()}) == 3


def test_the_svm_refuses_too_many_rows_before_any_work(tmp_path, capsys):
    rows = np.random.default_rng(0).normal(size=(15_001, 2))
    pd.DataFrame(rows).assign(y=rows[:, 0] + rows[:, 1] > 0).to_csv(tmp_path / "t.csv", index=False)
    out = tmp_path / "run"
    assert main(["fit", str(tmp_path / "t.csv"), "--model", "svm", "--out", str(out)]) == 2
    assert "at most 15,000 training rows, not 15,001" in capsys.readouterr().err
    assert not out.exists()
    with pytest.raises(CoveyError, match="at most 15,000 training rows"):
        evaluate(CoveyClassifier("svm"), np.tile(X, (300, 1)), np.tile(Y, 300))
