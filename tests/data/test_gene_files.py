"""Matrices as counting programs, spreadsheets and GEO leave them, and their sample sheets."""

import numpy as np
import pandas as pd
import pytest

from covey import CoveyError, read

SAMPLES = ["s1", "s10", "s2", "s2_b"]
SHEET = "sample,y\ns2_b,d\ns2,c\ns10,b\ns1,a\n"


def matrix(genes=("g1", "g2"), samples=SAMPLES):
    counts = np.arange(len(genes) * len(samples)).reshape(len(genes), -1) ** 2 + 1
    return pd.DataFrame(counts, list(genes), samples).to_csv(sep="\t", index_label="gene")


@pytest.fixture
def joined(write):
    def joined(text, sheet=SHEET, **options):
        return read(write(text), labels=write(sheet, "sheet.csv"), target="y", **options)

    return joined


@pytest.mark.parametrize(
    "counters",
    [
        ["__no_feature", "__ambiguous", "__too_low_aQual", "__alignment_not_unique"],
        ["no_feature", "ambiguous", "not_aligned"],
        ["N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"],
        ["X__no_feature"],
    ],
)
def test_counts_of_unassigned_reads_are_no_genes(joined, write, counters):
    text = matrix(["g1", "g2", *counters])
    expected = joined(matrix(), log_cpm=True).X
    pd.testing.assert_frame_equal(joined(text, log_cpm=True).X, expected)
    by_sample = pd.read_csv(write(text), sep="\t", index_col=0).T.to_csv()
    pd.testing.assert_frame_equal(joined(by_sample, log_cpm=True).X, expected)
    assert counters[0] in joined(text, keep=counters[:1]).X


def test_a_lone_column_may_be_named_like_a_counter(read_text):
    assert read_text("ambiguous,Unassigned_beds,y\n1,2,a\n").X.shape == (1, 2)


@pytest.mark.parametrize(
    "form",
    [
        "aligned/{}.sorted.bam",
        "{}.bam",
        "/data/run_2/{}Aligned.sortedByCoord.out.bam",
        "{}_S7_L001_R1.bam",
        "tophat/{}/accepted_hits.bam",
        "C:\\reads\\trimmed_{}.bam",
        "aligned.{}.sorted.bam",
    ],
)
def test_files_are_paired_with_the_samples_in_their_names(joined, form):
    comment = '# Program:featureCounts v2.0.1; Command:"featureCounts" "-a" "genes.gtf"\n'
    data = joined(comment + matrix(samples=list(map(form.format, SAMPLES))))
    assert (data.ids.tolist(), data.y.tolist()) == (SAMPLES, list("abcd"))


def test_the_sheet_may_be_the_one_that_names_files(joined):
    sheet = "y,file\n" + "".join(
        f"{y},{s}.fastq.gz\n" for s, y in zip(SAMPLES, "abcd", strict=True)
    )
    assert joined(matrix(), sheet).y.tolist() == list("abcd")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (["s1_L001.bam", "s1_L002.bam", "s2.bam"], "both bear the name of the sample 's1'"),
        (["s1.bam", "s2.bam", "s100.bam"], "do not match"),
        (["s1_x", "s2_x", "s10_x"], "do not match"),
    ],
)
def test_files_that_do_not_pair_one_to_one_are_refused(joined, files, message):
    with pytest.raises(CoveyError, match=message):
        joined(matrix(samples=files))


def numbered(counter, name, ids, column):
    table = pd.DataFrame({counter: range(1, len(ids) + 1), name: ids, **column})
    return table.to_csv(index=False)


