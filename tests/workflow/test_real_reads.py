"""Whole runs on public reads."""

import pytest
from helpers import QUICK, bloodmark, read_tsv

pytestmark = pytest.mark.slow
# Regression pins. This cohort guided the choice of defaults, so they say nothing of accuracy on new data.
PINNED_AUROC = {"logistic": 0.80, "lda_rf": 0.72}
PINNED_NAMED_OF_TEN = 8


def test_parkinson_libraries_keep_their_regression_pins(data, tmp_path):
    bloodmark(
        *("run", "--samples", data / "reads/parkinson_collapsed/samples.tsv", "--out", tmp_path),
        *("--models", "logistic,lda_rf", "--set", "audit.permutations=0", "--set", "audit.technical=lane"),
        *("--set", f"annotation.fasta={data / 'reference/mirbase/hsa_mature.fa'}"),
    )
    auroc = read_tsv(tmp_path / "metrics.tsv").query("metric == 'auroc'").set_index("model")["value"]
    assert auroc["logistic"] >= PINNED_AUROC["logistic"]
    assert auroc["lda_rf"] >= PINNED_AUROC["lda_rf"]
    assert (
        read_tsv(tmp_path / "biomarkers.tsv")["name"].head(10).str.startswith("hsa-").sum()
        >= PINNED_NAMED_OF_TEN
    )
    audit = read_tsv(tmp_path / "audit.tsv")
    assert "invalid" not in set(audit["level"])
    assert audit.query("level == 'caution'")["message"].str.contains("lane").any()


def test_long_reads_without_an_adapter_are_kept(data, tmp_path):
    bloodmark("run", "--samples", data / "reads/miseq_sop_16s/samples.tsv", "--out", tmp_path, *QUICK)
    qc = read_tsv(tmp_path / "qc.tsv")
    assert qc["adapter"].isna().all()
    assert (qc["reads_kept"] > 0.99 * qc["reads_in"]).all()
    assert len(read_tsv(tmp_path / "predictions.tsv")) == 19
