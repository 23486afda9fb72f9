"""The sentences of the methods on how counts, intensities or proportions were treated."""

from collections.abc import Iterator

from covey.report._account import Account
from covey.report._words import joined
from covey.results import Abundances

_NORMALISATIONS = {
    "median": "each sample was normalised by its median ratio to the training rows' means "
    "(Dieterle et al. 2006)",
    "total": "each sample was divided by its total",
}


def treatment_of(account: Account) -> Abundances | None:
    """That of the final model; or without one, that of the first fold that had any."""
    if account.is_external:
        return None
    if final := account.details.final:
        return final.abundances
    return next((own.abundances for own in account.details.records if own.abundances), None)


def abundance_sentences(account: Account) -> Iterator[str]:
    if account.is_external:
        return
    final, folds = treatment_of(account), [own.abundances for own in account.details.records]
    if (known := final or next(filter(None, folds), None)) is None:
        return
    yield f"The features were {known.kind}."
    if final is None:
        yield "The final model used them as they were, which its inner folds favoured."
    else:
        yield (
            f"Those detected in under {final.min_detected:.0%} of the training rows were left out "
            f"({final.n_measured - final.n_detected:,} of {final.n_measured:,} in the final model)."
        )
        if steps := list(_steps(final)):
            yield f"Then {joined(steps)}."
    yield "These steps were learned anew from the training rows of each fold."
    if others := [own for own in folds if _choices(own) != _choices(final)]:
        first = others[0]
        instead = joined([*_steps(first)]) if first else "the features were used as they were"
        yield (
            f"In {len(others)} of the {len(folds)} outer folds, the inner folds chose otherwise"
            f"{f', as in one where {instead}' if instead else ''}."
        )


def _choices(own: Abundances | None) -> tuple[str, ...]:
    return () if own is None else (own.normalise, own.transform, own.blanks)


def _steps(own: Abundances) -> Iterator[str]:
    if own.normalise in _NORMALISATIONS:
        yield _NORMALISATIONS[own.normalise]
    if own.blanks == "low":
        yield "blanks and zeros were taken as below the limit of detection"
    if own.transform == "log":
        yield (
            "base-2 logarithms were taken after adding the tenth percentile of each feature's "
            "detected values"
        )
