"""What each feature adds to an RBF SVM's objective, without building a kernel for each."""

import numpy as np
from numba import njit

VECTOR = 32  # loops of a multiple of this length run wholly in vector instructions
CACHED_FEATURES = 128
SMALL_EXPONENT = 0.05
ARITHMETIC = {"contract", "reassoc", "nsz", "nnan", "ninf"}


def criterion(X: np.ndarray, coefficients: np.ndarray, distances: np.ndarray, gamma: float) -> np.ndarray:
    """(a'Ka - a'K(-f)a) / 2 for each feature f, summed over the SVMs.

    `coefficients` has a column of signed dual coefficients a for each SVM, and `distances` holds the squared
    distances between the rows of X. Leaving a feature out only takes its term from each distance.
    """
    support = np.flatnonzero(coefficients.any(axis=1))
    return sum_over_pairs(X, support, coefficients, distances, gamma)


@njit(inline="always", fastmath=ARITHMETIC)
def small_expm1(t: float) -> float:
    return t * (1 + t * (1 / 2 + t * (1 / 6 + t * (1 / 24 + t * (1 / 120 + t * (1 / 720))))))


@njit(inline="always", fastmath=ARITHMETIC)
def decay(t: float) -> float:
    """exp(t) to within 1e-13 for t <= 0. The C library's exp would keep a loop from being vectorised."""
    value = 1 + small_expm1(max(t, -40.0) * (1 / 256))
    for _ in range(8):
        value *= value
    return value


@njit(cache=True, fastmath=ARITHMETIC)
def sum_over_pairs(
    X: np.ndarray, rows: np.ndarray, coefficients: np.ndarray, distances: np.ndarray, gamma: float
) -> np.ndarray:
    # Pairs are taken as (i, i + shift) round a circle, so that every inner loop is equally long.
    count, features = len(rows), X.shape[1]
    length = -(-count // VECTOR) * VECTOR
    scores = np.zeros(features)
    weight, exponent, kernel = np.zeros(length), np.zeros(length), np.zeros(length)
    for first in range(0, features, CACHED_FEATURES):
        width = min(CACHED_FEATURES, features - first)
        columns = np.empty((width, length + count))
        for i in range(length + count):
            row = rows[i % count]
            for f in range(width):
                columns[f, i] = X[row, first + f] * gamma**0.5
        is_small = [(column.max() - column.min()) ** 2 < SMALL_EXPONENT for column in columns]
        for shift in range(1, count // 2 + 1):
            share = 0.5 if 2 * shift == count else 1.0  # opposite rows meet twice
            for i in range(count):
                a, b = rows[i], rows[i + shift if i + shift < count else i + shift - count]
                weight[i], exponent[i] = 0.0, -gamma * distances[a, b]
                for svm in range(coefficients.shape[1]):
                    weight[i] += share * coefficients[a, svm] * coefficients[b, svm]
            for i in range(length):
                kernel[i] = decay(exponent[i])
            for f in range(width):
                left, right = columns[f], columns[f, shift:]
                total = 0.0
                if is_small[f]:
                    for i in range(length):
                        total -= weight[i] * kernel[i] * small_expm1((left[i] - right[i]) ** 2)
                else:
                    for i in range(length):
                        total += weight[i] * (
                            kernel[i] - decay(min(exponent[i] + (left[i] - right[i]) ** 2, 0.0))
                        )
                scores[first + f] += total
    return scores
