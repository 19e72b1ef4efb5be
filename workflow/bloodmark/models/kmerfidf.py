"""The fragmentation paper's weighting of k-mer counts."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.preprocessing import normalize
from sklearn.utils.validation import check_is_fitted, validate_data

from bloodmark.storable import stored


@stored("kmer_fidf", "n_features_in_ idf_")
class KmerFIDF(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Counts times inverse document frequency, each library scaled to unit length so that depth drops out.

    Equal to scikit-learn's TfidfTransformer, which would first make these nearly full matrices sparse.
    The frequency is smoothed: at small k every k-mer is in every deep library, and a plain IDF would be zero.
    """

    def fit(self, X: np.ndarray, y: object = None) -> Self:
        X = validate_data(self, X)
        self.idf_ = np.log((1 + len(X)) / (1 + np.count_nonzero(X, axis=0))) + 1
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=[np.float64, np.float32], reset=False)
        return normalize(X * self.idf_.astype(X.dtype), copy=False)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
