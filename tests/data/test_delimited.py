import gzip

import numpy as np
import pandas as pd
import pytest

from covey import CoveyError

CLEAN = "age,dose,sex,class\n61,0.5,f,ill\n47,,m,well\n55,1.25,,ill\n39,2,f,well\n"
ROWS = CLEAN.splitlines()

SAVED = {
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "byte-order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",,", ",NA,").replace(",", "  "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("0.5", '"0,5"').replace("1.25", '"1,25"'),
    "titles": "Trial export\nSaved:,2024-01-05,,\n\n" + CLEAN,
    "a title one cell short": "Saved:,Monday,noon\n" + CLEAN,
    "comment": "# one, two, three, four, five\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "note below": CLEAN + "\nSource: the ward's records,,,\n",
    "empty rows": CLEAN.replace("\n", "\n,,,\n \n"),
    "empty columns": "".join(f",{row.replace(',', ',,', 1)},,\n" for row in ROWS),
    "trailing separators": ROWS[0] + "\n" + "".join(f"{row},\n" for row in ROWS[1:]),
    "padding": CLEAN.replace(",", " , ").replace("\n", "\u00a0\n"),
    "header again": CLEAN.replace("55,", ROWS[0] + "\n55,"),
    "write.csv": "".join(f'"{n or ""}",{row}\n' for n, row in enumerate(ROWS)),
    "write.table": "".join(f"r{n},{row}\n" if n else f"{row}\n" for n, row in enumerate(ROWS)),
    "percent": CLEAN.replace("0.5", "0.5%").replace("1.25", "1.25 %").replace(",2,", ",2%,"),
    **{
        f"missing as {cell}": CLEAN.replace(",,", f",{cell},")
        for cell in ["NA", "n/a", "NaN", "?", "NULL", "#N/A", "#DIV/0!", ".", "-"]
    },
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_as_saved_gives_the_clean_result(read_text, form):
    data = read_text(SAVED[form])
    expected = {
        "age": [61.0, 47, 55, 39],
        "dose": [0.5, np.nan, 1.25, 2],
        "sex": pd.Categorical(["f", "m", None, "f"]),
    }
    pd.testing.assert_frame_equal(data.X, pd.DataFrame(expected))
    assert data.y.tolist() == ["ill", "well", "ill", "well"]


def test_labels_ids_and_groups_keep_their_spelling(read_text):
    text = "x,code,label,ward,z\n1,007,+1,01,5\n2,1e3,-1,1,6\n3,7,01,1.0,7\n"
    data = read_text(text, target="LABEL", ids="code", groups="ward")
    assert data.y.tolist() == ["+1", "-1", "01"]
    assert data.ids.tolist() == ["007", "1e3", "7"]
    assert data.groups.tolist() == ["01", "1", "1.0"]
    assert data.X.columns.tolist() == ["x", "z"]


def test_words_that_only_look_missing_or_numeric_stay_categories(read_text):
    data = read_text("drug,test,plot,y\nNone,+,1_2,a\nstatin,-,3_4,b\nNone,++,1_2,a\n")
    assert data.X.to_dict("list") == {
        "drug": ["None", "statin", "None"],
        "test": ["+", "-", "++"],
        "plot": ["1_2", "3_4", "1_2"],
    }


def test_accents_in_either_form_are_one_value(read_text):
    assert read_text("x,y\n1,n\u00e9\n2,ne\u0301\n").y.tolist() == ["n\u00e9"] * 2


def test_a_stray_cell_is_named_and_each_option_settles_it(read_text):
    text = "crp,y\n" + "".join(f"{n / 4},{'ab'[n % 2]}\n" for n in range(20)) + "<0.1,a\n"
    with pytest.raises(CoveyError, match=r"'crp'.*(?s:Row 22 has '<0.1'.*missing=)"):
        read_text(text)
    assert read_text(text, missing=["<0.1"]).X["crp"].isna().tolist() == [False] * 20 + [True]
    assert read_text(text, nominal=["crp"]).X["crp"].iloc[[0, -1]].tolist() == ["0.0", "<0.1"]
    assert read_text(text, drop=["crp"]).X.shape == (21, 0)


def test_codes_among_numbers_become_categories_with_a_warning(read_text):
    data = read_text("children,y\n0,a\n1,b\n3+,a\n2,b\n")
    assert data.X["children"].tolist() == ["0", "1", "3+", "2"]
    assert "Row 4 has '3+'" in data.warnings[0]


def test_measurements_mostly_below_a_limit_are_not_categories(read_text):
    with pytest.raises(CoveyError, match="Row 4 has '<0"):
        read_text("crp,y\n0.5,a\n2.5,b\n" + "<0.1,a\n" * 5)


def test_a_header_that_is_one_cell_short_above_numbers_is_doubted(read_text):
    assert "one cell shorter" in read_text("x,z\n5,1,a\n7,2,b\n").warnings[0]


def test_a_numeric_code_for_missing_matches_any_notation(read_text):
    data = read_text("x,y\n-999.0,a\n-999,b\n5,a\n", missing=["-999"])
    assert data.X["x"].isna().tolist() == [True, True, False]


@pytest.mark.parametrize(
    ("text", "point", "comma"),
    [('x,y\n"1,234",a\n7,b\n', 1234, 1.234), ("x;y\n1.234;a\n7;b\n", 1.234, 1234)],
)
def test_an_ambiguous_number_needs_the_decimal_mark(read_text, text, point, comma):
    with pytest.raises(CoveyError, match="decimal=','"):
        read_text(text)
    assert read_text(text, decimal=".").X["x"].tolist() == [point, 7]
    assert read_text(text, decimal=",").X["x"].tolist() == [comma, 7]


def test_other_numbers_settle_the_thousands_separator(read_text):
    assert read_text("x;z;y\n1.234;0,5;a\n7;1;b\n").X["x"].tolist() == [1234, 7]


def test_a_file_without_a_header_loses_no_row_or_column(read_text):
    text = "5.1,3.5,a\n4.9,3,a\n6.3,3.3,b\n"
    with pytest.raises(CoveyError, match="header_row=0"):
        read_text(text)
    assert read_text(text, header_row=0).X.to_numpy().tolist() == [[5.1, 3.5], [4.9, 3], [6.3, 3.3]]


def test_numbers_can_be_column_names(read_text):
    assert read_text("400,402,kind\n1,2,a\n3,4,a\n").X.columns.tolist() == ["400", "402"]


def test_repeated_names_are_numbered_but_cannot_be_the_target(read_text):
    text = "x,x,x.1,y\n1,2,3,a\n"
    data = read_text(text)
    assert data.X.iloc[0].to_dict() == {"x": 1, "x.2": 2, "x.1": 3}
    assert "repeated" in data.warnings[0]
    with pytest.raises(CoveyError, match="Several columns"):
        read_text(text, target="x")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_must_be_named(read_text, encoding):
    content = "x,y\n1,bénin\n".encode(encoding)
    with pytest.raises(CoveyError, match="encoding="):
        read_text(content)
    assert read_text(content, encoding=encoding).y.tolist() == ["bénin"]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "empty"),
        ("a,b\n", {}, "no rows"),
        (CLEAN + "1,2\n" + ROWS[1], {}, "Row 6 has 2 cells"),
        (CLEAN + "1,2,f,ill,5\n", {}, "Row 6 has 5 cells"),
        (CLEAN + '1,2,"f,ill\n' + ROWS[1], {}, "Row 6 opens a quotation mark"),
        # The bytes become the test's id, which must be the same in every worker: no timestamp.
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], {}, "copied completely"),
        (CLEAN, {"target": "clas"}, "Did you mean 'class'"),
        (CLEAN, {"groups": "class"}, "both the target"),
        (CLEAN, {"encoding": "klingon"}, "no text encoding"),
        (CLEAN, {"sep": ";;"}, "one character"),
    ],
)
def test_a_fault_is_named(read_text, content, options, message):
    with pytest.raises(CoveyError, match=message):
        read_text(content, **options)


