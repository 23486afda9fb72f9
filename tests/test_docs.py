"""Every ```python block of the manual runs, and so does every ```sh block that calls covey."""

import re
import shlex
import sys
import types
from pathlib import Path

import pytest

from covey.cli import main

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```python" in page.read_text("utf-8")], ids=lambda p: p.name
)
def test_a_pages_code_runs(page, tmp_path, monkeypatch):
    """Commands run only on a page that says that they do: the others name the reader's files."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    text, script = page.read_text("utf-8"), types.ModuleType("manual")
    monkeypatch.setitem(sys.modules, "manual", script)
    for language, code in BLOCK.findall(text):
        if language == "python":
            exec(compile(code, str(page), "exec"), vars(script))
        elif "<!-- The tests run this page's commands. -->" in text:
            for line in code.replace("\\\n", " ").splitlines():
                assert main(shlex.split(line, comments=True)[1:]) == 0, line


def test_every_option_in_the_manual_exists(capsys):
    commands = ("fit", "predict", "check", "compare", "report", "demo")
    helps = {name: (main([name, "--help"]), capsys.readouterr().out)[1] for name in commands}
    calls = re.compile(rf"^covey ({'|'.join(commands)}) (.*)", re.MULTILINE)
    found = [call for page in PAGES for call in calls.findall(page.read_text("utf-8"))]
    assert len(found) > 10
    for command, rest in found:
        for option in re.findall(r"--[a-z-]+", rest):
            assert option in helps[command], f"covey {command} {option}"
