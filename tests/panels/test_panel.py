import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from cohorts import cohort, learner
from every_model import as_genotypes
from saved_models import train
from sklearn.linear_model import Ridge
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.estimator_checks import check_estimator
from table_files import read

from bloodmark.errors import InputError
from bloodmark.model_file.final import fit_for_use
from bloodmark.model_file.storage import load_saved
from bloodmark.models.panel.classifier import PENALTY, PanelClassifier, forward_path
from bloodmark.panels.formula import formula_table, formula_text
from bloodmark.panels.section import scores_by_size
from bloodmark.prediction import predict
from bloodmark.recalibration import recalibrate
from bloodmark.settings.analysis import ValidationSettings
from bloodmark.validation.cohort import Cohort
from bloodmark.validation.cross_validation import cross_validate
from bloodmark.validation.outcome import Outcome
from bloodmark.validation.splits import make_folds

OUTCOME = Outcome(["a", "b"], "b")


def cohort_of(data, repeats=1):
    return Cohort(
        data, None, make_folds(data.sheet, ValidationSettings(repeats=repeats), 0), OUTCOME, 1, [], []
    )


def auroc(model, data, repeats=1):
    own = cohort_of(data, repeats)
    return own.scorer.values(cross_validate(model, data, own.folds))["auroc"]


def by_hand(text, row):
    """Each class's score, by following the printed formula of one sample."""

    def value(term):
        with np.errstate(divide="ignore"):
            term = re.sub(r"\[(.+?)\]", lambda name: repr(float(row[name[1]])), term)
            return eval(term, {"log2": np.log2, "max": max, "reference": reference})

    reference, blocks = None, text.split("\n\n")
    if text.startswith("reference"):
        reference = np.mean([value(line.strip()) for line in blocks.pop(0).splitlines()[1:]])
    lines = re.findall(r"(m\d+) = (.+), held between (\S+) and (\S+)", blocks[0])
    markers = {name: np.clip(value(term), float(low), float(high)) for name, term, low, high in lines}
    return [eval(" ".join(block.partition(" = ")[2].split()), markers) for block in blocks[1:-1]]


def files(folder, values, labels=None):
    folder.mkdir(exist_ok=True)
    values.rename_axis("sample").to_csv(folder / "table.csv")
    sheet = pd.DataFrame({"sample": values.index} | ({} if labels is None else {"label": list(labels)}))
    sheet.to_csv(folder / "samples.csv", index=False)
    return {"samples": str(folder / "samples.csv"), "table": str(folder / "table.csv")}


def frame(data):
    return pd.DataFrame(data.values, data.samples, data.features)


def test_scikit_learns_checks():
    check_estimator(PanelClassifier(), on_skip=None)


def test_each_size_has_scikit_learns_ridge_weights_and_adds_the_best_marker():
    rng = np.random.default_rng(0)
    Z, codes = rng.normal(size=(50, 12)) + rng.normal(size=(50, 1)), rng.choice(3, 50, p=[0.2, 0.3, 0.5])
    path, targets = forward_path(Z, np.ones(Z.shape, bool), codes, 4), np.eye(3)[codes] - 1 / 3
    weights = compute_sample_weight("balanced", codes)

    def fitted(columns):
        peer = Ridge(PENALTY * len(Z)).fit(Z[:, columns], targets, weights)
        errors = ((peer.predict(Z[:, columns]) - targets) ** 2).sum(axis=1)
        return weights @ errors + peer.alpha * (peer.coef_**2).sum(), peer.coef_.T

    for size in range(1, 5):
        *before, added = path.order[:size]
        assert path.weights[size - 1, :size] == pytest.approx(fitted([*before, added])[1])
        assert added == min(set(range(12)) - set(before), key=lambda column: fitted([*before, column])[0])


def test_it_takes_the_fewest_markers_that_keep_the_score():
    data = cohort(100, features=500, effect=1.5)
    model = fit_for_use(learner("panel"), data)[0]
    assert 2 <= len(model.names()) <= 5 and set(model.names()) <= {f"f{column}" for column in range(5)}
    curve = scores_by_size(learner("panel").spec, cohort_of(data)).set_index("markers")["value"]
    assert curve[5] > max(0.95, curve[1] + 0.05)
    assert curve[3] == auroc(learner("panel", params={"size": 3}), data)


def test_noise_scores_at_chance_though_the_panel_is_the_best_of_many():
    cohorts = [cohort(40, visits=2, features=1000, subject_sd=3, seed=seed) for seed in range(4)]
    assert np.mean([auroc(learner("panel"), data) for data in cohorts]) == pytest.approx(0.5, abs=0.12)


