import numpy as np
import pandas as pd
import pytest

from tests.data.studies import cohort, found, visits, with_first


def imputed(rng, table, n_versions=5):
    """The table with blanks, and then its versions without them."""
    is_blank = rng.random(len(table)) < 0.25
    versions = [table.assign(marker=table.marker.mask(is_blank))] + [
        table.assign(marker=table.marker.mask(is_blank, rng.normal(6, 1, len(table)).round(2)))
        for _ in range(n_versions)
    ]
    return pd.concat([own.assign(imp=at) for at, own in enumerate(versions)], ignore_index=True)


@pytest.mark.parametrize("n_pasted", [25, 120])
def test_rows_pasted_again_under_new_ids_count_once(checked, rng, n_pasted):
    table = cohort(rng)
    table = pd.concat([table, table[:n_pasted]], ignore_index=True)
    table = with_first(table, "id", table.index + 1)
    data = checked(table)
    assert data.X.index.tolist() == list(range(120)) and ("done", "copies") in found(data)
    assert len(checked(table, groups="none").X) == len(table)


@pytest.mark.parametrize("layout", ["stacked", "by patient", "with ids"])
def test_of_stacked_imputations_the_original_is_used(checked, rng, layout):
    table = imputed(rng, cohort(rng, 60))
    if layout == "by patient":
        table = table.iloc[np.argsort(table.index % 60, kind="stable")]
    if layout == "with ids":
        table = with_first(table, "patient", table.index % 60)
    data = checked(table, target="outcome")
    assert len(data.X) == 60 and "imp" not in data.X and data.X["marker"].isna().any()


def test_shuffled_imputations_are_found_by_their_cells(checked, rng):
    table = cohort(rng, 60).assign(ldl=rng.normal(3, 1, 60).round(2))
    table = imputed(rng, table).sample(frac=1, random_state=0)
    assert 57 <= len(checked(table, target="outcome").X) <= 63


def test_visits_without_an_id_stay_in_one_fold_and_all_count(checked, rng):
    table = cohort(rng, 50).assign(ldl=rng.normal(3, 1, 50).round(2))
    subject = rng.permutation(np.arange(50).repeat(3))
    table = table.iloc[subject].assign(pulse=rng.normal(70, 9, 150).round(1))
    data = checked(table, target="outcome")
    assert len(data.X) == 150 and data.groups.groupby(subject).nunique().max() == 1


def test_replicates_that_share_no_cell_stay_in_one_fold(checked, rng):
    table, subject, _ = visits(rng, 40, alike=0.995, shuffled=True)
    data = checked(table)
    assert len(data.X) == 120 and data.groups.groupby(subject).nunique().mean() < 1.2


def test_replicates_are_found_among_thousands_of_rows(checked, rng):
    subject = rng.permutation(np.arange(900).repeat(3))
    values = rng.normal(size=(900, 6))[subject] + rng.normal(0, 0.01, (2700, 6))
    table = pd.DataFrame(values).add_prefix("x").assign(y=rng.integers(2, size=900)[subject])
    assert checked(table).groups.groupby(subject).nunique().mean() < 1.05


@pytest.mark.parametrize(("n_pasted", "noise"), [(60, 9), (300, 9), (300, 0.5)])
def test_yes_and_no_answers_that_were_pasted_again_stay_together(checked, rng, n_pasted, noise):
    trait = rng.normal(size=(300, 1))
    table = pd.DataFrame(1 * (trait + rng.normal(size=(300, 12)) > 0)).add_prefix("q")
    table["y"] = 1 * (trait[:, 0] + rng.normal(0, noise, 300) > 0)
    patient = rng.permutation(np.r_[:300, :n_pasted])
    data = checked(table.iloc[patient])
    groups = pd.Series(data.X.index if data.groups is None else data.groups.to_numpy())
    n_groups = groups.groupby(patient[data.X.index]).nunique()
    is_unusual = ~table.duplicated(table.columns[:-1], keep=False)
    assert n_groups[is_unusual].max() == 1