@pytest.mark.parametrize(("sep", "mark"), [(",", "."), (";", ",")])
def test_long_rows_are_read_like_short_ones(read_text, sep, mark):
    values = np.random.default_rng(0).normal(size=(6, 3200)).round(5)
    values[2, 7] = values[4, -1] = values[5, 0] = np.nan
    frame = pd.DataFrame(values).add_prefix("g").assign(y=list("ababab"))
    frame.insert(1500, "sex", pd.Categorical([None, *"mfmfm"]))
    data = read_text(frame.to_csv(index=False, sep=sep, decimal=mark))
    pd.testing.assert_frame_equal(data.X, frame.drop(columns="y"), rtol=1e-15, atol=0)


def test_tabs_that_an_editor_took_off_the_ends_of_lines(read_text):
    data = read_text("y\ta\tb\tc\nu\t1\t2\t3\nv\t4\nu\t5\t6\nv\t7\t8\n", target="y")
    assert data.X["c"].isna().tolist() == [False, True, True, True]


def test_a_rare_word_among_few_numbers_is_named_only_on_the_screen(read_text):
    cells = ["1", "2", "3"] * 10 + ["moved to Oslo"] + ["3b"] * 5
    (found,) = read_text("grade,y\n" + "".join(f"{cell},a\n" for cell in cells)).findings
    assert found.answers[0].options == {"missing": ["grade=WORD", "grade=3b"]}
    assert "Oslo" not in found.worded() and "Oslo" in found.worded(private=True)
