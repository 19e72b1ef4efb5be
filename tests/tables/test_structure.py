"""Names, ids and measurements are told apart by what they hold."""

import numpy as np
import pandas as pd
import pytest
from numpy import nan
from numpy.testing import assert_array_equal
from table_files import messages, read, saved

from bloodmark.errors import InputError
from bloodmark.preprocess.features import Features


def random_table(rng, numeric_ids):
    size = rng.integers(20, 40)
    ids = [str(number) if numeric_ids else f"S{number}" for number in rng.permutation(size) + 1]
    names = [f"gene{number}" for number in rng.permutation(rng.integers(13, 30))]
    return pd.DataFrame(rng.integers(50, 5000, (size, len(names))), ids, names)


def assert_reads_as(frame, rows, folder, rng, kind):
    separator = rng.choice(list("\t,;"))
    path = saved(folder, "".join(separator.join(map(str, row)) + "\n" for row in rows))
    ids = sorted(frame.index)
    data = read(path, kind, ids)
    assert sorted(data.features) == sorted(frame.columns)
    assert_array_equal(data.values, frame.loc[ids, data.features])


def some(rng, options):
    return [options[index] for index in rng.permutation(len(options))[: rng.integers(len(options) + 1)]]


@pytest.mark.parametrize("seed", range(40))
def test_samples_in_rows_with_extra_columns_and_header_rows(tmp_path, seed):
    rng = np.random.default_rng(seed)
    frame = random_table(rng, numeric_ids=seed % 2)
    size, width = frame.shape
    columns = [[name, *frame[name]] for name in frame]
    extras = [["site", *rng.choice(["north", "south"], size)], ["Lfd", *range(101, 101 + size)]]
    for extra in some(rng, extras):
        columns.insert(rng.integers(len(columns)), extra)
    columns.insert(0, [rng.choice(["patient_id", "Case ID", "code"]), *frame.index])
    columns = some(rng, [[rng.choice(["", "X", "No."]), *range(1, size + 1)]]) + columns
    header, *rows = zip(*columns, strict=True)
    lead = len(header) - width - sum(column in extras for column in columns)
    above = some(rng, [["Panel"] * lead + ["Cardio"] * (len(header) - lead)]) if lead == 1 else []
    below = some(rng, [[""] * lead + ["mg/L"] * (len(header) - lead)])
    assert_reads_as(
        frame, [*some(rng, [["Results"]]), *above, header, *below, *rows], tmp_path, rng, "analytes"
    )


@pytest.mark.parametrize("seed", range(40))
def test_samples_in_columns_with_extra_name_columns_and_totals(tmp_path, seed):
    rng = np.random.default_rng(seed)
    frame = random_table(rng, numeric_ids=False)
    table = frame.T
    if seed % 2:
        table.loc[rng.choice(["Total reads", "Summe", "all"])] = table.sum()
    size = len(table)
    before = [
        ["Well", *(f"{'ABCD'[n % 4]}{n // 4 + 1}" for n in range(size))],
        ["Biotype", *rng.choice(["miRNA", "tRNA"], size)],
    ]
    columns = [
        *some(rng, [[rng.choice(["", "No."]), *range(1, size + 1)]]),
        *some(rng, before),
        ["Name", *table.index],
        *some(rng, [["Accession", *(f"MI{n}" for n in range(size))], ["Chr", *rng.choice(["X", "Y"], size)]]),
        *([sample, *table[sample]] for sample in table),
    ]
    if seed % 4 == 0:
        columns = columns[-len(frame) :] + columns[: -len(frame)]
    assert_reads_as(frame, zip(*columns, strict=True), tmp_path, rng, "counts")


@pytest.mark.parametrize("seed", range(30))
def test_long_tables_in_any_order(tmp_path, seed):
    rng = np.random.default_rng(seed)
    frame = random_table(rng, numeric_ids=seed % 2)
    long = frame.rename_axis("sample").reset_index().melt("sample", var_name="what", value_name="level")
    extras = {"unit": "mg/L", "limit": long["what"].str.len(), "age": long["sample"].str[-1] + "0"}
    long = long.assign(**dict(some(rng, list(extras.items())))).sample(frac=1, random_state=seed)
    long = long[rng.permutation(long.columns)].rename(columns={"sample": rng.choice(["sample", "donor_id"])})
    assert_reads_as(frame, [long.columns, *long.to_numpy()], tmp_path, rng, "analytes")


