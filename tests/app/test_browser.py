"""Whole studies in headless Chromium. axe-core, which `make test` installs, audits each screen."""

import re
import shlex
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest

import covey
from covey.cli import main
from tests.cohorts import cohort

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=120_000)
AXE = Path(sys.prefix, "node_modules", "axe-core", "axe.min.js")
AUDIT = """axe.run({iframes: false, preload: false, resultTypes: ["violations"]})
    .then(results => results.violations)"""
pytestmark = pytest.mark.filterwarnings("ignore::covey.CoveyWarning")


@pytest.fixture
def page(browser, app):
    """On a small laptop. Any complaint of the browser, or request to elsewhere, fails the test."""
    context = browser.new_context(viewport={"width": 1280, "height": 720})
    context.grant_permissions(["clipboard-read", "clipboard-write"])
    page, faults = context.new_page(), []
    page.set_default_timeout(120_000)
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("request", lambda own: own.url.startswith(app.home) or faults.append(own.url))
    page.goto(app.address)
    yield page
    context.close()
    assert faults == []


def look(page):
    """Once the page has settled, it must fit the window and be accessible."""
    expect(page.locator("main[aria-busy]")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    if AXE.exists():
        if not page.evaluate("'axe' in window"):
            page.evaluate(AXE.read_text("utf-8") + ";null")  # its own value is slow to send back
        found = page.evaluate(AUDIT)
        assert [(own["id"], own["nodes"][0]["html"]) for own in found] == []


def drop(page, table, path):
    table.to_csv(path, index=False)
    page.get_by_label("Choose a file").set_input_files(path)


def run_quickly(page):
    page.get_by_text("How is it tested?").click()
    page.get_by_label("Folds", exact=True).fill("3")
    page.get_by_label("Repeats", exact=True).fill("1")
    page.get_by_role("button", name="Run the study").click()
    expect(page.frame_locator("iframe").get_by_role("heading", level=1)).to_contain_text(
        "Predicting"
    )
    look(page)


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("link", name=name).click()
    return started.value.path()


def test_a_diagnosis_from_the_file_to_one_patient(page, app, tmp_path):
    look(page)
    table = cohort(150).assign(name=[f"Patient {n:03}" for n in range(150)])
    drop(page, table.replace({"outcome": {"no": 1, "yes": 2}}), tmp_path / "ward.csv")
    page.get_by_label("Role of outcome").select_option("Outcome")
    page.get_by_label("Role of noise").select_option("Left out")
    page.get_by_label("Model", exact=True).select_option("lasso")
    question = page.locator("tbody", has_text="outcome").get_by_role("group", name="Question")
    look(page)
    question.get_by_role("button", name="2").click()
    expect(question).to_have_count(0)
    page.reload()
    expect(page.get_by_label("Role of noise")).to_have_value("drop")
    run_quickly(page)

    page.get_by_role("link", name="Reproduce").click()
    look(page)
    page.get_by_role("button", name="Copy the command").click()
    words = shlex.split(page.evaluate("navigator.clipboard.readText()"))
    assert main([*words[1:], "--jobs", "1", "--out", str(tmp_path / "again")]) == 0
    exec(page.locator("#python").inner_text().removesuffix(")") + ", jobs=1)", python := {})
    summary = covey.Study.open(app.folder / "ward-1").summary()
    assert summary == covey.Study.open(tmp_path / "again").summary() == python["study"].summary()

    page.get_by_role("link", name="Downloads").click()
    look(page)
    with zipfile.ZipFile(download(page, "Everything to share")) as archive:
        names = set(archive.namelist())
        assert {"report.html", "model.covey", "manuscript.docx", "calculator.html"} <= names
        assert not names & {"predictions.csv", "details.json", "training-rows.npz"}
        assert not any(b"Patient 0" in archive.read(name) for name in names)

    page.get_by_role("link", name="One patient").click()
    page.get_by_label("marker").fill("high")
    page.get_by_role("button", name="Predict").click()
    expect(page.get_by_label("marker")).to_have_accessible_description(re.compile("Type a number"))
    page.get_by_label("marker").fill("1.5")
    page.get_by_role("button", name="Predict").click()
    expect(page.locator(".contributions")).to_contain_text("marker")
    expect(page.locator("#result")).to_contain_text("values are not known")
    expect(page.get_by_label("marker")).to_have_value("1.5")
    look(page)

    new = cohort(60, 1).replace({"outcome": {"no": 1, "yes": 2}})
    new.to_csv(tmp_path / "other.csv", index=False)
    page.get_by_role("link", name="Predict a file").click()
    page.locator("#option-data-file").set_input_files(tmp_path / "other.csv")
    expect(page.locator("#option-data")).not_to_have_value("")
    page.get_by_role("button", name="Predict").click()
    risks = pd.read_csv(download(page, "Download them all"))["probability_2"]
    assert risks.tolist() == pytest.approx(python["study"].predict(new)["probability_2"].tolist())
    look(page)

    page.get_by_role("link", name="Validate").click()
    page.get_by_label("File", exact=True).select_option(label="ward.csv")
    page.get_by_role("button", name="Validate").click()
    expect(page.get_by_role("alert").filter(has_text="no validation")).to_be_visible()
    look(page)
    page.get_by_label("File", exact=True).select_option(label="other.csv")
    page.get_by_role("button", name="Validate").click()
    expect(page.locator(".under")).to_contain_text("External validation")


def test_a_number_is_changed_run_again_compared_and_deleted(page, app):
    page.get_by_role("button", name="A number").click()
    page.get_by_label("Model", exact=True).select_option("regression")
    run_quickly(page)
    page.get_by_role("button", name="Change and run again").click()
    page.get_by_label("Role of bmi").select_option("Left out")
    run_quickly(page)
    expect(page.get_by_text("2 analyses have been tried")).to_be_visible()

    page.get_by_role("link", name="Your studies").click()
    look(page)
    for number in "12":
        page.get_by_label(f"Compare diabetes-{number}").check()
    page.get_by_role("button", name="Compare").click()
    expect(page.locator(".differs")).to_contain_text("bmi")
    look(page)
    page.get_by_role("link", name="diabetes-2").click()
    page.get_by_role("link", name="Delete").click()
    look(page)
    page.get_by_role("button", name="Delete the study").click()
    expect(page.get_by_role("row", name="diabetes.csv 2")).to_be_visible()
    assert not (app.folder / "diabetes-2").exists()


def test_a_time_to_an_event_by_the_keyboard(page, shared):
    page.get_by_label("Choose a file").set_input_files(shared / "data/clinical/breast_germany.csv")
    page.get_by_role("radio", name="A diagnosis").focus()
    page.keyboard.press("ArrowRight")
    expect(page.locator("#option-time")).to_be_visible()
    expect(page.get_by_role("radio", name="A time to an event")).to_be_focused()
    page.locator("#option-target").select_option("relapse_or_death")
    expect(page.locator("#option-time")).to_have_attribute("aria-invalid", "true")
    page.locator("#option-time").select_option("days")
    page.locator("#option-horizon").press_sequentially("1826\n")
    look(page)
    run_quickly(page)
