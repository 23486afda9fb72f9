"""The clinical figures beside those of R's pROC, metafor and rms, and of dcurves."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

from covey.outcomes.classes._auc_comparisons import added_value, pooled_auc
from covey.outcomes.classes._risks import net_benefit
from covey.outcomes.classes._smooth_calibration import smooth_calibration
from covey.stats import calibration_figures
from covey.stats._pooling import random_effects
from tests.cohorts import of_risks
from tests.r import from_r

pytestmark = pytest.mark.filterwarnings("error")


def patients(n_rows=300, seed=0, strength=1.0):
    """Outcomes, risks that are too high and too extreme, and a weaker score with ties."""
    rng = np.random.default_rng(seed)
    odds = rng.normal(0, 1.5, n_rows)
    y = (rng.random(n_rows) < special.expit(strength * 0.8 * odds - 0.6)).astype(int)
    weaker = special.expit(odds + rng.normal(0, 1.5, n_rows)).round(1)
    return pd.DataFrame({"y": y, "risk": special.expit(odds), "weaker": weaker})


def in_r(package, table, expression):
    return from_r([package], f"result <- as.numeric({expression})", table).tolist()


def test_the_paired_auc_of_new_rows_matches_proc():
    d = patients(800)
    curves = (f'roc(d$y, d${name}, direction = "<", quiet = TRUE)' for name in ("risk", "weaker"))
    expected = in_r("pROC", d, f'roc.test({", ".join(curves)}, method = "delong")$conf.int')
    own = added_value(of_risks(d.y, d.risk), of_risks(d.y, d.weaker), 0.0)
    assert own.interval == pytest.approx(expected, abs=1e-5)
    assert own.verdict == "better"
    assert added_value(of_risks(d.y, d.weaker), of_risks(d.y, d.risk), 0.0).verdict == "worse"


def test_copies_of_a_patient_do_not_narrow_the_paired_auc():
    d = patients(150)
    rows = np.repeat(np.arange(150), 4)

    def width(table, groups):
        pair = (of_risks(table.y, table[name], groups=groups) for name in ("risk", "weaker"))
        return np.ptp(added_value(*pair, 0.0).interval)

    assert width(d.iloc[rows], rows) == pytest.approx(width(d, None), rel=0.05)
    assert width(d.iloc[rows], None) < 0.55 * width(d, None)


def test_a_few_rows_that_two_models_rank_alike_prove_no_equivalence():
    y, risks = [0, 0, 0, 1, 1, 1], [0.1, 0.2, 0.3, 0.7, 0.8, 0.9]
    assert added_value(of_risks(y, risks), of_risks(y, risks), 0.0).verdict == "inconclusive"
    one = of_risks(y[:4], risks[:4])
    assert added_value(one, one, 0.0).interval == (-1, 1)


def test_pooling_matches_metafor():
    d = pd.DataFrame(
        {"value": [1.9, 0.7, 1.2, 2.4, 1.1, 0.4], "variance": [0.1, 0.05, 0.3, 0.2, 0.02, 0.15]}
    )
    expression = """{
        fit <- function(d, test) rma(value, variance, data = d, test = test,
                                     control = list(threshold = 1e-10))
        six <- fit(d, "adhoc"); three <- fit(d[1:3, ], "z")
        c(six$b, six$ci.lb, six$ci.ub, three$b, three$ci.lb, three$ci.ub)
    }"""
    six = random_effects(d.value.to_numpy(), d.variance.to_numpy())
    three = random_effects(d.value.to_numpy()[:3], d.variance.to_numpy()[:3])
    own = [six.estimate, *six.interval, three.estimate, *three.interval]
    assert own == pytest.approx(in_r("metafor", d, expression), abs=1e-4)
    assert three.new_site is None


def test_exact_sites_predict_a_new_one_as_students_t_does():
    values = np.array([1.9, 0.7, 1.2, 2.4, 1.1, 0.4])
    # A flat prior on a deviation leaves n − 2 degrees of freedom.
    scale = np.sqrt(values.var() * 6 / 4 * (1 + 1 / 6))
    expected = values.mean() + special.stdtrit(4, [0.025, 0.975]) * scale
    assert random_effects(values, np.full(6, 1e-8)).new_site == pytest.approx(expected, abs=1e-3)


def test_small_sites_that_agree_do_not_prove_that_all_sites_would():
    pooled = random_effects(np.full(10, 1.0), np.full(10, 0.2))
    assert np.ptp(pooled.new_site) > 1.3 * np.ptp(pooled.interval)


def test_alike_sites_pool_to_a_narrow_interval_and_odd_ones_do_no_harm():
    tables = [patients(150, seed, strength=2.5) for seed in range(4)]
    sites = [of_risks(d.y, d.risk) for d in tables]
    pooled = pooled_auc(sites, share_training_rows=True)
    assert 0.85 < pooled.interval[0] < pooled.estimate < pooled.interval[1] < 0.97
    independent = pooled_auc(sites, share_training_rows=False)
    assert np.ptp(independent.interval) < np.ptp(pooled.interval)

    perfect, one_class = of_risks([0, 0, 1], [0.1, 0.2, 0.9]), of_risks([1, 1], [0.4, 0.6])
    with_odd = pooled_auc([*sites[:3], perfect, one_class], share_training_rows=True)
    assert with_odd.n_sites == 4
    without = pooled_auc(sites[:3], share_training_rows=True)
    assert with_odd.estimate == pytest.approx(without.estimate, abs=0.005)
    assert pooled_auc([sites[0], one_class], share_training_rows=True) is None


def test_the_slope_and_the_smooth_curve_match_rms():
    d = patients(400)
    risks, curve, low, high = smooth_calibration(of_risks(d.y, d.risk))
    at = ", ".join(map(str, special.logit(risks[::16])))
    expression = f"""{{
        d$x <- qlogis(d$risk); knots <- quantile(d$x, c(.05, .35, .65, .95))
        smooth <- predict(lrm(y ~ rcs(x, knots), data = d), data.frame(x = c({at})))
        c(val.prob(d$risk, d$y, pl = FALSE)["Slope"], plogis(smooth))
    }}"""
    slope, *expected = in_r("rms", d, expression)
    assert calibration_figures(of_risks(d.y, d.risk))["slope"].estimate == pytest.approx(
        slope, 1e-4
    )
    assert curve[::16] == pytest.approx(expected, abs=1e-4)
    truth = special.expit(0.8 * special.logit(risks) - 0.6)
    assert ((low < truth) & (truth < high)).mean() > 0.9
    assert np.median(high - low) < 0.2


@pytest.mark.parametrize("risks", [[0.3] * 20, np.linspace(0.1, 0.9, 20)])
def test_risks_that_are_alike_or_separate_the_classes_have_no_smooth_curve(risks):
    assert smooth_calibration(of_risks([0] * 10 + [1] * 10, risks)) is None


@pytest.mark.filterwarnings("ignore")
def test_net_benefit_matches_dcurves():
    dcurves = pytest.importorskip("dcurves")
    d, thresholds = patients(), np.array([0.05, 0.2, 0.3, 0.5, 0.85])  # some tie with risks
    table = dcurves.dca(d, "y", ["weaker"], thresholds=thresholds.tolist())
    expected = (
        table[table.model == name].net_benefit.to_numpy(float) for name in ("weaker", "all")
    )
    for own, theirs in zip(net_benefit(of_risks(d.y, d.weaker), thresholds), expected, strict=True):
        np.testing.assert_allclose(own, theirs, atol=1e-12)