@pytest.mark.parametrize("classes", [("a", "b"), ("a", "b", "c")])
@pytest.mark.parametrize("kind", ["counts", "ct", "microarray", "analytes"])
def test_the_printed_formula_gives_the_probabilities_from_its_own_columns(kind, classes, tmp_path):
    data = cohort(60, effect=1, classes=classes, kind="counts")
    values = frame(data) ** (3 if kind == "analytes" else 1) * np.random.default_rng(0).uniform(1, 4, (60, 1))
    values = 35 - np.log2(values) if kind == "ct" else values
    models = [{"model": "panel", "params": {"size": 3}}]
    given = files(tmp_path, values[:45], data.column("label")[:45])
    model = train(tmp_path, **given, kind=kind, models=models).model
    table = formula_table(model).drop_duplicates("feature")
    assert table["role"].tolist() == ["marker"] * 3 + ["normaliser"] * 3 * (kind != "analytes")
    new = values[45:][table["feature"][::-1]]
    predicted = predict(tmp_path / "model", **files(tmp_path / "new", new)).table
    odds = np.exp([by_hand(formula_text(model), row) for _, row in new.iterrows()])
    stated = odds / (1 + odds) if len(classes) == 2 else odds / odds.sum(axis=1, keepdims=True)
    columns = [f"p_{label}" for label in model.outcome.scored_classes]
    assert predicted[columns].to_numpy() == pytest.approx(stated, abs=1e-3)
    if len(classes) == 2:
        cut_off = float(re.search(r"is above (\S+)\.$", formula_text(model))[1])
        assert (predicted["predicted"] == model.positive).tolist() == (stated[:, 0] > cut_off).tolist()
    with pytest.raises(InputError, match=r"It lacks 'f\d+'"):
        predict(tmp_path / "model", **files(tmp_path / "new", new.iloc[:, 1:]))


def test_a_panel_of_alleles_needs_only_their_loci():
    data = as_genotypes(cohort(120))
    model = fit_for_use(learner("panel", "genotypes", params={"size": 1}), data)[0]
    own = np.strings.startswith(data.features, model.names()[0].partition("*")[0])
    assert 0 < own.sum() < len(own)
    assert model.predict(replace(data, values=data.values[:, own], features=data.features[own])).equals(
        model.predict(data)
    )


@pytest.fixture(scope="module")
def ibd(data):
    folder = data / "tables/mirna_ibd_germany"
    sheet = pd.read_csv(folder / "samples.tsv", sep="\t", dtype=str)
    labels = np.where(sheet["label"] == "HC", "a", "b")
    design = cohort(len(sheet)).sheet.assign(sample=sheet["sample"], label=labels)
    return replace(read(folder / "matrix.tsv.gz", "counts", sheet["sample"]), sheet=design)


def test_eight_markers_keep_autos_score_in_a_real_cohort(ibd):
    assert (
        auroc(learner("panel", "counts", params={"size": 8}), ibd)
        > auroc(learner("auto", "counts"), ibd) - 0.05
    )


def test_depth_cancels_and_a_failed_assay_is_flagged(ibd, tmp_path):
    given = files(tmp_path, frame(ibd), ibd.column("label"))
    model = train(tmp_path, **given, kind="counts", models=[{"model": "panel", "params": {"size": 8}}]).model
    own = frame(ibd)[model.names()].copy()
    own.iloc[0, :2] = own.iloc[1, -1] = own.iloc[2, -3:] = 0
    plain, deeper = (
        predict(tmp_path / "model", **files(tmp_path / "new", own * times)).table for times in (1, 10)
    )
    assert deeper["p_b"].to_numpy() == pytest.approx(plain["p_b"], abs=1e-5)
    assert deeper["predicted"].equals(plain["predicted"])
    assert plain["unlike_training"][2] and plain["unlike_training"].mean() < 0.03


@pytest.mark.parametrize("local_classes", [["a", "b"], ["a"]], ids=["both classes", "controls alone"])
def test_a_panel_from_sequencing_is_recalibrated_to_ct_values(ibd, tmp_path, local_classes):
    """The Ct values are simulated from real counts, with an offset for each assay and each sample."""
    rng, counts, labels = np.random.default_rng(0), frame(ibd), ibd.column("label")
    trained, rest = np.split(rng.permutation(len(ibd)), [140])
    models = [{"model": "panel", "params": {"size": 8}}]
    given = files(tmp_path, counts.iloc[trained], labels[trained])
    own = counts[train(tmp_path, **given, kind="counts", models=models).model.names()]
    offsets = (
        rng.uniform(-3, 3, own.shape[1]) + rng.normal(0, 1, (len(own), 1)) + rng.normal(0, 0.15, own.shape)
    )
    cycles = (33 - np.log2(own.clip(0.5)) + offsets).clip(5).mask(own == 0, "Undetermined")
    local = rest[np.isin(labels[rest], local_classes)][: 10 * len(local_classes)]
    tested = files(
        tmp_path / "tested", cycles.iloc[np.setdiff1d(rest, local)], labels[np.setdiff1d(rest, local)]
    )
    with pytest.raises(InputError, match="recalibrate --kind ct"):
        predict(tmp_path / "model", **tested, settings={"kind": "ct"})
    sheet = files(tmp_path / "local", cycles.iloc[local], labels[local])
    account = recalibrate(tmp_path / "model", out=tmp_path / "qpcr", **sheet, settings={"kind": "ct"})
    result = predict(tmp_path / "qpcr", **tested)
    scores = result.metrics.set_index("metric")["value"]
    assert scores["auroc"] > 0.9 and scores["balanced_accuracy"] > 0.8
    assert result.table["unlike_training"].mean() < 0.1
    text, row = formula_text(load_saved(tmp_path / "qpcr").model), result.table.iloc[0]
    [score] = by_hand(text, cycles.loc[row["sample"]].replace("Undetermined", np.inf).clip(upper=99))
    assert text in account and row["p_a"] == pytest.approx(1 / (1 + np.exp(-score)), abs=1e-3)
