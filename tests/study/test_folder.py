"""Nothing of the user's is lost, and after any failure or kill a folder holds one whole run."""

import io
import json
import os
import shutil
import sys
import zipfile
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import covey
from covey import CoveyError, CoveyWarning
from covey.cli import main
from covey.study._folder import claimed, remove_study, settle, write_set
from covey.study._names import COMPARISON, RUN, shareable
from tests.cohorts import cohort
from tests.processes import write_table

OLD = dict.fromkeys(["summary.json", "model.covey", "formula.csv", "tables/a.csv"], b"old")
NEW = dict.fromkeys(["summary.json", "model.covey", "predictions.csv", "tables/b.csv"], b"new")
OLD_FIGURE = {"figures/roc.svg": b"old"}
USERS = {"notes.txt": b"mine", "figures/mine.svg": b"mine"}
ASIDE = {f"earlier-1/{name}": content for name, content in (OLD | OLD_FIGURE).items()}
pytestmark = pytest.mark.filterwarnings("ignore::covey.CoveyWarning")
QUICK = ["--model", "naive_bayes", "--folds", "2", "--repeats", "1", "--jobs", "1"]


def visible(folder):
    found = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*")}
    return {
        name: p.read_bytes() for name, p in found.items() if p.is_file() and "/." not in f"/{name}"
    }


def earlier_run(folder):
    folder.mkdir()
    write_set(folder, OLD)
    write_set(folder, OLD_FIGURE)
    for name, content in USERS.items():
        (folder / name).write_bytes(content)
    return folder


@pytest.fixture
def folder(tmp_path):
    return earlier_run(tmp_path / "run")


@pytest.fixture
def before_each_move(monkeypatch):
    def install(action):
        for name in ("replace", "rename"):
            move = getattr(Path, name)
            monkeypatch.setattr(Path, name, lambda a, b, move=move: (action(a, b), move(a, b))[1])

    return install


def test_another_study_is_moved_aside_whole_and_the_users_files_stay(folder):
    other = {"comparison.json": b"other"}
    write_set(folder, other, kind=COMPARISON)
    assert visible(folder) == OLD | OLD_FIGURE | USERS | other
    with pytest.warns(CoveyWarning, match="another study. They are now in .*earlier-1"):
        write_set(folder, NEW)
    assert visible(folder) == NEW | USERS | other | ASIDE
    write_set(folder, {"summary.json": b"last"})
    assert not (folder / "tables").exists()
    assert visible(folder / "earlier-2") == NEW


def test_the_same_study_is_replaced_except_for_what_was_edited(folder):
    write_set(folder, OLD)
    assert visible(folder) == OLD | USERS
    (folder / "tables/a.csv").write_bytes(b"edited")
    with pytest.warns(CoveyWarning, match="earlier-1.*tables/a.csv"):
        write_set(folder, OLD)
    assert visible(folder) == OLD | USERS | {"earlier-1/tables/a.csv": b"edited"}


@pytest.mark.parametrize("listed", [None, dict.fromkeys(OLD, "run")], ids=["first", "second"])
def test_the_results_of_an_earlier_release_are_moved_aside(listed, tmp_path):
    old = {"summary.json": b'{"format_version": 1}', "model.covey": b"old"}
    for name, content in old.items():
        (tmp_path / name).write_bytes(content)
    if listed:
        (tmp_path / ".covey-files.json").write_text(json.dumps(listed))
    write_set(tmp_path, NEW)
    assert visible(tmp_path) == NEW | {f"earlier-1/{name}": own for name, own in old.items()}


def test_a_kill_at_any_step_mixes_nothing_and_the_next_command_finishes(folder, before_each_move):
    killed = []
    before_each_move(
        lambda *_: killed.append(shutil.copytree(folder, folder.with_name(f"{len(killed)}")))
    )
    write_set(folder, NEW)
    old, new, outcomes = OLD | OLD_FIGURE | USERS, NEW | USERS | ASIDE, []
    for copy in killed.copy():
        found = visible(copy)
        assert found.items() <= (old | ASIDE).items() or found.items() <= new.items()
        assert found in (old, new) or "summary.json" not in found
        settle(copy)
        outcomes.append([old, new].index(visible(copy)))
        assert not (copy / ".covey-swap").exists()
    assert outcomes == sorted(outcomes)
    assert sum(outcomes) > len(OLD) + len(NEW)


