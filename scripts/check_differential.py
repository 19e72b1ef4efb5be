"""Do the differential tests keep their false discovery rate, and a paired test's power? On simulated cohorts.

Exits non-zero if over 8% of a design's null cohorts have any feature at an FDR of 5%, or if a paired design finds
fewer planted changes than a paired t-test.
"""

import argparse
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import false_discovery_control, ttest_rel

from bloodmark.dataset import Dataset
from bloodmark.differential.analysis import differential_abundance
from bloodmark.differential.table import SIGNIFICANT
from bloodmark.io.column import Column
from bloodmark.settings.tables import PreprocessSettings
from bloodmark.validation.outcome import Outcome

FEATURES, PLANTED, LOCI = 300, 30, 4
MAX_WITH_FINDINGS = 0.08
CLASSES = np.array(["control", "case", "other"])
Rng = np.random.Generator


def sheet_of(subjects: np.ndarray, classes: np.ndarray, **columns: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({"group": subjects, "label": CLASSES[classes]} | columns)


def independent(rng: Rng, size: int = 30, classes: int = 2) -> pd.DataFrame:
    return sheet_of(np.arange(size), np.arange(size) % classes)


def repeated(rng: Rng) -> pd.DataFrame:
    subjects = np.repeat(np.arange(24), 4)
    return sheet_of(subjects, subjects % 2)


def unevenly_repeated(rng: Rng) -> pd.DataFrame:
    """30 cases with up to 8 visits, and 10 controls with one."""
    subjects = np.repeat(np.arange(40), [*rng.integers(1, 9, 30), *[1] * 10])
    return sheet_of(subjects, (subjects < 30).astype(int))


def confounded(rng: Rng) -> pd.DataFrame:
    """The cases are older, and mostly in one batch."""
    case = np.arange(60) % 2
    return sheet_of(
        np.arange(60), case, age=rng.normal(50 + 12 * case, 10), batch=rng.binomial(2, 0.3 + 0.4 * case)
    )


def paired(rng: Rng, subjects: int = 12) -> pd.DataFrame:
    return sheet_of(np.arange(2 * subjects) // 2, np.arange(2 * subjects) % 2)


def partly_paired(rng: Rng) -> pd.DataFrame:
    """8 subjects in both classes, and 16 in one."""
    return sheet_of(np.r_[np.arange(16) // 2, 8:24], np.arange(32) % 2)


DESIGNS: dict[str, Callable[[Rng], pd.DataFrame]] = {
    "independent": independent,
    "small": lambda rng: independent(rng, size=8),
    "three_classes": lambda rng: independent(rng, classes=3),
    "repeated": repeated,
    "unevenly_repeated": unevenly_repeated,
    "confounded": confounded,
    "paired": paired,
    "partly_paired": partly_paired,
}
# A person's genotype does not change between visits or classes.
KINDS = dict.fromkeys(["counts", "microarray", "analytes"], tuple(DESIGNS)) | {
    "genotypes": ("independent", "three_classes", "confounded")
}


def log_levels(rng: Rng, sheet: pd.DataFrame, effect: float) -> np.ndarray:
    """Features differ in their spread, and in how much of it lies between subjects: from none to nearly all."""
    between = rng.uniform(0, 0.95, FEATURES)
    values = rng.normal(size=(sheet["group"].max() + 1, FEATURES))[sheet["group"]] * np.sqrt(between)
    values += rng.normal(size=values.shape) * np.sqrt(1 - between)
    if "age" in sheet:
        values += np.outer(sheet["age"] - 50, rng.normal(0, 0.05, FEATURES))
        values += rng.normal(size=(3, FEATURES))[sheet["batch"]]
    values[:, :PLANTED] += effect * np.outer(sheet["label"] == "case", np.resize([1, -1], PLANTED))
    return values * rng.lognormal(-0.7, 0.35, FEATURES)


def genotypes(rng: Rng, sheet: pd.DataFrame) -> tuple[np.ndarray, list[str]]:
    """The commonest allele of each locus follows the batch, as it would follow ancestry."""
    chance = expit(np.asarray(sheet.get("batch", np.ones(len(sheet)))) * 1.5 - 2.5)[:, None]
    shape = len(sheet), 2 * LOCI
    alleles = np.where(rng.random(shape) < chance, 1, 1 + rng.geometric(0.25, shape))
    loci = np.repeat(["A", "B", "C", "DRB1"], 2)
    names = [f"{locus}_{1 + place % 2}" for place, locus in enumerate(loci)]
    return np.strings.add(np.strings.add(loci, "*"), np.strings.zfill(alleles.astype(str), 2)), names


def simulate(kind: str, design: str, seed: int, effect: float = 0) -> Dataset:
    rng = np.random.default_rng(seed)
    sheet, features = DESIGNS[design](rng), [f"f{number}" for number in range(FEATURES)]
    values = 2 ** (log_levels(rng, sheet, effect) + rng.uniform(3, 12, FEATURES))
    if kind == "counts":
        values = rng.poisson(values * rng.lognormal(0, 0.5, (len(sheet), 1))).astype(float)
    elif kind == "analytes":
        values[rng.random(values.shape) < 0.1] = np.nan
    elif kind == "genotypes":
        values, features = genotypes(rng, sheet)
    columns = tuple(Column.typed(name, name, sheet[name].astype(str).tolist()) for name in sheet.columns[2:])
    samples = np.arange(len(sheet)).astype(str)
    rows = sheet[["group", "label"]].astype(str).assign(sample=samples)
    return Dataset(kind, values, np.array(features), samples, sheet=rows, sheet_columns=columns)


def tests_of(data: Dataset) -> pd.DataFrame:
    outcome = Outcome(sorted(set(data.design["label"])), "case")
    adjust = [column.name for column in data.sheet_columns]
    return differential_abundance(data, outcome, PreprocessSettings(), adjust).table


def naive(data: Dataset) -> Dataset:
    """As a test would see it that knew of no subjects and no covariates."""
    return replace(data.assign(group=data.samples), sheet_columns=())


def null_rates(cohorts: list[Dataset]) -> tuple[float, float]:
    """The share of cohorts with any finding, and the share of p-values under 0.05."""
    tables = [tests_of(data) for data in cohorts]
    with_findings = np.mean([(table["fdr_all_contrasts"] <= SIGNIFICANT).any() for table in tables])
    return float(with_findings), (pd.concat(tables)["p"].dropna() < 0.05).mean()


def planted_found(kind: str, seed: int) -> tuple[int, int]:
    """In a paired design: by bloodmark, and by a paired t-test of the same log2 values, each at an FDR of 5%."""
    data = simulate(kind, "paired", seed, effect=1.2)
    outcome = Outcome(["case", "control"], "case")
    found = differential_abundance(data, outcome, PreprocessSettings())
    values, planted = found.comparison.abundances.values, found.table["feature"].isin(data.features[:PLANTED])
    fdr = false_discovery_control(ttest_rel(values[1::2], values[::2], nan_policy="omit").pvalue)
    return (found.table["fdr"][planted] <= SIGNIFICANT).sum(), (fdr[planted] <= SIGNIFICANT).sum()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=list(KINDS))
    parser.add_argument("--cohorts", type=int, default=400)
    options = parser.parse_args()
    failed = False
    for kind in options.kinds:
        for design in KINDS[kind]:
            cohorts = [simulate(kind, design, seed) for seed in range(options.cohorts)]
            with_findings, small_p = null_rates(cohorts)
            text = f"{kind}, {design}: {with_findings:.1%} of cohorts have a finding, {small_p:.1%} of p under 0.05"
            if "repeated" in design or design == "confounded":
                text += f"; ignoring the design, {null_rates(list(map(naive, cohorts[:20])))[0]:.0%} of 20 do"
            print(text, flush=True)
            failed |= with_findings > MAX_WITH_FINDINGS
        if "paired" in KINDS[kind]:
            ours, by_t_test = np.mean([planted_found(kind, seed) for seed in range(50)], axis=0)
            print(
                f"{kind}, paired: {ours:.1f} of {PLANTED} changes found, and {by_t_test:.1f} by a paired t-test"
            )
            failed |= ours < by_t_test
    return int(failed)


if __name__ == "__main__":
    raise SystemExit(main())
