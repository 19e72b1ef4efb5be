"""ComBat (Johnson, Li and Rabinovic 2007) with parametric priors and no covariates, as a frozen transform."""

from typing import Self

import numpy as np

from bloodmark.dataset import Dataset
from bloodmark.errors import listed
from bloodmark.matrices import chunks, moments
from bloodmark.preprocess.preprocessor import Step
from bloodmark.storable import stored

TOLERANCE = 1e-4
MAX_ROUNDS = 1000


@stored("combat", "batches_ slope_ intercept_")
class ComBat(Step):
    """Learns each batch's shift and scale for each feature, then corrects any sample from its batch alone.

    A sample whose batch is blank, or had no training samples, is left as it is.
    """

    def fit_transform(self, matrix: np.ndarray, data: Dataset) -> np.ndarray:
        return self.fit(matrix, data.column("batch")).transform(matrix, data)

    def fit(self, matrix: np.ndarray, batches: np.ndarray) -> Self:
        self.batches_ = np.array(sorted(set(batches) - {""}), dtype=str)
        shape = (len(self.batches_), matrix.shape[1])
        self.slope_, self.intercept_ = np.ones(shape, matrix.dtype), np.zeros(shape, matrix.dtype)
        if len(self.batches_) < 2:
            return self
        count, mean, variance = np.stack([moments(matrix[batches == b]) for b in self.batches_], axis=1)
        varies = np.nansum(variance, axis=0) > 0
        flat_somewhere = ((count > 1) & (variance == 0)).any(axis=0)
        # sva skips a feature that is constant within any batch, which with many batches is most miRNAs.
        # Those are shifted here, with priors of their own so that the others still match sva.
        for features, rescale in ((varies & ~flat_somewhere, True), (varies & flat_somewhere, False)):
            sizes, means, variances = (np.nan_to_num(part[:, features]) for part in (count, mean, variance))
            centre = (sizes * means).sum(axis=0) / sizes.sum(axis=0)
            spread = np.sqrt((sizes * variances).sum(axis=0) / sizes.sum(axis=0))
            for index, n in enumerate(sizes):
                shift, scale = shrink(
                    n, (means[index] - centre) / spread, variances[index] / spread**2, rescale
                )
                self.slope_[index, features] = 1 / scale
                self.intercept_[index, features] = centre - (centre + shift * spread) / scale
        return self

    def transform(self, matrix: np.ndarray, data: Dataset) -> np.ndarray:
        batches = data.column("batch")
        for index, batch in enumerate(self.batches_):
            members = np.flatnonzero(batches == batch)
            for part in chunks(len(members), matrix.shape[1]):
                matrix[members[part]] = matrix[members[part]] * self.slope_[index] + self.intercept_[index]
        return matrix

    def cautions(self, data: Dataset) -> list[str]:
        unseen = data.samples[~np.isin(data.column("batch"), self.batches_)]
        return (
            [f"Not corrected for batch, as training had none of theirs: {listed(unseen)}."]
            if len(unseen)
            else []
        )


def shrink(
    count: np.ndarray, mean: np.ndarray, variance: np.ndarray, rescale: bool
) -> tuple[np.ndarray, np.ndarray]:
    """One batch's shifts and standard deviations, pulled towards what the features have in common."""
    measured, repeated = count > 0, count > 1
    unscaled = np.ones(len(mean))
    if measured.sum() < 2:
        return np.where(measured, mean, 0), unscaled
    prior_mean, prior_variance = mean[measured].mean(), mean[measured].var(ddof=1)

    def shift_given(scale2: np.ndarray) -> np.ndarray:
        return (prior_variance * count * mean + scale2 * prior_mean) / (prior_variance * count + scale2)

    observed = variance[repeated] * count[repeated] / (count[repeated] - 1)
    if not rescale or len(observed) < 2 or observed.var() == 0:  # a batch of one sample has no spread
        return shift_given(unscaled), unscaled
    # The inverse gamma distribution with the observed variances' mean and variance.
    shape = 2 + observed.mean() ** 2 / observed.var(ddof=1)
    rate = observed.mean() * (shape - 1)
    shift, scale2 = mean, unscaled.copy()
    scale2[repeated] = observed
    for _ in range(MAX_ROUNDS):
        new_shift = shift_given(scale2)
        new_scale2 = (count * (variance + (mean - new_shift) ** 2) / 2 + rate) / (count / 2 + shape - 1)
        # sva's stopping rule, which divides by the signed shift: stopping elsewhere would not match it.
        with np.errstate(divide="ignore", invalid="ignore"):
            change = np.nanmax([abs(new_shift - shift) / shift, abs(new_scale2 - scale2) / scale2])
        shift, scale2 = new_shift, new_scale2
        if change <= TOLERANCE:
            break
    return shift, np.sqrt(scale2)
