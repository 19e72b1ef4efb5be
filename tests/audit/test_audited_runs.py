"""The audit through the command."""

import re

import numpy as np
import pandas as pd
import pytest
import yaml
from audit_cohorts import dataset, real_table, resample
from cohorts import learner
from helpers import bloodmark, read_tsv
from in_process import typed_sheet

from bloodmark.settings.analysis import Analysis
from bloodmark.validation.cohort import build_design
from bloodmark.validation.cross_validation import cross_validate

pytestmark = [pytest.mark.xdist_group("audit"), pytest.mark.slow]
SOURCES = np.repeat(np.arange(54), 4)


@pytest.fixture(scope="module")
def study(data, tmp_path_factory):
    """Four runs of each real sample and no `subject`. `label` is shuffled, and `ward` follows the batch."""
    folder, rng = tmp_path_factory.mktemp("audit"), np.random.default_rng(1)
    real = real_table(data, "mirna_ms_fingolimod")
    sheet = pd.DataFrame(
        {
            "sample": [f"run{row}" for row in range(len(SOURCES))],
            "label": rng.permutation(real.column("label"))[SOURCES],
            "batch": SOURCES % 4,
            "ward": np.array(["east", "west"])[SOURCES % 2],
        }
    )
    sheet.to_csv(folder / "samples.tsv", sep="\t", index=False)
    runs = resample(real.values, SOURCES, 10 ** rng.uniform(5, 6, len(SOURCES)), rng).astype(int)
    pd.DataFrame(runs.T, real.features, sheet["sample"]).to_csv(folder / "counts.tsv", sep="\t")
    config = {"samples": "samples.tsv", "table": "counts.tsv", "kind": "counts", "validation": {"repeats": 2}}
    config["audit"] = {"permutations": 19}
    config["analyses"] = {"main": {}, "ward": {"label": "ward", "brief": True, "models": ["logistic"]}}
    (folder / "study.yaml").write_text(yaml.safe_dump(config))
    result = bloodmark("run", "--config", folder / "study.yaml", "--out", folder / "out", "--cores", 2)
    return folder / "out", result


def top_of_page(out, analysis):
    return re.search(rf"(?s)<h3>{analysis}</h3>(.*?)</div>", (out / "report.html").read_text())[1]


def test_hidden_runs_share_a_fold_and_the_leaky_score_stands_beside_the_honest_one(study):
    out = study[0]
    predictions = read_tsv(out / "predictions.tsv").query("analysis == 'main'")
    source = SOURCES[predictions["sample"].str.removeprefix("run").astype(int)]
    assert set(predictions.groupby(["repeat", source])["fold"].nunique()) == {1}
    honest = read_tsv(out / "metrics.tsv").set_index(["analysis", "metric"]).loc[("main", "auroc")]
    leaky = read_tsv(out / "leaky_metrics.tsv").set_index(["analysis", "metric"]).loc[("main", "auroc")]
    assert leaky["leaky"] > max(0.95, honest["ci_high"]) and leaky["honest"] == pytest.approx(honest["value"])
    assert re.search(rf"leaky.*{leaky['leaky']:.2f}.*honest.*{honest['value']:.2f}", top_of_page(out, "main"))
    cautions = read_tsv(out / "audit.tsv").query("analysis == 'main' and level != 'ok'")
    assert [check for check in cautions["check"] if check not in ("permutation", "baselines")] == [
        "replicates",
        "optimism_gap",
    ]


def test_hidden_runs_with_shuffled_labels_score_at_chance(data):
    """Over many shuffles: one alone lands anywhere from 0.3 to 0.75, as it does with no runs drawn."""
    real, rng = real_table(data, "mirna_ms_fingolimod"), np.random.default_rng(1)
    runs = dataset("counts", resample(real.values, SOURCES, 200_000, rng))
    analysis = Analysis.model_validate({"validation": {"repeats": 1, "folds": 3}})
    model, aurocs = learner("logistic", "counts", "fingolimod"), []
    for seed in range(12):
        sheet = typed_sheet({"sample": runs.samples, "label": rng.permutation(real.column("label"))[SOURCES]})
        cohort = build_design(runs, sheet, analysis, seed).cohort(runs)
        aurocs.append(cohort.scorer.values(cross_validate(model, cohort.data, cohort.folds))["auroc"])
    assert np.mean(aurocs) == pytest.approx(0.5, abs=0.08)


def test_a_label_that_the_batch_determines_gets_no_score(study):
    out, result = study
    assert "Design of ward, invalid: The label is fully determined by 'batch'" in result.stderr
    invalid = read_tsv(out / "audit.tsv").query("level == 'invalid'")
    assert invalid[["analysis", "check"]].to_numpy().tolist() == [["ward", "technical_factor"]]
    for top in (top_of_page(out, "ward"), result.stdout[result.stdout.index("ward: ") :]):
        assert "cannot answer the question" in top and "AUROC" not in top


def test_the_methods_are_those_of_the_run(study):
    dome = read_tsv(study[0] / "tables/main.dome.tsv").set_index("item")["this run"]
    shuffles = read_tsv(study[0] / "figures/main.permutation_test.tsv")["labels"].eq("shuffled").sum()
    assert "216 samples come from 54 subjects" in dome["Provenance"]
    assert re.search("2 repeats of stratified 5-fold.*324 pairs", dome["Splits and their independence"])
    assert f"refitted to {shuffles} permutations" in dome["Fitting"]
    ward = read_tsv(study[0] / "tables/ward.dome.tsv").set_index("item")["this run"]
    assert ward["Fitting"] == "No permutation test was run." and "determined by 'batch'" in ward["Result"]


def test_downloads_wait_for_the_design_audit(tmp_path):
    rows = [f"s{row}\t{'ab'[row % 2]}\tSRR{row + 1}" for row in range(8)]
    (tmp_path / "samples.tsv").write_text("\n".join(["sample\tlabel\trun", *rows]))
    study = ("--samples", tmp_path / "samples.tsv", "--out", tmp_path / "out")
    plan = bloodmark("run", *study, "--", "--dry-run", "--until", "download_run")
    rules = re.findall(r"rule (\w+):", plan.stdout + plan.stderr)
    assert rules[0] == "design_audit" and rules.count("download_run") == 8
