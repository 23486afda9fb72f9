"""What a fit would find in a table, without fitting."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from covey._errors import CoveyError
from covey._findings import Door, Finding, OpenQuestions, ask, questions_in
from covey._options import StudyOptions
from covey._outcome import outcome_named
from covey._sample_size import SampleSize
from covey.data import (
    Dataset,
    Prepared,
    class_counts,
    count_parameters,
    counted,
    is_numeric,
    listing,
    quoted,
)
from covey.study._reading import Table, asking, prepared, read_study

_INDENT = "  "  # of a line that belongs to the one above
_MOST_VALUES = 12


@dataclass(frozen=True, eq=False, repr=False)
class Check:
    """What :func:`covey.check` returns. Print it for plain words.

    Attributes
    ----------
    questions : tuple
        What :func:`covey.fit` would ask. Each has `columns`, `text` and `answers`, and an answer's
        `options` are the keywords that give it.
    findings : tuple
        All that was done, asked or noted, each with a `kind`, a `code`, `columns` and `evidence`.
    dataset : Dataset or None
        The table as it was read. None if that needs an answer first.
    sample_size : SampleSize or None
        The rows that are ``required`` by Riley's criteria, and the events ``per_parameter``.
    """

    dataset: Dataset | None
    findings: tuple[Finding, ...]
    used: Prepared | None = None
    refusal: CoveyError | None = None
    sample_size: SampleSize | None = None

    @property
    def questions(self) -> tuple[Finding, ...]:
        return tuple(questions_in(self.findings))

    @property
    def batch_columns(self) -> tuple[Any, ...]:
        """Those that a fit would take for the batches."""
        found = (own.columns for own in self._settled if own.code == "batch" and own.kind == "done")
        return next(found, ())

    @property
    def _settled(self) -> list[Finding]:
        return [own for own in self.findings if own.kind != "question"]

    def summary(self) -> dict[str, Any]:
        """What ``covey check --json`` prints."""
        facts = _as_read(self.dataset) if self.dataset else {}
        if self.dataset and self.used is not None:
            columns, used = self.dataset.X.columns, self.used.X
            facts |= {"n_rows_used": len(used), "n_features_used": used.shape[1]}
            facts["batch"] = ", ".join(map(str, self.batch_columns)) or None
            facts["outcome"] = self.used.outcome.name
            facts["sample_size"] = self.sample_size and asdict(self.sample_size)
            facts["left_out"] = columns.difference(used.columns, sort=False).tolist()
        return facts | {
            "warnings": [own.worded(private=True) for own in self._settled],
            "findings": [own.as_json() for own in self._settled],
            "questions": [own.as_json() for own in self.questions],
        }

    def facts(self) -> dict[str, str]:
        """The few that say what a fit would work on, by their titles."""
        if self.dataset is None or self.used is None:
            return {}
        lines = _lines(facts := self.summary())
        used = {"Rows": f"{facts['n_rows_used']:,}", "Features": f"{facts['n_features_used']:,}"}
        return {title: lines[title] for title in lines if not title.startswith(_INDENT)} | used

    def worded(self, door: Door) -> str:
        """The facts and findings, with the options spelled for the command or for Python."""
        facts = self.summary()
        table = _lines(facts).items() if self.dataset else ()
        parts = ["\n".join(f"{title:<11}{fact}" for title, fact in table)] if table else []
        if self.used is not None:
            warnings = [f"- {own.worded(door, private=True)}" for own in self._settled]
            rows, features = facts["n_rows_used"], facts["n_features_used"]
            lines = [f"A fit would use {counted(rows, 'row')} and {counted(features, 'feature')}."]
            lines += [self.sample_size.words()] if self.sample_size else []
            if warnings:
                lines += [f"{counted(len(warnings), 'warning')}:", *warnings]
            elif not self.questions:
                lines.append("Nothing looks suspect.")
            parts.append("\n".join(lines))
        if self.dataset and self.questions:
            parts.append(OpenQuestions(self.questions).worded(door))
        return "\n\n".join(parts)

    def __repr__(self) -> str:
        return self.worded("python") if self.dataset else str(OpenQuestions(self.questions))


def check_table(data: Table, options: StudyOptions) -> Check:
    """A table that can be read, but not fitted, gives a `refusal` beside what was read."""
    attempts: list[Check] = []  # all but the first assume answers

    def attempt(options: StudyOptions) -> None:
        attempts.append(Check(None, ()))
        dataset = read_study(data, options)
        attempts[-1] = Check(dataset, dataset.findings)
        used = prepared(dataset, options)
        size = used.outcome.sample_size(used.labels, count_parameters(used.X, options.spline))
        attempts[-1] = Check(dataset, used.findings, used, sample_size=size)
        ask(used.findings)

    try:
        asking(attempt, options)
    except OpenQuestions as error:
        return replace(attempts[0], findings=(*attempts[0]._settled, *error.questions))
    except CoveyError as error:
        if attempts[0].dataset is None:
            raise
        return replace(attempts[0], refusal=error)
    return attempts[0]


def _as_read(dataset: Dataset) -> dict[str, Any]:
    X, y = dataset.X, dataset.y
    assert y is not None
    return {
        "n_rows": len(X),
        "n_features": X.shape[1],
        "target": y.name,
        "classes": class_counts(y).to_dict(),
        "numeric": X.columns[is_numeric(X)].tolist(),
        "nominal": [name for name in X.columns[~is_numeric(X)] if X[name].dtype == "category"],
        "n_missing": int(X.isna().to_numpy().sum()),
        "id": None if dataset.ids is None else dataset.ids.name,
        "n_groups": None if dataset.groups is None else dataset.groups.nunique(),
    }


def _lines(facts: dict[str, Any]) -> dict[str, str]:
    classes = [f"{quoted(label)} {count:,}" for label, count in facts["classes"].items()]
    more = f" and {len(classes) - _MOST_VALUES:,} more" if len(classes) > _MOST_VALUES else ""
    # Until its outcome is settled, a target of many values may be a number.
    unsettled = "" if more else "Classes"
    title = outcome_named(facts["outcome"]).values_title if "outcome" in facts else unsettled
    lines = {
        "Rows": f"{facts['n_rows']:,}",
        "Features": f"{facts['n_features']:,}",
        **{
            _INDENT + kind: f"{len(facts[kind]):,}: {listing(facts[kind], 8)}"
            for kind in ("numeric", "nominal")
            if facts[kind]
        },
        "Missing": counted(facts["n_missing"], "cell"),
        "Target": quoted(facts["target"]),
        title: title and ", ".join(classes[:_MOST_VALUES]) + more,
        "Id": facts["id"] and quoted(facts["id"]),
        "Groups": facts["n_groups"],
    }
    return {name: str(fact) for name, fact in lines.items() if fact}
