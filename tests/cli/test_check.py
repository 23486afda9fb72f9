import json

import pytest

from covey.cli import main


@pytest.fixture
def table(tmp_path):
    rows = [f"{n // 2},{n * 7 % 11},{'mff'[n % 3]},1,{'ab'[n // 2 % 2]}" for n in range(60)]
    path = tmp_path / "table.csv"
    path.write_text("\n".join(["patient,[red]age\x1b,sex,site,class", *rows, "99,NA,m,1,"]))
    return str(path)


def test_json_says_what_was_read_and_what_a_fit_would_use(table, capsys):
    assert main(["check", table, "--groups", "patient", "--json"]) == 0
    findings = json.loads(capsys.readouterr().out)
    assert "constant: 'site'" in findings.pop("warnings")[1]
    assert [own["kind"] for own in findings.pop("findings")]
    assert findings.pop("sample_size")["n_events"] == 30
    assert findings == {
        "outcome": "classes",
        "questions": [],
        "batch": None,
        "n_rows": 61,
        "n_features": 3,
        "target": "class",
        "classes": {"a": 30, "b": 30},
        "numeric": ["[red]age\x1b", "site"],
        "nominal": ["sex"],
        "n_missing": 1,
        "id": None,
        "n_groups": 31,
        "n_rows_used": 60,
        "n_features_used": 2,
        "left_out": ["site"],
    }


def test_the_words_give_the_remedy_and_names_stay_text(table, capsys):
    assert main(["check", table]) == 0
    out = capsys.readouterr().out
    assert "same 'patient' were taken as one subject's" in out
    assert "unrelated: --groups none" in out
    assert "[red]age" in out
    assert "\x1b" not in out


def test_reading_options_reach_the_reader(table, capsys):
    options = ["--id", "patient", "--drop", "sex,site", "--missing", "0", "--json"]
    assert main(["check", table, *options]) == 0
    findings = json.loads(capsys.readouterr().out)
    assert (findings["id"], findings["n_features"], findings["n_missing"]) == ("patient", 1, 7)


def test_a_refusal_still_shows_what_was_read(table, capsys):
    assert main(["check", table, "--target", "site"]) == 2
    out, err = capsys.readouterr()
    assert "'1' 61" in out
    assert "only one class" in err


def test_a_missing_file(tmp_path, capsys):
    assert main(["check", str(tmp_path / "absent.csv")]) == 2
    assert "There is no file" in capsys.readouterr().err
