import pytest

from covey import CoveyError, read
from covey.data.checks._prepare import prepare


@pytest.mark.parametrize(
    ("name", "shape", "n_missing", "label", "count"),
    [
        ("formats/GSE19161_series_matrix.txt", (61, 658), 0, "event", 32),
        ("formats/biopsy.csv", (699, 9), 16, "malignant", 241),
        ("formats/heart_scale", (270, 13), 0, "+1", 120),
        ("formats/oh0.wc.arff", (1003, 3182), 0, "6-Ketoprostaglandin-F1-alpha", 57),
        ("formats/Raisin_Dataset.xlsx", (900, 7), 0, "Besni", 450),
        ("uci/anneal.arff", (898, 38), 0, "U", 40),
        ("uci/colic.arff", (368, 22), 1927, "yes", 232),
        ("uci/credit-a.arff", (690, 15), 67, "-", 383),
        ("uci/sick.arff", (3772, 29), 6064, "sick", 231),
        ("uci/zoo.arff", (101, 17), 0, "amphibian", 4),
        ("genes/colon_alon.csv.gz", (62, 2000), 0, "tumor", 40),
    ],
)
def test_sizes_and_labels(shared, name, shape, n_missing, label, count):
    data = read(shared / "data" / name)
    assert data.X.shape == shape
    assert data.X.isna().to_numpy().sum() == n_missing
    assert (data.y == label).sum() == count


def test_gct_and_cls(shared):
    folder = shared / "data" / "formats"
    data = prepare(read(folder / "leukemia.gct", labels=folder / "leukemia.cls"))
    assert data.X.shape == (48, 1000)
    assert data.y.tolist() == [sample[:3] for sample in data.ids]
    assert data.warnings == ()


def test_pasilla_joins_once_the_suffix_is_removed(shared, write):
    counts = shared / "data" / "formats" / "pasilla_gene_counts.tsv"
    sheet = counts.with_name("pasilla_sample_annotation.csv")
    with pytest.raises(CoveyError, match=r"'treated1'.*'treated1fb'"):
        read(counts, labels=sheet, target="condition")
    data = read(counts, labels=write(sheet.read_text().replace('fb"', '"')), target="condition")
    assert data.X.shape == (7, 14599)
    assert data.y.tolist() == [sample[:-1] for sample in data.ids]


def test_mount_washington_has_one_usable_label(shared):
    path = shared / "data" / "formats" / "mtwashington.arff"
    with pytest.raises(CoveyError, match=r"regression.*perhaps 'Mx'"):
        prepare(read(path), "classes")
    assert prepare(read(path, target="Mx")).X.shape == (12053 - 4883, 8)


# All that is asked about the reference data, or done to it. Each was read against its source.
JUSTIFIED = {
    "anneal.arff": "constant nearly-constant",
    "bupa.arff": "copies event",  # four rows are equal in five blood tests
    "colic.arff": "copies",
    "diabetes.arff": "missing-code " * 5,  # pressures and insulin of 0
    "haberman.arff": "event",
    "ionosphere.arff": "constant copies near-copies",
    "segment.arff": "constant copies",
    "sick.arff": "empty constant nearly-constant",
    "zoo.arff": "identifier",
    "gbsg.csv": "identifier follow-up",
    "heart_hungarian.csv": "constant",  # three zeros, and otherwise blank
    "indo_rct.csv": "identifier nearly-constant afterwards",
    "lung.csv": "event follow-up",
    "mgus2.csv": "identifier follow-up",
    "biopsy.csv": "identifier subjects",
}
TARGETS = {"indo_rct.csv": "outcome", "lung.csv": "status"}
TABLES = "uci/* genes/* */heart_*.csv */head_* */gbsg.csv */indo_* */lung.csv */mgus2.csv */biopsy*"


def test_all_that_is_asked_or_done_about_real_data_is_justified(shared):
    for path in (path for own in TABLES.split() for path in (shared / "data").glob(own)):
        findings = prepare(read(path, target=TARGETS.get(path.name, -1))).findings
        codes = [finding.code for finding in findings if finding.kind != "note"]
        assert codes == JUSTIFIED.get(path.name, "").split(), path.name
