"""What a cohort's genotypes show by counting alone: who carries what, and who cannot be told apart."""

import numpy as np
import pandas as pd

from bloodmark.dataset import Dataset
from bloodmark.io.alleles import UNTYPED_SUFFIX
from bloodmark.models.genotype.encodings import ENCODINGS, NO_LEVEL, GenotypeEncoder
from bloodmark.preprocess.allele_doses import AlleleDoses
from bloodmark.report.trees.rules import risk


def one_row_per_person(data: Dataset) -> Dataset:
    people = pd.DataFrame({name: data.column(name) for name in ("subject", "label")})
    return data.take(np.flatnonzero(~people.duplicated()))


def class_counts(
    chosen: np.ndarray, typed: np.ndarray, labels: np.ndarray, positive: str | None
) -> dict[str, float]:
    """How many of each class are chosen, of how many typed, and R where there is a positive class."""
    classes, codes = np.unique(labels, return_inverse=True)
    counts, totals = (np.bincount(codes[mask], minlength=len(classes)) for mask in (chosen, typed))
    row: dict[str, float] = {}
    for name, count, total in zip(classes, counts, totals, strict=True):
        row |= {f"n_{name}": count, f"typed_{name}": total}
    if positive is not None:
        row["R"] = risk(counts, totals, classes.tolist().index(positive)) if totals.all() else np.nan
    return row


def carrier_table(data: Dataset, positive: str | None) -> pd.DataFrame:
    """Each allele and KIR gene with its carriers, those whose share differs most between classes first."""
    coding = AlleleDoses()
    doses, labels = coding.fit_transform(data), data.column("label")
    rows = []
    for locus, index in coding.columns_.items():
        typed = doses[:, index[""]] < (2 if locus in coding.depths_ else 1)
        rows += [
            {"allele": coding.names_[column]} | class_counts(doses[:, column] > 0, typed, labels, positive)
            for allele, column in index.items()
            if allele
        ]
    table = pd.DataFrame(rows)
    shares = table.filter(regex="^n_").to_numpy() / table.filter(regex="^typed_").replace(0, np.nan)
    return table.iloc[np.argsort((shares.min(axis=1) - shares.max(axis=1)).to_numpy(), kind="stable")]


def encoding_sizes(data: Dataset) -> pd.DataFrame:
    """The features that each encoding makes of these people, KIR genes included, and their distinct values."""
    coding = AlleleDoses()
    doses = coding.fit_transform(data)
    encoder = GenotypeEncoder(ENCODINGS, doses, coding.names_.tolist())
    rows = []
    for number, (encoding, encoded) in enumerate(encoder.transform(doses).items(), start=1):
        levels = encoder.levels[encoding]
        used = np.setdiff1d(encoded, [NO_LEVEL, *levels.starts])
        variables = np.searchsorted(levels.starts, used, side="right") - 1
        categorical = levels.categorical[variables]
        rows.append(
            (number, encoding, len(set(variables[categorical])), categorical.sum(), (~categorical).sum())
        )
    return pd.DataFrame(
        rows, columns=["number", "encoding", "categorical_features", "categories", "binary_features"]
    )


def shared_genotypes(data: Dataset) -> pd.DataFrame:
    """Genotypes that people of different classes share, with each class's count."""
    coding = AlleleDoses()
    doses, labels = coding.fit_transform(data), data.column("label")
    distinct, genotype = np.unique(doses, axis=0, return_inverse=True)
    counts = pd.crosstab(genotype, labels)
    counts = counts[(counts > 0).sum(axis=1) > 1].add_prefix("n_").rename_axis(columns=None)
    names = np.char.replace(coding.names_, UNTYPED_SUFFIX, "*?")
    described = [" ".join(np.repeat(names, distinct[row].astype(int))) for row in counts.index]
    return counts.assign(genotype=described)[["genotype", *counts.columns]].reset_index(drop=True)


def forced_errors(shared: pd.DataFrame, sizes: dict[str, int]) -> tuple[int, dict[str, int]]:
    """The fewest errors that any model must make; and each class's errors at the best balanced accuracy."""
    counts = shared[[f"n_{name}" for name in sizes]].to_numpy(dtype=int)
    called = np.eye(len(sizes), dtype=bool)[(counts / list(sizes.values())).argmax(axis=1)]
    missed = np.where(called, 0, counts).sum(axis=0)
    return int(counts.sum() - counts.max(axis=1).sum()), dict(zip(sizes, missed.tolist(), strict=True))
