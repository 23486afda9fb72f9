"""The manual's code runs, its options exist, and the tutorials quote what their commands give."""

import json
import re
import shlex
import shutil
import sys
import types
from importlib import metadata
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from covey.cli import main
from covey.cli._commands import COMMANDS

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(python|sh|csv)\n(.*?)^```", re.DOTALL | re.MULTILINE)
QUOTED_FIGURE = re.compile(r"(-?\d\.\d+) \((?:95% CI )?(-?\d\.\d+) to (-?\d\.\d+)\)")
PAGES = {
    page.name: page.read_text("utf-8") for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
}


@pytest.fixture
def follow(tmp_path, monkeypatch):
    """Do what a page says. Its commands run only `with_commands`, as they may need files."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # starting workers takes longer than these fits
    script = types.ModuleType("manual")
    monkeypatch.setitem(sys.modules, "manual", script)

    def follow(name, with_commands=True):
        for language, code in BLOCK.findall(PAGES[name]):
            if language == "python":
                exec(compile(code, name, "exec"), vars(script))
            elif language == "csv":
                Path("formula.csv").write_text(code)
            elif with_commands:
                for line in code.splitlines():
                    run(shlex.split(line))

    return follow


def run(words):
    if words[0] == "covey":
        assert main(words[1:]) == 0, words
        return
    package, version = words[-1].split("==")
    assert f"{package}=={version}" in (ROOT / "Makefile").read_text()
    if not any(metadata.distributions(name=package)):
        pytest.skip(f"needs {shlex.join(words)}")


def summary_of(folder):
    return json.loads(Path(folder, "summary.json").read_text())


def assert_quotes(name, *figures):
    """The paragraph for the paper has these, give or take another machine's rounding."""
    paragraph = " ".join(re.findall(r"(?m)^> (.*)", PAGES[name])).replace("−", "-")
    for quoted, figure in zip(QUOTED_FIGURE.findall(paragraph), figures, strict=True):
        expected = [figure.get("difference", figure["estimate"]), *figure["interval"]]
        assert list(map(float, quoted)) == pytest.approx(expected, abs=0.025)


def test_the_tutorial_on_a_diagnosis(follow, capsys):
    follow("tutorial-diagnosis.md")
    assert capsys.readouterr().out.count("Does it mean 'unknown'?") == 3
    developed, blend, tested = map(summary_of, ("dev", "blend", "test"))
    metrics = tested["metrics"]
    assert_quotes(
        "tutorial-diagnosis.md",
        developed["metrics"]["roc_auc"],
        developed["baseline"],
        metrics["roc_auc"],
        tested["calibration"]["slope"],
        metrics["recall"],
        metrics["specificity"],
    )
    assert developed["rests_on"]["column"] == "glu"
    comparisons = developed["baseline"], blend["plain_formula"], tested["baseline"]
    assert [own["verdict"] for own in comparisons] == ["inconclusive", "inconclusive", "better"]
    for name in "dev/calculator.html", "dev/manuscript.docx", "risks.csv":
        assert Path(name).exists()


def test_the_clinical_tutorial(follow):
    follow("tutorial-clinical.md")
    developed, external = summary_of("dev"), summary_of("ext")
    assert (developed["n_rows"], developed["n_events"]) == (1918, 956)
    assert (external["n_rows"], external["n_events"]) == (1064, 316)
    assert developed["rests_on"]["column"] == "nodes"
    assert min(developed["proportional_hazards"]["columns"].values()) < 0.001
    metrics = external["metrics"]
    assert_quotes(
        "tutorial-clinical.md",
        developed["metrics"]["concordance"],
        developed["baseline"],
        metrics["concordance"],
        external["calibration"]["slope"],
        metrics["recall"],
        metrics["specificity"],
    )
    assert not re.search("rtime|recur", Path("dev/formula.csv").read_text())
    for name in "dev/calculator.html", "dev/manuscript.docx", "ext/manuscript.docx", "risks.csv":
        assert Path(name).exists()
    assert summary_of("liver")["n_competing"] == 25


def test_the_tutorial_on_numbers(follow):
    follow("tutorial-numbers.md")
    developed, external, formula = map(summary_of, ("dev", "ext", "formula"))
    figures = developed["metrics"]["r2"], developed["baseline"], external["metrics"]["r2"]
    assert_quotes("tutorial-numbers.md", *figures, external["calibration"]["slope"])
    assert any("lowbirthweight" in warning for warning in developed["warnings"])
    assert formula["estimate"] > developed["estimate"] - 0.02
    assert Path("formula/calculator.html").exists()


def test_the_gene_expression_tutorial(follow):
    follow("tutorial-genes.md")
    figures = [
        summary_of(folder)["metrics"][name]
        for folder in ("study", "held-out")
        for name in ("roc_auc", "accuracy")
    ]
    assert_quotes("tutorial-genes.md", *figures)
    assert summary_of("from-python")["metrics"] == summary_of("study")["metrics"]
    assert not summary_of("within")["better_than_chance"]
    assert summary_of("pooled")["metrics"]["roc_auc"]["estimate"] == pytest.approx(0.75, abs=0.05)
    chosen = "".join(Path(own, "signature.csv").read_text("utf-8") for own in ("study", "pooled"))
    for gene in set(re.findall(r"\*([A-Z][A-Z\d]+)\*", PAGES["tutorial-genes.md"])) - {"AUC"}:
        assert re.search(rf"\b{gene}\b", chosen)
    assert len(Path("new-predictions.csv").read_text().splitlines()) == 1 + 100


@pytest.mark.parametrize("name", ["README.md", "coming-from.md", "python.md"])
def test_a_pages_code_prints_an_estimate(name, follow, capsys):
    follow(name, with_commands=False)
    assert "95% interval" in capsys.readouterr().out


def patients(n_rows, seed):
    rng = np.random.default_rng(seed)
    age, sex = rng.uniform(40, 90, n_rows).round(1), rng.choice(["female", "male"], n_rows)
    risk = 1 / (1 + np.exp(5 - 0.07 * age - 0.4 * (sex == "male")))
    table = pd.DataFrame({"age": age, "sex": sex, "bmi": rng.normal(27, 4, n_rows).round(2)})
    return table.assign(outcome=1 * (rng.random(n_rows) < risk)), risk


def test_the_examples_that_name_the_readers_files(follow):
    for seed, name in enumerate(["patients", "new-patients", "their-patients"]):
        patients(80, seed)[0].to_csv(f"{name}.csv", index=False)
    patients(120, 3)[0].assign(year=np.arange(120) % 10 + 2010).to_csv("cohort.csv", index=False)
    ours, risk = patients(120, 4)
    ours.rename(columns={"outcome": "died"}).assign(
        days=np.random.default_rng(5).integers(100, 4000, 120),
        predicted_risk=risk,
        five_year_risk=risk / 2,
        estimated_weight=2.8 * ours["bmi"],
        weight=(2.8 * ours["bmi"] + np.random.default_rng(6).normal(0, 8, 120)).round(1),
    ).to_csv("our-patients.csv", index=False)

    for name in "commands.md", "input-files.md", "checks.md", "report.md", "formulas.md":
        follow(name)
    shutil.copy("run/model.covey", ".")
    follow("sharing.md")
    assert summary_of("early")["n_rows"] == summary_of("late")["n_rows"] == 60
    assert len(pd.read_csv("risks.csv")) == summary_of("external")["n_rows"] == 80
    assert Path("compared/comparison.csv").exists()
    assert Path("run/manuscript.docx").exists()
    assert list(Path("run/figures").glob("*.tiff"))


def test_the_page_on_stored_formats_runs(follow):
    follow("stored-formats.md")
    assert Path("model.covey").exists()


def test_every_option_in_the_manual_exists(capsys):
    names = COMMANDS
    helps = {name: (main([name, "--help"]), capsys.readouterr().out)[1] for name in names}
    text, option = "\n".join(PAGES.values()), re.compile(r"--[a-z][a-z-]+")
    known = {name: {"--help", *option.findall(own)} for name, own in helps.items()}
    calls = re.findall(rf"covey ({'|'.join(names)}) ([^`\n]*)", text)
    assert len(calls) > 10
    for name, rest in calls:
        assert set(option.findall(rest)) <= known[name], f"covey {name} {rest}"
    assert set(re.findall(r"`(--[a-z][a-z-]+)", text)) <= set().union(*known.values())


@pytest.mark.parametrize("name", ["README.md", "benchmarks/README.md"])
def test_links_outside_the_site_lead_somewhere(name):
    page = ROOT / name
    targets = re.findall(r"\]\((?!https://)([^)#]+)", page.read_text("utf-8"))
    assert targets
    assert [target for target in targets if not (page.parent / target).exists()] == []
