"""The sheet is typed once, so labels, subsets, merging, covariates and subgroups read a cell alike."""

import numpy as np
import pandas as pd
import pytest
from helpers import read_tsv
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy import nan
from numpy.testing import assert_array_equal
from table_files import read, saved

from bloodmark.audit.factors import sheet_factors
from bloodmark.dataset import Dataset
from bloodmark.display.characteristics import described_rows
from bloodmark.display.section import Section
from bloodmark.errors import InputError
from bloodmark.io.numbers import ABOVE, BELOW
from bloodmark.report.cohort import reference_class
from bloodmark.report.performance import show_subgroups
from bloodmark.settings.columns import Columns
from bloodmark.settings.loading import gather, validated
from bloodmark.settings.study import StudyConfig
from bloodmark.study.model_spec import ModelSpec
from bloodmark.study.sheet import read_sheet
from bloodmark.study.study import load_study
from bloodmark.validation.cohort import build_design
from bloodmark.validation.cross_validation import cross_validate
from bloodmark.validation.learner import Learner

LOADS = ["250", "900", "1,200", "35,000"] * 3
AGES = [*map(str, range(40, 79)), ">89"]


def write_sheet(folder, **columns):
    ids = [f"s{row}" for row in range(len(next(iter(columns.values()))))]
    frame = pd.DataFrame({"sample": ids, "label": np.resize(["case", "control"], len(ids))} | columns)
    frame.to_csv(folder / "samples.tsv", sep="\t", index=False)
    return folder / "samples.tsv"


@pytest.fixture
def study(tmp_path):
    """Loads a study of a sheet with these columns, and raises what would stop its analysis."""

    def load(sheet, analysis=None, **config):
        (tmp_path / "table.tsv").touch()
        config |= {"samples": str(write_sheet(tmp_path, **sheet)), "table": "table.tsv", "kind": "analytes"}
        config["analyses"] = {"main": {"validation": {"if_too_small": "report"}} | (analysis or {})}
        loaded = load_study(validated(StudyConfig, gather([], config, tmp_path)))
        if loaded.label_error:
            raise InputError(loaded.label_error)
        return loaded

    return load


def design(loaded, name):
    return [row[name] for row in loaded.rows["main"]]


def cohort_of(loaded):
    ids = loaded.sheet.ids
    matrix = Dataset("analytes", np.random.default_rng(0).normal(size=(len(ids), 1)), np.array(["f"]), ids)
    return build_design(matrix, loaded.sheet, loaded.analyses["main"], 1).cohort(matrix)


def covariate_features(loaded):
    analysis = loaded.analyses["main"]
    preprocessor = Learner(loaded.spec(analysis, analysis.models[0])).preprocessor()
    matrix = preprocessor.fit_transform(cohort_of(loaded).data)
    return dict(zip(preprocessor.names()[1:], matrix.T[1:], strict=True))


def with_covariate(name):
    return {"models": [{"model": "logistic", "covariates": [name]}]}


def standardised(numbers):
    return pytest.approx((numbers - np.mean(numbers)) / np.std(numbers), abs=1e-5)


USES = {
    "threshold": {"threshold": {"column": "load", "at": 1000}},
    "range": {"subset": {"load": {"min": 1000}}},
    "merge_width": {"merge_by": "load", "merge_width": 1000},
    "covariate": with_covariate("load"),
}


@pytest.mark.parametrize(
    ("sheet", "config"),
    [
        ({"load": LOADS}, {"tables": {"decimal": "."}}),
        ({"load": ["250.0", *LOADS[1:]]}, {}),
        ({"load": LOADS, "bmi": ["22.5"] * 12}, {}),
        ({"load": [cell.replace(",", " ") for cell in LOADS]}, {}),
        ({"load": [cell.replace(",", ".") for cell in LOADS]}, {"tables": {"decimal": ","}}),
        ({"load": [cell.replace(",", ".") for cell in LOADS], "bmi": ["22,5"] * 12}, {}),
    ],
    ids=["setting", "own column", "other column", "spaces", "points by setting", "points by other column"],
)
def test_thousands_are_thousands_for_every_use_where_something_shows_it(study, sheet, config):
    loaded = {name: study(sheet, analysis, **config) for name, analysis in USES.items()}
    assert design(loaded["threshold"], "label") == ["low", "low", "high", "high"] * 3
    assert design(loaded["range"], "sample") == ["s2", "s3", "s6", "s7", "s10", "s11"]
    assert design(loaded["merge_width"], "merge_key") == ["0", "0", "1", "35"] * 3
    assert covariate_features(loaded["covariate"]) == {"load": standardised([250, 900, 1200, 35000] * 3)}


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("others", [{}, {"subject": [f"1.{row}" for row in range(12)]}], ids=["alone", "ids"])
def test_a_comma_that_could_be_either_is_refused_by_name(study, use, others):
    message = r"column 'load', sample 's2': '1,200' is ambiguous.*`tables.decimal`"
    with pytest.raises(InputError, match=message):
        study({"load": LOADS} | others, USES[use])


