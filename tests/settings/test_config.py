import numpy as np
import pytest

from bloodmark.errors import InputError
from bloodmark.paths import ROOT
from bloodmark.settings.loading import gather, parse_assignments, validated
from bloodmark.settings.study import StudyConfig
from bloodmark.study.labels import sheet_columns
from bloodmark.study.study import load_study

LABELS = ["RRMS"] * 3 + ["PPMS"] * 3 + ["healthy"] * 4 + ["No"] * 2


@pytest.fixture
def study(tmp_path):
    rows = [f"s{row}\t{label}\t{20 + 5 * row},5\t{'FM'[row % 2]}" for row, label in enumerate(LABELS)]
    (tmp_path / "samples.tsv").write_text("\n".join(["sample\tlabel\tage\tgroup", *rows]))
    (tmp_path / "table.tsv").touch()

    def load(text, *assignments):
        (tmp_path / "study.yaml").write_text(f"samples: samples.tsv\ntable: table.tsv\nkind: counts\n{text}")
        config = gather([tmp_path / "study.yaml"], parse_assignments(assignments), tmp_path / "elsewhere")
        return load_study(validated(StudyConfig, config))

    return load


def labels(study, name="q"):
    return [row["label"] for row in study.rows[name]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sead: 3", "no key 'sead'. Did you mean 'seed'"),
        ("validation: {fold: 3}", "validation.*Did you mean 'folds'"),
        ("analyses: {q: {positve: MS}}", "analyses.q.*Did you mean 'positive'"),
        ("models: [logistc]", "Did you mean 'logistic'"),
        ("models: [rf, rf]", "two models are called 'rf'"),
        ("models: [lstm]", "needs reads, but this study holds counts"),
        ("reads: {k: 32}", "reads.k.*31, not 32"),
        ("models: [{model: rf, grid: {n_estimators: []}}]", "grid.n_estimators.*at least 1"),
        ("seed: [", "not valid YAML"),
        ("extends: study.yaml", "extends itself"),
    ],
)
def test_config_mistakes_are_named(study, text, message):
    with pytest.raises(InputError, match=message):
        study(text)


@pytest.mark.parametrize(
    ("analysis", "message"),
    [
        ("{}", "class 'No' is too small"),
        ("{classes: {MS: [RRMS, SPMS], control: healthy}}", "no sample has the label 'SPMS'"),
        ("{classes: {MS: RRMS, control: healthy}, positive: ms2}", "no class 'ms2'"),
        ("{subset: {label: RRMS}}", "has 1: 'RRMS'"),
        ("{models: [{model: rf, tune_threshold: true}]}", "tune_threshold needs two classes, not 4"),
        ("{label: agee}", "no column 'agee'"),
        ("{threshold: {column: group, at: 1}}", "column 'group', sample 's0': 'F' is not a number"),
    ],
)
def test_questions_that_cannot_be_asked(study, analysis, message):
    loaded = study(f"analyses: {{q: {analysis}}}")
    assert message in loaded.label_error
    assert not loaded.analyses


def test_merging_and_the_positive_class(study):
    loaded = study("analyses: {q: {classes: {MS: [rrms, PPMS], control: [healthy, No]}}}")
    assert labels(loaded) == ["MS"] * 6 + ["control"] * 6
    analysis = loaded.analyses["q"]
    assert loaded.spec(analysis, analysis.models[0]).positive == "MS"


def test_threshold_and_subset(study):
    loaded = study("analyses: {q: {threshold: {column: Age, at: 45.5}, subset: {age: {min: 25, max: 66}}}}")
    assert labels(loaded) == ["low"] * 4 + ["high"] * 5
    samples = np.array([row["sample"] for row in loaded.rows["q"]])
    columns = {column.name: column for column in sheet_columns(loaded.sheet, loaded.analyses["q"], samples)}
    assert not columns["age"].is_covariate, "the label's source must not be a covariate"
    assert columns["group"].is_covariate and columns["group"].text[0] == "M"


def test_analyses_inherit_and_override(study):
    text = "models: [rf]\nvalidation: {folds: 4}\nanalyses: {q: {label: group, validation: {repeats: 2}}}"
    analysis = study(text, "validation.scheme=holdout").analyses["q"]
    assert [model.name for model in analysis.models] == ["rf"]
    assert (analysis.validation.folds, analysis.validation.repeats, analysis.validation.scheme) == (
        4,
        2,
        "holdout",
    )


def test_paths_follow_the_file_that_names_them(study, tmp_path):
    assert study("out: here").config.out == tmp_path / "here"
    assert study("out: here", "out=there").config.out == tmp_path / "elsewhere/there"


@pytest.mark.parametrize(
    "path", [ROOT / "config/config.yaml", *sorted(ROOT.glob("config/papers/*_simulated.yaml"))], ids=str
)
def test_shipped_simulated_studies_load(path, tmp_path):
    assert load_study(validated(StudyConfig, gather([path], {}, tmp_path))).label_error is None


@pytest.mark.parametrize(
    "text",
    ["seed: 1\nseed: 2", "analyses:\n  q: {positive: RRMS}\n  q: {}", "validation: {folds: 3, folds: 4}"],
)
def test_a_key_given_twice_is_refused(study, text):
    with pytest.raises(InputError, match=r"line \d gives the key '(seed|q|folds)' again"):
        study(text)
