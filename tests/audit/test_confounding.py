import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.stats.contingency import association

from audit_cohorts import dataset, read_sheet, real_table
from bloodmark.audit.association import associate
from bloodmark.audit.confounding import confounding_findings, judge_factors
from bloodmark.audit.factors import Factor, measured_factors, sheet_factors
from bloodmark.audit.haemolysis import check_haemolysis, haemolysis_factor
from bloodmark.audit.checks.subjects import check_subjects
from bloodmark.jobs.design_audit import audit_sheet
from bloodmark.settings.analysis import Analysis
from bloodmark.settings.columns import Columns

LABELS = np.repeat(["case", "control"], 12)
ROWS = np.arange(24)


def sheet_with(**columns):
    return dataset("analytes", np.zeros((24, 1)), **{"label": LABELS} | columns).sheet


def levels(sheet, declared=()):
    return {v.factor.name: v.level for v in judge_factors(sheet_factors(sheet, declared, "label"), sheet)}


@pytest.mark.parametrize(
    ("column", "values", "declared", "level"),
    [
        ("batch", ROWS // 12, (), "invalid"),
        ("kit", np.repeat(["a", "b", "c", "d"], 6), (), "invalid"),
        ("BioProject", ROWS // 12, (), "invalid"),
        ("plate", ROWS // 6, ("Plate",), "invalid"),
        ("storage_days", ROWS * 1.5, ("storage_days",), "invalid"),
        ("plate", ROWS // 6, (), "caution"),
        ("diagnosis", np.repeat(["MS", "healthy"], 12), (), "caution"),
        ("diagnosis", np.repeat(["MS", "Healthy control"], 12), (), "ok"),
        ("batch", np.char.add(LABELS, " batch"), (), "invalid"),
        ("age", 20 + ROWS, (), "caution"),
        ("age", [*(20 + ROWS[:-1]), ">89"], (), "caution"),
        ("batch", (ROWS + 1) // 12 % 2, (), "caution"),
        ("batch", np.where(ROWS < 12, "", ROWS % 2), (), "caution"),
        ("batch", ROWS, (), "ok"),
        ("batch", np.maximum(ROWS, 1), (), "ok"),
        ("batch", ROWS % 3, (), "ok"),
        ("age", 20 + ROWS % 7, (), "ok"),
    ],
)
def test_level_of_a_factor(column, values, declared, level):
    assert levels(sheet_with(**{column: values}), declared) == {column: level}


def test_one_batch_a_class_is_invalid_however_small_the_study():
    assert levels(sheet_with(batch=ROWS // 12).iloc[9:15]) == {"batch": "invalid"}


def test_a_gulf_in_depth_is_invalid_however_small_the_study():
    sheet = sheet_with().iloc[9:15]
    qc = pd.DataFrame({"sample": sheet["sample"], "reads_in": [900, 1000, 1100, 5000, 6000, 7000]})
    assert [v.level for v in judge_factors(measured_factors(qc, sheet["sample"]), sheet)] == ["invalid"]


def test_many_tied_covariates_make_one_caution_that_leads_with_age():
    sheet = sheet_with(
        **{f"marker{n}": ROWS + n for n in range(12)}, Age_at_draw=np.roll(ROWS, 1), bmi=ROWS % 5
    )
    caution, clear = confounding_findings(judge_factors(sheet_factors(sheet, (), "label"), sheet))
    assert caution.message.startswith("The label is tied to 'Age_at_draw'")
    assert caution.message.endswith("'marker7' and 4 more.")
    assert clear[1:] == ("ok", "The label is not clearly tied to 'bmi'.")


def test_a_class_alone_in_its_batches_is_named():
    sheet = sheet_with(label=np.repeat(["a", "b", "c"], 8), batch=np.where(ROWS < 16, ROWS % 4, 9))
    (verdict,) = judge_factors(sheet_factors(sheet, (), "label"), sheet)
    assert verdict.level == "caution" and "no other class shares a level with 'c'" in verdict.message


def test_fragments_are_not_counted_as_samples():
    sheet = sheet_with(batch=ROWS // 12, sample=ROWS // 3, subject=ROWS // 3)
    (verdict,) = judge_factors(sheet_factors(sheet, (), "label"), sheet)
    assert "'0' has 4 'case'" in verdict.message and len(verdict.factor.values) == len(sheet)


def test_a_subject_counts_once():
    ages = np.repeat([50, 52, 60, 55, 62, 70], 4)
    assert levels(sheet_with(age=ages)) == {"age": "caution"}
    assert levels(sheet_with(age=ages, subject=ROWS // 4)) == {"age": "ok"}
    assert check_subjects(sheet_with(subject=ROWS // 4))[1:] == (
        "caution",
        "24 samples come from 6 subjects: 3 'case', 3 'control'. "
        "With fewer than 10 in a class, any score is very uncertain.",
    )


def test_association_agrees_with_scipy():
    rng = np.random.default_rng(0)
    labels = rng.choice(list("abc"), 300)
    sheet = dataset("analytes", np.zeros((300, 1)), label=labels).sheet
    sites, ages = (
        pd.Series(rng.choice(list("wxyz"), 300)),
        pd.Series(rng.normal(size=300) + 0.2 * (labels == "a")),
    )
    table = pd.crosstab(sites, labels)
    found = associate(Factor("site", "covariate", sites), sheet)
    assert found.strength == pytest.approx(association(table))
    assert found.p == pytest.approx(stats.chi2_contingency(table).pvalue, abs=0.04)
    kruskal = stats.kruskal(*(ages[labels == label] for label in "abc"))
    found = associate(Factor("age", "covariate", ages), sheet)
    assert found.strength**2 == pytest.approx(kruskal.statistic / 299)
    assert found.p == pytest.approx(kruskal.pvalue, abs=0.04)


@pytest.mark.parametrize(
    ("column", "values", "level"),
    [
        ("reads_in", np.where(ROWS < 12, 1000, 9000) + ROWS, "invalid"),
        ("total", np.where(ROWS < 12, 1000, 1200) + ROWS, "caution"),  # a disease could do that
        ("total", 1000 + ROWS - 5 * (ROWS >= 12), "ok"),
        ("mean_quality", np.where(ROWS < 12, 27, 36) + ROWS / 50, "invalid"),
        ("mean_length", np.where(ROWS < 12, 22, 60), "caution"),
        ("layout", np.where(ROWS < 12, "insert, adapter", "4N, insert, 4N, adapter"), "invalid"),
        ("reads_in", 1000 + ROWS % 5, "ok"),
    ],
)
def test_level_of_a_measurement(column, values, level):
    sheet = sheet_with()
    qc = pd.DataFrame({"sample": sheet["sample"], column: values}).astype(str).iloc[::-1]
    assert [v.level for v in judge_factors(measured_factors(qc, sheet["sample"]), sheet)] == [level]


def test_parkinson_lanes_are_a_caution_from_the_sheet_alone(data, tmp_path, capsys):
    sheet = data / "reads/parkinson_collapsed/samples.tsv"
    audit_sheet(sheet, tmp_path / "design.tsv", [Analysis()], Columns(), ["lane"])
    found = pd.read_csv(tmp_path / "design.tsv", sep="\t")
    lane = found[found["check"] == "technical_factor"].squeeze()
    assert lane["level"] == "caution"
    assert "12 of its 14 levels hold one class" in lane["message"]
    assert "invalid" not in set(found["level"])
    assert lane["message"] in capsys.readouterr().err


@pytest.mark.parametrize("name", ["mirna_als_gse168714", "array_ra_synovium_2studies", "mirna_ibd_germany"])
def test_real_designs_are_not_invalid(data, name):
    sheet = read_sheet(data / "tables" / name)
    found = levels(sheet.assign(group=sheet["subject"]))
    assert found and "invalid" not in found.values()


def test_haemolysis_in_one_class_or_one_sample(data):
    plasma = real_table(data, "mirna_als_gse168714")
    red = plasma.features == "hsa-miR-451a"
    assert "does not clearly differ" in check_haemolysis(haemolysis_factor(plasma), plasma.sheet).message
    for burst, fold, words in (
        (plasma.column("label") == "Bulbar", 4, "handled"),
        (plasma.samples == "s7", 5000, plasma.sheet["sample"][7]),
    ):
        values = plasma.values.copy()
        values[np.ix_(burst, red)] *= fold
        finding = check_haemolysis(
            haemolysis_factor(dataset("counts", values, plasma.features)), plasma.sheet
        )
        assert finding.level == "caution" and words in finding.message
    assert haemolysis_factor(dataset("counts", plasma.values)) is None


@pytest.mark.parametrize("scale", [np.asarray, np.log2])
def test_haemolysis_on_arrays_logged_or_not(scale):
    values = scale([[800.0, 100, 5000], [200, 200, 5000]])
    found = haemolysis_factor(dataset("microarray", values, ["MIMAT0001631", "hsa-miR-23a", "hsa-miR-23b"]))
    assert found.values[0] > 2 and found.values[1] == pytest.approx(0)
