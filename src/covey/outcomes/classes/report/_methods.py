"""The sentences of the methods that hold for classes alone."""

import math
from collections.abc import Iterator

from covey.outcomes.classes.report._records import ClassDetails, ClassSummary, IntervalRule
from covey.report import joined
from covey.stats import AUC, decision_rule

RANKINGS = {
    "bss_wss": "their ratio of between-class to within-class sums of squares (Dudoit et al. 2002)",
    "tnom": "their threshold number of misclassifications (Ben-Dor et al. 2000)",
    "forward": (
        "forward selection on their ranks, by Bhattacharyya's bound on the error of a linear "
        "discriminant with shrunken correlations"
    ),
    "lasso": "their order of entry into a lasso's path",
}


def outcome_sentences(summary: ClassSummary, target: str) -> Iterator[str]:
    name = f"The outcome, {target}," if target else "The outcome"
    classes = joined([f"{label} ({count:,})" for label, count in summary.classes.items()])
    positive = f"; {summary.positive} was the positive class" * (summary.positive is not None)
    yield f"{name} had the classes {classes}{positive}."


def model_sentences(summary: ClassSummary, details: ClassDetails) -> Iterator[str]:
    procedure, record = summary.procedure, details.records[0]
    if procedure.max_features and procedure.selection == "auto":
        yield (
            "Forward selection was used unless the lasso's order, or the ratio of sums of squares, "
            "lowered the inner log-loss of a logistic regression by two standard errors."
        )
    if record.weights and not record.searches:
        yield f"Its parts ({', '.join(record.weights)}) were calibrated (Platt 1999)."
    if len(record.weights) > 1:
        yield (
            "The parts' probabilities were averaged, with up to half the weight shared equally and "
            "the rest assigned by greedy selection on the inner Brier score (Caruana et al. 2004), "
            "and then calibrated again."
        )
    if procedure.decision_rule and not summary.cut_off:
        yield decision_rule(procedure.decision_rule).words(two_classes=summary.positive is not None)


def assessment_sentences(summary: ClassSummary) -> Iterator[str]:
    yield "Discrimination was measured by the area under the ROC curve (AUC)."
    if summary.positive is None:
        yield "Metrics other than accuracy are unweighted means of each class against the rest."
    if summary.mean_risk:
        yield (
            "Calibration was assessed by the intercept (with the slope fixed at 1) and the slope "
            "of a logistic regression of the outcome on the logit of the "
            f"{'' if summary.procedure.external else 'held-out '}risks, by the ratio of observed "
            "to expected outcomes, and by a curve from a restricted cubic spline of that logit, or "
            "a line where outcomes were few (Van Calster et al. 2019). Clinical usefulness was "
            "assessed by net benefit (Vickers and Elkin 2006)."
        )
    has_auc = not math.isnan(summary.metrics[AUC.name].estimate)
    if rule := summary.procedure.intervals:
        yield from _intervals(summary, rule, has_auc)
    else:
        yield from _fixed_factors(summary, has_auc)
    if summary.shuffled_aucs:
        yield (
            "As shuffling groups changed the sizes of the classes, the test compared "
            "(AUC − ½)·√(n₁n₀), where n₁ and n₀ count the rows of a class and the rest."
        )


def baseline_sentence(summary: ClassSummary, columns: str) -> str:
    if summary.procedure.external:
        return (
            f"The AUC was compared with that of a baseline model of {columns}, fitted beforehand, "
            "by a paired test (DeLong et al. 1988)."
        )
    return (
        f"A penalised logistic regression on {columns} was tuned and calibrated in the same way on "
        "the same folds, and the paired difference in AUC was given a corrected resampled t "
        "interval (Nadeau and Bengio 2003), widened for the limited number of rows."
    )


def _intervals(summary: ClassSummary, rule: IntervalRule, has_auc: bool) -> Iterator[str]:
    yield (
        "The 95% intervals of proportions are Wilson score intervals (Wilson 1927), with a "
        "Poisson bound after three successes or failures or fewer; that of the "
        "F-measure is transformed from the one for TP/(TP + FP + FN)."
    )
    if summary.procedure.external:
        yield (
            "The AUC has a score interval whose variance is the larger of Newcombe's and DeLong's "
            "(Newcombe 2006; DeLong et al. 1988)."
        )
    else:
        yield from _allowance_for_folds(rule, has_auc)
    if summary.procedure.n_groups:
        yield (
            "Each variance was also multiplied by the design effect of the groups (Kish 1965), "
            "measured on the held-out results and shrunk towards the case in which a group's rows "
            f"are all right or all wrong together; for accuracy it was {rule.design_effect:.2f}."
        )


def _allowance_for_folds(rule: IntervalRule, has_auc: bool) -> Iterator[str]:
    factors = "{:.2f} below and {:.2f} above the estimate for proportions"
    factors = factors.format(*rule.factors["shares"])
    if has_auc:
        how = (
            "that of the pooled test folds, as each held too few unrelated rows; pooling "
            "tends to understate it. It has"
            if rule.pooled_auc
            else "the mean over the test folds that define it, with"
        )
        yield f"The AUC is {how} a score interval (Hanley and McNeil 1982; Newcombe 2006)."
        factors += ", and by {:.2f} and {:.2f} for the AUC".format(*rule.factors[AUC.name])
    yield f"Because folds share training rows, variances were multiplied by {factors}."
    instability = (
        "which a single draw of the folds cannot measure, so it was inferred from the signal"
        if rule.instability is None
        else "measured as the share of the variance of the rows' ranks within their class that "
        f"changed between repeats ({rule.instability:.2f})"
    )
    yield (
        "These factors follow a rule that was calibrated by simulation to cover the performance on "
        "new rows of a model fitted to all rows. They rise with the procedure's instability, "
        f"{instability}."
    )
    yield (
        "Intervals of proportions that depend on how readily a class is predicted were further "
        "widened by the variation of the decisions between the folds' models."
    )


def _fixed_factors(summary: ClassSummary, has_auc: bool) -> Iterator[str]:
    factors = summary.procedure.variance_factors
    units = "groups" if summary.procedure.n_groups else "rows"
    yield (
        "The 95% intervals of proportions are Wilson score intervals (Wilson 1927), with the "
        f"effective number of {units} divided by {factors['shares']:g} to allow for the dependence "
        "between folds; that of the F-measure is transformed from the one for TP/(TP + FP + FN). "
        "Those of precision, recall, specificity and the F-measure are widened by the variance of "
        "that figure between the folds' models, and F's spans what that of recall implies."
    )
    if has_auc:
        yield (
            "The AUC is the mean over the test folds that define it, with a score interval whose "
            "variance (Hanley and McNeil 1982; Newcombe 2006) is multiplied by "
            f"{factors[AUC.name]:g}."
        )
