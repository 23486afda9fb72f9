"""The page in headless Chromium, opened from a file as a reviewer would."""

import shutil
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
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("needs chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def visit(browser):
    """Open a file at a phone's width. Any complaint of the browser, or request, fails the test."""
    page, faults = browser.new_page(viewport={"width": 390, "height": 800}), []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on(
        "request", lambda request: request.is_navigation_request() or faults.append(request.url)
    )

    def open_file(path):
        page.goto(path.as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
        return page

    yield open_file
    page.close()
    assert faults == []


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
    for name, typed in {"roc": LABELS, "confusion": LABELS, "importance": COLUMNS}.items():
        root = ElementTree.parse(awkward / "figures" / f"{name}.svg").getroot()
        assert set(typed) <= set(root.itertext())


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_calculator_gives_what_predict_gives(visit, tmp_path, n_classes):
    rng, labels = np.random.default_rng(0), np.arange(90) % n_classes
    numbers, kind = [COLUMNS[0], COLUMNS[3]], "</script>kind"
    table = pd.DataFrame(100 + rng.normal(size=(90, 2)) + labels[:, None], columns=numbers).round(6)
    table[kind] = np.array(LABELS)[labels + rng.integers(3, size=90)]
    table.loc[1, numbers[0]], table.loc[2, kind] = None, None
    table.assign(y=np.array(LABELS)[labels]).to_csv(data := tmp_path / "table.csv", index=False)
    options = ["--model", "lasso", "--folds", "2", "--repeats", "1", "--jobs", "1"]
    assert main(["fit", str(data), "--out", str(tmp_path), *options]) == 0
    out = tmp_path / "new.csv"
    assert main(["predict", str(tmp_path / "model.covey"), str(data), "--out", str(out)]) == 0
    page = visit(tmp_path / "report.html")
    check_layout(page)
    names = page.locator(".entries bdi").all_inner_texts()
    assert sorted(names) == sorted(table)
    boxes = dict(zip(names, page.locator(".entries :is(input, select)").all(), strict=True))
    classes = [f"probability_{name}" for name in page.locator(".result bdi").all_inner_texts()]
    for row, expected in pd.read_csv(out)[classes][:5].iterrows():
        cells = table.astype(object).fillna("").loc[row]
        for name in numbers:
            boxes[name].fill(str(cells[name]))
        boxes[kind].select_option(value=cells[kind])
        shown = [
            float(own.get_attribute("data-probability")) for own in page.locator("output").all()
        ]
        np.testing.assert_allclose(shown, expected, atol=1e-9)
    assert page.locator("output").first.inner_text() == f"{expected.iloc[0]:.1%}"
    boxes[numbers[0]].fill("1,234")
    assert page.locator("output").first.inner_text() == "–"
    assert page.get_by_role("alert").is_visible()
    text = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert not any(str(cell) in text for cell in table[numbers].stack().dropna())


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
