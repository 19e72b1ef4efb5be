"""An LSTM over k-mer tokens. It encodes each abundant read once; a sample is their sum by abundance."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.utils.class_weight import compute_sample_weight

from bloodmark.dataset import Dataset
from bloodmark.errors import InputError
from bloodmark.models.base import Classifier, require_range
from bloodmark.models.lstm.inputs import PoolingWeights, abundant_reads, read_libraries, shares_of, tokenize
from bloodmark.models.registry import Context, require_extra
from bloodmark.models.splitting import grouped_folds
from bloodmark.storable import stored

if TYPE_CHECKING:
    from bloodmark.models.lstm.network import Network

LIMITS = {
    "k": (1, 9),
    "stride": (1, 9),
    "reads": (2, 100_000),
    "embedding": (1, 512),
    "units": (1, 512),
    "epochs": (1, 10_000),
    "patience": (1, 10_000),
}
PSEUDOCOUNT = 4  # at the training rows' depth, below which counts are mostly sampling noise
MIN_EPOCHS = 10  # a few validation subjects can speak against the first steps by chance
UNVALIDATED_EPOCHS = 15  # where no subject can be spared for early stopping


@stored(
    "lstm",
    "classes_ k stride reads embedding units sequences_ floor_ pooling_ weights_ feature_importances_ chosen_",
)
class LSTMClassifier(Classifier):
    k: int = 6
    stride: int = 4
    reads: int = 2000
    embedding: int = 16
    units: int = 16
    epochs: int = 100
    patience: int = 6
    random_state: int = 0

    def fit(self, X: Dataset, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        self.check_parameters()
        self.classes_, codes = np.unique(y, return_inverse=True)
        libraries, depths = self._libraries(X)
        self.sequences_ = abundant_reads(libraries, self.reads)
        self.floor_ = float(PSEUDOCOUNT / np.median(depths))
        logs, tokens = self._log_shares(libraries), tokenize(self.sequences_, self.k, self.stride)
        truth = np.eye(len(self.classes_), dtype=np.float32)[codes]
        self.chosen_ = self._stop_early(tokens, logs, truth, X.samples if groups is None else groups)

        self.pooling_ = PoolingWeights().fit(logs)
        abundance, network = self.pooling_.transform(logs), self._network()
        network.reset()
        weights = loss_weights(codes, np.arange(len(codes)))
        for _ in range(self.chosen_["epochs"]):
            network.step(tokens, abundance, truth, weights)
        self.weights_ = network.layers.get_weights()
        self.feature_importances_ = np.abs(network.slopes(tokens, abundance, truth) * abundance).mean(axis=0)
        return self

    def predict_proba(self, X: Dataset) -> np.ndarray:
        network = self._network()
        network.layers.set_weights(self.weights_)
        encoded = network.encode(tokenize(self.sequences_, self.k, self.stride))
        abundance = self.pooling_.transform(self._log_shares(self._libraries(X)[0]))
        probabilities = network.probabilities(abundance @ encoded.numpy()).numpy().astype(float)
        return probabilities / probabilities.sum(axis=1, keepdims=True)

    def named_importances(self, names: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.array(self.sequences_), self.feature_importances_

    def _stop_early(
        self, tokens: np.ndarray, logs: np.ndarray, truth: np.ndarray, groups: np.ndarray
    ) -> dict[str, Any]:
        """The number of epochs that suits a quarter of the training subjects, held out from the others."""
        codes = truth.argmax(axis=1)
        splits = grouped_folds(codes, groups, 4, self.random_state)
        if not splits:
            return {"epochs": min(UNVALIDATED_EPOCHS, self.epochs)}
        abundance, network = PoolingWeights().fit(logs[splits[0][0]]).transform(logs), self._network()
        network.reset()
        weights = loss_weights(codes, *splits[0])
        losses: list[float] = []
        best = min(MIN_EPOCHS, self.epochs)
        while len(losses) <= min(best + self.patience, self.epochs):
            losses.append(float(network.step(tokens, abundance, truth, weights)[1]))
            if len(losses) - 1 > best and losses[-1] < losses[best] - 1e-3:
                best = len(losses) - 1
        return {"epochs": best, "validation_loss": losses}

    def _network(self) -> Network:
        require_extra("lstm")
        from bloodmark.models.lstm.network import shared_network

        return shared_network(self.k, self.embedding, self.units, len(self.classes_), self.random_state)

    def _libraries(self, X: Dataset) -> tuple[list[Any], np.ndarray]:
        assert X.sequences is not None, "the registry offers `lstm` only reads"
        # A read that is abundant in the cohort but ranks lower than this in a library counts as absent there.
        libraries, depths = read_libraries(X.sequences, 4 * self.reads, X.notes["counting"]["molecules"])
        if not depths.all():
            raise InputError(
                f"Sample {str(X.samples[depths.argmin()])!r} has no reads. Remove it from the sheet."
            )
        return libraries, depths

    def _log_shares(self, libraries: list[Any]) -> np.ndarray:
        return np.log(shares_of(self.sequences_, libraries) + self.floor_)

    def check_parameters(self) -> None:
        for name, (low, high) in LIMITS.items():
            require_range(name, getattr(self, name), low, high, whole=True)


def loss_weights(codes: np.ndarray, *parts: np.ndarray) -> np.ndarray:
    """For each part, weights that average the loss over its rows and give every class an equal say."""
    weights = np.zeros((len(parts), len(codes)), dtype=np.float32)
    for row, part in zip(weights, parts, strict=True):
        row[part] = compute_sample_weight("balanced", codes[part]) / len(part)
    return weights


def build(context: Context) -> LSTMClassifier:
    return LSTMClassifier(random_state=context.seed)
