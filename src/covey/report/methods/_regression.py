"""The sentences of the methods on a plain regression."""

from collections.abc import Iterator

from covey.data import quoted
from covey.report._account import Account
from covey.report._words import joined, number
from covey.results import Coefficients
from covey.stats import PRIOR_DEVIATION

_KINDS = {
    "odds ratio": "logistic regression",
    "hazard ratio": "Cox regression, with Efron's method for ties,",
    "slope": "linear regression",
}


def regression_sentences(account: Account) -> Iterator[str]:
    final = account.details.final
    found = final and final.regression
    kind = _KINDS[found.effect] if found else "regression"
    yield f"The model was a {kind} on all features, without selection or interactions."
    if found:
        yield from _terms(account, found)
    factor = f", {final.inner.shrinkage:.2f} in the final model" if final else ""
    yield (
        "For prediction, all coefficients were multiplied by a heuristic shrinkage factor (van "
        f"Houwelingen and le Cessie 1990){factor}, and the level of the predictions was estimated "
        "again."
    )


def _terms(account: Account, found: Coefficients) -> Iterator[str]:
    for curve in found.curves:
        if curve.knots:
            knots = joined([number(knot, "g") for knot in curve.knots])
            yield (
                f"We modelled {quoted(curve.column)} by a restricted cubic spline with knots at "
                f"{knots} (Harrell 2015)."
            )
    if logs := [quoted(curve.column) for curve in found.curves if not curve.knots]:
        yield f"We took the logarithm of {joined(logs)}."
    robust = ", from cluster-robust standard errors (Liang and Zeger 1986)"
    yield (
        f"The {found.n_parameters:,} parameters are reported as unshrunk {found.effect}s with Wald "
        f"intervals{robust * bool(account.summary.procedure.n_groups)}."
    )
    if found.separating:
        yield (
            f"Because of separation, terms of {joined([*map(quoted, found.separating)])} had a "
            f"normal prior with a standard deviation of {PRIOR_DEVIATION} (Gelman et al. 2008)."
        )


def imputation_sentences(account: Account) -> Iterator[str]:
    final = account.details.final
    if found := final and final.regression:
        yield (
            f"For the {found.effect}s, missing features were imputed {found.n_imputations} times "
            "by chained equations, with predictive mean matching on the other features and the "
            "outcome (van Buuren 2018), and the estimates were combined by Rubin's rules (Rubin "
            "1987). This assumes that they are missing at random."
        )
        if any(line.complete for line in found.lines):
            yield f"The {found.n_complete:,} complete rows were also analysed alone."
    yield (
        "For prediction, where the outcome is unknown, a missing number was replaced by its "
        "column's mean in the training rows, and a missing category by its reference."
    )
