"""The script that a user would write instead: read, cross-validate with scikit-learn, save a model, predict.

It makes no intervals, audit, biomarkers or report. Run: plain_study.py FOLDER KIND MODEL [predict]
"""

import gzip
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

ESTIMATORS = {
    "logistic": LogisticRegression(max_iter=2000),
    "rf": RandomForestClassifier(500),
    "extra_trees": ExtraTreesClassifier(500),
    "lda_rf": make_pipeline(LinearDiscriminantAnalysis(), RandomForestClassifier()),
    "mlp": MLPClassifier((32, 32), solver="lbfgs"),
    "tree": DecisionTreeClassifier(),
    "naive_bayes": GaussianNB(),
}


def kmers(path: Path) -> Counter[str]:
    with gzip.open(path, "rt") as lines:
        inserts = Counter(line.strip().split("TGGAATTC")[0] for row, line in enumerate(lines) if row % 4 == 1)
    counts: Counter[str] = Counter()
    for insert, copies in inserts.items():
        for start in range(len(insert) - 8):
            counts[insert[start : start + 9]] += copies
    return counts


def read_study(folder: Path, kind: str) -> tuple[np.ndarray, np.ndarray]:
    sheet = pd.read_csv(folder / "samples.tsv", sep="\t")
    if kind == "reads":
        table = pd.DataFrame(
            joblib.Parallel(2)(joblib.delayed(kmers)(folder / name) for name in sheet["reads"])
        )
        table = table.dropna(axis=1, thresh=len(table) // 2).fillna(0)
    else:
        table = pd.read_csv(folder / "table.tsv.gz", sep="\t", index_col=0)
        table = pd.get_dummies(table) if kind == "genotypes" else table.T
    values = table.to_numpy(dtype=np.float32)
    if kind in ("reads", "counts"):
        values = np.log2(1 + values / values.sum(axis=1, keepdims=True) * 1e6)
    return values, sheet["label"].to_numpy(dtype=str)


def pipeline(model: str) -> Any:
    return make_pipeline(StandardScaler(), ESTIMATORS[model])


def main(folder: Path, kind: str, model: str, action: str = "validate") -> None:
    values, labels = read_study(folder, kind)
    if action == "predict":
        print(joblib.load(folder / "plain.joblib").predict_proba(values))
        return
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=5, random_state=1)
    print(cross_val_score(pipeline(model), values, labels, cv=folds, scoring="roc_auc_ovr", n_jobs=2).mean())
    joblib.dump(pipeline(model).fit(values, labels), folder / "plain.joblib")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
