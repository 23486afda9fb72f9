"""One study with labelled variables and a few patients who stand out, from the file to Word."""

import io
import re
import subprocess
import sys
import zipfile

import docx
import numpy as np
import pandas as pd
import pyreadstat
import pytest

from covey.cli import main
from covey.report import open_report

SECRETS = ["Zanzibar", "patient-", "Tiny clinic", "187.25"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rng, n_rows = tmp_path_factory.mktemp("paper"), np.random.default_rng(0), 120
    table = pd.DataFrame(
        {
            "id": [f"patient-{row}" for row in range(n_rows)],
            "age": rng.normal(60, 9, n_rows).round(),
            "wt": np.r_[187.25, rng.normal(110, 25, n_rows - 1).round(1)],
            "row": rng.normal(size=n_rows).round(2),
            "born": ["Zanzibar", *rng.choice(["Île", "front row", "=1+1", "1-3"], n_rows - 1)],
            "site": ["Tiny clinic"] * 2 + ["A", "B"] * 59,
        }
    )
    odds = (table["age"] - 60) / 6 + (table["wt"] - 110) / 30 + 2 * (table["born"] == "Île") - 1
    table["died"] = np.where(odds + rng.logistic(size=n_rows) > 0, "yes", "no")
    labels = {"age": "Age at entry (years)", "wt": "Weight [kg]", "died": "Death in hospital"}
    pyreadstat.write_sav(table, folder / "table.sav", column_labels=labels)
    options = "--id id --model lasso --folds 3 --repeats 1 --jobs 1 --site site --baseline age"
    command = ["fit", str(folder / "table.sav"), "--out", str(folder / "run"), *options.split()]
    assert main([*command, "--by", "born,age"]) == 0
    return folder / "run"


@pytest.fixture(scope="module")
def paper(folder):
    return docx.Document(folder / "manuscript.docx")


def cells(table):
    return [[cell.text for cell in row.cells] for row in table.rows]


def test_a_lasso_gets_a_paper_with_the_reports_own_figures(folder, paper):
    headings = [own.text for own in paper.paragraphs if own.style.name == "Heading 1"]
    assert " ".join(headings).startswith("Abstract Introduction Methods Results Discussion")
    report, text = open_report(folder), " ".join(own.text for own in paper.paragraphs)
    auc = report.account.figure("roc_auc")
    assert "AUC {:.3f} (95% CI {:.2f} to {:.2f})".format(auc.estimate, *auc.interval) in text
    assert "Figure 1. Flow of participants" in text
    captions = [own.text.split()[0] for own in paper.paragraphs if own.style.name == "Caption"]
    assert len(paper.inline_shapes) == captions.count("Figure") >= 7
    assert len(paper.tables) == captions.count("Table") + 1
    assert all(reference in text for reference in report.references if "Nogueira" not in reference)


def test_it_has_a_journals_words_and_the_files_labels(paper):
    text = " ".join(own.text for own in paper.paragraphs if not own.text.startswith("[Author"))
    assert "model for Death in hospital" in text
    assert "120 participants with 4 predictors: Age at entry (years), Weight (kg), row and" in text
    assert not re.search(r"\b(rows|features?|columns?)\b|--", text.split("References")[0])
    first, values = zip(*(line[:2] for line in cells(paper.tables[0])), strict=True)
    assert {"Age at entry (years)", "Weight (kg)", "row"} <= set(first)
    assert any(value.startswith("front row") for value in values)


def test_exported_figures_have_the_manuscripts_words(folder):
    charts = {chart.name: chart for chart in open_report(folder).paper_charts}
    assert "Age at entry (years)" in charts["importance"].y.ticks.values()


def test_subgroups_of_several_columns_share_a_table(paper):
    [table] = (own for own in map(cells, paper.tables) if own[0][0] == "Subgroup")
    names = [line[0] for line in table]
    assert "born = Île" in names
    assert re.fullmatch(r"Age at entry \(years\) = \d+ or more", names[-1])


def test_the_checklist_is_numbered_and_marks_what_is_the_authors(paper):
    _, *items = cells(paper.tables[-1])
    assert len(items) == 52
    assert sorted({int(line[0].rstrip("abcdefg")) for line in items}) == list(range(1, 28))
    assert all(where or wish.startswith("Author:") for _, _, where, wish in items)
    marked = [run.text for own in paper.paragraphs for run in own.runs if run.font.highlight_color]
    assert any(text.startswith("[Author, item 17. Ethics") for text in marked)


def test_no_file_of_the_report_holds_a_patient(folder):
    assert main(["report", str(folder), "--figures", "svg"]) == 0
    word = zipfile.ZipFile(folder / "manuscript.docx").read("word/document.xml")
    names = ["report.html", "summary.json", "details.json", "signature.csv"]
    paths = [*map(folder.joinpath, names), *folder.glob("tables/*"), *folder.glob("figures/*")]
    for name, content in [("Word", word), *((path.name, path.read_bytes()) for path in paths)]:
        assert [own for own in SECRETS if own.encode() in content] == [], name
    assert "patient-" in (folder / "misclassified.csv").read_text()
    assert "Not shown, for having fewer than 5 rows: 1 site" in open_report(folder).html()


def test_tables_open_in_a_spreadsheet_with_their_accents_and_run_nothing(folder):
    content = (folder / "tables" / "characteristics.csv").read_bytes()
    assert content.startswith(b"\xef\xbb\xbf")
    values = pd.read_csv(io.BytesIO(content))["Value"].dropna()
    assert {"'=1+1", "'1-3", "Île"} <= set(values.str.removesuffix(" or other"))


def test_the_same_study_gives_the_same_file(folder):
    written = (folder / "manuscript.docx").read_bytes()
    assert main(["report", str(folder), "--manuscript"]) == 0
    assert (folder / "manuscript.docx").read_bytes() == written


def test_the_page_is_drawn_without_matplotlib(folder):
    script = (
        "import sys, pathlib; from covey.report import open_report;"
        "assert b'<svg' in open_report(pathlib.Path(sys.argv[1])).files()['report.html'];"
        "assert not {'matplotlib', 'docx'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, folder], check=True)