def test_a_long_table_names_its_doubts(tmp_path):
    text = "sample,test,day1,day2\nA,u,1,2\nA,v,3,4\nB,u,5,6\nB,v,7,8\nC,u,9,1\n"
    with pytest.raises(InputError, match=r"'A' has several rows.*'day1', 'day2'.*`tables\.value_column`"):
        read(saved(tmp_path, text), "analytes", "ABC")
    data = read(saved(tmp_path, text), "analytes", "ABC", value_column="day2")
    assert_array_equal(data.values, [[2, 4], [6, 8], [1, nan]])
    with pytest.raises(InputError, match="row 7 has sample 'C' twice for 'u'"):
        read(saved(tmp_path, text + "C,u,2,2\n"), "analytes", "ABC", value_column="day2")


def test_an_assay_on_two_panels_is_told_apart_by_its_id_in_both_of_olinks_layouts(tmp_path):
    wide = "Panel,I,I,I,I,I\nAssay,IL6,IL6,TNF,IL8,Inc Ctrl 1\nOlinkID,O1,O2,O3,O4,O5\nA,1,2,3,4,5\nB,6,7,8,9,1\n"
    long = "SampleID,OlinkID,Assay,NPX\n" + "".join(
        f"{sample},O{number},{assay},{value}\n"
        for sample, values in (("A", "12345"), ("B", "67891"))
        for number, assay, value in zip(
            "12345", ["IL6", "IL6", "TNF", "IL8", "Inc Ctrl 1"], values, strict=True
        )
    )
    for text in (wide, long):
        data = read(saved(tmp_path, text), "analytes", "AB")
        assert data.features.tolist() == ["IL6 (O1)", "IL6 (O2)", "TNF", "IL8"]
        assert data.values.tolist() == [[1, 2, 3, 4], [6, 7, 8, 9]]


def test_two_columns_that_could_be_the_ids_stop_the_run(tmp_path):
    path = saved(tmp_path, "animal,cage,u\n" + "".join(f"{n},{n % 9 + 1},{n}.5\n" for n in range(1, 10)))
    with pytest.raises(InputError, match=r"'animal' and 'cage' both.*`tables\.id_column`"):
        read(path, "analytes", "123456789")


def test_ion_modes_are_not_controls(tmp_path):
    text = "mode,name,A,B\nPositive,u,1,2\nPositive,v,3,4\nNegative,w,5,6\n"
    assert read(saved(tmp_path, text), "analytes", "AB").features.tolist() == ["u", "v", "w"]


@pytest.mark.parametrize(
    "numbers",
    [np.arange(40, 0, -1), np.arange(40) % 20, np.arange(40) * 7 % 40, np.delete(np.arange(43), [5, 9, 30])],
    ids=["down", "by class", "shuffled", "with gaps"],
)
def test_a_running_number_is_no_feature(tmp_path, numbers):
    ids = [f"S{row}" for row in range(40)]
    ages = np.sort(np.random.default_rng(0).integers(30, 70, 40))
    pd.DataFrame({"age": ages, "k": numbers}, ids).to_csv(tmp_path / "t.csv")
    assert read(tmp_path / "t.csv", "analytes", ids[::-1]).features.tolist() == ["age"]
    assert read(tmp_path / "t.csv", "analytes", ids, keep="K").features.tolist() == ["age", "k"]


def test_a_depth_is_left_out_and_a_dominant_mirna_is_not(tmp_path):
    small = "".join(f"miR-{n}\t{n}\t{2 * n}\n" for n in range(1, 8))
    text = f"name\tA\tB\nTotal reads\t2000\t3000\nmiR-486-5p\t900\t700\n{small}"
    data = read(saved(tmp_path, text), "counts", "AB")
    assert data.features.tolist()[:2] == ["miR-486-5p", "miR-1"]
    assert "totals of the others, and were left out: 'Total reads'" in messages(data)


