"""The sentences of the methods that hold for a time to an event alone."""

from collections.abc import Iterator

from covey.data import counted
from covey.outcomes.survival.report._records import SurvivalSummary
from covey.report import jackknife_sentences, joined
from covey.results import FitRecord

REFERENCES = {
    "Aalen and Johansen 1978": (
        "Aalen OO, Johansen S (1978). An empirical transition matrix for non-homogeneous Markov "
        "chains based on censored observations. Scandinavian Journal of Statistics 5:141–150."
    ),
    "Efron 1977": (
        "Efron B (1977). The efficiency of Cox's likelihood function for censored data. Journal of "
        "the American Statistical Association 72:557–565."
    ),
    "Graf et al. 1999": (
        "Graf E, Schmoor C, Sauerbrei W, Schumacher M (1999). Assessment and comparison of "
        "prognostic classification schemes for survival data. Statistics in Medicine 18:2529–2545."
    ),
    "Grambsch and Therneau 1994": (
        "Grambsch PM, Therneau TM (1994). Proportional hazards tests and diagnostics based on "
        "weighted residuals. Biometrika 81:515–526."
    ),
    "Harrell et al. 1996": (
        "Harrell FE, Lee KL, Mark DB (1996). Multivariable prognostic models: issues in developing "
        "models, evaluating assumptions and adequacy, and measuring and reducing errors. "
        "Statistics in Medicine 15:361–387."
    ),
    "Uno et al. 2011": (
        "Uno H, Cai T, Pencina MJ, D'Agostino RB, Wei LJ (2011). On the C-statistics for "
        "evaluating overall adequacy of risk prediction procedures with censored survival data. "
        "Statistics in Medicine 30:1105–1117."
    ),
    "Vickers et al. 2008": (
        "Vickers AJ, Cronin AM, Elkin EB, Gonen M (2008). Extensions to decision curve analysis, a "
        "novel method for evaluating diagnostic tests, prediction models and molecular markers. "
        "BMC Medical Informatics and Decision Making 8:53."
    ),
    "Wolbers et al. 2009": (
        "Wolbers M, Koller MT, Witteman JCM, Steyerberg EW (2009). Prognostic models with "
        "competing risks: methods and application to coronary risk prediction. Epidemiology "
        "20:555–561."
    ),
}


def outcome_sentences(summary: SurvivalSummary) -> Iterator[str]:
    event = f" ({summary.target} = {joined(summary.event)})" if summary.target else ""
    time = {1: " ({})", 2: " from {}"}.get(len(summary.time), "").format(" to ".join(summary.time))
    yield (
        f"The outcome was the time{time} until the event{event}, which "
        f"{counted(summary.n_events, 'row')} had; {summary.n_censored:,} were censored."
    )
    if summary.competing:
        yield (
            f"Another {summary.n_competing:,} had {summary.rival_words} first, which was treated "
            "as a competing event."
        )
    chosen = ", a round time chosen from the follow-up alone" * summary.is_horizon_chosen
    yield f"Risks are those of the event {summary.by_horizon_in_full}{chosen}."


def model_sentences(summary: SurvivalSummary, record: FitRecord) -> Iterator[str]:
    if not summary.procedure.model:
        return
    if len(record.weights) > 1:
        yield (
            "The parts' log hazard ratios were averaged, with weights from a Cox model of their "
            "inner held-out values that favoured the additive model."
        )
    if summary.procedure.model != "regression":
        yield "Tied times were handled by Efron's method (Efron 1977)."
        is_rescaled = not summary.procedure.covariates
        fitted = "baseline hazard" + ", and a factor on the log hazard ratios, were" * is_rescaled
        yield f"The {fitted}{' was' * (not is_rescaled)} estimated from inner held-out predictions."
    if summary.competing:
        yield (
            "The event and the competing event each had a model of its own hazard, and the risk "
            "was the cumulative incidence that follows from both."
        )


def assessment_sentences(summary: SurvivalSummary) -> Iterator[str]:
    is_external = summary.procedure.external
    yield (
        "Discrimination was measured by Harrell's C (Harrell et al. 1996), by Uno's C up to the "
        "horizon (Uno et al. 2011), and by the area under the ROC curve (AUC) for the event by the "
        "horizon."
    )
    if not is_external:
        yield "Pairs of rows were compared only within a test fold, unless that held too few."
    if summary.competing:
        yield "The competing event counted as never having the event (Wolbers et al. 2009)."
    if summary.mean_risk:
        yield (
            "The Brier score at the horizon (Graf et al. 1999) was scaled against giving every row "
            "the observed risk. Calibration was assessed by the ratio of observed to expected "
            "risk, and by the intercept, the slope and a spline from a logistic regression of the "
            "event by the horizon on the logit of its risk. Clinical usefulness was assessed by "
            "net benefit (Vickers et al. 2008)."
        )
    observed = "Aalen–Johansen estimates (Aalen and Johansen 1978)"
    yield (
        "Figures at the horizon weighted each row by the inverse of its Kaplan–Meier chance of "
        "being uncensored, which assumes that censoring is unrelated to risk. Observed risks are "
        f"{observed if summary.competing else 'Kaplan–Meier estimates'}."
    )
    if tests := summary.proportional_hazards:
        each = ", and for each feature with Bonferroni's correction" * bool(tests.columns)
        yield (
            "Proportional hazards were tested with Schoenfeld residuals (Grambsch and Therneau "
            f"1994), for the model's score{each}."
        )
    scales = "the logit of a share and the logarithm of an error or a ratio"
    if is_external:
        scales += " (with 100 events or more, a share's interval is symmetric)"
    yield from jackknife_sentences(summary, scales)


def baseline_sentence(summary: SurvivalSummary, columns: str) -> str:
    fitted = "beforehand" if summary.procedure.external else "on the same folds"
    return (
        f"A Cox model of {columns} was fitted {fitted} as a baseline, and the paired difference in "
        "Harrell's C was given an interval in the same way as the figures themselves."
    )
