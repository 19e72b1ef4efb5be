import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from genotype_cohorts import genotypes
from helpers import read_tsv

from bloodmark.dataset import Dataset
from bloodmark.display.section import Section
from bloodmark.paths import ROOT
from bloodmark.report.genotypes.counts import (
    carrier_table,
    encoding_sizes,
    forced_errors,
    shared_genotypes,
)
from bloodmark.report.trees.rules import risk, rule_table, rule_text
from bloodmark.report.trees.section import add_trees
from bloodmark.settings.genotypes import GenotypeSettings
from bloodmark.simulate import hla_kir
from bloodmark.study.model_spec import ModelSpec
from bloodmark.tables.genotypes.haplotypes import carries
from bloodmark.validation.cross_validation import fit_model
from bloodmark.validation.learner import Learner


def interaction(seed):
    """Cases are mostly those who carry both A*03 and B*08; either alone does nothing."""
    rng = np.random.default_rng(seed)
    a, b = rng.choice(["01", "02", "03", "11"], (500, 2)), rng.choice(["07", "08", "35", "44"], (500, 2))
    both = (a == "03").any(axis=1) & (b == "08").any(axis=1)
    labels = np.where(rng.random(500) < np.where(both, 0.85, 0.15), "case", "control")
    return genotypes({"A": map(" ".join, a), "B": map(" ".join, b)}, labels), both


def fitted(data, model, positive=None):
    return fit_model(Learner(ModelSpec(kind=data.kind, model=model, positive=positive)), data)


def trees_of(model):
    return model.estimator.decision_trees(model.names())


def meets(data, condition):
    """Who meets a printed condition, read as a person would read it."""
    values = pd.DataFrame(data.values, columns=data.features)
    if match := re.fullmatch(r"(\S+) (present|absent)", condition):
        return (values == match[1]).any(axis=1) == (match[2] == "present")
    name, verb, options = re.fullmatch(r"(\S+) is (one of |none of |not |)(.+)", condition).groups()
    value = values[name] if name in values else values[f"{name}_1"] + "+" + values[f"{name}_2"]
    return value.isin(options.split(", ")) == (verb in ("", "one of "))


def test_r_is_the_papers():
    assert risk(np.array([121, 151]), np.array([299, 619]), 0) == pytest.approx(16.07, abs=0.005)
    assert risk(np.array([69, 275]), np.array([299, 619]), 0) == pytest.approx(-21.35, abs=0.005)


@pytest.mark.parametrize("seed", range(5))
def test_a_planted_interaction_is_the_first_rule(seed):
    data, both = interaction(seed)
    model = fitted(data, {"model": "tree", "params": {"max_leaf_nodes": 3}}, "case")
    first = rule_text(rule_table(trees_of(model)["carrier"], model), model.outcome.classes).splitlines()[0]
    cases = data.column("label") == "case"
    assert re.match(r"If (A\*03 present and B\*08 present|B\*08 present and A\*03 present), then case", first)
    assert (
        f"({(both & cases).sum()}/{cases.sum()} case, {(both & ~cases).sum()}/{(~cases).sum()} control"
        in first
    )
    assert f"R = {100 * (both[cases].mean() - both[~cases].mean()):+.1f}%" in first


def test_every_printed_rule_selects_the_people_that_it_counts():
    data, _ = interaction(0)
    model = fitted(data, "tree_vote", "case")
    assert len(trees_of(model)) == 5
    for root in trees_of(model).values():
        for rule in rule_table(root, model).itertuples():
            labels = data.column("label")[np.all([meets(data, c) for c in rule.rule.split(" and ")], axis=0)]
            assert ((labels == "case").sum(), (labels == "control").sum()) == (rule.n_case, rule.n_control)


def test_rules_say_nothing_needless_and_equal_trees_are_shown_once(tmp_path):
    pairs = ["01 01"] * 30 + ["02 02"] * 20 + ["03 03"] * 25 + ["11 11"] * 25
    data = genotypes({"A": pairs}, ["case"] * 50 + ["control"] * 50)
    settings = [{"model": "tree", "name": name, "params": {"encoding": "pair_one_hot"}} for name in "ab"]
    with Section(tmp_path, "trees") as section:
        add_trees(section, {model["name"]: fitted(data, model) for model in settings})
    assert read_tsv(tmp_path / "tree_rules.tsv").query("model == 'a'")["rule"].tolist() == [
        "A is A*01+A*01",
        "A is A*02+A*02",
        "A is not A*01+A*01 and A is not A*02+A*02",
    ]
    assert [path.name for path in tmp_path.glob("*.png")] == ["tree_a_pair_one_hot.png"]


