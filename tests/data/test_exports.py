"""What R, survey tools, data-mining tools and clinical databases write around a plain table."""

import numpy as np
import pandas as pd
import pytest

from covey import CoveyError

N = 24
TABLE = pd.DataFrame(
    {
        "age": 30.0 + np.arange(N) * 7 % 41,
        "crp": (np.arange(N) * 13 % 29) / 4 + 0.1,
        "ward": ["North, upper", "South wing", "East"] * (N // 3),
        "outcome": ["case", "control"] * (N // 2),
    }
)
BODY = TABLE.to_csv(index=False, header=False, sep="\t")
NAMES = "age\tcrp\tward\toutcome\n"
QUESTIONS = "How old are you?\tCRP\tWhere were you treated?\tGroup\n"


def assert_is_the_table(data):
    pd.testing.assert_frame_equal(data.X, TABLE.iloc[:, :3].astype({"ward": "category"}))
    assert data.y.tolist() == TABLE["outcome"].tolist()


@pytest.mark.parametrize("row_name", ['"{}" ', "{} ", '"P-{}" ', ""])
@pytest.mark.parametrize("mark", ".,")
def test_write_table(read_text, row_name, mark):
    rows = [
        f'{row_name.format(n + 1)}{age:g} {str(crp).replace(".", mark)} "{ward}" "{outcome}"\n'
        for n, age, crp, ward, outcome in TABLE.itertuples()
    ]
    assert_is_the_table(read_text('"age" "crp" "ward" "outcome"\n' + "".join(rows)))


def test_write_table_escapes_quotes_and_may_name_the_corner(read_text):
    text = '"" "x" "said" "y"\n"1" 5 "a \\"b; c\\" d" "p"\n"2" NA "e|f" "q"\n'
    data = read_text(text)
    assert data.X["said"].tolist() == ['a "b; c" d', "e|f"]
    assert data.X["x"].isna().tolist() == [False, True]


@pytest.mark.parametrize("sep", " \t,")
def test_write_table_with_blanks_for_missing(read_text, sep):
    rows = ['"x"|"z"|"said"|"y"', '"1"|5||"a \\"b\\""|"p"', '"2"||7|"c"|"q"', '"3"|1|2|"c"|']
    data = read_text("\n".join(rows).replace("|", sep))
    np.testing.assert_array_equal(data.X[["x", "z"]], [[5, np.nan], [np.nan, 7], [1, 2]])
    assert data.X["said"].tolist() == ['a "b"', "c", "c"]


def test_a_backslash_in_a_csv_escapes_nothing(read_text):
    data = read_text('x,y\n"C:\\dir\\",a\n"say \\""hi",b\n')
    assert data.X["x"].tolist() == ["C:\\dir\\", 'say \\"hi']


def test_spaces_in_every_row_of_a_csv_do_not_split_it(read_text):
    data = read_text("seen at,y\n" + "room 1,a\nroom 2,b\n" * 5)
    assert data.X.columns.tolist() == ["seen at"]


def import_ids(form):
    return "\t".join(form.format(n) for n in range(4)) + "\n"


DESCRIBED = {
    "Qualtrics": NAMES + QUESTIONS + import_ids('"{{""ImportId"":""QID{}""}}"'),
    "Qualtrics, legacy": NAMES + QUESTIONS + import_ids("{{'ImportId': 'QID{}'}}"),
    "Qualtrics, names twice": NAMES + NAMES + import_ids('{{"ImportId":"QID{}"}}'),
    "Qualtrics for Excel": NAMES + QUESTIONS,
    "a question of two lines": NAMES + QUESTIONS.replace("CRP", '"CRP,\nif known"'),
    "units": NAMES + "years\tmg/L\t\t\n",
    "questions and units": NAMES + QUESTIONS + "(years)\t10^9/L\t-\t-\n",
    "Orange": NAMES + "continuous\tcontinuous\tdiscrete\tdiscrete\n\t\t\tclass\n",
    "Orange, short": NAMES + "c\tc\td\td\n\t\t\tc\n",
    "Orange, no roles": NAMES + "c\tc\td\td\n\t\t\t\n",
    "Orange, values": NAMES
    + "continuous\tcontinuous\tEast North,\\ upper South\\ wing\tcase control\n\t\t\tclass\n",
    "types": NAMES + "numeric\tnumeric\tfactor\tfactor\n",
    "cBioPortal": f"#{QUESTIONS}#{QUESTIONS}#NUMBER\tNUMBER\tSTRING\tSTRING\n#1\t1\t1\t1\n{NAMES}",
    "one commented row": f"#{QUESTIONS}{NAMES}",
}


@pytest.mark.parametrize("form", DESCRIBED)
def test_rows_that_describe_the_columns_are_not_data(read_text, form):
    assert_is_the_table(read_text(DESCRIBED[form] + BODY))


def test_empty_columns_do_not_hide_the_rows_that_describe(read_text):
    assert_is_the_table(read_text((DESCRIBED["cBioPortal"] + BODY).replace("\n", "\t\t\n")))


def test_a_last_row_is_a_total_only_if_it_adds_up(read_text):
    text = "id,x,y\np1,1,a\np2,2,b\np3,4,a\n"
    data = read_text(text + "Total,7,\n", ids="id")
    assert (data.X["x"].tolist(), data.ids.tolist()) == ([1, 2, 4], ["p1", "p2", "p3"])
    assert "Row 5" in data.warnings[0]
    assert len(read_text(text + "Total,3,b\n").X) == 4


def test_a_column_may_have_its_own_decimal_mark(read_text):
    text = "a;b;c;y\n" + "".join(f"{n},5;{n}.25;{n},5;p\n" for n in range(0, 24, 2))
    assert read_text(text).X.iloc[3].tolist() == [6.5, 6.25, 6.5]


def test_counts_with_points_for_thousands_need_the_decimal_mark(read_text):
    text = "x\ty\n950\ta\n1.080\tb\n720\ta\n815\tb\n"
    with pytest.raises(CoveyError, match="decimal=','"):
        read_text(text)
    assert read_text(text, decimal=",").X["x"].tolist() == [950, 1080, 720, 815]


def test_questions_above_answers_in_words(read_text):
    data = read_text("Q1,Q2,Q3\nHappy?,Tired?,Ill?\n" + "yes,no,a\nno,yes,b\n" * 6)
    assert data.y.tolist() == ["a", "b"] * 6
    assert "row 2" in data.warnings[0]


@pytest.mark.parametrize("row", ["n.d.\tn.d.\t\t", "old\thigh\tEast\tcase", "<18\t<0.1\tWest\t"])
def test_a_first_row_with_stray_cells_is_not_skipped(read_text, row):
    with pytest.raises(CoveyError, match="Row 2 has"):
        read_text(f"{NAMES}{row}\n{BODY}")


def test_data_that_looks_like_types_or_comments_stays(read_text):
    assert len(read_text("cap,gill,y\nc,s,d\n" + "s,t,c\nc,s,d\n" * 8).X) == 17
    assert len(read_text("a,b,y\nNew York,San Jose,ill\n" + "Rome,Oslo,ill\n" * 3).X) == 4
    data = read_text("#id,site,y\n" + "".join(f"s{n},gut,{'ab'[n % 2]}\n" for n in range(12)))
    assert data.ids.tolist() == [f"s{n}" for n in range(12)]


def test_oranges_types_and_roles_are_followed(read_text):
    text = "y\tgrade\tx\tnote\nd\tdiscrete\tc\tstring\nclass\t\t\tmeta\na\t1\t5\tp\nb\t2\t7\tq\n"
    data = read_text(text)
    assert data.X.to_dict("list") == {"grade": ["1", "2"], "x": [5, 7]}
    assert data.y.name == "y"
    assert "note" in read_text(text, keep=["note"]).X


@pytest.mark.parametrize("cell", [".a", ".z", ".R", "._", "[Not Available]", "'--", "NaT", "na"])
def test_other_programs_spellings_of_missing(read_text, cell):
    data = read_text(f"x,sex,y\n.5,f,a\n{cell},{cell},b\n-.25,m,{cell}\n")
    assert data.X.isna().sum().tolist() == [1, 1]
    assert data.y.isna().tolist() == [False, False, True]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ("NAT tumour NA", "NAT tumour"),
        ("Na K NA", "K Na"),
        ("Nan Nat Ann nan", "Ann Nan Nat"),
        ("Yes No Na", "No Yes"),
        ("NA EU APAC", "APAC EU NA"),
        ("AA AG NA", "AA AG"),
        ("null present NULL", "null present"),
        (".c .py .h", ".c .h .py"),
    ],
)
def test_a_word_that_looks_missing_is_judged_by_its_company(read_text, cells, values):
    data = read_text("n,x,y\n" + "".join(f"1,{cell},{cell}\n" for cell in cells.split()))
    assert data.X["x"].cat.categories.tolist() == data.y.cat.categories.tolist() == values.split()