def test_a_failure_at_any_step_keeps_both_runs_whole(tmp_path, before_each_move):
    folders = [earlier_run(tmp_path / str(number)) for number in range(30)]
    moves, failing = count(), None

    def fail(source, _):
        if next(moves) == failing:
            raise PermissionError(13, "in use", source)

    before_each_move(fail)
    kept = {f"new-run/{name}": content for name, content in NEW.items()}
    for failing, folder in enumerate(folders):  # noqa: B007
        moves = count()
        try:
            write_set(folder, NEW)
        except CoveyError as error:
            assert "the new ones are in" in str(error)
            found = visible(folder)
            assert found == OLD | OLD_FIGURE | USERS | kept
        else:
            break
    assert len(OLD) + len(NEW) < failing < 29


def test_if_not_even_undoing_works_the_next_command_finishes(folder, before_each_move):
    is_unreliable = True

    def fail_once_the_old_files_have_left(source, _):
        if is_unreliable and {"waiting", "old"} & set(source.parts):
            raise OSError(5, "the share is gone", source)

    before_each_move(fail_once_the_old_files_have_left)
    with pytest.raises(CoveyError, match="the share is gone"):
        write_set(folder, NEW)
    is_unreliable = False
    settle(folder)
    assert visible(folder) == NEW | USERS | ASIDE


@pytest.mark.parametrize("obstacle", ["folder", "open file"])
def test_an_output_that_cannot_be_replaced_is_named(obstacle, folder):
    if obstacle == "open file" and sys.platform != "win32":
        pytest.skip("only Windows holds an open file in place")
    if obstacle == "folder":
        (folder / "predictions.csv").mkdir()
    held = folder / ("predictions.csv/inside" if obstacle == "folder" else "predictions.csv")
    with held.open("w"), pytest.raises(CoveyError, match=r"Cannot replace predictions\.csv"):
        write_set(folder, NEW)
    assert held.exists()
    assert visible(folder).items() >= OLD.items()
    assert visible(folder / "new-run") == NEW


def test_a_list_cannot_name_files_outside_its_folder(folder):
    outside = folder.parent / "outside"
    outside.touch()
    names = ["../outside", str(outside)]
    (folder / ".covey-files.json").write_text(json.dumps(dict.fromkeys([*names, *OLD], "run")))
    write_set(folder, NEW)
    (folder / ".covey-swap" / "waiting").mkdir(parents=True)
    (folder / ".covey-swap" / "leaving.json").write_text(json.dumps(dict.fromkeys(names)))
    settle(folder)
    assert outside.exists()


def test_a_claimed_folder_is_refused_until_it_is_free(folder):
    with claimed(folder), pytest.raises(CoveyError, match="Another covey run"), claimed(folder):
        pass
    with claimed(folder):
        write_set(folder, NEW)
    assert visible(folder) == NEW | USERS | ASIDE


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_table(Path("table.csv"))


@pytest.mark.parametrize(
    ("command", "name"),
    [("fit", "predictions.csv"), ("fit", "results.sqlite"), ("compare", "folds.csv")],
)
@pytest.mark.parametrize("given", ["itself", "a link"])
def test_an_input_among_the_outputs_is_refused_before_the_work(command, name, given, table, capsys):
    Path("run").mkdir()
    os.link(table, f"run/{name}")
    data = f"run/../run/{name}" if given == "itself" else str(table)
    assert main([command, data, *QUICK, "--out", "run"]) == 2
    assert capsys.readouterr().err.startswith("Error: The results would replace the input")
    assert visible(Path("run")) == {name: table.read_bytes()}


@pytest.mark.parametrize("name", ["formula.csv", "model.covey"])
def test_an_input_is_neither_removed_nor_replaced(name, folder):
    with pytest.raises(CoveyError, match="would replace the input"):
        write_set(folder, NEW, [folder / name])
    assert visible(folder).items() >= OLD.items()


def test_report_refuses_documents_of_two_runs_on_the_same_rows(table, capsys):
    for seed in "12":
        assert main(["fit", str(table), *QUICK, "--seed", seed, "--out", seed]) == 0
    shutil.copy("2/details.json", "1")
    assert main(["report", "1"]) == 2
    assert "different runs" in capsys.readouterr().err


