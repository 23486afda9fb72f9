import pytest
from sklearn.datasets import make_classification

import covey

TABLE = make_classification(60, 6, random_state=0)


def test_the_published_ants_try_as_many_settings_as_published():
    result = covey.compare("svm:aco", TABLE, published=True, variant="3/1", cv=2, n_runs=10)
    assert 50 < result.table.n_settings[0] < 75  # 55 to 59; an archive of five tries about 22


@pytest.mark.parametrize(("published", "optimizer"), [(False, "gp"), (True, "pso")])
def test_auto_is_a_published_optimizer_only_under_the_published_rules(published, optimizer):
    models = ["svm:auto", f"svm:{optimizer}"]
    result = covey.compare(models, TABLE, published=published, variant="3/1", cv=2, n_trials=20)
    auto, named = (own.validation_error.tolist() for _, own in result.folds.groupby("model"))
    assert auto == named
