"""Cross-validating the MLP with selection and SMOTE, against the same steps in a plain script."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import SelectFromModel
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_predict
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from benchmarks.timing import Result, timed
from bloodmark.dataset import Dataset
from bloodmark.models.splitting import Split, grouped_folds
from bloodmark.simulate.tables import correlated_noise, plant
from bloodmark.study.model_spec import ModelSpec
from bloodmark.validation.cross_validation import fit_model
from bloodmark.validation.learner import Learner


def ours(data: Dataset, folds: list[Split]) -> np.ndarray:
    model = {"model": "mlp", "select": "linear_svm", "oversample": "smote"}
    learner = Learner(ModelSpec.model_validate({"kind": "counts", "model": model}))
    probabilities = np.zeros((len(data), 3))
    for train, test in folds:
        fitted = fit_model(learner, data.take(train))
        probabilities[test] = fitted.classify(fitted.preprocessor.transform(data.take(test)))[0]
    return probabilities


def plain_script(data: Dataset, folds: list[Split]) -> np.ndarray:
    logs = np.log2(1 + 1e6 * data.values / data.values.sum(axis=1, keepdims=True))
    network = MLPClassifier((32, 32), solver="lbfgs", alpha=1, random_state=1)
    steps = make_pipeline(StandardScaler(), SelectFromModel(LinearSVC()), SMOTE(random_state=1), network)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return cross_val_predict(steps, logs, data.column("label"), cv=folds, method="predict_proba")


def run(scratch: Path, large: bool) -> Iterator[Result]:
    rows, features = (240, 10_000) if large else (48, 1287)
    rng = np.random.default_rng(0)
    labels = np.resize(list("aaabbc"), rows)
    logs = correlated_noise(rng, rows, features, 4, 0.5)
    plant(logs, labels == "a", range(0, 160, 4), 1.2)
    plant(logs, labels == "b", range(160, 320, 4), 1.2)
    counts = rng.poisson(np.exp(rng.uniform(2, 7, features) + logs / 2)).astype(np.float32)
    ids = np.arange(rows).astype(str)
    sheet = pd.DataFrame({"label": labels, "group": ids})
    data = Dataset("counts", counts, np.arange(features).astype(str), ids, sheet=sheet)
    folds = grouped_folds(labels, None, 5, 0)
    ours(data, folds[:1])  # its imports are not timed, as the script's are not

    answers: list[np.ndarray] = []
    own, plain = (
        timed(lambda: answers.append(ours(data, folds))),
        timed(lambda: answers.append(plain_script(data, folds))),
    )
    aurocs = [roc_auc_score(labels, answer, multi_class="ovr") for answer in answers]
    yield Result(
        f"MLP with linear-SVM selection and SMOTE, 5 folds, {rows} x {features:,}",
        own,
        "the same steps in an imbalanced-learn pipeline",
        plain,
        "AUROC {:.2f} against {:.2f}.".format(*aurocs),
    )
