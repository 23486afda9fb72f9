import numpy as np
import pandas as pd
import pytest

from covey import CoveyError, read
from covey.data import prepare
from tests.data.studies import cohort, found, visits, with_first

DESIGNS = {
    "three visits": {},
    "unequal": {"sizes": (1, 2, 3, 4, 6), "n_subjects": 40},
    "shuffled": {"sizes": (2, 3, 4), "shuffled": True},
    "pairs": {"sizes": (2,), "n_subjects": 24},
    "few and long": {"sizes": (15, 20), "n_subjects": 12},
    "mostly once": {"sizes": (1, 1, 1, 2), "n_subjects": 150, "shuffled": True},
    "label changes": {"one_label": False},
    "barely alike": {"alike": 0.2, "n_subjects": 40},
}
IDS = {
    "study_id": lambda subject: 1001 + subject,
    "Probandennummer": lambda subject: 7 * subject + 3,
    "id_paciente": lambda subject: [f"HC-{n * 37 % 1000:03}" for n in subject],
    "code": lambda subject: [f"K{n:03}" for n in subject],
    "horse": lambda subject: subject + 1,
    "v1": lambda subject: 400_000 + subject * 7919 % 90_000,
    "key": lambda subject: [f"{(n + 9) * 2654435761 % 2**32:08x}" for n in subject],
}
STEMS = [
    "P{s:02}_V{v}",
    "{s}-{v}",
    "subj{s}.t{v}",
    "S{s:03}{letter}",
    "visit{v}_pat{s}",
    "TCGA-A{site}-{s:04}-{v:02}A",
    "phon_R01_S{s:02}_{v}",
    "1{s:03}{v:02}",
]


def is_division(groups, subject):
    pairs = set(zip(groups, subject, strict=True))
    return len(pairs) == len(set(groups)) == len(set(subject))


@pytest.mark.parametrize("name", IDS)
@pytest.mark.parametrize("design", DESIGNS)
def test_an_id_that_repeats_gives_the_groups(checked, rng, design, name):
    table, subject, _ = visits(rng, **DESIGNS[design])
    data = checked(with_first(table, name, IDS[name](subject)))
    assert data.groups is not None and is_division(data.groups, subject)
    # Under a plain name, scattered numbers or a few codes may describe the subject, and so stay.
    stays = name == "v1" or (design == "few and long" and name in ("code", "horse", "key"))
    assert data.X.columns.tolist() == [name] * stays + [*"abcde"]
    assert found(data, "subjects") == [("done", "subjects")]


@pytest.mark.parametrize("form", STEMS)
@pytest.mark.parametrize("design", ["three visits", "unequal", "shuffled", "label changes"])
def test_ids_that_share_a_stem_give_the_groups(checked, rng, design, form):
    table, subject, visit = visits(rng, **DESIGNS[design])
    ids = [
        form.format(s=s + 1, v=v, letter="abcdef"[v - 1], site=s % 3)
        for s, v in zip(subject, visit, strict=True)
    ]
    data = checked(with_first(table, "tube", ids))
    assert data.groups is not None and is_division(data.groups, subject)
    assert data.ids.tolist() == ids


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("visit_id", "P{s:02}_V{v}"),
        ("run", "P{s:02}_V{v}"),
        ("sample_id", "1{s:02}.{v}"),
        ("hospital_number", "4{s:02}137"),
        ("participant", "Mr or Ms {s:02} (visit {v})"),
    ],
)
def test_a_misleading_name_or_form_does_not_hide_the_subjects(checked, rng, name, form):
    table, subject, visit = visits(rng)
    ids = [form.format(s=s, v=v) for s, v in zip(subject, visit, strict=True)]
    data = checked(with_first(table, name, ids))
    assert data.groups is not None and is_division(data.groups, subject)
    assert name not in data.X


