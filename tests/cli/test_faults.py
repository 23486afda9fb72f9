"""What can go wrong around a run. The run that it befalls is a real process."""

import os
import shutil
import sqlite3
import stat
import sys
import tempfile
from contextlib import closing, suppress
from pathlib import Path
from unittest.mock import patch

import pytest

import covey
from covey._files import write_text
from covey.cli import main
from covey.evaluation._fits import Fit
from tests import processes
from tests.processes import answer_in, has_ended, wait_until, write_table

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs forks, signals or limits")
python = processes.python

OPTIONS = ["--folds", "4", "--repeats", "3"]
N_UNITS = 13
FILES = {"details.json", "model.covey", "predictions.csv", "report.html", "summary.json"}
FILES |= {"results.sqlite", ".covey-files.json", ".covey-study.json", "what-to-share.txt", "tables"}
FILES |= {"misclassified.csv", "training-rows.npz"}
RUN = "\nfrom covey.cli import main\nraise SystemExit(main())"

# As on macOS and Windows.
SPAWNING = "import contextlib, covey.runtime; covey.runtime.forking = contextlib.nullcontext"

# `hold` sits in compiled code for ever, and covey's wait for a save has no limit either. So if
# Ctrl-C ends the run at all, it has waited for neither.
HOLDING = """
import ctypes, pathlib, covey.cli._interrupt
covey.cli._interrupt._LONGEST_WAIT_SECONDS = -1
log = pathlib.Path({log!r})
def hold(*_, **__):
    with log.open("a") as file:
        file.write("held\\n")
    lock = ctypes.create_string_buffer(64)
    while True:
        ctypes.CDLL(None).pthread_mutex_lock(lock)
"""
# Notes each unit that starts, and does something else to those past a count.
WATCHED = """
from covey.evaluation._fits import Fit
fit = Fit.run
def watched(*arguments):
    with log.open("a") as file:
        file.write("started\\n")
    if log.read_text().count("started") > {n_free}:
        {then}
    return fit(*arguments)
Fit.run = watched
"""
STUCK_COMPILER = "import numba; numba.core.compiler.compile_extra = hold"


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return write_table(tmp_path_factory.mktemp("table") / "table.csv")


@pytest.fixture(scope="module")
def undisturbed(table):
    assert fit_here(table, table.parent / "undisturbed") == 0
    return table.parent / "undisturbed"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def previous(out, undisturbed):
    """The outputs of an earlier run, which has left no store."""
    shutil.copytree(undisturbed, out, ignore=shutil.ignore_patterns("*.sqlite"))
    return answer_in(out)


@pytest.fixture
def fit(python, table, out, undisturbed):
    def start(*options, model="logistic", prelude="", **keywords):
        options = *OPTIONS, "--model", model, "--out", out, *options
        return python("-c", prelude + RUN, "fit", table, *options, **keywords)

    return start


@pytest.fixture
def log(tmp_path):
    (tmp_path / "units").touch()
    return tmp_path / "units"


@pytest.fixture
def held_fit(fit, log):
    """A run that has finished some units, and whose workers are all stuck in the next."""

    def start(n_jobs, *options):
        run = fit("--jobs", n_jobs, *options, prelude=watched(log, 6))
        run.wait_until(lambda: log.read_text().count("held") == n_jobs)
        return run

    return start


def fit_here(table, out):
    """The same run in this process, which saves the seconds of another's imports."""
    options = *OPTIONS, "--model", "logistic", "--jobs", "1", "--out", str(out)
    return main(["fit", str(table), *options])


def watched(log, n_free, then="hold()"):
    return (HOLDING + WATCHED).format(log=str(log), n_free=n_free, then=then)


def error_of(run):
    assert run.status() == 2, run.stderr
    assert "Traceback" not in run.stderr
    assert run.stderr.splitlines()[-1].startswith("Error: ")
    return run.stderr.splitlines()[-1]


def count_blocks(out):
    address = f"file:{out / 'results.sqlite'}?mode=ro"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as store:
        return store.execute("SELECT count(*) FROM blocks").fetchone()[0]
    return 0


