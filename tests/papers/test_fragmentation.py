"""The fragmentation paper's configs, and a small version of the simulated one run to its report."""

import json
import re

import pytest
from helpers import bloodmark, read_tsv, require

from bloodmark.io.tsv import write_rows
from bloodmark.paths import ROOT
from bloodmark.settings.loading import read_file
from bloodmark.simulate import fragmentation

pytestmark = [pytest.mark.xdist_group("fragmentation"), pytest.mark.slow]

PAPERS = ROOT / "config/papers"
# One of each kind of figure.
FIGURES = ["figure01", "figure09", "figure11", "figure14", "figure18"]


def write_sheet(rows, path):
    write_rows(rows[0], [list(row.values()) for row in rows], path)
    return path


def small_config(sheet):
    """Ex02 and Ex05 on one kit's libraries of Dataset I. Ex05 trains on every fragment, as Ex09 does."""
    config = read_file(PAPERS / "fragmentation_simulated.yaml")
    sweep = config["analyses"]["ex02"] | {"fragments": {"sweep": [0.4]}}
    mixes = config["analyses"]["ex05_nebnext"] | {"classes": {"A": "A", "B": "B"}}
    sweep["classes"], mixes["fragments"] = {"RA": "RA", "control": "RA_control"}, {"size": 0.3, "use": "all"}
    figures = {figure["name"]: figure for figure in config["figures"] if figure["name"] in FIGURES}
    for name in ("figure01", "figure09"):
        figures[name]["series"] = figures[name]["series"] | {"analysis": "ex02"}
    figures["figure14"]["series"] = figures["figure14"]["series"][0]
    figures["figure18"]["series"] = [{"analysis": "ex05_nebnext", "printed": {"minutes": 75}}]
    return config | {
        "simulate": None,
        "samples": str(sheet),
        "models": [{"model": "lda_rf", "params": {"n_estimators": 10}}],
        "leaky": [{"folds": 3, "repeats": 1}],
        "analyses": {"ex02": sweep, "ex05_nebnext": mixes},
        "figures": list(figures.values()),
    }


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fragmentation")
    rows = [row for row in fragmentation.sheet(1) if row["prep"] == "NEBNext" and row["label"] not in "CDE"]
    fragmentation.write(folder, rows, 1)
    (folder / "collapsed.tsv").write_text("sequence\tcount\nTGAGGTAGTAGGTTGTATAGTT\t500\n")
    rows.append(rows[0] | {"sample": "collapsed", "reads": "collapsed.tsv", "label": ""})
    (folder / "study.yaml").write_text(json.dumps(small_config(write_sheet(rows, folder / "samples.tsv"))))
    bloodmark("run", "--config", folder / "study.yaml", "--out", folder / "out", "--cores", 2)
    return folder / "out"


def test_each_figure_is_drawn_with_the_papers_values_beside_ours(small):
    for name in FIGURES:
        assert (small / f"figures/{name}.png").stat().st_size > 5000
    counts = read_tsv(small / "figures/figure01.tsv").set_index(["source", "x"])["value"]
    assert (counts["this study", "RA"], counts["printed", "RA"]) == (3, 6)
    assert set(read_tsv(small / "figures/figure09.tsv")["x"]) == {"DS1", "DS2"}


def test_times_are_snakemakes_benchmarks(small):
    minutes = read_tsv(small / "figures/figure18.tsv").set_index("x")["value"]
    measured = read_tsv(small / "benchmarks/cut_fragments/3/all.tsv")["s"].item()
    assert minutes["features"] == pytest.approx(measured / 60, rel=1e-3)
    assert minutes["reading"] > 0


def test_an_analysis_that_cannot_be_grouped_has_only_a_labelled_leaky_score(small):
    accuracy = read_tsv(small / "figures/figure14.tsv").query("x == 'accuracy'").set_index("source")
    assert accuracy["note"]["grouped"] == "not estimable"
    assert accuracy["value"]["leaky, 3 folds"] > 0.8
    for name in ("metrics.tsv", "predictions.tsv"):
        assert set(read_tsv(small / name)["analysis"]) == {"ex02"}
    assert read_tsv(small / "predictions.tsv")["fold"].max() == 3, "folds drop to the smallest class"


def test_whole_libraries_score_in_the_sweep_as_in_the_analysis(small):
    swept = read_tsv(small / "tables/ex02.fragment_sweep.tsv").query("size == 1 and protocol == 'grouped'")
    honest = read_tsv(small / "metrics.tsv").set_index("metric")["value"]
    assert swept["value"].tolist() == pytest.approx(honest[swept["metric"]].tolist())


def test_the_report_answers_the_papers_questions(small):
    page = (small / "report.html").read_text()
    assert "the first sub-dataset (DS1)" in page
    assert "1 of 13 samples came as collapsed reads" in page
    assert (small / "figures/ex02.depth_curve.png").exists()


@pytest.mark.parametrize("engine", ["builtin", "tools"])
def test_the_real_config_plans_every_experiment_from_a_sheet_of_runs(tmp_path, engine):
    if engine == "tools":
        require("fastqc", "seqkit")
    rows = [
        {"sample": row["subject"], "run": f"SRR{n:07}", "bioproject": row["batch"]}
        | {column: row[column] for column in ("label", "subject", "prep")}
        for n, row in enumerate(fragmentation.sheet(1))
        if not row["sample"].endswith(("run2", "run3", "run4"))
    ]
    planned = bloodmark(
        *("run", "--config", PAPERS / "fragmentation.yaml", "--out", tmp_path / "out"),
        *("--samples", write_sheet(rows, tmp_path / "samples.tsv"), "--set", f"reads.engine={engine}"),
        *("--", "--dry-run"),
    )
    printed = planned.stdout + planned.stderr
    assert set(re.findall(r"work/protocols/(ex\d\d)", printed)) == {f"ex0{n}" for n in range(1, 10)}
    assert ("work/blocks/" in printed) == (engine == "tools")
    assert "work/study_sections/after_analyses" in printed