@pytest.mark.parametrize("counter", ["No", "#", "id", "Lfd. Nr.", "entry"])
@pytest.mark.parametrize("name", ["sample", "tube"])
@pytest.mark.parametrize("ids", [["k", "b", "x", "m"], [507, 512, 530, 549], [2, 1, 4, 3]])
def test_ids_win_over_a_count_of_the_rows(joined, counter, name, ids):
    values = numbered(counter, name, ids, {"x": [0.5, 1.5, 2.5, 3.5]})
    sheet = numbered(counter, "Sample Name", ids[::-1], {"y": list("dcba")})
    assert joined(values, sheet).y.tolist() == list("abcd")


def test_a_count_of_the_rows_is_the_last_resort(joined):
    values = numbered("No", "sample", ["s1", "s2"], {"x": [0.5, 1.5]})
    sheet = numbered("No", "sample", ["S-2", "S-1"], {"y": ["a", "a"]})
    with pytest.raises(CoveyError, match=r"'s1'.*'S-1'.*'No'.*ids="):
        joined(values, sheet)
    assert joined(values, sheet, ids="No").y.tolist() == ["a", "a"]
    data = joined("No,x\n1,0.5\n2,1.5\n", "No,y\n1,a\n2,b\n")
    assert data.y.tolist() == ["a", "b"]
    assert "counts the rows" in data.warnings[0]


GENES = ["TP53", "EGFR", "MYC", "KRAS", "BRCA1", "C1orf43"]


@pytest.mark.parametrize(
    "date", ["1-Mar", "02-Sep", "Mar-01", "01. Mrz", "2021-03-01", "9/2/2020", "44256", "1-Dec-21"]
)
def test_genes_that_became_dates_are_named(joined, read_text, date):
    assert f"into dates: '{date}'" in joined(matrix([*GENES, date])).warnings[0]
    by_sample = read_text(",".join([*GENES, date, "y"]) + "\n1,2,3,4,5,6,7,a\n")
    assert "into dates" in by_sample.warnings[0]


def test_other_names_are_not_taken_for_dates(joined, read_text):
    assert joined(matrix([*GENES, "MARCH1", "SEPT2", "HLA-A", "7157", "NKX2-1"])).warnings == ()
    assert joined(matrix(["44256", "7157", "1956", "4609"])).warnings == ()
    assert read_text("Age,BMI,Sex,1-Mar,2-Mar,y\n1,2,3,4,5,a\n").warnings == ()


def two_channels(first, second):
    def row(start, cells):
        return "\t".join([start, *cells]) + "\n"

    samples = [f"GSM{n}" for n in range(4)]
    return (
        row("!Sample_geo_accession", samples)
        + row("!Sample_characteristics_ch1", [f"state: {cell}" for cell in first])
        + row("!Sample_characteristics_ch2", [f"state: {cell}" for cell in second])
        + f"!series_matrix_table_begin\n{matrix(samples=samples)}!series_matrix_table_end\n"
    )


@pytest.mark.parametrize(
    ("first", "second"), [("rrrr", "abab"), ("abab", "rrrr"), ("arrb", "rbar"), ("abab", "abab")]
)
def test_the_channel_that_is_no_reference_has_the_labels(read_text, first, second):
    assert read_text(two_channels(first, second), target="state").y.tolist() == list("abab")


def test_two_channels_that_both_vary_must_be_told_apart(read_text):
    text = two_channels("abab", "ccdd")
    with pytest.raises(CoveyError, match=r"target='state:ch2'"):
        read_text(text, target="state")
    assert read_text(text, target="state:ch2").y.tolist() == list("ccdd")


def test_geo_keeps_characteristics_that_repeat_a_key_or_have_none(read_text):
    lines = ["drug: a\tdrug: b", "drug: c\tdrug: d", "male\t", "ill\twell"]
    text = "".join(f"!Sample_characteristics_ch1\t{line}\n" for line in lines)
    text += "!series_matrix_table_begin\nID_REF\tA\tB\ng\t1\t2\n!series_matrix_table_end\n"
    assert read_text(text, target="drug.1").y.tolist() == ["c", "d"]
    assert read_text(text, target="characteristics_ch1.1").y.tolist() == ["ill", "well"]