@pytest.mark.parametrize(
    ("cells", "decimal", "numbers"),
    [
        (["1,200", "0,5"], None, [1.2, 0.5]),
        (["1,200", "3"], ",", [1.2, 3]),
        (["1,200", "1,000,000"], None, [1200, 1e6]),
        (["1.200", "3"], None, [1.2, 3]),
        (["1.200,5", "n.d.", "?"], None, [1200.5, nan, nan]),
    ],
)
def test_a_columns_numbers(tmp_path, cells, decimal, numbers):
    column = read_sheet(write_sheet(tmp_path, load=cells), Columns(), decimal).column("load")
    assert column.numeric
    assert_array_equal(column.numbers, numbers)


@pytest.mark.parametrize(
    ("cell", "at", "label"),
    [
        *[(">89", 60, "high"), (">89", 89, "high"), ("≥89", 89, "high"), (">89", 90, None)],
        *[("<5", 5, "low"), ("<5", 4, None), ("≤5", 5, None), ("<=5", 5.5, "low"), ("<LOD", 1, "low")],
        *[("<-2.5", -2.5, "low"), ("<-2.5", -3, None)],
    ],
)
def test_a_limit_is_labelled_only_where_its_side_is_known(study, cell, at, label):
    sheet, analysis = {"x": [cell, "-100", "100"]}, {"threshold": {"column": "x", "at": at}}
    if label:
        assert design(study(sheet, analysis), "label") == [label, "low", "high"]
    else:
        with pytest.raises(InputError, match=f"sample 's0': '{cell}' could lie on either side of {at}"):
            study(sheet, analysis)


@pytest.mark.parametrize(
    ("cell", "wanted", "kept"),
    [
        *[(">89", {"min": 18}, True), (">89", {"max": 89}, False), (">89", {"max": 95}, None)],
        *[("≥89", {"max": 89}, None), ("<18", {"min": 18}, False), ("<18", {"min": 0, "max": 65}, True)],
        *[("<18", {"min": 5}, None), ("", {"min": 0}, False)],
    ],
)
def test_a_limit_is_in_a_range_only_where_all_of_it_is(study, cell, wanted, kept):
    sheet, analysis = {"age": [cell, "40", "50"]}, {"subset": {"age": wanted}}
    if kept is None:
        with pytest.raises(InputError, match=f"sample 's0': '{cell}' could lie on either side"):
            study(sheet, analysis)
    else:
        assert design(study(sheet, analysis), "sample") == ["s0"] * kept + ["s1", "s2"]


def test_a_row_with_only_a_limit_is_merged_with_no_other(study):
    loaded = study({"day": ["30", ">30", "30.5", ""]}, {"merge_by": "day", "merge_width": 1})
    assert design(loaded, "merge_key") == ["30", "", "30", ""]


def test_one_limit_leaves_a_covariate_a_number_for_the_model_the_audit_and_the_cohort_table(study):
    loaded, ages = study({"age": AGES}, with_covariate("age")), [*range(40, 79), 89]
    assert covariate_features(loaded) == {"age": standardised(ages)}
    cohort = cohort_of(loaded)
    (factor,) = sheet_factors(cohort.data.sheet_columns, cohort.data.design, ())
    assert factor.values.tolist() == described_rows(cohort)[1]["age"].tolist() == ages


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["about 40", *AGES[1:]], "sample 's0': 'about 40' is not a number"),
        (["adult"] * 25 + AGES[25:], "sample 's0': 'adult' is not a number"),
        (["#DIV/0!", *AGES[1:8]], "sample 's0': '#DIV/0!' is not a number"),
        ([f"{age} y" for age in AGES], "'age' is text, with 40 values in 40 samples"),
    ],
)
def test_words_among_a_covariates_numbers_are_refused_and_not_made_categories(study, cells, message):
    with pytest.raises(InputError, match=message):
        study({"age": cells}, with_covariate("age"))


