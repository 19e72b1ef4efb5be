import numpy as np
import pandas as pd
import pytest
from audit_cohorts import dataset, real_table, sheet_frame
from scipy import stats
from scipy.stats.contingency import association

from bloodmark.audit.association import associate
from bloodmark.audit.checks.haemolysis import judge_haemolysis
from bloodmark.audit.checks.subjects import count_subjects
from bloodmark.audit.confounding import confounding_findings, judge_factors, unread_columns
from bloodmark.audit.factors import Factor, measured_factors, sheet_factors
from bloodmark.audit.haemolysis import haemolysis_factor
from bloodmark.audit.steps import audit_design
from bloodmark.settings.analysis import Analysis
from bloodmark.settings.columns import Columns

LABELS = np.repeat(["case", "control"], 12)
ROWS = np.arange(24)


def with_sheet(**columns):
    return dataset("analytes", np.zeros((24, 1)), **{"label": LABELS} | columns)


def verdicts(data, declared=()):
    return judge_factors(sheet_factors(data.sheet_columns, data.design, declared), data.design)


def levels(data, declared=()):
    return {verdict.factor.name: verdict.level for verdict in verdicts(data, declared)}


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
    assert levels(with_sheet(**{column: values}), declared) == {column: level}


def test_a_column_whose_numbers_are_ambiguous_is_named_and_not_guessed():
    columns = with_sheet(load=[f"{row + 1},200" for row in ROWS]).sheet_columns
    ((level, message),) = unread_columns(columns)
    assert (
        level == "caution" and "'load' was not checked as a number, because '1,200' is ambiguous" in message
    )


def test_one_batch_a_class_is_invalid_however_small_the_study():
    assert levels(with_sheet(batch=ROWS // 12).take(range(9, 15))) == {"batch": "invalid"}


def test_a_gulf_in_depth_is_invalid_however_small_the_study():
    sheet = with_sheet().design.iloc[9:15]
    qc = pd.DataFrame({"sample": sheet["sample"], "reads_in": [900, 1000, 1100, 5000, 6000, 7000]})
    assert [v.level for v in judge_factors(measured_factors(qc, sheet["sample"]), sheet)] == ["invalid"]


def test_many_tied_covariates_make_one_caution_that_leads_with_age():
    data = with_sheet(
        **{f"marker{n}": ROWS + n for n in range(12)}, Age_at_draw=np.roll(ROWS, 1), bmi=ROWS % 5
    )
    (level, caution), clear = confounding_findings(verdicts(data), "covariate")
    assert level == "caution" and caution.startswith("The label is associated with 'Age_at_draw'")
    assert caution.endswith("'marker7' and 4 more.")
    assert clear == ("ok", "The label is not clearly associated with 'bmi'.")


def test_a_class_alone_in_its_batches_is_named():
    data = with_sheet(label=np.repeat(["a", "b", "c"], 8), batch=np.where(ROWS < 16, ROWS % 4, 9))
    (verdict,) = verdicts(data)
    assert verdict.level == "caution" and "no other class shares a level with 'c'" in verdict.message


def test_fragments_are_not_counted_as_samples():
    data = with_sheet(batch=ROWS // 12, sample=ROWS // 3, subject=ROWS // 3)
    (verdict,) = verdicts(data)
    assert "'0' has 4 'case'" in verdict.message and len(verdict.factor.values) == len(data)


def test_a_subject_counts_once():
    ages = np.repeat([50, 52, 60, 55, 62, 70], 4)
    assert levels(with_sheet(age=ages)) == {"age": "caution"}
    assert levels(with_sheet(age=ages, subject=ROWS // 4)) == {"age": "ok"}
    assert next(count_subjects(with_sheet(subject=ROWS // 4).design)) == (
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
    sheet = with_sheet().design
    qc = pd.DataFrame({"sample": sheet["sample"], column: values}).astype(str).iloc[::-1]
    assert [v.level for v in judge_factors(measured_factors(qc, sheet["sample"]), sheet)] == [level]


def test_parkinson_lanes_are_a_caution_from_the_sheet_alone(data, tmp_path, capsys):
    sheet = data / "reads/parkinson_collapsed/samples.tsv"
    audit_design(sheet, tmp_path / "design.tsv", [Analysis()], Columns(), None, ["lane"], None)
    found = pd.read_csv(tmp_path / "design.tsv", sep="\t")
    lane = found[found["check"] == "technical_factor"].squeeze()
    assert lane["level"] == "caution"
    assert "12 of its 14 levels hold one class" in lane["message"]
    assert "invalid" not in set(found["level"])
    assert lane["message"] in capsys.readouterr().err


@pytest.mark.parametrize("name", ["mirna_als_gse168714", "array_ra_synovium_2studies", "mirna_ibd_germany"])
def test_real_designs_are_not_invalid(data, name):
    sheet = sheet_frame(data / "tables" / name)
    found = levels(dataset("analytes", np.zeros((len(sheet), 1)), **sheet))
    assert found and "invalid" not in found.values()


def test_haemolysis_in_one_class_or_one_sample(data):
    plasma = real_table(data, "mirna_als_gse168714")
    red = plasma.features == "hsa-miR-451a"
    assert "does not clearly differ" in judge_haemolysis(haemolysis_factor(plasma), plasma.sheet)[1]
    for burst, fold, words in (
        (plasma.column("label") == "Bulbar", 4, "handled"),
        (plasma.samples == "s7", 5000, plasma.sheet["sample"][7]),
    ):
        values = plasma.values.copy()
        values[np.ix_(burst, red)] *= fold
        level, message = judge_haemolysis(
            haemolysis_factor(dataset("counts", values, plasma.features)), plasma.sheet
        )
        assert level == "caution" and words in message
    assert haemolysis_factor(dataset("counts", plasma.values)) is None


@pytest.mark.parametrize("scale", [np.asarray, np.log2])
def test_haemolysis_on_arrays_logged_or_not(scale):
    values = scale([[800.0, 100, 5000], [200, 200, 5000]])
    found = haemolysis_factor(dataset("microarray", values, ["MIMAT0001631", "hsa-miR-23a", "hsa-miR-23b"]))
    assert found.values[0] > 2 and found.values[1] == pytest.approx(0)