def test_the_first_releases_folder_gets_a_guide_and_is_told_from_another_run(tmp_path, capsys):
    folder = shutil.copytree(Path(__file__).parents[1] / "fixtures/results-v1", tmp_path / "run")
    assert main(["report", str(folder)]) == 0
    assert "summary.json" in (folder / "what-to-share.txt").read_text().split("SAFE TO SHARE")[0]
    summary = json.loads((folder / "summary.json").read_text())
    summary["metrics"]["accuracy"]["estimate"] -= 0.1
    (folder / "summary.json").write_text(json.dumps(summary))
    assert main(["report", str(folder)]) == 2
    assert "different runs" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["prediction", "probability_yes", "fold"])
def test_an_id_keeps_apart_from_an_output_column_of_its_name(name, table):
    ids = [f"case {number}" for number in range(60)]
    pd.read_csv(table).set_axis(pd.Index(ids, name=name)).to_csv(table)
    assert main(["fit", str(table), *QUICK, "--id", name, "--out", "."]) == 0
    assert main(["predict", "model.covey", str(table), "--out", "new.csv"]) == 0
    for file in ("predictions.csv", "new.csv"):
        header = Path(file).read_text().splitlines()[0].split(",")
        assert len(set(header)) == len(header)
        assert pd.read_csv(file).iloc[:, 0].tolist() == ids
        assert set(pd.read_csv(file)["prediction"]) == {"yes", "no"}


def test_the_store_can_be_moved_or_switched_off(table):
    Path("cache").mkdir()
    for number, store in enumerate(["none", "cache", "cache/own.db"]):
        assert main(["fit", str(table), *QUICK, "--store", store, "--out", f"run{number}"]) == 0
        assert visible(Path(f"run{number}")) == visible(Path("run0"))
    assert "results.sqlite" not in visible(Path("run0"))
    assert sorted(visible(Path("cache"))) == ["own.db", "results.sqlite"]
    assert not Path("none").exists()


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    home = tmp_path_factory.mktemp("fitted")
    assert main(["fit", str(write_table(home / "t.csv")), *QUICK, "--out", str(home / "run")]) == 0
    return home / "run"


def test_every_file_of_a_run_is_foreseen_and_has_its_place_in_the_guide(run):
    written = set(visible(run))
    assert written - {"results.sqlite"} <= set(RUN.names)
    private, safe = (run / "what-to-share.txt").read_text().split("SAFE TO SHARE")
    assert all(name in private for name in ("predictions.csv", "details.json", "results.sqlite"))
    assert all(name in safe for name in ("report.html", "tables/"))
    assert "model.covey" in private, "a classic learner may hold single cells"


@pytest.mark.parametrize("name", ["report.html", "predictions.csv", "tables/metrics.csv"])
@pytest.mark.parametrize("command", ["fit", "validate"])
def test_a_file_of_the_users_is_refused_before_the_work(command, name, run, table, capsys):
    Path("tables").mkdir()
    Path(name).write_text("mine")
    before = visible(Path())
    if command == "validate":
        pd.read_csv(table).eval("b = b + 0.5").eval("c = -c").eval("d = -d").to_csv("../new.csv")
    words = [str(table), *QUICK] if command == "fit" else [f"{run}/model.covey", "../new.csv"]
    assert main([command, *words, "--out", "."]) == 2
    stderr = capsys.readouterr().err
    assert "which covey did not write" in stderr
    assert "Fitting" not in stderr
    assert visible(Path()) == before


def test_predict_replaces_only_its_own_output(run, table, capsys):
    def predict(out, data=table):
        return main(["predict", f"{run}/model.covey", str(data), "--out", str(out)])

    cohort = shutil.copy(table, "cohort.csv")
    assert predict(cohort) == predict(run / "predictions.csv") == 2
    assert Path(cohort).read_bytes() == table.read_bytes()
    assert predict("risks.csv") == predict("risks.csv") == 0
    assert not Path("earlier-1").exists()
    first = Path("risks.csv").read_bytes()
    pd.read_csv(table)[:5].to_csv("few.csv", index=False)
    assert predict("risks.csv", "few.csv") == 0
    assert "earlier-1" in capsys.readouterr().err
    assert Path("earlier-1/risks.csv").read_bytes() == first
    assert len(pd.read_csv("risks.csv")) == 5


def test_report_keeps_a_page_that_was_edited(run, tmp_path):
    folder = shutil.copytree(run, tmp_path / "run")
    (folder / "report.html").write_text("edited")
    assert main(["report", str(folder)]) == 0
    assert (folder / "earlier-1/report.html").read_text() == "edited"
    assert (folder / "model.covey").exists()


