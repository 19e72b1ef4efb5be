from helpers import QUICK, bloodmark, read_tsv


def test_parkinson_libraries(data, tmp_path):
    bloodmark(
        *("run", "--samples", data / "reads/parkinson_collapsed/samples.tsv", "--out", tmp_path),
        *("--models", "logistic,lda_rf", "--set", "audit.permutations=0", "--set", "audit.technical=lane"),
        *("--set", f"annotation.fasta={data / 'reference/mirbase/hsa_mature.fa'}"),
    )
    auroc = read_tsv(tmp_path / "metrics.tsv").query("metric == 'auroc'").set_index("model")["value"]
    assert auroc["logistic"] >= 0.80
    assert auroc["lda_rf"] >= 0.72
    assert read_tsv(tmp_path / "biomarkers.tsv")["name"].head(10).str.startswith("hsa-").sum() >= 8
    audit = read_tsv(tmp_path / "audit.tsv")
    assert "invalid" not in set(audit["level"])
    assert audit.query("level == 'caution'")["message"].str.contains("lane").any()


def test_long_reads_without_an_adapter_are_kept(data, tmp_path):
    bloodmark("run", "--samples", data / "reads/miseq_sop_16s/samples.tsv", "--out", tmp_path, *QUICK)
    qc = read_tsv(tmp_path / "qc.tsv")
    assert qc["adapter"].isna().all()
    assert (qc["reads_kept"] > 0.99 * qc["reads_in"]).all()
    assert len(read_tsv(tmp_path / "predictions.tsv")) == 19
