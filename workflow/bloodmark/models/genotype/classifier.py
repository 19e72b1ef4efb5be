"""What the genotype models share: encoding, and one voter for each encoding."""

from collections.abc import Sequence
from typing import Protocol, Self

import numpy as np

from bloodmark.models.base import Branch, Classifier, shares
from bloodmark.models.genotype.encodings import Encoding, GenotypeEncoder
from bloodmark.models.priors import Priors, class_priors
from bloodmark.models.shared_work import SharedWork

STORED_ATTRIBUTES = "classes_ n_features_in_ encoder_ unseen_ voters_"


class Voter(Protocol):
    importance: np.ndarray  # of each level

    def probabilities(self, rows: np.ndarray) -> np.ndarray: ...

    def branch(self, levels: Encoding) -> Branch | None: ...


def encode(
    X: np.ndarray, encodings: Sequence[str], names: Sequence[str]
) -> tuple[GenotypeEncoder, dict[str, np.ndarray]]:
    encoder = GenotypeEncoder(encodings, X, names)
    return encoder, encoder.transform(X)


class GenotypeClassifier(Classifier):
    """Takes the matrix of AlleleDoses. Subclasses name their encodings and fit a voter to each."""

    priors: Priors = "balanced"

    def encodings(self) -> list[str]:
        raise NotImplementedError

    def fit_voter(self, levels: Encoding, rows: np.ndarray, classes: np.ndarray, priors: np.ndarray) -> Voter:
        raise NotImplementedError

    def fit(
        self, X: np.ndarray, y: np.ndarray, feature_names: Sequence[str], shared: SharedWork | None = None
    ) -> Self:
        """A person's encoding does not depend on other people, so folds can share that of the whole cohort.

        Alleles that only held-out people carry then have levels, but no voter uses them, and they count as unseen.
        """
        self.check_parameters()
        shared = shared or SharedWork(X)
        everyone, rows = shared.cohort or (shared, slice(None))
        names = tuple(np.asarray(feature_names).tolist())
        self.encoder_, encoded = everyone.derive(encode, tuple(self.encodings()), names)
        self.classes_, classes = np.unique(y, return_inverse=True)
        self.n_features_in_ = X.shape[1]
        alleles = self.encoder_.codes[self.encoder_.codes >= 0]
        self.unseen_ = alleles[~X[:, alleles].any(axis=0)]
        priors = class_priors(self.priors, self.classes_, np.bincount(classes))
        self.voters_ = {
            encoding: self.fit_voter(self.encoder_.levels[encoding], levels[rows], classes, priors)
            for encoding, levels in encoded.items()
        }
        return self

    def votes(self, X: np.ndarray) -> np.ndarray:
        """Probabilities as voters x rows x classes."""
        X = np.array(X)
        X[:, self.unseen_] = 0
        encoded = self.encoder_.transform(X)
        return np.array([voter.probabilities(encoded[encoding]) for encoding, voter in self.voters_.items()])

    def classify(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Probabilities and classes, from one encoding of the rows.

        The probability is the voters' median: with two classes it passes a threshold just when most voters do.
        The class has the most votes; of tied classes, it is the more probable on average.
        """
        votes = self.votes(X)
        middle = np.median(votes, axis=0) + np.finfo(float).tiny
        ballots = np.eye(len(self.classes_))[votes.argmax(axis=2)].sum(axis=0)
        winners = np.argmax(ballots + votes.mean(axis=0) / 2, axis=1)
        return middle / middle.sum(axis=1, keepdims=True), self.classes_[winners]

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self.classify(X)[0]

    def decision_trees(self, names: np.ndarray) -> dict[str, Branch]:
        trees = {name: voter.branch(self.encoder_.levels[name]) for name, voter in self.voters_.items()}
        return {encoding: root for encoding, root in trees.items() if root}

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each level's importance goes to its alleles, so that all encodings name the same biomarkers."""
        total = np.zeros(self.n_features_in_)
        for encoding, voter in self.voters_.items():
            sources = self.encoder_.levels[encoding].sources
            total += np.bincount(sources.ravel(), np.repeat(shares(voter.importance), 2), len(total))
        return shares(total)
