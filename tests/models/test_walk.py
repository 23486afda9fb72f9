import numpy as np
import pytest
from sklearn.datasets import load_wine, make_blobs

from covey import CoveyClassifier, evaluate
from covey.models._walk import walk

SPACE = [{"C": list(range(1, 10)), "width": list(range(7)), "view": [view]} for view in "abc"]
DEFAULT = {"C": 2, "width": 3, "view": "a"}


def walked(loss):
    return walk(lambda settings: [loss(**setting) for setting in settings], SPACE, DEFAULT, 3)


@pytest.mark.parametrize("cost", [1, 4, 9])
@pytest.mark.parametrize("best_width", [0, 3, 6])
@pytest.mark.parametrize("best_view", "ac")
def test_it_finds_the_bottom_of_a_bowl_from_the_default_with_few_trials(
    cost, best_width, best_view
):
    def bowl(C, width, view):
        return 1 + abs(C - cost) + abs(width - best_width) + abs(ord(view) - ord(best_view))

    trials = walked(bowl)
    assert trials.settings[0] == DEFAULT
    assert trials.settings[trials.best] == {"C": cost, "width": best_width, "view": best_view}
    assert len({str(setting) for setting in trials.settings}) == len(trials.settings) < 189 / 6


def test_it_does_not_climb_a_line_that_has_gone_flat():
    trials = walked(lambda C, width, view: 1 - C / 1e4 + (width != 3) + (view != "a"))
    assert max(setting["C"] for setting in trials.settings) == 5


def test_it_leaves_a_line_whose_losses_are_not_numbers():
    trials = walked(lambda C, width, view: np.nan if view == "a" else 1.0 + abs(C - 5))
    assert trials.losses[trials.best] == 1


def test_a_named_optimizer_still_searches_the_whole_grid():
    X, y = load_wine(return_X_y=True)
    walking, whole = (
        CoveyClassifier(optimizer=name, random_state=0).fit(X, y).fitted_.searches["svm"]
        for name in ("auto", "grid")
    )
    assert len(walking["settings"]) < 35
    assert len(whole["settings"]) == 70
    for setting, loss in zip(walking["settings"], walking["losses"], strict=True):
        assert whole["losses"][whole["settings"].index(setting)] == loss


def test_with_many_classes_the_svm_is_tuned_on_the_commonest_and_predicts_all():
    X, y = make_blobs([8] * 20 + [6] * 4, 4, cluster_std=0.5, random_state=0)
    model = CoveyClassifier(random_state=0).fit(X, y)
    assert model.fitted_.searches["svm"]["n_averaged"] == 1
    assert model.fitted_.predictor.by_family(X)[0].argmax(axis=1).tolist() == y.tolist()
    evaluation = evaluate(model, X, y, cv=2, n_repeats=1)
    assert "compared on the rows of the 20 commonest classes" in evaluation._repr_html_()


def test_plentiful_rows_rank_settings_on_the_first_folds_unless_they_are_grouped():
    X, y = make_blobs(1200, 3, centers=2, cluster_std=6, random_state=0)
    model = CoveyClassifier(random_state=0)
    plain, grouped = (
        evaluate(model, X, y, groups=groups, cv=2, n_repeats=1)._repr_html_()
        for groups in ("none", np.arange(1200) // 2)
    )
    assert "on 3 inner folds" in plain
    assert "ranked on as few of the folds as held out 250 rows" in plain
    assert "as few of the folds" not in grouped
