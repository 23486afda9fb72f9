import numpy as np
import pytest

from covey.outcomes.survival import Survival, _pairs
from covey.outcomes.survival._censoring import AtHorizon, follow_up_quartiles, incidence
from covey.outcomes.survival._cox import RiskSets
from covey.outcomes.survival._metrics import AUC
from covey.outcomes.survival._predictions import SurvivalPredictions
from covey.outcomes.survival._proportional_hazards import of_columns
from covey.outcomes.survival._risks import roc_curve
from covey.stats import Figure, wilson_interval
from tests.outcomes.survival.cohorts import cohort
from tests.r import from_r

HORIZON = 48


def case(competing=False, n_rows=300):
    frame = cohort(n_rows, competing=competing)
    frame["risk"] = (frame["age"] / 100).round(2)  # with ties
    risks = frame["risk"].to_numpy()[None]
    return frame, frame[["months", "status"]].to_numpy(), risks, np.zeros(risks.shape, int)


def with_error(estimate):
    return [estimate.value.item(), np.linalg.norm(estimate.influence)]


def test_concordance_and_the_cox_model_match_r():
    frame, labels, risks, cells = case()
    program = f"""y <- Surv(d$months, d$status)
    pairs <- function(...) with(concordance(y ~ d$risk, reverse = TRUE, ...),
                                c(concordance, sqrt(var)))
    fit <- coxph(y ~ age + marker, d)
    curve <- summary(survfit(y ~ 1), times = {HORIZON})
    base <- summary(survfit(fit, data.frame(age = 0, marker = 0)), times = {HORIZON})$cumhaz
    result <- c(pairs(), pairs(timewt = "n/G2", ymax = {HORIZON}), 1 - curve$surv, curve$std.err,
                coef(fit), diag(vcov(fit)), log(base),
                cox.zph(coxph(y ~ age + stage, d))$table[1:2, "p"],
                resid(fit)[1:9], resid(fit, "score")[1:9, 1])"""
    theirs = from_r(["survival"], program, frame)
    state, sets = AtHorizon.of(labels, HORIZON), RiskSets.of(labels[:, 0], labels[:, 1] == 1)
    x = frame[["age", "marker"]].to_numpy()
    scores = x @ (fitted := sets.fit(x))
    ours = np.r_[
        with_error(_pairs.harrell(labels, risks, cells)),
        with_error(_pairs.uno(state, labels, risks, cells)),
        with_error(state.observed()),
        fitted,
        np.diag(np.linalg.inv(sets.derivatives(x, scores).hessian)),
        sets.baseline(scores, np.array([HORIZON])),
        list(of_columns(sets, frame[["age", "stage"]]).values()),
        sets.residuals(scores)[:9],
        -sets.row_gradients(x, scores)[:9, 0],
    ]
    np.testing.assert_allclose(ours, theirs, atol=1e-5)


@pytest.mark.parametrize("competing", [False, True])
def test_figures_at_the_horizon_match_r(competing):
    frame, labels, risks, cells = case(competing)
    program = f"""s <- Score(list(d$risk), Hist(months, status) ~ 1, d, times = {HORIZON},
                             cause = 1, null.model = FALSE)
    result <- c(s$AUC$score$AUC, s$AUC$score$se, s$Brier$score$Brier, s$Brier$score$se,
                timepoints(cuminc(d$months, d$status), c(12, {HORIZON}))$est[1, ],
                quantile(survfit(Surv(months, status == 0) ~ 1, d))$quantile[2])"""
    theirs = from_r(["survival", "prodlim", "riskRegression", "cmprsk"], program, frame)
    state = AtHorizon.of(labels, HORIZON)
    ours = np.r_[
        with_error(_pairs.auc(state, risks, cells)),
        with_error(state.ratio((state.is_case - risks) ** 2, 1)),
        incidence(labels, np.array([12, HORIZON]))[0],
    ]
    np.testing.assert_allclose(ours, theirs[:-1], atol=2e-4)
    assert incidence(labels, np.array([HORIZON]))[1] ** 0.5 == pytest.approx(
        with_error(state.observed())[1]
    )
    assert follow_up_quartiles(labels)[1] == pytest.approx(theirs[-1], abs=1)


def test_pairs_are_counted_within_cells_as_by_a_double_loop():
    _, labels, risks, _ = case(competing=True, n_rows=120)
    rng = np.random.default_rng(0)
    risks, cells = np.r_[risks, rng.permutation(risks, axis=1)], rng.integers(-1, 3, (2, 120))
    cells[1, cells[1] >= 0] += 3
    (times, status), state = labels.T, AtHorizon.of(labels, HORIZON)
    is_later = (times > times[:, None]) | (times == times[:, None]) & (status != 1)
    is_spared, weights = ~is_later & (status == 2), state.weights
    for estimate, pairs in [
        (_pairs.harrell(labels, risks, cells), (status == 1)[:, None] * (is_later | is_spared)),
        (
            _pairs.uno(state, labels, risks, cells),
            (state.is_case * weights)[:, None]
            * (is_later * weights[:, None] + is_spared * weights),
        ),
    ]:
        for value, own, cell in zip(estimate.value, risks, cells, strict=True):
            counted = pairs * (cell == cell[:, None]) * (cell >= 0)
            in_order = (np.sign(own[:, None] - own) + 1) / 2
            assert value == pytest.approx((counted * in_order).sum() / counted.sum())


def test_a_study_that_ends_at_the_horizon_reaches_it():
    labels = np.array([[10, 1], [20, 0], [30, 1], [60, 0], [60, 0], [60, 0]], float)
    state = AtHorizon.of(labels, 60)
    assert state.is_reached
    assert state.observed().value == pytest.approx(1 - 5 / 6 * 3 / 4)
    assert not AtHorizon.of(labels, 61).is_reached


def test_rows_without_a_comparable_pair_have_no_concordance():
    labels, risks = np.array([[5, 0], [9, 1.0]]), np.array([[0.2, 0.4]])
    assert np.isnan(_pairs.harrell(labels, risks, np.zeros((1, 2), int)).value).all()


def held_out(labels, risks, folds, **design):
    return SurvivalPredictions(
        labels, None, risks[..., None], folds, outcome=Survival(HORIZON), **design
    )


def test_a_small_subgroup_is_ranked_within_folds_and_leave_one_out_is_pooled():
    _, labels, risks, cells = case()
    folds = np.arange(300)[None] % 10
    assert held_out(labels, (1 + folds) / 20, folds).subset(np.arange(30)).concordance.value == 0.5
    one_out = held_out(labels, risks, np.arange(300)[None])
    assert one_out.concordance.value == pytest.approx(_pairs.harrell(labels, risks, cells).value)


def test_the_roc_curve_compares_only_rows_of_one_batch():
    _, labels, _, _ = case()
    is_case = AtHorizon.of(labels, HORIZON).is_case
    batches, folds = 1 * (is_case ^ (np.arange(300) % 7 == 0)), np.arange(300)[None] % 5
    held = held_out(labels, 0.2 + batches[None] / 2, folds, batches=batches)
    assert roc_curve(held) == pytest.approx(np.linspace(0, 1, 51))


def test_a_perfect_auc_is_as_sure_as_its_rarer_kind_of_row():
    labels = np.column_stack([np.r_[1:41, 90, 91], np.arange(42) < 40]).astype(float)
    held = held_out(labels, 1 / (1 + labels[None, :, 0]), np.zeros((1, 42), int))
    assert AUC.figure(held) == Figure(1.0, wilson_interval(2, 2))
