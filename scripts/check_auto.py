"""Compare `auto` with other classifiers on the public classification cohorts, and print a Markdown table.

All get the same 2 x 5 folds of subjects, and bloodmark's preprocessing within each.
Run: uv run --with lightgbm --with "flaml[automl]" python scripts/check_auto.py ../shared/data/cohorts
"""

import argparse
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegressionCV
from sklearn.multiclass import OneVsRestClassifier
from threadpoolctl import threadpool_limits

from bloodmark.kinds import kind_named
from bloodmark.models.gram import row_space
from bloodmark.settings.loading import validated
from bloodmark.settings.study import StudyConfig
from bloodmark.study.study import load_study
from bloodmark.validation.cohort import build_design
from bloodmark.validation.fold_loop import PreparedFold, prepared_folds
from bloodmark.validation.learner import Learner

CONFOUNDED = "rasagiline"  # its run order gives the label away
FLAML_SECONDS = 3
TUNING = {"cv": 3, "scoring": "neg_log_loss", "class_weight": "balanced", "use_legacy_attributes": False}


def auto(fold: PreparedFold) -> np.ndarray:
    return fold.fit().classify(fold.test_matrix)[0]


def ridge(fold: PreparedFold) -> np.ndarray:
    """In the samples' own space, where the solution is the same and quicker to find."""
    space = row_space(fold.training_matrix)
    model = LogisticRegressionCV(Cs=np.logspace(-4, 1, 6), l1_ratios=[0], max_iter=500, **TUNING)
    model.fit(space.coordinates, fold.labels)
    model.coef_ = space.feature_weights(model.coef_, fold.training_matrix)
    model.n_features_in_ = fold.test_matrix.shape[1]
    return model.predict_proba(fold.test_matrix)


def lasso(fold: PreparedFold) -> np.ndarray:
    model = LogisticRegressionCV(
        Cs=np.logspace(-1.5, 0.5, 5), l1_ratios=[1], solver="liblinear", tol=1e-3, **TUNING
    )
    return predicted(OneVsRestClassifier(model), fold)


def forest(fold: PreparedFold) -> np.ndarray:
    return predicted(RandomForestClassifier(200, random_state=1), fold)


def lightgbm(fold: PreparedFold) -> np.ndarray:
    from lightgbm import LGBMClassifier

    settings = {"min_child_samples": 5, "colsample_bytree": 0.2, "num_leaves": 8, "max_bin": 31}
    return predicted(LGBMClassifier(**settings, n_jobs=1, verbose=-1, random_state=1), fold)


def flaml(fold: PreparedFold) -> np.ndarray:
    from flaml import AutoML

    search = AutoML(task="classification", time_budget=FLAML_SECONDS, n_jobs=1, verbose=0, seed=1)
    return predicted(search, fold)


def predicted(model: Any, fold: PreparedFold) -> np.ndarray:
    model.fit(fold.training_matrix, np.unique(fold.labels, return_inverse=True)[1])
    return model.predict_proba(fold.test_matrix)


MODELS: dict[str, Callable[[PreparedFold], np.ndarray]] = {
    model.__name__: model for model in (auto, ridge, lasso, forest, lightgbm, flaml)
}


def compare(folder: Path, kind: str, names: list[str]) -> Iterator[dict[str, Any]]:
    given = {"samples": folder / "samples.tsv", "table": folder / "matrix.tsv.gz", "kind": kind}
    study = load_study(validated(StudyConfig, given | {"validation": {"repeats": 2}}))
    config, analysis = study.config, study.analyses["main"]
    matrix = kind_named(kind).read(config.table, study.sheet.ids.tolist(), config.tables, config.genotypes)
    cohort = build_design(matrix, study.sheet, analysis, config.seed).cohort(matrix)
    learner = Learner(study.spec(analysis, analysis.models[0]))
    folds = list(prepared_folds(learner, cohort.data, cohort.folds))
    rows = pd.concat([fold.predict(fold.fit()) for fold in folds], ignore_index=True)
    for name in names:
        start = time.process_time()
        probabilities = np.concatenate([MODELS[name](fold) for fold in folds])
        seconds = (time.process_time() - start) / len(folds)
        rows[cohort.outcome.columns] = probabilities
        auroc = cohort.scorer.values(rows)["auroc"]
        yield {"Cohort": folder.name, "model": name, "auroc": auroc, "seconds": seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cohorts", type=Path, help="the folder that holds index.tsv")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # the other libraries' notes on convergence
    threadpool_limits(1)
    index = pd.read_csv(options.cohorts / "index.tsv", sep="\t")
    wanted = index[(index["task"] == "class") & ~index["name"].str.startswith(CONFOUNDED)]
    results = pd.DataFrame(
        row
        for name, kind in zip(wanted["name"], wanted["kind"], strict=True)
        for row in compare(options.cohorts.resolve() / name, kind, options.models)
    )
    table = results.pivot(index="Cohort", columns="model", values="auroc")[options.models]
    table.loc["Mean"] = table.mean()
    table.loc["Seconds for a fit"] = results.groupby("model")["seconds"].mean()
    print(table.to_markdown(floatfmt=".3f"))


if __name__ == "__main__":
    main()
