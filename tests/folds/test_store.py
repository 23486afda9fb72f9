import pickle
import sqlite3
import sys
import warnings
from contextlib import closing

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import covey
from covey import CoveyClassifier, CoveyError, CoveySearchCV, CoveyWarning, evaluate
from covey.data import make_task
from covey.evaluation import evaluate_task
from covey.folds import _database
from covey.folds._store import open_store
from covey.models import procedure_of
from covey.outcomes.classes._families._svm import SVMSolver
from tests import processes

python = processes.python
pytestmark = pytest.mark.filterwarnings("ignore:The best setting is at the edge")

X, y = make_classification(60, 5, flip_y=0.2, random_state=0)
RESULTS = {
    "scores": np.linspace(0, 1, 600, dtype=np.float32).reshape(200, 3),
    "votes\n": np.arange(12, dtype=np.int8).reshape(3, 4).T,
    "nothing": np.empty((0, 2)),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "cache.db"


def write(path, scope="scope", results=RESULTS):
    with open_store(path) as store:
        store.commit(scope, results)


def found(path, scope="scope"):
    """How many of RESULTS the store has. Any that it has must be right."""
    with open_store(path) as store:
        memo = store.memo(scope)
    keys = [key for key in RESULTS if memo.get(key) is not None]
    for key in keys:
        np.testing.assert_array_equal(memo[key], RESULTS[key], strict=True)
    return len(keys)


@pytest.mark.parametrize("block_bytes", [1, 10**6])
def test_results_come_back_in_their_scope_alone(block_bytes, path, monkeypatch):
    monkeypatch.setattr(_database, "_BLOCK_BYTES", block_bytes)
    write(path)
    assert (found(path), found(path, "another"), found(path, None)) == (3, 0, 0)
    assert list(path.parent.iterdir()) == [path]
    with closing(sqlite3.connect(path)) as file:
        assert len(file.execute("SELECT * FROM blocks").fetchall()) == (1 if block_bytes > 1 else 3)


def test_another_version_is_set_aside_and_nothing_is_overwritten(path, monkeypatch):
    for version in "123":
        with warnings.catch_warnings(record=True, action="always") as caught:
            monkeypatch.setattr(_database, "numerics_version", lambda v=version: v * 16)
            assert found(path) == 0
        assert sum("another version" in str(w.message) for w in caught) == (version > "1")
        write(path)
    assert len(list(path.parent.iterdir())) == 3


def test_a_flipped_bit_in_a_block_is_noticed(path):
    write(path)
    content = bytearray(path.read_bytes())
    content[content.index(RESULTS["scores"].tobytes()[:64]) + 9] ^= 1
    path.write_bytes(content)
    with pytest.warns(CoveyWarning, match="is damaged"):
        assert found(path) == 0
    assert path.with_suffix(".db.old").read_bytes() == content


@pytest.mark.filterwarnings("ignore::covey.CoveyWarning")
def test_no_damage_gives_a_wrong_result_or_stops_the_work(tmp_path):
    path = tmp_path / "results.sqlite"
    write(path)
    write(path, "scopf", {key: array + 1 for key, array in RESULTS.items()})
    sound, rng = path.read_bytes(), np.random.default_rng(0)
    places = [*range(120), *rng.choice(np.flatnonzero(list(sound)), 200)]
    page_ends = [end - back for end in (4096, 12288) for back in range(1, 200, 2)]
    flips = [(at, bytes([sound[at] ^ rng.integers(1, 256)])) for at in places + page_ends]
    damaged = [sound[:at] + byte + sound[at + 1 :] for at, byte in flips]
    recovered = []
    for content in [*damaged, *(sound[:size] for size in range(50, len(sound), 997))]:
        for file in tmp_path.iterdir():
            file.unlink()
        path.write_bytes(content)
        found(path)
        write(path)
        recovered.append(found(path))
    assert recovered.count(3) > 0.95 * len(recovered)


@pytest.mark.parametrize("kind", ["text", "database"])
def test_a_file_of_another_kind_is_left_alone(kind, path):
    if kind == "text":
        path.write_text("a,b\n1,2\n")
    else:
        with closing(sqlite3.connect(path)) as other:
            other.execute("CREATE TABLE blocks (patient TEXT)")
    content = path.read_bytes()
    with pytest.raises(CoveyError, match="not a covey store"):
        write(path)
    assert path.read_bytes() == content
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("name", ["", "absent/store"])
def test_the_work_goes_on_without_a_store_in_an_impossible_place(name, tmp_path):
    with pytest.warns(CoveyWarning, match="Cannot use the store"):
        without = evaluate(GaussianNB(), X, y, cv=2, store=tmp_path / name)
    assert without.summary() == evaluate(GaussianNB(), X, y, cv=2).summary()
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("is_open", [False, True])
def test_a_store_that_cannot_be_locked_is_given_up_once_and_left_whole(is_open, path, monkeypatch):
    """To SQLite a disk without locks looks as if another program held them."""
    monkeypatch.setattr(_database, "_WAIT_SECONDS", 0.01)
    write(path)
    with closing(sqlite3.connect(path)) as other, pytest.warns(CoveyWarning) as caught:
        other.execute("BEGIN" if is_open else "BEGIN EXCLUSIVE")
        with open_store(path) as store:
            other.rollback()
            other.execute("BEGIN EXCLUSIVE")
            store.commit("another", RESULTS)
            assert store.memo("scope").get("scores") is None
    assert ["has no locks" in str(warning.message) for warning in caught] == [True]
    assert found(path) == 3


@pytest.mark.skipif(sys.platform == "win32", reason="an open file cannot be deleted")
def test_deleting_an_open_store_loses_only_time(path):
    with open_store(path) as store:
        store.commit("early", RESULTS)
        path.unlink()
        store.commit("scope", RESULTS)
    assert found(path) == 3


WRITER = """
import pathlib, sys, time, numpy
from covey.folds._store import open_store
path, name = pathlib.Path(sys.argv[1]), sys.argv[2]
path.with_suffix(f".{name}.ready").touch()
while len(list(path.parent.glob("*.ready"))) < 2:
    time.sleep(0.001)
for number in range(100):
    with open_store(path) as store:
        store.memo("scope")
        store.commit("scope", {f"{name}{number}": numpy.full(9, number)})
"""


def test_two_processes_share_a_store(python, path):
    writers = [python("-c", WRITER, path, name) for name in "ab"]
    assert [(writer.status(), writer.stderr) for writer in writers] == [(0, "")] * 2
    with open_store(path) as store:
        memo = store.memo("scope")
    assert all(memo[f"{name}{number}"][0] == number for name in "ab" for number in range(100))


@pytest.fixture
def count_fits(monkeypatch):
    """Runs a function, and returns how many candidates were fitted meanwhile."""
    fits = []
    held_out, fit = SVMSolver.held_out, GaussianNB.fit
    monkeypatch.setattr(SVMSolver, "held_out", lambda s, b: fits.extend(b) or held_out(s, b))
    monkeypatch.setattr(GaussianNB, "fit", lambda s, X, y: fits.append(s) or fit(s, X, y))

    def count(function, *arguments, **keywords):
        fits.clear()
        function(*arguments, **keywords)
        return len(fits)

    return count


def classifier(**options):
    return CoveyClassifier("svm", cv=3, random_state=0, **options)


def search(**options):
    space = {"var_smoothing": [2.0**-k for k in range(12)]}
    return CoveySearchCV(GaussianNB(), space, cv=3, random_state=0, **options)


def bagging(optimizer, n_trials, store=None):
    pool = [GaussianNB(), GaussianNB(var_smoothing=0.5)]
    options = {"n_slots": n_trials // 2, "n_generations": len(optimizer), "store": store}
    return covey.EvolvedBaggingClassifier(pool, cv=3, random_state=0, **options)


def pipeline(**options):
    return make_pipeline(StandardScaler(), search(**options))


@pytest.mark.parametrize("make", [classifier, search, bagging, pipeline])
@pytest.mark.parametrize("nested", [False, True])
def test_a_repeat_a_larger_budget_and_another_optimizer_reuse_fits(make, nested, count_fits, path):
    def run(optimizer, n_trials, store, X=X):
        model, answers = make(optimizer=optimizer, n_trials=n_trials, store=store), []

        def work():
            if nested:
                answers.append(evaluate(model, X, y, cv=2, n_repeats=1).predictions.to_numpy())
            else:
                answers.append(model.fit(X, y).predict_proba(X))

        return count_fits(work), answers[0].tolist()

    first = run("random", 6, path)
    assert first[0] >= 18
    again = run("random", 6, path)
    assert again[0] <= (0 if nested else 3)  # only the final model is fitted
    assert again[1] == first[1]
    for optimizer, n_trials in [("random", 8), ("pso", 8)]:
        with_store, without = run(optimizer, n_trials, path), run(optimizer, n_trials, None)
        assert with_store[0] < without[0]
        assert with_store[1] == without[1]
    changed = X.copy()
    changed[:, 0] += 1e-9
    assert run("random", 6, path, changed)[0] == first[0]


def test_an_estimator_of_the_users_is_not_cached(count_fits, path):
    class Own(GaussianNB):
        pass

    counts = [count_fits(evaluate, Own(), X, y, cv=2, n_repeats=1, store=path) for _ in range(2)]
    assert counts == [2, 2]


@pytest.mark.parametrize(
    "model",
    [
        CoveyClassifier("bagging", cv=2),
        CoveySearchCV(classifier(n_trials=2), {"metric": ["accuracy", "f1"]}, cv=2),
        pipeline(n_trials=2),
    ],
    ids=["classifier", "search", "pipeline"],
)
def test_a_returned_model_holds_no_stored_results(model, path):
    design = {"cv": 2, "n_repeats": 1, "with_model": True}
    fitted = evaluate_task(make_task(X, y), procedure_of(model), store=path, **design)[1]
    assert b"Memo" not in pickle.dumps(fitted)