@on_linux
@pytest.mark.parametrize(("blow", "n_jobs"), [("ctrl-c", 1), ("ctrl-c", 2), ("kill", 2)])
def test_a_stopped_run_resumes(blow, n_jobs, held_fit, log, table, out, undisturbed):
    run = held_fit(n_jobs)
    workers = run.children()
    assert len(workers) == (n_jobs if n_jobs > 1 else 0)
    if blow == "kill":
        run.process.kill()
    else:
        assert run.press_ctrl_c() == 130
        assert run.stderr.endswith("Interrupted. Run the same command again to resume.\n")
    wait_until(lambda: all(map(has_ended, workers)))
    assert "Traceback" not in run.stderr

    (out / ".model.covey.covey-123.partial").write_text("half a model")
    with patch.object(Fit, "run", autospec=True, side_effect=Fit.run) as resumed:
        assert fit_here(table, out) == 0
    assert answer_in(out) == answer_in(undisturbed)
    assert {path.name for path in out.iterdir()} == FILES
    # The fit on all rows is made again from its stored candidates, as a model is not stored.
    assert N_UNITS <= log.read_text().count("started") + resumed.call_count <= N_UNITS + n_jobs + 1


def test_kills_at_arbitrary_moments_change_nothing(fit, out, undisturbed):
    for n_blocks in (1, 16):
        run = fit("--jobs", 2)
        run.wait_until(lambda: count_blocks(out) >= n_blocks)  # noqa: B023
        run.close()
    last = fit("--jobs", 2)
    assert last.status() == 0
    assert "store" not in last.stderr
    assert answer_in(out) == answer_in(undisturbed)


@on_linux
def test_ctrl_c_while_compiling(fit, log, tmp_path):
    prelude = HOLDING.format(log=str(log)) + STUCK_COMPILER
    run = fit("--jobs", 1, prelude=prelude, env={"NUMBA_CACHE_DIR": str(tmp_path / "cache")})
    run.wait_until(lambda: "Compiling" in run.stderr and "held" in log.read_text())
    assert run.press_ctrl_c() == 130
    assert "Traceback" not in run.stderr


@pytest.mark.parametrize("module", ["threading", "cyclopts"])
def test_ctrl_c_during_start_up(module, python):
    prelude = f"""
import signal, sys, time
class Interrupting:
    def find_spec(self, name, *_):
        if name == {module!r}:
            sys.meta_path.remove(self)
            signal.raise_signal(signal.SIGINT)
            time.sleep(300)
sys.modules.pop({module!r}, None)
sys.meta_path.insert(0, Interrupting())"""
    run = python("-c", prelude + RUN, "--help")
    assert run.status() == 130
    assert run.stderr == "Interrupted. Run the same command again to resume.\n"


def test_spawned_workers_give_the_same_answer(python, table, out, tmp_path):
    options = "--folds", "2", "--repeats", "1", "--trials", "6"
    assert main(["fit", str(table), *options, "--jobs", "1", "--out", str(tmp_path / "here")]) == 0
    run = python("-c", SPAWNING + RUN, "fit", table, *options, "--jobs", 2, "--out", out)
    if sys.platform == "linux":  # elsewhere nothing is forked, and Wine hides a command line
        run.wait_until(lambda: spawned_by(run))
    assert run.status() == 0
    assert answer_in(out) == answer_in(tmp_path / "here")


@on_linux
def test_ctrl_c_while_spawned_workers_start(fit):
    run = fit("--jobs", 2, prelude=SPAWNING)
    run.wait_until(lambda: any("numpy" in str(own.memory_maps()) for own in spawned_by(run)))
    children = run.children()
    run.press_ctrl_c()
    wait_until(lambda: all(map(has_ended, children)))
    assert run.stderr.endswith("0 of 13\nInterrupted. Run the same command again to resume.\n")


def spawned_by(run):
    return [child for child in run.children() if "LokyProcess" in str(child.cmdline())]


@on_linux
def test_a_dead_worker_and_a_second_run(previous, held_fit, table, out, capsys):
    run = held_fit(2, "--seed", 1)
    assert fit_here(table, out) == 2
    assert "Error: Another covey run is working" in capsys.readouterr().err
    workers = run.children()
    workers[0].kill()
    assert "A worker process died" in error_of(run)
    assert all(map(has_ended, workers))
    assert answer_in(out) == previous


@on_linux
def test_lack_of_memory_in_a_worker(previous, fit, log, out):
    run = fit("--jobs", 2, "--seed", 1, prelude=watched(log, 2, "bytearray(2**60)"))
    assert "not enough memory" in error_of(run)
    assert answer_in(out) == previous


