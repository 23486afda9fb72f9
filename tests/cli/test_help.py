"""What ``--help`` shows first, and that its examples are commands."""

import re
import shlex
import subprocess
import sys

import pytest
from cyclopts import App

from covey.cli import main
from covey.cli._commands import COMMANDS, command_named

each_command = pytest.mark.parametrize("command", COMMANDS)


@pytest.fixture
def help_of(capsys, monkeypatch):
    # A console on Windows keeps one column free.
    monkeypatch.setenv("COLUMNS", "80" if sys.platform == "win32" else "79")

    def printed(*words):
        assert main([*words, "--help"]) == 0
        return capsys.readouterr().out

    return printed


def options_by_heading(text):
    panels = re.findall(r"─ (.+?) ─+.\n((?:│.*\n)+)", text)
    return {title: re.findall(r"(?m)^│[ *]{1,4}(--[\w-]+)", body) for title, body in panels}


def test_fit_starts_with_the_five_options_that_most_people_need(help_of):
    first = options_by_heading(help_of("fit"))["Start with these"]
    assert first == ["--target", "--positive", "--groups", "--model", "--out"]


@each_command
def test_all_but_the_first_options_stand_under_a_question(command, help_of):
    panels = options_by_heading(help_of(command))
    first, *others = [title for title, options in panels.items() if options]
    assert first == "Start with these"
    assert len(panels[first]) <= 5
    assert all(title.endswith("?") for title in others)


@each_command
def test_the_examples_are_whole_and_parse(command, help_of):
    name, command = command, command_named(command)
    examples = re.findall(rf"(?m)^ *(covey {name} .*?) *$", help_of(name))
    assert examples
    for example in examples:
        assert f"{example}\n" in command.__doc__, "it was wrapped"
        App(default_command=command).parse_args(shlex.split(example)[2:], exit_on_error=False)


def test_no_help_imports_the_numeric_stack():
    calls = [["--help"], *([command, "--help"] for command in COMMANDS)]
    script = (
        f"import sys, covey.cli; [covey.cli.main(words) for words in {calls}]; "
        "sys.exit('numpy' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