def test_among_genes_a_copy_must_agree_in_the_middle_too(checked, rng):
    genes = pd.DataFrame(rng.normal(size=(30, 400)).round(2)).add_prefix("g")
    others = genes[3:6].copy()
    others.iloc[:, 50:350] = rng.normal(size=(3, 300))
    table = pd.concat([genes, genes[:3], others])
    assert len(checked(table.assign(y=table.index % 2)).X) == 33


@pytest.mark.parametrize(("n_columns", "n_levels"), [(10, 2), (20, 2), (6, 5), (2, 40)])
def test_rows_that_are_alike_by_chance_are_no_copies(checked, rng, n_columns, n_levels):
    answers = rng.normal(size=(1500, 1)) + rng.normal(size=(1500, n_columns))
    table = pd.DataFrame((answers * n_levels / 6 + 0.4 * n_levels).round().clip(0, n_levels - 1))
    table = table.add_prefix("q").assign(y=answers.sum(axis=1) + rng.normal(0, 9, 1500) > 0)
    assert table.duplicated().mean() > 0.03
    assert found(checked(table)) == []


def test_a_table_of_few_answers_is_found_when_all_of_it_is_there_twice(checked, rng):
    table = (
        pd.DataFrame(rng.integers(1, 6, (100, 12)))
        .add_prefix("q")
        .assign(y=rng.integers(2, size=100))
    )
    for twice in (
        pd.concat([table, table]),
        pd.concat([table, table]).sample(frac=1, random_state=0),
    ):
        assert len(checked(twice).X) == 100


def test_imputations_are_found_although_the_original_lacks_some_outcomes(checked, rng):
    table = imputed(rng, cohort(rng, 60))
    table.loc[:6, "outcome"] = np.nan
    assert len(checked(table, target="outcome").X) == 60


def test_a_full_design_whose_outcome_follows_a_rule_has_no_copies(checked):
    table = (
        pd.MultiIndex.from_product([range(2)] * 6 + [range(4)])
        .to_frame(index=False)
        .add_prefix("f")
    )
    assert found(checked(table.assign(y=(table.f3 + table.f2 > 0) * 1)), "copies") == []


def test_records_with_few_and_jittered_cells_stay_in_one_fold(checked, rng):
    table = pd.concat([cohort(rng, 80, 0)] * 3)
    table[["age", "marker", "bmi"]] += rng.normal(0, [0.7, 0.06, 0.25], (240, 3)).round(2)
    groups = checked(table.sample(frac=1, random_state=0).sort_index()).groups.to_numpy()
    assert np.mean(groups[::3] == groups[1::3]) > 0.7


def test_a_measurement_that_repeats_with_its_copies_is_no_subject(checked, rng):
    table = imputed(rng, cohort(rng, 60).assign(height=rng.normal(170, 9, 60).round(1)))
    assert found(checked(table, target="outcome")) == [("done", "copies")]


@pytest.mark.parametrize("layout", ["incomplete rows again", "shuffled"])
def test_imputations_of_few_columns_never_part_a_patient(checked, rng, layout):
    table = cohort(rng, 80, 0).assign(patient=np.arange(80))
    holed = table.assign(**{n: table[n].mask(rng.random(80) < 0.3) for n in ("marker", "bmi")})
    filled = [holed.fillna(cohort(rng, 80, 0)) for _ in range(5)]
    stack = pd.concat([holed, *(own[holed.isna().any(axis=1)] for own in filled)])
    stack = pd.concat(filled).sample(frac=1, random_state=0) if layout == "shuffled" else stack
    data = checked(stack.drop(columns="patient"))
    groups = pd.Series(data.X.index if data.groups is None else data.groups.to_numpy())
    assert groups.groupby(stack["patient"].to_numpy()[data.X.index]).nunique().max() == 1
