import io
import shutil
from pathlib import Path

import pytest
from PIL import Image

collect_ignore = ["front_doors.py"]  # it is for `make lint`, which installs what it imports

SHARED = Path(__file__).resolve().parents[2] / "shared"
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def pytest_collection_modifyitems(items):
    """In a new checkout these compile the usual kernels, and no later test compiles them again."""
    ranks = {"test_kernels.py": -2, "test_imports.py": -1}
    items.sort(key=lambda item: ranks.get(item.path.name, 0))


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and reference results beside the checkout."""
    if not (SHARED / "data").is_dir():
        pytest.skip("needs the reference data in ../shared")
    return SHARED


@pytest.fixture(scope="module", autouse=True)
def manuscript_figures():
    """Blank ones. Every lasso or regression gets a manuscript, whose figures cost more than it."""
    Image.new("1", (8, 8)).save(blank := io.BytesIO(), "png")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("covey.report.manuscript._word.chart_file", lambda *_: blank.getvalue())
        yield


@pytest.fixture(scope="module")
def browser():
    # The whole browser draws a window that nobody sees, and takes seven times as long for a page.
    chromium = shutil.which("chromium-headless-shell") or shutil.which("chromium")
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
