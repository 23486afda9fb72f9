"""One real app on loopback for all these tests, started as a user starts it."""

import re
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

httpx = pytest.importorskip("httpx")


class App:
    def __init__(self, folder):
        self.folder = folder
        words = "app", str(folder), "--no-browser", "--jobs", "1"
        self.process = psutil.Popen(
            [sys.executable, "-m", "covey", *words], stdout=subprocess.PIPE, text=True
        )
        self.address = re.search(r"http://\S+", self.process.stdout.readline())[0]
        self.home = self.address.partition("/?")[0]
        self.client = httpx.Client(
            base_url=self.home, follow_redirects=True, timeout=300, trust_env=False
        )
        self.client.get(self.address)

    def add(self, table, name="table.csv"):
        """Upload a frame, and give the address of its page."""
        sent = self.client.post("/tables", params={"name": name}, content=table.to_csv(index=False))
        return f"/tables/{sent.json()['key']}"

    def choose(self, url, **options):
        for name, value in options.items():
            page = self.client.post(url, data={"do": "set", "name": name, "value": value})
        return page

    def kill(self):
        self.client.close()
        with suppress(psutil.NoSuchProcess):
            self.process.kill()
        self.process.wait()
        self.process.stdout.close()


@pytest.fixture(scope="session")
def app(tmp_path_factory):
    started = App(tmp_path_factory.mktemp("app") / "studies")
    yield started
    started.kill()


@pytest.fixture
def start_app():
    started = []
    yield lambda folder: (started.append(App(folder)), started[-1])[1]
    for own in started:
        own.kill()