def test_a_tree_on_numbers_is_drawn_too(tmp_path):
    values = np.column_stack([np.zeros(40) + np.arange(40) % 3, np.arange(40.0)])
    sheet = pd.DataFrame({"label": ["low"] * 25 + ["high"] * 15, "group": np.arange(40)})
    data = Dataset("analytes", values, np.array(["noise", "IL-6"]), np.arange(40).astype(str), sheet=sheet)
    with Section(tmp_path, "trees") as section:
        add_trees(section, {"tree": fitted(data, "tree", "high")})
    rule = read_tsv(tmp_path / "tree_rules.tsv").iloc[0]
    assert rule["rule"].startswith("IL-6 > ")
    assert (rule["call"], rule["n_high"], rule["n_low"], rule["R"]) == ("high", 15, 0, 100)
    assert (tmp_path / "tree_tree.png").exists()


def test_identical_genotypes_force_errors():
    pairs = ["01 02", "02 01", "01 02", "03 03", "03 03", "03 03", "11 11", "24 24"]
    labels = ["case", "control", "control", "case", "case", "control", "control", "control"]
    shared = shared_genotypes(genotypes({"A": pairs}, labels))
    assert sorted(shared.to_numpy().tolist()) == [["A*01 A*02", 1, 2], ["A*03 A*03", 2, 1]]
    assert forced_errors(shared, {"case": 3, "control": 5}) == (2, {"case": 1, "control": 1})
    assert forced_errors(shared, {"case": 3, "control": 50}) == (2, {"case": 0, "control": 3})


def test_carriers_are_counted_among_the_typed():
    columns = {"A": ["01:01 01:01", "- -", "01:01 02:01", "02:01 02:01"], "KIR2DL1": ["1", "1", "0", ""]}
    data = genotypes(columns, ["case", "case", "control", "control"])
    table = carrier_table(data, "case").set_index("allele")
    assert table.loc["A*01:01"].tolist() == [1, 1, 1, 2, 50]
    assert table.loc["KIR2DL1"].tolist() == [2, 2, 0, 1, 100]
    carrier, typed = carries(data, ["HLA-A*01", "2DL1"], GenotypeSettings())
    assert (carrier.tolist(), typed.tolist()) == ([True, False, False, False], [True, False, True, False])
    assert encoding_sizes(data).to_numpy()[:, 2:].tolist() == [
        [2, 4, 1],
        [0, 0, 5],
        [0, 0, 3],
        [1, 3, 1],
        [0, 0, 4],
    ]


def test_the_simulated_cohort_has_the_papers_design():
    assert pd.DataFrame(hla_kir.sheet(1))["label"].value_counts().to_dict() == {
        "control": 619,
        "RRMS": 218,
        "PPMS": 81,
    }


@pytest.mark.slow
def test_the_papers_config_finds_what_was_planted(tmp_path):
    config = tmp_path / "short.yaml"
    config.write_text(f"extends: {ROOT / 'config/papers/hla_kir_simulated.yaml'}\nmodels: [tree_vote]\n")
    sections = "work/sections/leave_one_out/after_scores"
    options = [
        "--snakefile",
        ROOT / "Snakefile",
        "--configfile",
        config,
        "--config",
        "out=out",
        "--cores",
        "1",
    ]
    subprocess.run([sys.executable, "-m", "snakemake", sections, *options], cwd=tmp_path, check=True)
    trees, described = (tmp_path / "out" / sections / part for part in ("trees", "genotypes"))
    rules = read_tsv(trees / "tree_rules.tsv").query("encoding == 'carrier'").sort_values("R")
    assert {"DRB1*03 present", "C*06 present"} <= set(rules["rule"].iloc[-1].split(" and "))
    gap = read_tsv(described / "training_gap.tsv").set_index("scored_on")["balanced_accuracy"]
    assert gap["training (optimistic)"] > gap["held out"] > 0.6
    assert read_tsv(described / "haplotypes.tsv")["R"].gt(0).tolist() == [True, False]
