"""The sentences of the methods on a baseline, sites, subgroups and recalibration."""

from collections.abc import Iterator

from covey.report._account import Account
from covey.report._sentences import by_words
from covey.report._words import joined, number


def breakdown_sentences(account: Account) -> Iterator[str]:
    summary = account.summary
    if summary.baseline:
        yield account.baseline_methods(joined([*map(account.label, summary.baseline.columns)]))
    if summary.sites:
        yield from _sites(account)
    if summary.subgroups:
        yield f"The same predictions were also assessed in subgroups by {by_words(account)}."
    if own := summary.recalibrated:
        repeats = f", repeated {own.n_repeats} times" * (own.n_repeats > 1)
        yield (
            f"The model was then updated by recalibration on the new rows (intercept "
            f"{number(own.intercept)}, slope {number(own.slope)}), and that step was assessed by "
            f"{own.n_folds}-fold cross-validation{repeats}."
        )


def _sites(account: Account) -> Iterator[str]:
    summary = account.summary
    n_sites = len(summary.sites) + summary.n_withheld.get("sites", 0)
    count = f"each of {n_sites:,} sites (column {summary.site})"
    if account.is_external:
        yield f"The figures were also computed for {count}."
    else:
        yield (
            f"In an internal-external cross-validation, {count} was left out in turn, and "
            "predicted by the whole procedure fitted on the others."
        )
    if pooled := summary.pooled_sites:
        interval = (
            "a normal interval that holds for these sites only"
            if pooled.new_site is None
            else "the Hartung-Knapp interval and a Bayesian prediction interval for a new site "
            "(flat prior on the deviation between sites)"
        )
        shared = ", widened as the sites' models share training rows" * (not account.is_external)
        scale = " on the logit scale" * (account.ranking_chance == 0.5)
        yield (
            f"The sites' values of the {account.ranking_words} were pooled{scale} by random "
            f"effects, estimated by restricted maximum likelihood (Debray et al. 2017), with "
            f"{interval}{shared}."
        )
