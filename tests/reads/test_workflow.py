"""The reads stage as a user runs it."""

import gzip

import pandas as pd
import pytest
from helpers import bloodmark, read_tsv, refusal
from read_files import inserts, saved, simulated

from bloodmark.dataset import Dataset

pytestmark = pytest.mark.xdist_group("reads")
SHEET = "sample,reads,label\nneb,neb.fq,x\nflex,lane 1.fq.gz,y\nflex,lane {2}.fq.gz,y\nqia,qia.fq,x\n"


def command(folder):
    return (
        "run",
        "--samples",
        folder / "sheet.csv",
        "--until",
        "features",
        "--out",
        folder / "out",
        "--cores",
        1,
    )


def features(folder, *options, **how):
    return bloodmark(*command(folder), *options, **how)


def written_at(folder):
    return {path.name: path.stat().st_mtime_ns for path in folder.glob("out/sequences/*")}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """A folder of inputs, and what its first run gave."""
    folder = tmp_path_factory.mktemp("reads")
    saved(folder / "neb.fq", simulated("nebnext"))
    saved(folder / "qia.fq", simulated("qiaseq", copies=2))
    for seed, name in enumerate(["lane 1.fq.gz", "lane {2}.fq.gz"]):
        saved(folder / name, gzip.compress(simulated("nextflex_v3", seed=seed), 1))
    (folder / "sheet.csv").write_text(SHEET)
    features(folder)
    return folder, read_tsv(folder / "out/qc.tsv").set_index("sample")


@pytest.mark.slow
def test_each_sample_is_read_by_its_own_kit(study):
    folder, qc = study
    assert qc[["random_5p", "random_3p", "umi_length", "reads_in"]].to_numpy().tolist() == [
        [0, 0, 0, 3000],
        [4, 4, 0, 6000],
        [0, 0, 12, 3000],
    ]
    assert list(qc["adapter"].str[:6]) == ["AGATCG", "TGGAAT", "AACTGT"]
    assert set(qc["counted"]) == {"reads"}, "one library with UMIs is counted like the others"
    stored = pd.read_parquet(folder / "out/sequences/qia.parquet").groupby("sequence")["count"].sum()
    assert stored.to_dict() == inserts(folder / "qia.fq")[0]


@pytest.mark.slow
def test_counts_are_added_without_rereading_a_file(study):
    folder, qc = study
    before = written_at(folder)
    assert "hardly match" in features(folder, "--until", "counts").stderr, "these sequences are random"
    composition = read_tsv(folder / "out/counts/composition.tsv")
    assert composition.groupby("sample")["count"].sum().to_dict() == qc["reads_kept"].to_dict()
    assert written_at(folder) == before


@pytest.mark.slow
def test_other_features_or_labels_reread_no_file(study):
    folder, qc = study
    before = written_at(folder)
    (folder / "sheet.csv").write_text(SHEET.replace(",y", ",z"))
    features(
        folder, "--set", "reads.k=5", "--set", "reads.features=sequences", "--set", "reads.max_features=50"
    )
    data = Dataset.load(folder / "out/features/matrix")
    commonest, count = inserts(folder / "neb.fq")[0].most_common(1)[0]
    assert data.values[0, list(data.features).index(commonest.encode())] == count
    assert list(data.totals) == list(qc["reads_kept"])
    assert "In 3 of the libraries the rarest" in data.notes["messages"][1]
    assert written_at(folder) == before
    assert len(before) == 3


@pytest.mark.slow
def test_a_truncated_file_stops_the_run_and_leaves_nothing_to_trust(tmp_path):
    whole = gzip.compress(simulated("truseq", 30_000), 1)
    saved(tmp_path / "a.fq.gz", whole[:-1000])
    (tmp_path / "sheet.csv").write_text("sample,reads\na,a.fq.gz\n")
    result = features(tmp_path, check=False)
    assert result.returncode
    assert "a.fq.gz is damaged or cut short" in result.stderr[-700:]
    assert not written_at(tmp_path)
    saved(tmp_path / "a.fq.gz", whole)
    features(tmp_path)
    assert list(read_tsv(tmp_path / "out/qc.tsv")["reads_in"]) == [30_000]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,a.fq,x,\nb,a.fq,y,", "a.fq"),
        ("a,a.fq,x,\na,b.fq,y,", "row 3: sample 'a' has the label 'x' and also 'y'"),
        ("a,a.fq,x,\nb,absent.fq,y,", "absent.fq"),
        ("a,a.fq,x,\nb,b.fq,y,Acme", "sample 'b': The kit 'Acme' is not known"),
    ],
)
def test_a_bad_sheet_stops_before_any_reading(tmp_path, rows, message):
    for seed, name in enumerate(["a.fq", "b.fq"]):
        saved(tmp_path / name, simulated("truseq", 10, seed))
    (tmp_path / "sheet.csv").write_text(f"sample,reads,label,kit\n{rows}\n")
    assert message in refusal(*command(tmp_path))
    assert not written_at(tmp_path)