@pytest.mark.parametrize("marks", ["xx", "xX", "✓x", ["Yes"] * 2, "11", ["Dry cough"] * 2])
def test_a_blank_among_ticks_is_no(read_text, marks):
    data = read_text(f"dry_cough,y\n{marks[0]},a\n,b\n{marks[1]},a\nNA,b\n,a\n")
    assert data.X["dry_cough"].cat.codes.tolist() == [1, 0, 1, 0, 0]
    assert "'dry_cough'" in data.warnings[0]


def test_boxes_ticked_with_their_own_words(read_text):
    data = read_text("Q1_1,Q1_2,y\n" + "Cough,,a\n,Fever,b\n" * 2)
    assert data.X.to_dict("list") == {
        "Q1_1": ["Cough", "(blank)"] * 2,
        "Q1_2": ["(blank)", "Fever"] * 2,
    }


@pytest.mark.parametrize("cells", ["Leeds,Leeds", "no,no", "5,5", "x,y", "1,0"])
def test_other_blanks_stay_missing(read_text, cells):
    data = read_text("v,y\n" + "".join(f"{cell},a\n,b\n" for cell in cells.split(",")))
    assert data.X["v"].isna().tolist() == [False, True] * 2


def test_arff_attributes_of_one_value_are_ticks(read_text):
    header = "@relation r\n@attribute tea { t}\n@attribute b {bought}\n@attribute y {a,b}\n@data\n"
    data = read_text(header + "t,?,a\n?,bought,b\n" * 2)
    assert [data.X[name].cat.codes.tolist() for name in data.X] == [[1, 0, 1, 0], [0, 1, 0, 1]]


