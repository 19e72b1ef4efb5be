"""What the libraries are made of, from the counts that the job saved."""

import numpy as np

from bloodmark.dataset import Dataset
from bloodmark.errors import InputError
from bloodmark.matrices import per_million
from bloodmark.small_rnas.matching import of_the_sample
from bloodmark.small_rnas.reference import BIOTYPES, MIRNA, UNASSIGNED

MIN_MATCHED_SHARE = 0.02
OTHER_REFERENCE = "For small RNAs of another species, give its miRBase files as annotation.fasta."


def biotypes_of(counted: Dataset) -> np.ndarray:
    return np.array(counted.notes["biotypes"], str)


def composition(counted: Dataset) -> dict[str, np.ndarray]:
    """Each library's count of each biotype that the cohort holds. They sum to its total."""
    biotypes = biotypes_of(counted)
    return {
        biotype: counted.values[:, biotypes == biotype].sum(axis=1)
        for biotype in BIOTYPES
        if biotype in (MIRNA, UNASSIGNED) or biotype in biotypes
    }


def percentages(counted: Dataset) -> dict[str, np.ndarray]:
    return {biotype: own * per_million(counted) / 1e4 for biotype, own in composition(counted).items()}


def matched_share(counted: Dataset) -> float:
    named = counted.values[:, of_the_sample(biotypes_of(counted))].sum()
    return float(named / max(1, counted.values.sum()))


def poor_match(counted: Dataset) -> str:
    """A warning if the cohort hardly matches the reference."""
    if (share := matched_share(counted)) >= MIN_MATCHED_SHARE:
        return ""
    return (
        f"The reads hardly match the reference of small RNAs ({share:.1%} do), so counts/ is nearly empty and "
        f"biomarkers go unnamed. Models of k-mers or sequences need no reference. {OTHER_REFERENCE}"
    )


def require_match(share: float, need: str, otherwise: str) -> None:
    """`need` says what is to be made of named molecules, and `otherwise` what to do with reads of another sort."""
    if share < MIN_MATCHED_SHARE:
        raise InputError(
            f"{need}, but only {share:.1%} of the reads match the reference. {OTHER_REFERENCE} "
            f"For other reads, {otherwise}."
        )
