import numpy as np
import pandas as pd
import pytest
from cohorts import cohort, learner, with_columns, write_study
from helpers import read_tsv
from in_process import validate

from bloodmark.audit.audit import Audit
from bloodmark.audit.checks import clinical_value
from bloodmark.display.section import Section
from bloodmark.settings.loading import validated
from bloodmark.settings.study import StudyConfig
from bloodmark.study.study import load_study
from bloodmark.validation.cross_validation import run_folds
from bloodmark.validation.metrics import Scorer
from bloodmark.validation.outcome import Outcome
from bloodmark.validation.splits import Fold
from bloodmark.validation.steps import score


@pytest.mark.parametrize("model", ["auto", "logistic"])
def test_the_threshold_gives_about_90_specificity_in_new_samples(model):
    """With so many features, a threshold from the model's fit to its own controls would give far less."""
    fold, reached = Fold(1, 1, np.arange(60), np.arange(60, 460)), []
    for seed in range(8):
        [(table, _)] = run_folds(
            learner(model), cohort(460, features=150, effect=0.8, seed=seed), [fold], cutoffs=True
        )
        reached.append(Scorer(Outcome(["a", "b"], "b"), 1).values(table)["achieved_specificity"])
    assert np.mean(reached) == pytest.approx(0.9, abs=0.05)


def test_each_row_is_called_at_its_own_folds_threshold():
    table = pd.DataFrame(
        {
            "label": [*"bbbaab", *"ab"],
            "p_b": [0.9, 0.5, 0.5, 0.5, 0.3, 0.4, 0.9, 0.1],
            "cutoff_b": [0.6, 0.6, 0.4, 0.4, 0.4, 0.4, np.nan, np.nan],
        }
    )
    table = table.assign(p_a=1 - table["p_b"], repeat=1, group=range(8), predicted="a")
    scores = Scorer(Outcome(["a", "b"], "b"), 1).values(table)
    assert (scores["sensitivity_at_90_specificity"], scores["achieved_specificity"]) == (0.5, 0.5)


def audited(data, folder, clinical):
    given = validate(data, folder, ["logistic"], positive="b").given
    score(
        given["matrix"], given["design"], given["records"], folder / "scores", ["logistic"], given["owners"]
    )
    with Section(folder / "part", "audit") as part:
        findings = list(
            clinical_value.check(Audit(**given, scores=folder / "scores", audit={"clinical": clinical}), part)
        )
    return findings, read_tsv(folder / "part/clinical_gain.tsv").set_index("model")


def test_markers_that_only_reflect_a_clinical_column_add_nothing_to_it(tmp_path):
    data = cohort(200, features=8, effect=0.8)
    data = with_columns(data, crp=data.values[:, :5].sum(axis=1))
    [(level, message)], gains = audited(data, tmp_path, ["crp"])
    assert level == "caution" and "do not clearly add to crp" in message
    assert gains["auroc"].min() > 0.8 and gains["gain"].abs().max() < 0.04


def test_independent_markers_add_to_a_clinical_column_that_is_as_good_alone(tmp_path):
    data = cohort(300, features=8, effect=0.55)
    data = with_columns(
        data, crp=np.random.default_rng(1).normal(size=300) + 1.2 * (data.column("label") == "b")
    )
    [(level, _)], gains = audited(data, tmp_path, ["crp"])
    assert level == "ok" and gains["ci_low"].iloc[0] < 0 < gains["ci_low"].iloc[1]
    assert set(read_tsv(tmp_path / "part/decision_curves.tsv")["model"]) == {
        *gains.index,
        "clinical columns alone",
    }


def test_age_and_sex_are_the_default_and_a_useless_model_counts_as_chance(tmp_path):
    data = with_columns(cohort(40, effect=2), Age=np.arange(40) // 2, weight=np.arange(40) % 2)
    findings, gains = audited(data, tmp_path, [])
    assert findings == [] and gains["clinical_auroc"].tolist() == [0.5]


@pytest.mark.parametrize(
    ("column", "problem"), [("label", "Remove it from `audit.clinical`"), ("agee", "Did you mean 'age'")]
)
def test_clinical_columns_are_checked_before_any_work(column, problem, tmp_path):
    _, samples, _, table, _, kind = write_study(with_columns(cohort(20), age=range(20)), tmp_path)
    config = {"samples": samples, "table": table, "kind": kind, "audit": {"clinical": column}}
    assert problem in load_study(validated(StudyConfig, config)).label_error
