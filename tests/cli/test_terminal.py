"""What reaches the terminal, a pipe or a file, whatever its encoding and however it fails."""

import codecs
import io
import os
import sys
from pathlib import Path, PureWindowsPath

import pandas as pd
import pytest

from covey._options import shell_line
from covey.cli import main
from covey.cli._commands import COMMANDS
from tests.processes import write_table

QUICK = ["--model", "naive_bayes", "--folds", "2", "--repeats", "1", "--jobs", "1"]
ESCAPES = "\x1b]0;title\x07\x1b[2J\x9b"


def table_with(text, path):
    table = pd.read_csv(write_table(path))
    table.insert(0, f"{text} constant", 1)
    table["label"] += text
    table.rename(columns={"label": f"label{text}", "a": f"a{text}"}).to_csv(path, index=False)
    return str(path)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a command whose streams have this encoding, and returns the bytes of both."""
    monkeypatch.chdir(tmp_path)

    def run(*words, encoding="utf-8", is_terminal=False):
        streams = [io.TextIOWrapper(io.BytesIO(), encoding, newline="\n") for _ in range(2)]
        streams[0].isatty = lambda: is_terminal
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", streams[0])
            patch.setattr(sys, "stderr", streams[1])
            status = main(words)
        stdout, stderr = (stream.detach().getvalue() for stream in streams)
        assert status == 0, stderr
        return stdout, stderr

    return run


def test_a_name_outside_the_encoding_is_escaped_but_data_stays_whole(run):
    data = table_with("éβ", Path("Łódź.csv"))
    for words in (["check", data], ["fit", data, *QUICK, "--out", "β"], ["compare", data, *QUICK]):
        assert "é\\u03b2" in b"".join(run(*words, encoding="cp1252")).decode("cp1252")
    run("predict", "β/model.covey", data, "--out", "saved.csv", encoding="cp1252")
    printed, _ = run("predict", "β/model.covey", data, encoding="cp1252")
    assert codecs.BOM_UTF8 + printed == Path("saved.csv").read_bytes()  # the mark is for Excel
    assert "yeséβ" in printed.decode()


@pytest.mark.parametrize("command", COMMANDS)
def test_help_suits_any_encoding(command, run):
    assert b"Usage" in run(command, "--help", encoding="ascii")[0]


def test_escape_characters_never_reach_the_terminal(run):
    data = table_with(ESCAPES, Path("table.csv"))
    commands = ["check", data], ["fit", data, *QUICK], ["compare", data, *QUICK]
    for words in (*commands, ["predict", "covey-run/model.covey", data]):
        shown = b"".join(run(*words, is_terminal=True)).decode()
        assert not set(shown) & set("\x1b\x07\x9b")
        assert "\\x1b[2J" in shown


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pipe that does not block")
def test_output_that_is_cut_short_is_a_failure(run, monkeypatch):
    data = write_table(Path("table.csv"))
    run("fit", str(data), *QUICK)
    write_table(data, n_rows=5000)
    reading, writing = os.pipe()
    os.set_blocking(writing, False)  # so it takes what fits and no more, as a filling disk does
    with io.FileIO(reading) as pipe, io.FileIO(writing, "w") as unbuffered:
        monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(unbuffered, write_through=True))
        assert main(["predict", "covey-run/model.covey", str(data)]) == 2
        assert 0 < pipe.read(10**6).count(b"\n") < 5000


def test_a_suggested_command_has_the_quotes_of_its_system(monkeypatch):
    words = "covey", PureWindowsPath(r"C:\R&D\my run\model.covey"), PureWindowsPath(r"run\a.csv")
    monkeypatch.setattr(sys, "platform", "win32")
    assert shell_line(*words) == r'covey "C:\R&D\my run\model.covey" run\a.csv'
    monkeypatch.setattr(sys, "platform", "linux")
    assert shell_line("covey", "my run/$x") == "covey 'my run/$x'"
