import json
import re
import shutil
import sys
from pathlib import Path
from xml.etree import ElementTree

import docx
import matplotlib
import pytest
from sklearn.datasets import load_iris

import covey
from covey._options import ReportOptions
from covey.cli import main
from covey.results import FORMAT_VERSION

FIXTURES = Path(__file__).parents[1] / "fixtures"


def page_of(folder, *options):
    assert main(["report", str(folder), *options]) == 0
    return (folder / "report.html").read_text(encoding="utf-8")


@pytest.fixture
def fit_iris(tmp_path):
    bundled = load_iris(as_frame=True)
    table = bundled.data.assign(species=bundled.target_names[bundled.target])
    table.insert(0, "id", [f"plant-{row}" for row in range(len(table))])
    table.to_csv(tmp_path / "iris.csv", index=False)
    command = ["fit", str(tmp_path / "iris.csv"), "--out", str(tmp_path / "out"), "--id", "id"]
    command += ["--model", "logistic", "--trials", "3", "--folds", "3", "--jobs", "1"]

    def fit(*options):
        assert main([*command, *options]) == 0
        return tmp_path / "out"

    return fit


def test_results_of_format_1_render_with_every_section(saved):
    page, summary = page_of(saved), json.loads((saved / "summary.json").read_text())
    sections = ["performance", "shuffles", "search", "ensemble", "features", "methods"]
    assert re.findall(r'<section id="(\w+)"', page) == sections
    assert f"Accuracy {summary['estimate']:.3f}" in page
    assert summary["procedure"]["data_hash"] in page
    assert page.count('role="img"') == 6


@pytest.mark.parametrize(
    ("run", "sections"),
    [
        ("fit", "calibration decisions baseline sites subgroups search signature formula"),
        ("validation", "development calibration decisions baseline"),
    ],
)
def test_results_of_format_2_render_with_every_section(tmp_path, run, sections):
    folder = Path(shutil.copytree(FIXTURES / "results-v2" / run, tmp_path / run))
    page, summary = page_of(folder), json.loads((folder / "summary.json").read_text())
    found = re.findall(r'<section id="(\w+)"', page)
    assert {*sections.split(), "performance", "rows", "checklist"} <= set(found)
    assert f"AUC {summary['metrics']['roc_auc']['estimate']:.3f}" in page
    assert f"{summary['baseline']['difference']:+.3f}" in page


@pytest.mark.parametrize(
    ("outcome", "sections", "effect"),
    [
        ("classes", "calibration decisions sites", "Odds ratio"),
        ("survival", "calibration decisions", "Hazard ratio"),
        ("numeric", "calibration", "Slope"),
    ],
)
def test_each_outcomes_saved_results_give_a_page_and_a_paper(tmp_path, outcome, sections, effect):
    folder = shutil.copytree(FIXTURES / f"results-v{FORMAT_VERSION}" / outcome, tmp_path / "run")
    found = re.findall(r'<section id="([\w-]+)"', page_of(folder, "--manuscript"))
    shared = "performance baseline subgroups sample-size coefficients formula rows checklist"
    assert {*sections.split(), *shared.split()} <= set(found)
    paper = docx.Document(folder / "manuscript.docx")
    estimate = json.loads((folder / "summary.json").read_text())["estimate"]
    assert any(f"{estimate:.3f} (95% CI" in own.text for own in paper.paragraphs)
    heads = [[cell.text for cell in table.rows[0].cells] for table in paper.tables]
    assert heads[0][:3] == ["Variable", "Value", "All (80)"]
    assert ["Predictor", "Comparison", effect, "p"] in heads
    assert any(head[:2] == ["Term", "Coefficient"] for head in heads)


def test_fit_writes_the_page_that_report_rebuilds(fit_iris):
    folder = fit_iris()
    written = (folder / "report.html").read_text(encoding="utf-8")
    assert "plant-" not in written
    assert page_of(folder) == written


def test_patients_are_named_only_in_their_own_file_or_on_request(fit_iris):
    folder = fit_iris()
    assert "plant-" in (folder / "misclassified.csv").read_text()
    for name in "report.html", "summary.json", "details.json":
        assert "plant-" not in (folder / name).read_text(encoding="utf-8")
    assert "plant-" in page_of(folder, "--ids")
    assert "plant-" not in page_of(folder)


