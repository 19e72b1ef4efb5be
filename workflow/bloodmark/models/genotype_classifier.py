"""What the genotype models share: encoding, one voter for each encoding, and sharing work across folds."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from typing import TYPE_CHECKING, Any, Protocol, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from bloodmark.models.base import shares
from bloodmark.models.genotype_encodings import GenotypeEncoder, Levels
from bloodmark.models.priors import Priors, class_priors
from bloodmark.tables.allele_doses import same_resolution

if TYPE_CHECKING:
    from bloodmark.dataset import Dataset
    from bloodmark.models.recipe import Recipe


class Voter(Protocol):
    importance: np.ndarray  # of each level

    def probabilities(self, rows: np.ndarray) -> np.ndarray: ...


class GenotypeClassifier(ClassifierMixin, BaseEstimator):
    """Takes the matrix of AlleleDoses. Subclasses name their encodings and fit a voter to each."""

    priors: Priors

    def check_parameters(self) -> None:
        raise NotImplementedError

    def encodings(self) -> list[str]:
        raise NotImplementedError

    def fit_voter(self, levels: Levels, rows: np.ndarray, classes: np.ndarray, priors: np.ndarray) -> Voter:
        raise NotImplementedError

    def fit(self, X: np.ndarray, y: np.ndarray, feature_names: Sequence[str]) -> Self:
        self.check_parameters()
        encoder = GenotypeEncoder(self.encodings(), X, feature_names)
        self.classes_, classes = np.unique(y, return_inverse=True)
        return self._fit_encoded(encoder, encoder.transform(X), classes, np.asarray(X.any(axis=0)))

    def fit_folds(
        self, recipe: Recipe, data: Dataset, trains: Iterable[np.ndarray]
    ) -> Iterator[tuple[Any, Self]]:
        """A preparation and a model for each set of training rows, equal in effect to fitting them afresh.

        A person's encoding does not depend on other people, so everyone is encoded once. Alleles that only
        held-out people carry then have columns, but no voter uses them, and they are predicted as unseen.
        """
        self.check_parameters()
        labels = data.column("label")
        shared = recipe.preparation().fit(data)
        X = shared.transform(data)
        encoder = GenotypeEncoder(self.encodings(), X, shared.get_feature_names_out())
        encoded, held = encoder.transform(X), X != 0
        names, classes = np.unique(labels, return_inverse=True)
        resolved_alike = same_resolution(data)
        for train in trains:
            model = copy(self)
            # A covariate's bins and a locus's resolution are learnt, so they cannot be shared.
            if recipe.model.covariates or not resolved_alike(train):
                rows = data.take(train)
                own = recipe.preparation().fit(rows)
                yield own, model.fit(own.transform(rows), labels[train], own.get_feature_names_out())
                continue
            present, renumbered = np.unique(classes[train], return_inverse=True)
            model.classes_ = names[present]
            subset = {encoding: rows[train] for encoding, rows in encoded.items()}
            yield shared, model._fit_encoded(encoder, subset, renumbered, held[train].any(axis=0))

    def _fit_encoded(
        self, encoder: GenotypeEncoder, encoded: dict[str, np.ndarray], classes: np.ndarray, seen: np.ndarray
    ) -> Self:
        self.encoder_ = encoder
        self.n_features_in_ = len(seen)
        alleles = encoder.codes[encoder.codes >= 0]
        self.unseen_ = alleles[~seen[alleles]]
        priors = class_priors(self.priors, self.classes_, np.bincount(classes))
        self.voters_ = {
            encoding: self.fit_voter(encoder.levels[encoding], rows, classes, priors)
            for encoding, rows in encoded.items()
        }
        return self

    def votes(self, X: np.ndarray) -> np.ndarray:
        """Probabilities as voters x rows x classes."""
        X = np.array(X)
        X[:, self.unseen_] = 0
        encoded = self.encoder_.transform(X)
        return np.array([voter.probabilities(encoded[encoding]) for encoding, voter in self.voters_.items()])

    def predict_both(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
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
        return self.predict_both(X)[0]

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.predict_both(X)[1]

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each level's importance goes to its alleles, so that all encodings name the same biomarkers."""
        total = np.zeros(self.n_features_in_)
        for encoding, voter in self.voters_.items():
            sources = self.encoder_.levels[encoding].sources
            total += np.bincount(sources.ravel(), np.repeat(shares(voter.importance), 2), len(total))
        return shares(total)
