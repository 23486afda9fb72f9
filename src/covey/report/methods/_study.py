"""The paragraphs on the data, the validation, the measures and the software."""

from collections.abc import Iterator

from covey.data import counted, quoted
from covey.report._account import Account
from covey.report._sentences import (
    default_words,
    formula_words,
    shuffled_metric,
    tuning_change,
    was_tuned,
)
from covey.report._words import joined, spaced
from covey.report.methods._abundances import abundance_sentences
from covey.report.methods._breakdowns import breakdown_sentences
from covey.report.methods._model import cut_off_sentences, missing_value_sentences, model_sentences
from covey.report.sections import batch_sentences, selections

_MOST_NAMED = 25


def methods_of(account: Account) -> dict[str, str]:
    """Paragraphs, by their headings."""
    model = _applied(account) if account.is_external else model_sentences(account)
    design = () if account.is_external else _design(account)
    paragraphs = {
        "Data": [*_data(account)],
        "Missing values": [*missing_value_sentences(account)],
        "Model": [*model, *cut_off_sentences(account)],
        "Validation": [
            *design,
            *batch_sentences(account),
            *_tests(account),
            *breakdown_sentences(account),
        ],
        "Measures": [*account.assessment_methods()],
        "Software": [*_provenance(account)],
    }
    return {heading: spaced(*own) for heading, own in paragraphs.items() if any(own)}


def _data(account: Account) -> Iterator[str]:
    summary = account.summary
    features = counted(summary.n_features, "feature")
    if summary.n_features <= _MOST_NAMED:
        features += f": {joined([*map(quoted, account.details.features)])}"
    yield f"We analysed {counted(summary.n_rows, 'row')} with {features}."
    yield from account.outcome_methods()
    if summary.flow and summary.flow.n_unlabelled:
        yield f"Another {summary.flow.n_unlabelled:,} had no outcome, and were left out."
    if summary.sample_size:
        yield "The size of the study was judged by published criteria (Riley et al. 2020)."
    if account.details.log_cpm:
        yield "Each row's counts were converted to log2(counts per million + 1)."
    yield from abundance_sentences(account)


def _applied(account: Account) -> Iterator[str]:
    procedure, then = account.summary.procedure, account.summary.development
    other = "other " * (not procedure.overlap_unchecked)
    developed = f", developed on {then.n_rows:,} {other}rows," if then and then.n_rows else ""
    yield f"In this external validation an existing model{developed} was applied unchanged."
    if procedure.seen_before:
        yield "These seem to be rows that the model was fitted on, so that the figures flatter."
    if procedure.n_groups:
        yield f"The rows belonged to {procedure.n_groups:,} groups, as the intervals allow for."


def _design(account: Account) -> Iterator[str]:
    summary, records = account.summary, account.details.records
    procedure = summary.procedure
    is_nested = was_tuned(account) or records[0].trials is not None
    if procedure.own_splits:
        design = f"on {counted(len(records), 'custom split')} into training and test rows"
    else:
        design = f"by {'nested, ' * is_nested}stratified {procedure.n_folds}-fold cross-validation"
        design += f", repeated {procedure.n_repeats} times" * (procedure.n_repeats > 1)
    # Of a foreign estimator covey knows only that its fit was repeated.
    what = "Every step of fitting" if procedure.model else "The estimator's whole fit"
    yield (
        f"Performance was estimated {design}. {what} was repeated on the training rows of each "
        f"fold alone{' (Varma and Simon 2006)' * is_nested}."
    )
    if procedure.n_groups:
        named = f" (column {summary.groups})" if summary.groups else ""
        depth = ", outer or inner" if is_nested and procedure.model else ""
        yield (
            f"None of the {procedure.n_groups:,} groups{named} was divided between training "
            f"and test rows in any fold{depth}."
        )
    if account.details.final:
        yield "The final model was fitted by the same procedure on all rows."


def _tests(account: Account) -> Iterator[str]:
    summary = account.summary
    if summary.tuning.verdict != "not tuned" and tuning_change(account):
        yield (
            f"The tuned model was compared with {default_words(account)}, on the same folds. The "
            f"difference in {account.metric_names[summary.metric]} has {account.paired_interval}."
        )
    if summary.plain_formula:
        yield "A shrunk regression on all features was tested on the same folds."
        yield formula_words(account)
    if test := summary.permutations:
        how = " in a way that kept the structure of the groups" * bool(summary.procedure.n_groups)
        yield (
            f"The whole procedure was repeated {len(test.estimates):,} times with the labels "
            f"shuffled{how} (Ojala and Garriga 2010), which gave p = {test.p_value:.3g} for the "
            f"{account.metric_names[shuffled_metric(account)]}."
        )
    if selections(account) is not None:
        yield (
            "The agreement of the folds' selected features was measured by a chance-corrected "
            "stability index (Nogueira et al. 2018)."
        )


def _provenance(account: Account) -> Iterator[str]:
    procedure = account.summary.procedure
    own, *others = (f"{name} {version}" for name, version in procedure.versions.items())
    yield f"The analysis used {own} ({', '.join(others)}) with random seed {procedure.seed}."
    if procedure.data_hash:
        yield f"The fingerprint of the table as analysed is {procedure.data_hash}."
