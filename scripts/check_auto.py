"""Compare `auto` with the better of `logistic` and `rf` on the same folds of each public cohort."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from bloodmark.dataset import Dataset
from bloodmark.settings.loading import validated
from bloodmark.settings.study import StudyConfig
from bloodmark.study.study import Study, load_study
from bloodmark.validation.cohort import build_design
from bloodmark.validation.cross_validation import cross_validate
from bloodmark.validation.learner import Learner
from bloodmark.validation.metrics import Estimate

BASELINES = ("logistic", "rf")
KINDS = {
    "reads/miseq_sop_16s": None,
    "reads/parkinson_collapsed": None,
    "tables/mirna_als_gse168714": "counts",
    "tables/mirna_ibd_germany": "counts",
    "tables/mirna_ms_fingolimod": "counts",
    "tables/array_golub_split": "microarray",
    "tables/array_ra_synovium_2studies": "microarray",
    "tables/analytes_covid_wuhan": "analytes",
    "tables/repeated_parkinson_voice": "analytes",
    "tables/hla_kir_simulated": "genotypes",
    "tables/hla_measles_response": "genotypes",
}


def load(folder: Path, kind: str | None, repeats: int, out: Path) -> tuple[Study, Dataset]:
    """The study with default settings, and the features that a run makes of it."""
    inputs = {"samples": folder / "samples.tsv"} | (
        {"table": folder / "matrix.tsv.gz", "kind": kind} if kind else {}
    )
    arguments = [f"--{key}={value}" for key, value in inputs.items()]
    command = [sys.executable, "-m", "bloodmark", "run", *arguments, "--until", "features", "--out", str(out)]
    subprocess.run([*command, "--", "--quiet", "all"], check=True, stdout=subprocess.DEVNULL)
    config = inputs | {"models": ["auto", *BASELINES], "validation": {"repeats": repeats}}
    return load_study(validated(StudyConfig, config)), Dataset.load(out / "features/matrix")


def compare(study: Study, matrix: Dataset) -> tuple[dict[str, float], Estimate]:
    """Each model's AUROC, and the difference of `auto` from the better baseline with its interval."""
    analysis, seed = study.analyses["main"], study.config.seed
    cohort = build_design(matrix, study.sheet, analysis, seed).cohort(matrix)
    predictions = {
        model.name: cross_validate(Learner(study.spec(analysis, model)), cohort.data, cohort.folds)
        for model in analysis.models
    }
    aurocs = {name: cohort.scorer.values(table)["auroc"] for name, table in predictions.items()}
    better = predictions[max(BASELINES, key=aurocs.__getitem__)]
    return aurocs, cohort.scorer.difference(predictions["auto"], better)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of test data")
    parser.add_argument("--repeats", type=int, default=2, help="of five folds (default: 2)")
    options = parser.parse_args()
    print(
        "| Cohort | `auto` | `logistic` | `rf` | Difference from the better | 95% interval |\n"
        + "| --- " * 6
        + "|"
    )
    rows = []
    for name, kind in KINDS.items():
        with tempfile.TemporaryDirectory() as out:
            aurocs, (gap, low, high) = compare(
                *load(options.data.resolve() / name, kind, options.repeats, Path(out))
            )
        rows.append([*aurocs.values(), gap])
        scores = " | ".join(f"{value:.3f}" for value in aurocs.values())
        print(f"| {Path(name).name} | {scores} | {gap:+.3f} | {low:+.3f} to {high:+.3f} |", flush=True)
    *means, gap = np.mean(rows, axis=0)
    print(f"| Mean | {' | '.join(f'{value:.3f}' for value in means)} | {gap:+.3f} | |")


if __name__ == "__main__":
    main()