def test_a_stem_that_the_rows_do_not_bear_out_is_a_question(checked, rng):
    table, subject, visit = visits(rng, alike=0, one_label=False)
    table = with_first(table, "sample", [f"F{s}_{v}" for s, v in zip(subject, visit, strict=True)])
    (asked,) = [own for own in checked(table).findings if own.kind == "question"]
    together, apart = (checked(table, **answer.options) for answer in asked.answers)
    assert is_division(together.groups, subject) and apart.groups is None


def test_a_few_codes_with_closely_related_rows_are_suspected(checked, rng):
    table, subject, _ = visits(rng, 6, (15,))
    data = checked(with_first(table, "ferret", [f"F{n}" for n in subject]))
    assert data.groups is None and "may come from one subject" in data.warnings[0]


def test_a_category_with_the_form_or_the_name_of_an_id_stays_a_feature(checked, rng):
    table = cohort(rng, 60)
    stages = [f"T{t}N{n}M{m}" for t, n, m in rng.integers([1, 0, 0], [5, 4, 2], (60, 3))]
    fluids = np.resize(["blood", "urine", "saliva", "stool", "swab", "sputum"], 60)
    data = checked(with_first(with_first(table, "tnm", stages), "sample", fluids))
    assert data.groups is None and {"tnm", "sample"} <= set(data.X)


def test_an_id_written_once_above_blanks_gives_the_groups(checked, rng):
    table, subject, visit = visits(rng)
    data = checked(with_first(table, "patient", np.where(visit == 1, subject + 1, np.nan)))
    assert is_division(data.groups, subject)


def test_people_may_be_named_in_words(checked, rng):
    table, subject, _ = visits(rng)
    names = [f"{'ABCDEF'[n % 6]}. {['Ito', 'Roy', 'Lee', 'Paz', 'Oz'][n // 6]}" for n in subject]
    assert is_division(checked(with_first(table, "who", names)).groups, subject)


