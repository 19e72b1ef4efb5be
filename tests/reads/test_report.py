"""What the report says about the libraries."""

import json
from pathlib import Path

import pandas as pd
import pytest
from read_files import TRUSEQ, fastq, inserts, saved, simulated

from bloodmark.display.section import Section
from bloodmark.errors import InputError
from bloodmark.features.steps import count_kmers
from bloodmark.reads.options import Trimming
from bloodmark.reads.qc import choose_unit
from bloodmark.reads.steps import collapse_reads
from bloodmark.report.libraries import show_libraries, warnings
from bloodmark.results import StudyResults

FILES = {
    "good": simulated("truseq"),
    "also $good$": simulated("nextflex_v3"),
    "dimers": fastq([TRUSEQ] * 2000, "?"),
    "<b>table": b"TGAGGTAGTAGGTTGTATAGTT\t3000\n",
}


@pytest.fixture(scope="module")
def qc(tmp_path_factory):
    path = tmp_path_factory.mktemp("qc") / "reads"
    return json.loads(json.dumps({name: inserts(saved(path, text))[1] for name, text in FILES.items()}))


def test_only_poor_libraries_are_named(qc):
    said = warnings(pd.DataFrame.from_dict(qc, orient="index").rename_axis("sample").reset_index())
    assert all("'dimers'" in sentence and "good" not in sentence for sentence in said)
    for finding in ("Fewer than 50%", "depth is under", "SRA Lite", "no read was left"):
        assert finding in " ".join(said)


@pytest.mark.parametrize("samples", [list(FILES), ["dimers"], ["<b>table"]])
def test_the_figures_are_drawn_for_any_libraries(tmp_path, monkeypatch, samples):
    monkeypatch.chdir(tmp_path)
    tables, measured = ([Path(f"{n}.{end}") for n in range(len(samples))] for end in ("parquet", "json"))
    for name, table, qc in zip(samples, tables, measured, strict=True):
        collapse_reads([saved(Path("reads"), FILES[name])], Trimming(), table, qc, threads=1)
    results = StudyResults(matrix="matrix", qc="qc.json")
    count_kmers(
        tables, measured, samples, {"k": 5}, "reads", results.matrix, Path("qc.tsv"), results.qc, threads=1
    )
    with Section(tmp_path / "section", "libraries") as page:
        show_libraries(results, page)
    assert {path.stem for path in tmp_path.rglob("*.png")} == {"read_fates", "read_profiles"}


def test_molecules_cannot_be_asked_of_libraries_without_umis(qc):
    with pytest.raises(InputError, match=r"'good'.*reads\.count=reads"):
        choose_unit(qc, "molecules")