def test_an_old_folder_is_drawn_without_its_patients(saved, edit):
    warnings = [
        "Column 'a' is read as categories, because among its numbers row 17 has 'see Ann'.",
        "Far from the rest of its column, like a typo: 7777 in 'age' (row 17), where the others "
        "run from 39 to 78. Correct it or empty it.",
        "The value 7777 lies apart from all others in 'age' (row 17), like a code for missing.",
        "The sample sheet lacks 'Ann'. Add them to give them a label.",
        "In column 'town', 'Ann Arbor', 'ann arbor' differ only in case, spacing or notation.",
        "Column 'a' has values that the model has not seen, which are treated as missing: 'Ann'.",
        "Here 'age' runs from 20 to 7777, and in training from 39 to 78. Check the units.",
    ]
    edit(saved / "summary.json", lambda summary: summary.update(warnings=warnings))
    page = page_of(saved)
    assert not re.search(r"case-|row 17|Ann\b|7777", page)
    assert "is read as categories" in page
    assert "case-" in page_of(saved, "--ids")


def test_an_old_folders_rare_values_are_pooled(tmp_path, edit):
    folder = shutil.copytree(FIXTURES / "results-v2" / "fit", tmp_path / "run")

    def add_an_astronaut(details):
        details["characteristics"][1]["all"]["counts"]["astronaut"] = 1
        formula = details["final"]["formula"]
        formula.append(formula[-1] | {"column": "sex", "level": "astronaut"})

    edit(folder / "details.json", add_an_astronaut)
    page = page_of(folder)
    assert "astronaut" not in page + (folder / "tables" / "characteristics.csv").read_text()
    assert "female or other" in page


def test_a_fault_of_ours_is_not_blamed_on_the_folder(saved, monkeypatch):
    monkeypatch.setattr("covey.report._html_parts.svg", lambda chart: {}["ours"])
    with pytest.raises(KeyError):
        covey.study.write_report(saved, ReportOptions())


def test_a_failure_in_drawing_loses_nothing_and_leaves_no_stale_page(fit_iris, monkeypatch, capsys):
    folder = fit_iris()
    (folder / "model.covey").unlink()
    with monkeypatch.context() as patch:
        patch.setattr("covey.report._html_parts.svg", lambda *_: 1 / 0)
        fit_iris()
    assert "The report could not be drawn" in capsys.readouterr().err
    assert len(covey.load(folder / "model.covey").classes_) == 3
    bare = (folder / "report.html").read_text(encoding="utf-8")
    assert "<svg" not in bare
    assert "95% interval" in bare
    assert "<svg" in page_of(folder)


def test_figures_are_saved(saved):
    names = "calibration confusion importance landscape precision-recall roc search-progress"
    for extension in ("svg", "pdf"):
        page_of(saved, "--figures", extension)
        paths = sorted((saved / "figures").glob(f"*.{extension}"))
        assert [path.stem for path in paths] == [*names.split(), "shuffled-labels"]
    assert all(path.read_bytes().startswith(b"%PDF") for path in paths)
    assert (
        "mean radius"
        in ElementTree.parse(saved / "figures" / "importance.svg").getroot().itertext()
    )


def test_drawing_needs_no_pyplot_and_ignores_a_users_style(saved, monkeypatch):
    plain = page_of(saved)
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    monkeypatch.delattr(matplotlib, "pyplot", raising=False)
    with matplotlib.rc_context({"axes.facecolor": "black", "text.usetex": True}):
        assert page_of(saved) == plain
        assert matplotlib.rcParams["text.usetex"]


def rewrite(name, old, new):
    def damage(folder):
        text = (folder / name).read_text()
        assert old in text
        (folder / name).write_text(text.replace(old, new))

    return damage


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (shutil.rmtree, "does not exist"),
        (lambda folder: (folder / "summary.json").unlink(), "holds no results"),
        (lambda folder: (folder / "details.json").unlink(), "Cannot read"),
        (lambda folder: (folder / "details.json").write_text('{"labels": [0,'), "not valid JSON"),
        (lambda folder: (folder / "details.json").write_bytes(b"\xff\xfe\xfd"), "not valid JSON"),
        (lambda folder: (folder / "summary.json").write_text("[]"), "not written by covey"),
        (rewrite("summary.json", '"format_version": 1', '"format_version": 99'), "newer covey"),
        (rewrite("summary.json", '"metrics"', '"other"'), "damaged"),
        (rewrite("details.json", '"records"', '"other"'), "damaged"),
        (rewrite("details.json", '"labels":[', '"labels":[0,'), "different runs"),
    ],
)
def test_a_bad_folder_gets_a_message_and_keeps_its_page(saved, capsys, damage, message):
    (saved / "report.html").write_text("the old page")
    damage(saved)
    assert main(["report", str(saved)]) == 2
    assert message in capsys.readouterr().err
    assert not saved.exists() or (saved / "report.html").read_text() == "the old page"


def test_a_file_is_not_a_folder(saved, capsys):
    assert main(["report", str(saved / "summary.json")]) == 2
    assert "is a file, not a folder" in capsys.readouterr().err
