"""The demo through `snakemake`, and what a user does next."""

import re

import pytest
from helpers import bloodmark, read_tsv, snakemake

from bloodmark.paths import ROOT

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("demo")]


def on_demo(out, *arguments):
    result = snakemake("--cores", 2, *arguments, "--config", f"out={out}", cwd=ROOT)
    return result.stdout + result.stderr


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    out = tmp_path_factory.mktemp("demo")
    return out, on_demo(out)


def test_it_ends_with_the_scores_and_the_reports_path(demo):
    out, printed = demo
    assert re.search(r"auto: AUROC \d\.\d\d", printed)
    assert f"Report: {out / 'report.html'}" in printed


def test_the_page_is_self_contained_and_says_simulated(demo):
    page = (demo[0] / "report.html").read_text()
    assert "Simulated data" in page
    assert {source[:5] for source in re.findall(r'src="([^"]*)"', page)} == {"data:"}
    assert all((demo[0] / target).exists() for target in re.findall(r'href="([^#"][^"]*)"', page))


def test_the_planted_signal_is_found_and_named(demo):
    out = demo[0]
    metrics = read_tsv(out / "metrics.tsv").set_index(["model", "metric"])
    assert metrics.loc[("auto", "auroc"), "ci_low"] > 0.5
    named = read_tsv(out / "biomarkers.tsv").query("model == 'auto'")["name"].dropna().head(15)
    assert len(set(named) & set((out / "simulated/planted.txt").read_text().split())) >= 9


def test_whole_molecules_are_tested_and_the_methods_say_how(demo):
    out = demo[0]
    found = read_tsv(out / "differential.tsv").query("fdr <= 0.05")["name"]
    assert found.isin((out / "simulated/planted.txt").read_text().split()).sum() >= max(2, 0.8 * len(found))
    assert found[0] in set(read_tsv(out / "biomarkers.tsv")["tested_as"])
    assert "each contrast. The analysis used bloodmark" in (out / "report.html").read_text()


def test_a_subject_is_in_one_fold_of_each_repeat(demo):
    predictions = read_tsv(demo[0] / "predictions.tsv")
    assert predictions["subject"].nunique() < predictions["sample"].nunique()
    assert set(predictions.groupby(["model", "repeat", "subject"])["fold"].nunique()) == {1}


def test_a_second_run_has_nothing_to_do_and_snakemake_can_report(demo, tmp_path):
    assert "Nothing to be done" in on_demo(demo[0], "--dry-run")
    on_demo(demo[0], "--report", tmp_path / "snakemake.html")
    assert "main.curves" in (tmp_path / "snakemake.html").read_text()


def test_new_reads_are_classified_alone_as_in_a_batch(demo, tmp_path):
    out = demo[0]
    sheet = read_tsv(out / "simulated/samples.tsv").groupby("label").head(2)
    sheet["reads"] = [out / "simulated" / path for path in sheet["reads"]]
    sheet.to_csv(tmp_path / "batch.tsv", sep="\t", index=False)
    sheet[["sample", "reads"]].head(1).to_csv(tmp_path / "alone.tsv", sep="\t", index=False)
    for name in ("batch", "alone"):
        bloodmark(
            "predict",
            out / "models/main/auto",
            "--samples",
            tmp_path / f"{name}.tsv",
            "--out",
            tmp_path / f"{name}.out.tsv",
        )
    batch, alone = read_tsv(tmp_path / "batch.out.tsv"), read_tsv(tmp_path / "alone.out.tsv")
    assert alone["p_case"][0] == pytest.approx(batch["p_case"][0], abs=1e-6)
    assert batch["predicted"].tolist() == sheet["label"].tolist()
    assert not batch["unlike_training"].any()
    assert (tmp_path / "batch.out.metrics.tsv").exists()
    assert not (tmp_path / "alone.out.metrics.tsv").exists()