@on_linux
def test_a_full_disk(previous, fit, out):
    prelude = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))"
    run = fit("--jobs", 2, "--seed", 1, prelude=prelude)
    assert "Cannot write the results" in error_of(run)
    assert "Warning: Cannot use the store" in run.stderr
    assert answer_in(out) == previous
    assert {path.name for path in out.iterdir()} == FILES


def test_a_damaged_store(previous, table, out, capsys):
    (out / "results.sqlite").write_bytes(b"not a database" * 500)
    assert fit_here(table, out) == 0
    assert "is damaged" in capsys.readouterr().err
    assert answer_in(out) == previous


@pytest.mark.parametrize("name", ["file", "file/below"])
def test_an_unwritable_folder_is_found_before_the_work(name, table, tmp_path, capsys):
    (tmp_path / "file").write_text("mine")
    assert main(["fit", str(table), "--out", str(tmp_path / name)]) == 2
    stderr = capsys.readouterr().err
    assert "Cannot write in the folder" in stderr
    assert "Fitting" not in stderr


def test_a_read_only_installation_with_no_home(python, table, out, tmp_path):
    # Files stand where folders would be made, which stops root as well.
    copy = tmp_path / "site" / "covey"
    shutil.copytree(Path(covey.__file__).parent, copy, ignore=shutil.ignore_patterns("__pycache__"))
    for folder in {source.parent for source in copy.rglob("*.py")}:
        (folder / "__pycache__").touch()
    (tmp_path / "home").touch()
    homes = "HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "NUMBA_CACHE_DIR", "MPLCONFIGDIR"
    env = dict.fromkeys(homes, str(tmp_path / "home" / "me")) | {"PYTHONPATH": str(copy.parent)}
    env["NUMBA_CACHE_LOCATOR_CLASSES"] = ""
    options = "--model", "ibk", "--folds", 2, "--repeats", 1, "--jobs", 1, "--out", out
    run = python("-m", "covey", "fit", table, *options, env=env)
    assert run.status() == 0, run.stderr
    assert "Compiling" in run.stderr
    assert {path.name for path in out.iterdir()} == FILES


@pytest.mark.parametrize("prelude", ["", SPAWNING], ids=["forked", "spawned"])
def test_workers_compile_each_kernel_once_and_say_so_once(prelude, fit, tmp_path):
    env = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "NUMBA_DEBUG_CACHE": "1"}
    with tempfile.TemporaryFile("a+") as stdout:
        env["PYTHONUNBUFFERED"] = "1"
        run = fit("--jobs", 2, model="ibk", prelude=prelude, env=env, stdout=stdout)
        assert run.status() == 0, run.stderr
        stdout.seek(0)
        n_saved = stdout.read().count("data saved")
    assert n_saved == len(list((tmp_path / "cache").rglob("*.nbi"))) > 0
    assert run.stderr.count("Compiling") == 1


def test_a_closed_pipe_ends_quietly(python, table, undisturbed):
    reading, writing = os.pipe()
    os.close(reading)
    run = python("-m", "covey", "predict", undisturbed / "model.covey", table, stdout=writing)
    os.close(writing)
    assert run.status() == 141
    assert "Error" not in run.stderr


@pytest.mark.parametrize(
    "arguments", ["fit", "fit a.csv --jobs many", "fit a.csv --jobz 2", "fitt", "fit a.csv --out"]
)
def test_usage_errors_are_one_paragraph(arguments, capsys):
    assert main(arguments.split()) == 2
    stdout, stderr = capsys.readouterr()
    assert (stdout, stderr.count("\n")) == ("", 1)
    assert stderr.startswith("Error: ")


@on_linux
def test_replacing_keeps_links_permissions_and_pipes(tmp_path):
    file, link, pipe = tmp_path / "file", tmp_path / "link", tmp_path / "pipe"
    file.touch(0o600)
    link.symlink_to(file)
    write_text(link, "new")
    assert (file.read_text(), stat.S_IMODE(file.stat().st_mode)) == ("new", 0o600)
    os.mkfifo(pipe)
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write_text(pipe, "through")
    assert os.read(reader, 100) == b"through"
    os.close(reader)