CODED = "age,cost,sex,y\n999,999,9,a\n50,999.0,f,9\n999.0,n.d.,m,b\n"


@pytest.mark.parametrize(
    "missing",
    [
        ["AGE=999", "cost = n.d.", "sex=9", "y=9"],
        {"age": 999, "cost": "n.d.", "sex": [9], "y": ["9"]},
    ],
)
def test_a_code_for_missing_in_one_column(read_text, missing):
    data = read_text(CODED, missing=missing)
    np.testing.assert_array_equal(data.X.iloc[:, :2], [[np.nan, 999], [50, 999], [np.nan] * 2])
    assert data.X["sex"].cat.categories.tolist() == ["f", "m"]
    assert data.y.isna().tolist() == [False, True, False]
    assert data.warnings == ()


def test_a_code_that_matches_nothing_is_named(read_text):
    with pytest.raises(CoveyError, match=r"no column 'agee' for missing=\. Did you mean 'age'"):
        read_text(CODED, missing=["agee=999"])
    assert "No cell of 'age' is '99'" in read_text("age,y\n5,a\n", missing=["age=99"]).warnings[0]


@pytest.mark.parametrize("entry", ["<=0.1", "x=<=0.1", "n=0"])
def test_a_cell_may_have_an_equals_sign(read_text, entry):
    data = read_text(f"x,y\n1.5,a\n{entry.removeprefix('x=')},b\n2.5,a\n", missing=[entry])
    np.testing.assert_array_equal(data.X["x"], [1.5, np.nan, 2.5])


