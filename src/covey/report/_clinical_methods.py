"""The methods paragraph on external validation, risks, cut-offs, baselines, sites and subgroups."""

from collections.abc import Iterator

from covey.evaluation import Summary, figure_words, is_external, risk_words
from covey.report._contents import joined
from covey.report._risks import has_risks


def validation_sentences(summary: Summary) -> Iterator[str]:
    procedure, then = summary["procedure"], summary["development"] or {}
    developed = f", developed on {then['n_rows']:,} other rows," if "n_rows" in then else ""
    yield (
        f"In this external validation an existing model{developed} was applied unchanged, "
        "with its own handling of missing values."
    )
    if procedure["seen_before"]:
        yield "These seem to be rows that the model was fitted on, so that the figures flatter."
    if procedure["n_groups"]:
        yield f"The rows belonged to {procedure['n_groups']:,} groups, as the intervals allow for."


def clinical_sentences(summary: Summary) -> Iterator[str]:
    external = is_external(summary)
    if has_risks(summary):
        yield (
            "Calibration was assessed by the intercept (with the slope fixed at 1) and the slope "
            "of a logistic regression of the outcome on the logit of the "
            f"{'' if external else 'held-out '}risks, by the ratio of observed to expected "
            "outcomes, and by a curve from a restricted cubic spline of that logit, or a line "
            "where outcomes were few (Van Calster et al. 2019). Clinical usefulness was assessed "
            "by net benefit (Vickers and Elkin 2006)."
        )
    if baseline := summary.get("baseline"):
        columns = joined(baseline["columns"])
        yield (
            f"The AUC was compared with that of a baseline model of {columns}, fitted beforehand, "
            "by a paired test (DeLong et al. 1988)."
            if external
            else f"A penalised logistic regression on {columns} was tuned and calibrated in the "
            "same way on the same folds, and the paired difference in AUC was given a corrected "
            "resampled t interval (Nadeau and Bengio 2003), widened for the limited number of rows."
        )
    if summary.get("sites"):
        yield from _sites(summary)
    if summary.get("subgroups"):
        yield f"The same predictions were also assessed within each value of {summary['by']}."
    if own := summary.get("recalibrated"):
        repeats = f", repeated {own['n_repeats']} times" * (own["n_repeats"] > 1)
        yield (
            "The model was then updated by logistic recalibration on the new rows (intercept "
            f"{own['intercept']:z.3f}, slope {own['slope']:.3f}), and that step was assessed by "
            f"{own['n_folds']}-fold cross-validation{repeats}."
        )


def cut_off_sentences(summary: Summary) -> Iterator[str]:
    if summary.get("threshold") is None:
        return
    wish, threshold = summary["cut_off"], risk_words(summary["threshold"])
    if is_external(summary):
        yield f"Rows were called positive from the model's own cut-off, a risk of {threshold}."
    elif wish and wish["aim"] == "threshold":
        yield f"Rows were called positive from a risk of {threshold}, which was set beforehand."
    elif wish:
        yield (
            f"The cut-off was chosen within each training fold, as the quantile of its inner "
            f"held-out risks that gives a {wish['aim']} of {wish['value']:g}; it came to a risk "
            f"of {threshold}."
        )
    else:
        yield f"Rows were called positive from a risk of {threshold}."


def _sites(summary: Summary) -> Iterator[str]:
    count = f"each of {len(summary['sites']):,} sites (column {summary['site']})"
    if is_external(summary):
        yield f"The figures were also computed for {count}."
    else:
        yield (
            f"In an internal-external cross-validation, {count} was left out in turn, and "
            "predicted by the whole procedure fitted on the others."
        )
    if pooled := summary["pooled_sites"]:
        interval = (
            "a normal interval that holds for these sites only"
            if pooled["new_site"] is None
            else "the Hartung-Knapp interval and a Bayesian prediction interval for a new site "
            "(flat prior on the deviation between sites)"
        )
        shared = (
            "" if is_external(summary) else ", widened as the sites' models share training rows"
        )
        yield (
            "The sites' AUCs were pooled on the logit scale by random effects, estimated by "
            f"restricted maximum likelihood (Debray et al. 2017), with {interval}{shared}. This "
            f"gave {figure_words(pooled)}."
        )
