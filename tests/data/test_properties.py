"""Random tables come back equal from every dialect, and damaged files give covey's own error."""

import csv
import gzip
import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

from covey import CoveyError, read
from covey.data.checks._prepare import prepare

WORDS = [
    "low",
    "a,b",
    "c;d",
    'say "hi"',
    "it's",
    "two words",
    "größer",
    "日本",
    "50%+",
    "x\ny",
    "{z}",
]


def random_table(seed):
    random = np.random.default_rng(seed)
    n_rows = int(random.integers(4, 30))
    columns = {}
    for position in range(random.integers(1, 7)):
        if position == 0 or random.random() < 0.6:
            values = random.normal(size=n_rows) * 10.0 ** random.integers(-6, 7)
            values = values.round() if position and random.random() < 0.3 else values
        else:
            values = random.choice(random.choice(WORDS, 3), n_rows).astype(object)
        values[1:][random.random(n_rows - 1) < 0.15] = np.nan
        columns[f"{random.choice(WORDS[:9])} {position}"] = values
    labels = random.permutation(["+1", "-1", "007", "+", "-", *WORDS])[:2]
    return pd.DataFrame(columns | {"class": random.choice(labels, n_rows).astype(object)})


def as_arff(table, path, sparse=False):
    def quote(text):
        return "'" + text.replace("'", "\\'").replace("\n", "\\n") + "'"

    def token(value):
        return "?" if pd.isna(value) else quote(value) if isinstance(value, str) else repr(value)

    lines = ["@relation random"]
    for name, column in table.items():
        words = ",".join(map(token, column.dropna().unique()))
        lines.append(
            f"@attribute {quote(name)} {'real' if column.dtype == float else f'{{{words}}}'}"
        )
    lines.append("@data")
    for row in table.to_numpy(object).tolist():
        pairs = ", ".join(f"{at} {token(value)}" for at, value in enumerate(row) if value != 0)
        lines.append(f"{{{pairs}}}" if sparse else ",".join(map(token, row)))
    path.write_bytes("\n".join(lines).encode())


def as_csv(before="", pack=bytes, **options):
    def write(table, path):
        path.write_bytes(pack((before + table.to_csv(**{"index": False} | options)).encode()))

    return write


def as_workbook(table, path):
    with path.open("wb") as file:
        table.to_excel(file, index=False, engine="openpyxl")


DIALECTS = {
    "csv": as_csv(),
    "tsv": as_csv(sep="\t", na_rep="NA", pack=gzip.compress),
    "european": as_csv("\ufeff", sep=";", decimal=",", lineterminator="\r\n"),
    "quoted": as_csv("A title\n\n", quoting=csv.QUOTE_ALL, na_rep="n/a"),
    "row names": as_csv(sep="|", index=True),
    "arff": as_arff,
    "sparse arff": lambda table, path: as_arff(table, path, sparse=True),
    "xlsx": as_workbook,
    "parquet": lambda table, path: table.to_parquet(path),
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_random_table_is_read_back_equal(tmp_path, dialect):
    for seed in range(25):
        table = random_table(seed)
        DIALECTS[dialect](table, tmp_path / "table")
        data = read(tmp_path / "table")
        assert [*data.X.columns, data.y.name] == table.columns.tolist(), seed
        for name, column in data.X.assign(**{"class": data.y}).items():
            if table[name].dtype == float:
                np.testing.assert_allclose(column, table[name], rtol=1e-15, err_msg=str(seed))
            else:
                assert column.astype(object).fillna("").tolist() == table[name].fillna("").tolist()


def test_a_random_matrix_is_read_back_equal_as_libsvm_and_transposed(write):
    for seed in range(15):
        random = np.random.default_rng(seed)
        values = random.normal(size=random.integers(2, 9, 2))
        values[1:][random.random(values[1:].shape) < 0.5] = 0
        rows = (" ".join(f"{at}:{x}" for at, x in enumerate(row, 1) if x) for row in values)
        np.testing.assert_array_equal(read(write("".join(f"1 {row}\n" for row in rows))).X, values)
        genes = pd.DataFrame(values.T).add_prefix("s").add_prefix("g", axis=0).to_csv()
        np.testing.assert_array_equal(read(write(genes), target=None, transpose=True).X, values)


SAMPLES = {
    "libsvm": "+1 1:0.5 3:2\n-1 2:1\n+1 1:2\n-1 3:4\n",
    "gct": "#1.3\n2\t2\t1\t1\nid\tn\ta\tb\ny\tna\tp\tq\ng1\tx\t1\t2\ng2\tx\t3\t4\n",
    "geo": '!Sample_geo_accession\t"A"\t"B"\n!Sample_characteristics_ch1\t"y: p"\t"y: q"\n'
    '!series_matrix_table_begin\n"ID_REF"\t"A"\t"B"\n"g"\t1\t2\n!series_matrix_table_end\n',
    "dated arff": "@relation r\n@attribute d date 'yyyy-MM-dd Z'\n@attribute s string\n"
    "@attribute y {a,b}\n@data\n'2020-01-02 +0100','\\u00e9',a,{2}\n?,x,b\n?,x,a\n{2 b}\n",
}
DEBRIS = [bytes([byte]) for byte in b"{}'\"\\,;%?@\n\t \xff-0:"] + [b"1e999", b"9" * 30, b""]


@pytest.mark.parametrize(
    "dialect", ["arff", "sparse arff", "csv", "european", "xlsx", "parquet", *SAMPLES]
)
def test_a_mutated_file_gives_only_coveys_own_error(write, dialect):
    path = write(SAMPLES.get(dialect, ""), "table")
    if dialect in DIALECTS:
        DIALECTS[dialect](random_table(4).head(8), path)
    original = path.read_bytes()
    assert read(path).y.nunique() == 2
    random = np.random.default_rng(0)
    n_read = 0
    for _ in range(30 if dialect == "xlsx" else 150):
        content = bytearray(original)
        for _ in range(random.integers(1, 4)):
            start = random.integers(len(content) + 1)
            length = random.choice([0, 1, 1, 1, 5, 40])
            content[start : start + length] = DEBRIS[random.integers(len(DEBRIS))]
        with suppress(CoveyError), warnings.catch_warnings(action="error"):
            data = read(write(bytes(content), "table"))
            n_read += 1
            prepare(data)
    assert n_read < 150  # so the damage did reach the reader
    assert n_read or dialect == "xlsx"  # some only changes a value, but a zip has checksums


@pytest.mark.parametrize("dialect", ["arff", "sparse arff", "csv", "european"])
def test_a_file_cut_anywhere_is_refused_or_keeps_its_whole_rows(write, dialect):
    path = write("", "table")
    DIALECTS[dialect](random_table(4).head(8), path)
    original, whole = path.read_bytes(), read(path).X.astype(object)
    n_compared = 0
    line_ends = [at for at, byte in enumerate(original) if byte == ord("\n")]
    for end in [*range(0, len(original), 3), *line_ends]:
        try:
            rows = read(write(original[:end], "table")).X.astype(object).iloc[:-1]
        except CoveyError:
            continue
        if len(rows):
            pd.testing.assert_frame_equal(rows.fillna(""), whole.head(len(rows)).fillna(""))
            n_compared += 1
    assert n_compared >= 5
