"""The page in headless Chromium, opened from a file as a reviewer would."""

import warnings
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.naive_bayes import GaussianNB

import covey
from covey.cli import main

LABELS = [
    "<b>bold</b> & co",
    "$x^2$ \\alpha $",
    "腫瘍",
    "_hidden",
    "سرطان",
    "{{ 7 * 7 }}",
    "w" * 70,
]
COLUMNS = ["<script>alert(1)</script>", "$price$", "遺伝子", 'a" id="b', "x" * 90]


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("awkward"), np.random.default_rng(0)
    labels = np.arange(70) % 7
    table = pd.DataFrame(rng.normal(size=(70, 5)) + labels[:, None], columns=COLUMNS)
    table.insert(0, "id", [f"<i>{row}</i>" for row in range(70)])
    table["<u>kind</u>"] = np.array(LABELS)[labels]
    table.to_csv(folder / "table.csv", index=False)
    options = ["--id", "id", "--trials", "4", "--folds", "2", "--repeats", "1", "--jobs", "1"]
    assert main(["fit", str(folder / "table.csv"), "--out", str(folder), *options]) == 0
    return folder


def check_layout(page):
    for width in (390, 1200):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map(part => part.id)")
    assert len(ids) == len(set(ids))
    links = page.evaluate(
        """[...document.querySelectorAll('[href^="#"], [clip-path]')].map(
            part => part.getAttribute('href') ?? part.getAttribute('clip-path').slice(4, -1))"""
    )
    assert {link[1:] for link in links} <= set(ids)
    figures = page.locator("figure > svg").all()
    assert len(figures) >= 5
    assert all(len(figure.get_attribute("aria-label")) > 30 for figure in figures)


def test_the_page_fits_a_phone_and_asks_for_nothing(visit, saved):
    assert main(["report", str(saved)]) == 0
    page = visit(saved / "report.html")
    check_layout(page)
    assert page.locator(".answers").bounding_box()["height"] < 600


def test_users_text_appears_as_typed(visit, awkward):
    page = visit(awkward / "report.html")
    check_layout(page)
    assert set(LABELS + COLUMNS) <= set(page.locator("table bdi").all_inner_texts())
    assert set(LABELS) <= set(page.locator(".legend bdi").all_inner_texts())
    assert "<u>kind</u>" in page.title()
    assert page.locator("script, u, bdi *").count() == 0


def test_saved_figures_keep_users_text_without_warnings(awkward, capsys):
    with warnings.catch_warnings():
        warnings.simplefilter("always")
        assert main(["report", str(awkward), "--figures", "svg"]) == 0
        assert capsys.readouterr().err == ""
        assert main(["report", str(awkward), "--figures", "pdf"]) == 0
        assert "Glyph" not in capsys.readouterr().err
    for name, typed in {
        "precision-recall": LABELS,
        "confusion": LABELS,
        "importance": COLUMNS,
    }.items():
        root = ElementTree.parse(awkward / "figures" / f"{name}.svg").getroot()
        assert set(typed) <= set(root.itertext())


def test_a_notebook_keeps_its_own_style(visit, tmp_path):
    host = """<!DOCTYPE html><meta charset="utf-8"><div id="host"><h1>a</h1><h2>b</h2>
        <p class="note"><code>c</code></p>
        <table><tr><td>d</td></tr></table><svg><text>e</text></svg></div>"""
    styles = """[document.body, ...document.querySelectorAll('#host *')].map(part => {
        const style = getComputedStyle(part);
        return [...style].filter(name => !/size$|height|origin/.test(name) || name == 'font-size')
            .map(name => style.getPropertyValue(name)).join();
    })"""
    X, y = load_iris(return_X_y=True)
    results = [covey.evaluate(GaussianNB(), X[:, :count], y, cv=3) for count in (1, 2)]
    seen = []
    for shown in ("", "".join(result._repr_html_() for result in results)):
        (tmp_path / "notebook.html").write_text(host + shown, encoding="utf-8")
        page = visit(tmp_path / "notebook.html")
        seen.append(page.evaluate(styles))
    assert seen[0] == seen[1]
    assert page.locator(".covey").count() == 2
