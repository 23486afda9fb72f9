"""The sentences of the methods paragraph that say how the intervals were made."""

from collections.abc import Iterator
from typing import Any

from covey.evaluation import Summary, is_external
from covey.stats import AUC


def interval_sentences(summary: Summary) -> Iterator[str]:
    procedure, has_auc = summary["procedure"], summary["metrics"][AUC.name]["estimate"] is not None
    if "intervals" not in procedure:
        yield from _first_rule(procedure, has_auc)
        return
    rule = procedure["intervals"]
    yield (
        "The 95% intervals of proportions are Wilson score intervals (Wilson 1927), with a "
        "Poisson bound after three successes or failures or fewer; that of the "
        "F-measure is transformed from the one for TP/(TP + FP + FN)."
    )
    if is_external(summary):
        yield (
            "The AUC has a score interval whose variance is the larger of Newcombe's and DeLong's "
            "(Newcombe 2006; DeLong et al. 1988)."
        )
    else:
        yield from _allowance_for_folds(rule, has_auc)
    if procedure["n_groups"]:
        yield (
            "Each variance was also multiplied by the design effect of the groups (Kish 1965), "
            "measured on the held-out results and shrunk towards the case in which a group's rows "
            f"are all right or all wrong together; for accuracy it was {rule['design_effect']:.2f}."
        )


def _allowance_for_folds(rule: dict[str, Any], has_auc: bool) -> Iterator[str]:
    factors = "{:.2f} below and {:.2f} above the estimate for proportions"
    factors = factors.format(*rule["factors"]["shares"])
    if has_auc:
        how = (
            "that of the pooled test folds, as each held too few unrelated rows; pooling "
            "tends to understate it. It has"
            if rule["pooled_auc"]
            else "the mean over the test folds that define it, with"
        )
        yield f"The AUC is {how} a score interval (Hanley and McNeil 1982; Newcombe 2006)."
        factors += ", and by {:.2f} and {:.2f} for the AUC".format(*rule["factors"][AUC.name])
    yield f"Because folds share training rows, variances were multiplied by {factors}."
    instability = (
        "which a single draw of the folds cannot measure, so it was inferred from the signal"
        if rule["instability"] is None
        else "measured as the share of the variance of the rows' ranks within their class that "
        f"changed between repeats ({rule['instability']:.2f})"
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


def _first_rule(procedure: dict[str, Any], has_auc: bool) -> Iterator[str]:
    """For results that the first release saved."""
    factors, units = procedure["variance_factors"], "groups" if procedure["n_groups"] else "rows"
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
            f"{factors['roc_auc']:g}."
        )
