"""How closely a factor follows the label, counting each subject once."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from bloodmark.audit.factors import Factor
from bloodmark.matrices import CHUNK_CELLS

SHUFFLES = 1999


class Association(NamedTuple):
    strength: float  # from 0 to 1: Cramer's V, or the correlation ratio of ranks
    p: float  # by shuffling subjects' labels, which allows for the number of levels
    complete: bool  # the factor alone tells every sample's class


def associate(factor: Factor, sheet: pd.DataFrame) -> Association:
    known = factor.values.notna()
    values, sheet = factor.values[known], sheet[known]
    if values.nunique() < 2 or sheet["label"].nunique() < 2:
        return Association(0.0, 1.0, False)
    unit = sheet.groupby(["group", "label"]).ngroup().to_numpy()
    classes = pd.factorize(sheet["label"])[0][np.unique(unit, return_index=True)[1]]
    if factor.numeric:
        ranks = values.groupby(unit).mean().rank().to_numpy()
        centred = ranks - ranks.mean()
        loadings, most = csr_array(centred[:, None] / max(np.linalg.norm(centred), 1e-12)), 1
        ranges = values.groupby(sheet["label"]).agg(["min", "max"]).sort_values("min").to_numpy()
        complete = (ranges[:-1, 1] < ranges[1:, 0]).all()
    else:
        level = pd.factorize(values)[0]
        share = 1 / np.bincount(unit)[unit]
        loadings = csr_array((share / np.sqrt(np.bincount(level, share))[level], (unit, level)))
        most = min(level.max(), classes.max())
        complete = sheet["label"].groupby(level).nunique().max() == 1
    observed = between_classes(loadings, classes[None])[0]
    rng = np.random.default_rng(0)
    blocks = np.array_split(np.arange(SHUFFLES), 1 + SHUFFLES * len(classes) // CHUNK_CELLS)
    shuffled = np.concatenate(
        [between_classes(loadings, rng.permuted(np.tile(classes, (len(b), 1)), axis=1)) for b in blocks]
    )
    p = (1 + (shuffled >= observed - 1e-9).sum()) / (1 + SHUFFLES)
    return Association(float(np.sqrt(max(observed, 0) / most)), float(p), bool(complete))


def between_classes(loadings: csr_array, labellings: np.ndarray) -> np.ndarray:
    """The sum of squares between classes for each labelling: chi-square / n for levels, eta squared for ranks."""
    sizes = np.bincount(labellings[0])
    within = sum(
        (((labellings == code) @ loadings) ** 2).sum(axis=1) / size for code, size in enumerate(sizes)
    )
    return within - (loadings.sum(axis=0) ** 2).sum() / sizes.sum()
