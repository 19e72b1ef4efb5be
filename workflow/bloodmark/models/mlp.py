"""A multi-layer perceptron with ReLU units, trained by L-BFGS."""

import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from bloodmark.models.base import Classifier, require_range
from bloodmark.models.gram import row_space
from bloodmark.models.logistic import logit_probabilities
from bloodmark.models.registry import Context
from bloodmark.models.shared_work import SharedWork
from bloodmark.storable import stored


@stored("mlp", "classes_ n_features_in_ weights_ biases_ feature_importances_")
class MultiLayerPerceptron(Classifier):
    """scikit-learn's network, trained in the span of the rows so that wide data costs no more than narrow."""

    hidden_layer_sizes: Sequence[int] = (32, 32)
    alpha: float = 1.0
    max_iter: int = 200
    random_state: int | None = None

    def check_parameters(self) -> None:
        require_range("alpha", self.alpha, 0)
        require_range("max_iter", self.max_iter, 1, whole=True)
        for units in np.ravel(self.hidden_layer_sizes).tolist() or [None]:
            require_range("hidden_layer_sizes", units, 1, 10_000, whole=True)

    def fit(self, X: Any, y: Any, shared: SharedWork | None = None) -> Self:
        X, y = self._training_data(X, y, dtype=[np.float64, np.float32])
        space = (shared or SharedWork(X)).derive(row_space)
        # The starting weights are drawn for inputs of unit variance, which the rotation would inflate.
        scale = np.sqrt(space.coordinates.shape[1] / X.shape[1])
        network = MLPClassifier(solver="lbfgs", **self.get_params())
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # max_iter is a budget
            network.fit(space.coordinates * scale, y)
        sensitivity = hidden_sensitivity(network, space.coordinates * scale)
        first = space.feature_weights(network.coefs_[0].T * scale, X).T
        self.weights_, self.biases_ = [first, *network.coefs_[1:]], network.intercepts_
        self.n_iter_ = network.n_iter_
        self.feature_importances_ = np.sqrt(np.abs(((first @ sensitivity) * first).sum(axis=1)))
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        X = self._new_data(X, dtype=np.float64)
        for weights, bias in zip(self.weights_[:-1], self.biases_[:-1], strict=True):
            X = np.maximum(X @ weights + bias, 0)
        return logit_probabilities(X @ self.weights_[-1] + self.biases_[-1])


def hidden_sensitivity(network: MLPClassifier, inputs: np.ndarray) -> np.ndarray:
    """The mean outer product of the logits' gradients at the first hidden layer.

    With it, each input's root mean square gradient needs no array of rows x features.
    """
    active = []
    for weights, bias in zip(network.coefs_[:-1], network.intercepts_[:-1], strict=True):
        inputs = np.maximum(inputs @ weights + bias, 0)
        active.append(inputs > 0)
    total = np.zeros((active[0].shape[1],) * 2)
    for output in network.coefs_[-1].T:
        gradient = output * active[-1]
        for weights, units in zip(network.coefs_[-2:0:-1], active[-2::-1], strict=True):
            gradient = (gradient @ weights.T) * units
        total += gradient.T @ gradient
    return total / len(inputs)


def build(context: Context) -> MultiLayerPerceptron:
    return MultiLayerPerceptron(random_state=context.seed)
