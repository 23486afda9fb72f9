"""Invented studies of each kind that the checks must tell apart."""

import numpy as np
import pandas as pd


def cohort(rng, n=120, effect=0.8):
    """Unrelated rows, with an honest marker."""
    ill = rng.random(n) < 0.4
    return pd.DataFrame(
        {
            "age": rng.normal(58 + 4 * ill, 11).round(),
            "sex": rng.choice(["f", "m"], n),
            "marker": rng.normal(6 + effect * ill).round(2),
            "bmi": rng.normal(26, 4, n).round(1),
            "outcome": np.where(ill, "case", "control"),
        }
    )


def visits(rng, n_subjects=30, sizes=(3,), alike=0.9, one_label=True, shuffled=False):
    """Noise, in which each subject's rows resemble each other. Returns subjects and visits too."""
    counts = rng.choice(sizes, n_subjects)
    subject = np.repeat(np.arange(n_subjects), counts)
    visit = np.concatenate([np.arange(count) + 1 for count in counts])
    own, noise = rng.normal(size=(n_subjects, 5))[subject], rng.normal(size=(len(subject), 5))
    table = pd.DataFrame(
        (alike**0.5 * own + (1 - alike) ** 0.5 * noise).round(2), columns=[*"abcde"]
    )
    ill = (
        rng.permutation(n_subjects)[subject] % 2 if one_label else rng.integers(2, size=len(table))
    )
    table["outcome"] = np.where(ill, "case", "control")
    order = rng.permutation(len(table)) if shuffled else np.arange(len(table))
    return table.iloc[order].reset_index(drop=True), subject[order], visit[order]


def survival(rng, n=200, closing="staggered"):
    """A cohort with its days of follow-up, and whether these ended in the event."""
    table = cohort(rng, n).drop(columns="outcome")
    until_event = rng.exponential(1500 * np.exp(-0.5 * (table.marker - 6)))
    until_end = {
        "staggered": rng.uniform(700, 2500, n),
        "fixed": np.full(n, 1095),
        "fixed, with dropout": np.minimum(rng.exponential(5000, n), 1095),
        "dropout": np.minimum(rng.exponential(3000, n), rng.uniform(300, 2500, n)),
    }[closing]
    return table, np.ceil(np.minimum(until_event, until_end)), (until_event < until_end).astype(int)


def with_first(table, name, cells):
    return pd.concat([pd.DataFrame({name: cells}), table], axis=1)


def found(data, *codes):
    """The kind and code of each finding, or of those with one of `codes`."""
    said = [(own.kind, own.code) for own in data.findings if own.code != "codes-as-numbers"]
    return [own for own in said if own[1] in codes or not codes]