def test_stages_are_categories_though_most_are_numbers(study):
    loaded = study({"stage": ["1", "2", "3", "3b"] * 3}, with_covariate("stage"))
    assert list(covariate_features(loaded)) == ["stage=1", "stage=2", "stage=3", "stage=3b"]


@pytest.mark.parametrize("name", ["group", "stratum", "merge_key"])
def test_a_covariate_named_like_a_column_of_the_design_is_the_users(study, name):
    features = covariate_features(study({name: list("xxyy") * 3}, with_covariate(name)))
    assert {name: values.tolist() for name, values in features.items()} == {
        f"{name}=x": [1, 1, 0, 0] * 3,
        f"{name}=y": [0, 0, 1, 1] * 3,
    }


@pytest.mark.parametrize(
    ("name", "analysis", "config"),
    [
        ("label", {}, {}),
        ("Sample", {}, {}),
        ("patient", {}, {}),
        ("ward", {"label": "Ward"}, {}),
        ("ward", {}, {"columns": {"label": "ward"}}),
        ("age", {"threshold": {"column": "age", "at": 45}}, {}),
    ],
)
def test_ids_and_the_labels_source_cannot_be_covariates(study, name, analysis, config):
    sheet = {"patient": list("abcdefghijkl"), "ward": list("xxyy") * 3, "age": AGES[:12]}
    with pytest.raises(InputError, match=f"the column '{name}' identifies the samples or gives their labels"):
        study(sheet, analysis | with_covariate(name), **config)


@pytest.mark.parametrize(
    ("control", "case"),
    [
        *[
            (name, "MS")
            for name in ("healthy_control", "Healthy-Control", "healthy control", "healthyControl")
        ],
        *[("RA_control", "RA"), ("HC1", "abnormal"), ("normal", "abnormal"), ("ctrl.2", "uncontrolled")],
        *[("-", "+"), ("neg", "pos"), ("0", "1"), ("0", "0.5"), ("No", "Yes"), ("control", "RA - treated")],
        *[("healthy", name) for name in ("triple-negative", "non-healthy", "RF_negative_RA", "stage_0")],
        *[("N", "Y"), ("0.0", "1.0"), ("benign", "malignant"), ("HIV_negative", "HIV_positive")],
        *[("non-MS", "MS"), ("no_relapse", "relapse"), ("nonresponder", "responder")],
    ],
)
@pytest.mark.parametrize("controls", [4, 8])
def test_the_positive_class_is_never_the_controls(study, control, case, controls):
    labels = [control] * controls + [case] * (12 - controls)
    loaded = study({"label": labels})
    assert design(loaded, "label") == labels
    assert cohort_of(loaded).outcome.positive == case
    assert reference_class(pd.Series(labels), None) == control


@pytest.mark.parametrize("word", ["missing", "NULL", "?", "n/a", "NaN", "-", ".", "Not collected", "#N/A"])
def test_a_missing_word_is_missing_in_labels_covariates_batches_and_tables(study, tmp_path, word):
    sheet = {
        "label": [word, *["case", "control"] * 4],
        "sex": ["F", word, *"FMMFFMM"],
        "age": ["30", word, *AGES[:7]],
        "batch": ["a", word, *"aabbaab"],
    }
    loaded = study(sheet, with_covariate("sex"))
    assert design(loaded, "label") == ["case", "control"] * 4 and design(loaded, "batch")[0] == ""
    assert list(covariate_features(loaded)) == ["sex=F", "sex=M"]
    assert loaded.sheet.column("age").numeric and np.isnan(loaded.sheet.column("age").numbers[1])
    table = read(saved(tmp_path, f"sample\tu\tv\nA\t1\t{word}\nB\t2\t3\n"), "analytes", "AB")
    assert_array_equal(table.values, [[1, nan], [2, 3]])