def test_the_demo_spares_a_table_of_its_name(tmp_path):
    (tmp_path / "breast-cancer.csv").write_text("mine")
    assert main(["demo", "--out", str(tmp_path)]) == 2
    assert visible(tmp_path) == {"breast-cancer.csv": b"mine"}


@pytest.mark.parametrize("content", [b"my notes", b"SQLite format 3\0" + bytes(200)])
def test_a_file_of_the_users_with_the_stores_name_is_refused(content, tmp_path, capsys):
    cohort(40, 0).to_csv(data := tmp_path / "data.csv", index=False)
    (store := tmp_path / "results.sqlite").write_bytes(content)
    command = ["fit", str(data), "--target", "outcome", *QUICK, "--out", str(tmp_path)]
    assert main(command) == 2
    assert "results.sqlite, which covey did not write" in capsys.readouterr().err
    assert main([*command, "--store", "none"]) == 0
    assert store.read_bytes() == content


def test_an_edit_that_was_written_back_is_still_the_users(folder):
    (folder / "formula.csv").write_bytes(b"edited")
    write_set(folder, OLD | {"formula.csv": b"edited"})
    write_set(folder, OLD)
    assert visible(folder / "earlier-1") == {"formula.csv": b"edited"}


def test_a_file_in_the_place_of_the_tables_is_refused_before_fitting(tmp_path, capsys):
    cohort(40, 0).to_csv(data := tmp_path / "data.csv", index=False)
    (tmp_path / "tables").write_text("mine")
    assert main(["fit", str(data), "--target", "outcome", *QUICK, "--out", str(tmp_path)]) == 2
    assert "tables, which covey did not write" in capsys.readouterr().err
    assert set(visible(tmp_path)) == {"data.csv", "tables"}


def test_predictions_that_a_spreadsheet_saved_again_do_not_stop_the_report(tmp_path):
    cohort(40, 0).to_csv(data := tmp_path / "data.csv", index=False)
    assert main(["fit", str(data), "--target", "outcome", *QUICK, "--out", str(tmp_path)]) == 0
    pd.read_csv(path := tmp_path / "predictions.csv").to_csv(path, sep=";", index=False)
    edited = path.read_bytes()
    assert main(["report", str(tmp_path)]) == 0
    assert path.read_bytes() == edited


def test_all_that_shows_the_categories_of_an_old_model_stays_with_the_data():
    model = (Path(__file__).parents[1] / "fixtures/model-v2/lasso.covey").read_bytes()
    files = "model.covey", "formula.csv", "calculator.html", "report.html"
    assert shareable(files, with_ids=False, model=model) == ["report.html"]


def test_deleting_a_study_spares_what_was_edited(tmp_path):
    write_set(tmp_path, {"summary.json": b"{}", "report.html": b"page", "manuscript.docx": b"a"})
    (tmp_path / "manuscript.docx").write_bytes(b"a, rewritten for the journal")
    remove_study(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["manuscript.docx"]


@pytest.mark.filterwarnings("ignore::covey.CoveyWarning")
def test_with_ids_no_file_that_is_safe_to_share_names_a_sample(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(8, 1, (40, 120))).add_prefix("g")
    table.iloc[3] = rng.normal(3, 6, 120)  # a failed sample, which the page names
    table = table.assign(sample=[f"ZQX{n}" for n in range(40)], y=["yes", "no"] * 20)
    quick = {"model": "lasso", "folds": 2, "repeats": 1, "jobs": 1}
    covey.fit(table, id="sample", ids=True, out=tmp_path, **quick)

    def names_a_sample(content):
        if not zipfile.is_zipfile(io.BytesIO(content)):
            return b"ZQX3" in content
        archive = zipfile.ZipFile(io.BytesIO(content))
        return any(names_a_sample(archive.read(name)) for name in archive.namelist())

    assert names_a_sample((tmp_path / "report.html").read_bytes())
    safe = (tmp_path / "what-to-share.txt").read_text().partition("no patient:")[2].split()
    assert "manuscript.docx" in safe
    files = [path for name in safe for path in tmp_path.glob(name.replace("/", "/*"))]
    assert not [path for path in files if names_a_sample(path.read_bytes())]
    for name in "report.html", "tables.zip":
        assert not names_a_sample(covey.study.download_from(tmp_path, name))
