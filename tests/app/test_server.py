"""Who is let in, what stays inside the folder, and what survives a crash."""

import asyncio
import re
import shutil
import stat
import sys
from concurrent.futures import ThreadPoolExecutor
from html import unescape
from types import SimpleNamespace

import httpx
import pytest
from starlette.requests import Request

import covey
from covey._options import FitOptions
from covey.app import _home_pages
from covey.app._library import Library
from tests.cohorts import cohort
from tests.processes import has_ended, wait_until

QUICK = {"target": "outcome", "model": "logistic", "folds": 3, "repeats": 1}
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads modes and processes")


def test_only_the_printed_address_opens_it(app):
    with httpx.Client(base_url=app.home, trust_env=False) as stranger:
        for path in ("/", "/?token=wrong", "/static/app.js"):
            assert stranger.get(path).status_code == 403
        welcome = stranger.get(app.address)
        assert (welcome.status_code, welcome.headers["location"]) == (303, "/")
        assert "HttpOnly" in welcome.headers["set-cookie"]
        assert stranger.get("/").status_code == 200


@pytest.mark.parametrize(
    "header",
    [{"Host": "example.org"}, {"Origin": "http://example.org"}, {"Origin": "null"}],
    ids=str,
)
def test_another_site_is_refused_even_with_the_cookie(app, header):
    assert app.client.post("/examples/diagnosis", headers=header).status_code == 403


@on_linux
def test_it_listens_on_loopback_and_its_folder_is_its_owners(app):
    listening = [own for own in app.process.net_connections() if own.status == "LISTEN"]
    assert [own.laddr.ip for own in listening] == ["127.0.0.1"]
    assert stat.S_IMODE(app.folder.stat().st_mode) == 0o700


def test_a_files_name_leads_nowhere_and_stays_text(app):
    table = cohort(30, 7).rename(columns={"age": "<img src=x>"})
    page = app.client.get(app.add(table, "../../<b>up.csv")).text
    assert "<img src=x>" not in page
    assert "&lt;img src=x&gt;" in page
    [saved] = app.folder.parent.rglob("*b?up.csv")
    assert saved.is_relative_to(app.folder)
    for path in "/tables/unknown", "/nothing":
        missing = app.client.get(path)
        assert missing.status_code == 404 and "Your files and studies" in missing.text


def test_an_upload_past_the_limit_is_refused_as_it_streams(tmp_path):
    site = SimpleNamespace(
        library=Library.open(tmp_path), processes=SimpleNamespace(view=lambda _: 250)
    )
    chunks = []

    async def endless():
        chunks.append(b"x" * 100)
        return {"type": "http.request", "body": chunks[-1], "more_body": True}

    scope = {
        "type": "http",
        "headers": [],
        "app": SimpleNamespace(state=SimpleNamespace(site=site)),
    }
    with ThreadPoolExecutor() as other:  # a browser's tests leave an event loop in this thread
        response = other.submit(asyncio.run, _home_pages.upload(Request(scope, endless))).result()
    assert (response.status_code, len(chunks)) == (413, 3)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_every_option_of_the_study_is_in_the_form(app):
    page = app.client.get(app.add(cohort(40, 1))).text
    wanted = {name for name, own in FitOptions.declared().items() if own.is_of_the_study}
    assert wanted <= set(re.findall(r'data-name="(\w+)"', page))


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [("folds", "ten", "takes a whole number"), ("sensitivity", "90", "between 0 and 1")],
)
def test_an_error_stands_at_its_field_and_keeps_what_was_typed(app, name, value, message):
    url = app.add(cohort(60, len(name)))
    app.choose(url, target="outcome", **{name: value})
    page = unescape(app.client.post(url, data={"do": "run"}).text)
    field = re.search(rf'id="option-{name}-field".*?</div>', page, re.DOTALL)[0]
    assert message in field
    assert f'value="{value}"' in field
    assert not list(app.folder.glob("table-*"))


@pytest.mark.filterwarnings("ignore::covey.CoveyWarning")
def test_a_study_of_the_command_opens_and_only_its_own_files_are_deleted(app, tmp_path):
    cohort(60, 2).to_csv(data := tmp_path / "elsewhere.csv", index=False)
    covey.fit(data, **QUICK, jobs=1, ids=True, out=tmp_path / "outside")
    folder = shutil.copytree(tmp_path / "outside", app.folder / "from-command")
    (app.folder / "linked").symlink_to(tmp_path / "outside")
    (folder / "notes.txt").write_text("mine")
    home = app.client.get("/").text
    assert "linked" not in home
    url = re.search(r'href="(/studies/\w+)"><bdi>from-command', home)[1]
    assert "sandbox" in app.client.get(f"{url}/report.html").headers["content-security-policy"]
    assert app.client.get(f"{url}/downloads/notes.txt").status_code == 404
    assert "needs a copy" in app.client.post(f"{url}/again").text

    app.client.post(f"{url}/delete")
    assert (folder / "summary.json").exists()
    app.client.post(f"{url}/delete", data={"confirm": "yes"})
    assert [path.name for path in folder.iterdir()] == ["notes.txt"]


@on_linux
def test_a_study_survives_a_cancel_a_crash_and_a_restart(start_app, tmp_path):
    app = start_app(tmp_path)
    app.choose(table := app.add(cohort(60, 3)), **QUICK, permutations=100)
    url = app.client.post(table, data={"do": "run"}).url.path

    def progress():
        return (app.client.get(f"{url}/state").json() or {}).get("done", 0)

    n_done = wait_until(progress)
    assert "was stopped" in app.client.post(f"{url}/cancel").text
    app.client.post(f"{url}/resume")
    assert wait_until(progress) >= n_done
    max(app.process.children(), key=lambda child: child.create_time()).kill()
    wait_until(lambda: "ended unexpectedly" in app.client.get(url).text)

    app.client.post(f"{url}/resume")
    children = app.process.children(recursive=True)
    app.kill()
    wait_until(lambda: all(map(has_ended, children)))
    app = start_app(tmp_path)
    assert "Resume" in app.client.get(url).text
    assert 'value="100"' in app.client.get(table).text