def test_patients_are_preferred_to_their_samples(checked, rng):
    table, subject, visit = visits(rng, sizes=(4,))
    table = with_first(with_first(table, "patient", subject), "sample_id", 2 * subject + visit // 3)
    assert is_division(checked(table).groups, subject)


@pytest.mark.parametrize("option", ["drop", "ids"])
def test_an_id_that_is_set_aside_still_gives_the_groups(checked, rng, option):
    table, subject, _ = visits(rng)
    data = checked(with_first(table, "nr_x", subject + 1), **{option: "nr_x"})
    assert is_division(data.groups, subject)


def test_the_user_has_the_last_word(checked, rng):
    table, subject, visit = visits(rng)
    table = with_first(table, "study_id", 1001 + subject)
    for options in ({"groups": "none"}, {"keep": "study_id"}):
        data = checked(table, **options)
        assert data.groups is None and "study_id" in data.X and data.warnings == ()
    assert checked(with_first(table, "round", visit), groups="round").groups.nunique() == 3


def test_a_sample_sheet_names_the_donors(write, rng):
    table, subject, _ = visits(rng)
    names = [f"GSM{n}" for n in rng.choice(10**6, len(table), replace=False)]
    sheet = pd.DataFrame({"sample": names, "source": subject + 1, "outcome": table.pop("outcome")})
    genes = write(table.set_axis(names).T.to_csv(index_label="gene"), "genes.csv")
    data = read(genes, labels=write(sheet.to_csv(index=False)), target="outcome")
    assert is_division(data.groups, subject)


def test_an_arff_file_keeps_its_attributes_until_the_fit(write, rng):
    table, subject, _ = visits(rng)
    header = "".join(f"@attribute {name} numeric\n" for name in ["horse", *"abcde"])
    rows = with_first(table, "horse", subject).to_csv(index=False, header=False)
    data = read(write(f"@relation r\n{header}@attribute y {{case,control}}\n@data\n{rows}"))
    assert "horse" in data.X and "horse" not in prepare(data).X
    assert is_division(data.groups, subject)


def test_subjects_without_an_id_are_suspected_from_what_they_share(checked, rng):
    table, subject, _ = visits(rng, alike=0.8)
    data = checked(table.assign(a=rng.normal(170, 9, 30).round(1)[subject]))
    assert data.groups is None and "a" in data.X
    assert "Rows with the same 'a' may come from one subject" in data.warnings[0]


def test_a_refusal_names_the_way_out_of_inferred_groups(checked, rng):
    table, subject, _ = visits(rng)
    table["outcome"] = np.where(subject == 0, "rare", table.outcome)
    with pytest.raises(CoveyError, match="--groups none"):
        checked(with_first(table, "patient", subject))


def skewed_choice(rng, values, n):
    weights = 1 / np.arange(1, len(values) + 1)
    return rng.choice(values, n, p=weights / weights.sum())


ICD = [f"{letter}{n}.{n % 7}" for letter in "CEIJK" for n in (10, 21, 35, 48, 50, 63)]
CATEGORIES = {
    "ward": lambda rng, n: np.arange(n) // 10 + 1,
    "w": lambda rng, n: [f"W{k:02}" for k in np.sort(rng.integers(12, size=n))],
    "site_id": lambda rng, n: rng.integers(101, 116, n),
    "doctor_id": lambda rng, n: rng.integers(1, 25, n),
    "product_id": lambda rng, n: skewed_choice(rng, np.arange(5000, 5020), n),
    "diagnosis_code": lambda rng, n: rng.choice(ICD, n),
    "c": lambda rng, n: skewed_choice(rng, ICD, n),
    "zip": lambda rng, n: rng.choice(rng.integers(10_000, 99_999, 40), n),
    "v2": lambda rng, n: np.sort(rng.integers(30, 70, n)),
    "born": lambda rng, n: rng.integers(1940, 1990, n),
    "platelets": lambda rng, n: rng.integers(150, 400, n) * 1000,
    "intensity": lambda rng, n: rng.integers(1000, 9000, n),
    "slot": lambda rng, n: np.arange(n) % 24,
}


@pytest.mark.parametrize("n", [60, 400])
@pytest.mark.parametrize("name", CATEGORIES)
def test_a_real_category_is_no_subject(checked, rng, name, n):
    """Each value has its own risk, and shifts the marker."""
    table, cells = cohort(rng, n), CATEGORIES[name](rng, n)
    shift = rng.normal(size=n)[pd.factorize(np.asarray(cells))[0]]
    table["marker"] += (0.5 * shift).round(2)
    table["outcome"] = np.where(shift + rng.logistic(size=n) > 0, "case", "control")
    data = checked(with_first(table, name, cells))
    assert data.groups is None and name in data.X
    assert "one subject" not in " ".join(data.warnings)


@pytest.mark.parametrize(
    "form", ["S{n:03}", "{label}_{k}", "GSM47{n:04}", "H{site}-{n}", "2019-{n:04}", "{row}{column}"]
)
def test_ids_of_unrelated_rows_give_no_groups(checked, rng, form):
    table = cohort(rng, 96, effect=2).sort_values("outcome", ignore_index=True)
    ids = [
        form.format(n=n, label=label, k=k, site=n // 8, row="ABCDEFGH"[n // 12], column=n % 12 + 1)
        for n, (label, k) in enumerate(
            zip(table.outcome, table.groupby("outcome").cumcount(), strict=True)
        )
    ]
    data = checked(with_first(table, "sample_id", ids))
    assert data.groups is None and len(data.warnings) == 1


def test_a_rounded_amount_that_rows_share_is_no_identifier(checked, rng):
    table, subject, _ = visits(rng, 60, sizes=(1, 2, 3))
    prices = 100 * rng.choice(np.arange(400, 4000), 60, replace=False)
    assert "price" in checked(with_first(table, "price", prices[subject])).X