@pytest.mark.parametrize("name", ["plate", "Plate", "batch"])
def test_subgroups_are_found_by_a_reserved_columns_header_or_role(study, tmp_path, name):
    loaded = study({"plate": ["p1"] * 8 + ["p2"] * 4}, {"subgroups": [name]}, columns={"batch": "plate"})
    cohort, analysis = cohort_of(loaded), loaded.analyses["main"]
    learner = Learner(ModelSpec(kind="analytes", model="logistic", positive="case"))
    predictions = cross_validate(learner, cohort.data, cohort.folds[:5]).assign(model="logistic")
    with Section(tmp_path / "section", "performance") as part:
        show_subgroups(part, predictions, cohort, analysis)
    scores = read_tsv(tmp_path / "section/scores_by_subgroup_1.tsv")
    assert scores[["subgroup", "samples"]].to_numpy().tolist() == [["p1", 8], ["p2", 4]]


@pytest.mark.parametrize(
    "analysis",
    [
        {"subgroups": ["plat"]},
        {"subset": {"plat": "p1"}},
        {"merge_by": "plat"},
        {"validation": {"stratify_by": "plat"}},
        with_covariate("plat"),
    ],
)
def test_an_unknown_column_is_refused_wherever_it_is_named(study, analysis):
    with pytest.raises(InputError, match=r"no column 'plat'\. Did you mean 'plate'"):
        study({"plate": ["p1", "p2"] * 4}, analysis)


def test_a_dataset_has_no_empty_stand_in_for_an_unknown_column(study):
    with pytest.raises(InputError, match="no column 'plat'"):
        cohort_of(study({"plate": ["p1", "p2"] * 4})).data.sheet_column("plat")


@st.composite
def written_numbers(draw):
    """A cell written with a decimal point, the value that it stands for, and its kind of limit."""
    number = draw(st.integers(-(10**7), 10**7)) / 10 ** draw(st.integers(0, 4))
    form = draw(st.sampled_from(["{:.0f}", "{:.3f}", "{:,.0f}", "{:,.2f}", "{:_.1f}", "{:+.1f}", "{:.4e}"]))
    text = form.format(number)
    value = float(text.replace(",", ""))
    sign, mark = draw(
        st.sampled_from([("", 0), ("", 0), ("<", BELOW), ("≤ ", BELOW), (">", ABOVE), (">=", ABOVE)])
    )
    text = text.replace("_", " ").replace("-", draw(st.sampled_from("-\N{MINUS SIGN}")))
    unit = draw(st.sampled_from(["", "", "%"]))
    return sign + text + unit, min(value, value / 2) if mark == BELOW else value, mark


WORDS = st.sampled_from([("NA", nan, 0), ("n.d.", nan, 0), ("missing", nan, 0), ("<LOD", 0, BELOW)])


@settings(max_examples=200)
@given(st.lists(written_numbers() | WORDS, min_size=1, max_size=5), st.sampled_from(".,"), st.booleans())
def test_a_sheet_and_a_table_read_a_number_alike(tmp_path_factory, written, mark, stated):
    cells, values, limits = zip(*written, strict=True)
    swap = str.maketrans(".,", ",." if mark == "," else ".,")
    # Unless the mark is stated, another column shows it.
    rows = [
        f"s{row}\t{cell if cell == 'n.d.' else cell.translate(swap)}\t{'7' if stated else f'7{mark}5'}\n"
        for row, cell in enumerate(cells)
    ]
    path = saved(tmp_path_factory.getbasetemp(), "sample\tx\ty\n" + "".join(rows), "both.tsv")
    sheet = read_sheet(path, Columns(), mark if stated else None)
    table = read(path, "analytes", sheet.ids.tolist(), decimal=mark if stated else None)
    column = sheet.column("x")
    assert_array_equal(column.numbers, values)
    assert_array_equal(table.values[:, 0], np.float32(values))
    assert column.marks.tolist() == list(limits)
    counts = [table.notes[key].get("x", 0) for key in ("below_limit", "above_limit")]
    assert counts == [limits.count(BELOW), limits.count(ABOVE)]


def test_an_nf_core_sheet_gives_its_first_mates(tmp_path):
    (tmp_path / "samples.csv").write_text("sample,fastq_1,fastq_2\nS1,a_1.fq.gz,a_2.fq.gz\nS2,b.fq.gz\n")
    samples = read_sheet(tmp_path / "samples.csv", Columns()).samples
    assert [sample.reads for sample in samples] == [(tmp_path / "a_1.fq.gz",), (tmp_path / "b.fq.gz",)]