def test_repeated_names_are_never_matched_with_another_file(tmp_path):
    one = saved(tmp_path, "f\tA\ng\t1\ng\t2\nh\t3\n", "one.txt")
    other = saved(tmp_path, "f\tB\ng\t5\ng\t4\nh\t6\n", "other.txt")
    merged = read([one, other], "analytes", "AB")
    assert merged.features.tolist() == ["h"] and "cannot be matched" in messages(merged)
    features = Features(lambda data: np.arange(3), min_share=0)
    features.fit_transform(read(one, "analytes", "A"))
    assert features.transform(read(one, "analytes", "A")).tolist() == [[1, 2, 3]]
    assert_array_equal(features.transform(new := read(other, "analytes", "B")), [[nan, nan, 6]])
    assert "'g', 'g (2)'" in features.cautions(new)[0]


def test_words_that_tools_add_to_a_files_name(tmp_path):
    text = "Geneid\tP1.markdup.sorted.bam\tstar/P2/Aligned.out.bam\tP3_S3_L001.bam\tP4_2.bam\ng\t1\t2\t3\t4\n"
    assert read(saved(tmp_path, text), "counts", ["P1", "P2", "P3"]).values.tolist() == [[1], [2], [3]]
    with pytest.raises(InputError, match=r"no values for 1 .*'P4'"):
        read(saved(tmp_path, text), "counts", ["P1", "P4"])


def test_a_file_for_each_sample(tmp_path):
    (tmp_path / "P1").mkdir()
    salmon = saved(tmp_path, "Name\tLength\tTPM\tNumReads\ng\t22\t0.5\t7.5\nh\t21\t1.5\t9\n", "P1/quant.sf")
    htseq = saved(tmp_path, "h\t2\ng\t1\n__ambiguous\t5\n", "P2.htseq.counts")
    assert read([salmon, htseq], "counts", ["P1", "P2"]).values.tolist() == [[7.5, 9], [1, 2]]
    star = saved(tmp_path, "g\t9\t1\t8\nh\t7\t0\t7\n", "P3_ReadsPerGene.out.tab")
    with pytest.raises(InputError, match=r"`tables\.value_column`"):
        read(star, "counts", ["P3"])
    assert read(star, "counts", ["P3"], value_column="column 4").values.tolist() == [[8, 7]]


def test_nanostrings_raw_files(tmp_path):
    def rcc(sample, scale):
        about = f"<Header>\nFileVersion,1.7\n</Header>\n\n<Sample_Attributes>\nID,{sample}\nOwner,\n</Sample_Attributes>\n\n"
        probes = [f"Endogenous,gene{n},NM_{n}.1,{scale * n}" for n in (3, 1, 4, 9)] + [
            "Positive,POS_A(128),ERCC_1,9000"
        ]
        table = "\n".join(["<Code_Summary>", "CodeClass,Name,Accession,Count", *probes, "</Code_Summary>"])
        return saved(
            tmp_path, f"{about}{table}\n\n<Messages>\n</Messages>\n".replace("\n", "\r\n"), f"{sample}.RCC"
        )

    data = read([rcc("P2", 20), rcc("P1", 10)], "counts", ["P1", "P2"])
    assert data.features.tolist() == ["gene3", "gene1", "gene4", "gene9"]
    assert data.values.tolist() == [[30, 10, 40, 90], [60, 20, 80, 180]]


def test_columns_for_two_visits_are_not_chosen_between(tmp_path):
    path = saved(tmp_path, "f\tP1_pre\tP1_post\tP2_pre\tP2_post\ng\t1\t2\t3\t4\n")
    with pytest.raises(InputError, match="'pre', 'post'"):
        read(path, "counts", ["P1", "P2"])


def test_loci_that_only_the_cells_name(tmp_path):
    gl = "sample,GL\nP,HLA-A*01:01+HLA-A*02:01^HLA-B*07:02+HLA-B*08:01\nQ,HLA-B*44:02+HLA-B*08:01\n"
    data = read(saved(tmp_path, gl), "genotypes", "PQ")
    assert data.values.tolist() == [
        ["A*01:01", "A*02:01", "B*07:02", "B*08:01"],
        ["", "", "B*08:01", "B*44:02"],
    ]
    hibag = "sample.id,allele1,allele2,prob\nP,B*07:02,B*08:01,0.9\n"
    assert read(saved(tmp_path, hibag), "genotypes", "P").features.tolist() == ["B_1", "B_2"]
    with pytest.raises(InputError, match="neither the heading 'allele1' nor its cells"):
        read(saved(tmp_path, hibag.replace("B*", "")), "genotypes", "P")
