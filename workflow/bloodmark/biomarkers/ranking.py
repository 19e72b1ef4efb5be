"""Each model's biomarkers: importance and stability across folds, for features or for molecules."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, hstack

from bloodmark.biomarkers.molecules import adapter_matches, carriers, representatives
from bloodmark.validation.fold_files import FOLD

MAX_LISTED = 500
STABLE_TOP = 20
SEQUENCE = re.compile("[ACGTN]+")


class Importances(NamedTuple):
    by_fold: csr_array  # folds x features; each fold's sum to at most 1
    features: pd.Index


def fold_importances(fold_features: pd.DataFrame, folds: int) -> Importances:
    columns, features = pd.factorize(fold_features["feature"])
    entries = (
        fold_features["importance"].to_numpy(dtype=float),
        (fold_features.groupby(FOLD).ngroup(), columns),
    )
    return Importances(csr_array(entries, shape=(folds, len(features))), features.astype(str))


def stability(by_fold: csr_array, measured: int) -> np.ndarray:
    """The share of folds in which each column is among the best 20, or the best quarter of few `measured`."""
    top = min(STABLE_TOP, math.ceil(measured / 4))
    times = np.zeros(by_fold.shape[1])
    for start, stop in zip(by_fold.indptr, by_fold.indptr[1:], strict=False):
        times[by_fold.indices[start:stop][np.argsort(-by_fold.data[start:stop], kind="stable")[:top]]] += 1
    return times / by_fold.shape[0]


def share_of_folds(features: Iterable[str], panels: Sequence[Collection[str]]) -> np.ndarray:
    """For each feature, the share of the folds' own panels that hold it; NaN without folds."""
    held = Counter(feature for panel in panels for feature in panel)
    return np.array([held[feature] for feature in features]) / (len(panels) or np.nan)


def ranked(markers: pd.DataFrame, by_fold: csr_array, measured: int) -> pd.DataFrame:
    table = markers.assign(importance=by_fold.mean(axis=0), stability=stability(by_fold, measured))
    return table.sort_values("importance", ascending=False, kind="stable").head(MAX_LISTED)


def rank_features(importances: Importances, measured: int, known: pd.DataFrame) -> pd.DataFrame:
    """`known` is indexed by feature, and has a `name` column. Other features are their own names."""
    markers = pd.DataFrame({"feature": importances.features}).join(known, on="feature")
    return ranked(
        markers.assign(name=markers["name"].fillna(markers["feature"])), importances.by_fold, measured
    )


def rank_molecules(
    importances: Importances, sequences: pd.DataFrame, k: int | None
) -> tuple[pd.DataFrame, pd.Series]:
    """A row for each molecule and each feature that none carries; and the importance of every sequence."""
    carried = carriers(importances.features.tolist(), sequences, k)
    by_sequence = csr_array(importances.by_fold @ carried)
    importance = pd.Series(by_sequence.mean(axis=0))
    chosen = representatives(sequences.assign(importance=importance))
    left = np.flatnonzero(carried.sum(axis=1) == 0)
    others = pd.DataFrame({"feature": importances.features[left]})
    is_kmer = np.array([bool(SEQUENCE.fullmatch(feature)) for feature in others["feature"]], dtype=bool)
    others = others.assign(
        name=others["feature"].where(~is_kmer, ""), type=np.where(is_kmer, "k-mer", "covariate")
    )
    by_fold = hstack([by_sequence[:, chosen.index.to_numpy()], importances.by_fold[:, left]], format="csr")
    table = ranked(pd.concat([chosen, others], ignore_index=True), by_fold, sequences["molecule"].nunique())
    return table.assign(adapter=adapter_matches(table["feature"].tolist())), importance