def test_a_group_written_only_on_its_first_row(read_text):
    text = "patient,x,y\n" + "".join(f"p{n},{n},a\n,{n + 9},b\n" for n in range(4))
    assert read_text(text, groups="patient").groups.tolist() == [f"p{n // 2}" for n in range(8)]


def by_visit(names=("record_id", "redcap_event_name"), visits=("base_arm_1", "m6_arm_1")):
    subject = pd.DataFrame({names[0]: np.arange(N) * 3 + 101})
    first = subject.assign(**{names[1]: visits[0]}).join(TABLE[["age", "ward"]])
    later = subject.assign(**{names[1]: visits[1]}).join(TABLE[["crp", "outcome"]])
    return pd.concat([first, later], ignore_index=True)[[*names, *TABLE]]


@pytest.mark.parametrize(
    "table",
    [
        by_visit(),
        by_visit().sort_values("record_id"),
        by_visit(("Record ID", "Event Name"), ("Baseline", "Month 6")),
        by_visit(("pt", "month"), (0, 6)),
        by_visit(("who", "seen"), ("2021-01-05", "2021-07-05")),
        by_visit().assign(outcome=[*TABLE["outcome"]] * 2),
        by_visit().assign(intake_complete=[2] * N + [0] * N),
        by_visit().assign(redcap_repeat_instrument="", redcap_repeat_instance=[None, 1] * N),
    ],
)
def test_rows_that_complete_each_other_are_one(read_text, table):
    data = read_text(table.to_csv(index=False), target="outcome")
    assert_is_the_table(data)
    assert data.ids.tolist() == [str(n * 3 + 101) for n in range(N)]
    assert "48 rows became 24" in data.warnings[0]


@pytest.mark.parametrize(
    "names, visits",
    [(("record_id", "redcap_event_name"), ("base_arm_1", "m6_arm_1")), (("pt", "month"), (0, 6))],
)
def test_a_column_from_a_later_visit_is_a_question(read_text, names, visits):
    def asked(**options):
        data = read_text(by_visit(names, visits).to_csv(index=False), target="outcome", **options)
        return [own.columns for own in data.findings if own.kind == "question"]

    assert asked() == [("crp",)]
    assert asked(keep=["crp"]) == asked(drop=["crp"]) == []


def test_another_form_of_the_first_visit_is_no_question(read_text):
    table = by_visit(visits=["base_arm_1"] * 2).assign(redcap_repeat_instance=[None] * N + [1] * N)
    data = read_text(table.to_csv(index=False), target="outcome")
    assert [own.code for own in data.findings] == ["visits-joined"]


def test_few_subjects_may_have_come_back_so_far(read_text):
    data = read_text(by_visit()[: N + 3].to_csv(index=False), target="outcome")
    assert (data.X["age"].count(), data.y.count()) == (N, 3)


def test_a_checkbox_has_zeros_at_visits_without_its_form(read_text):
    table = by_visit().assign(pain___1=[0] * N + [1, 0] * (N // 2))
    data = read_text(table.to_csv(index=False), target="outcome")
    assert data.X["pain___1"].tolist() == [1, 0] * (N // 2)


def test_a_repeating_form_is_named_and_can_be_dropped(read_text):
    doses = pd.DataFrame({"record_id": 101, "redcap_event_name": "m6_arm_1", "dose": [5, 10]})
    text = pd.concat([by_visit(), doses]).to_csv(index=False)
    with pytest.raises(CoveyError, match=r"'record_id'.*two values of 'dose'.*repeating form"):
        read_text(text, target="outcome")
    assert_is_the_table(read_text(text, target="outcome", drop=["dose"]))


def test_repeated_measurements_and_copies_stay_rows(read_text):
    visits = pd.concat([TABLE, TABLE.assign(crp=TABLE["crp"] + 1, age=np.nan)])
    assert len(read_text(visits.to_csv(index_label="patient")).X) == 2 * N
    assert len(read_text(pd.concat([TABLE, TABLE]).to_csv(index_label="patient")).X) == 2 * N
