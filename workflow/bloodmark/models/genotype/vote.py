"""The majority of five trees, or five naive Bayes models: one for each encoding of the alleles."""

import numpy as np

from bloodmark.models.base import require_choice, require_range
from bloodmark.models.genotype.classifier import STORED_ATTRIBUTES, GenotypeClassifier, Voter
from bloodmark.models.genotype.encodings import ENCODINGS, Encoding
from bloodmark.models.genotype.naive_bayes import MIN_ALPHA, count_levels
from bloodmark.models.genotype.tree import grow_tree
from bloodmark.models.registry import Context
from bloodmark.models.tree import TreeParameters
from bloodmark.storable import stored


@stored("encoding_vote", STORED_ATTRIBUTES)
class EncodingVote(TreeParameters, GenotypeClassifier):
    voter: str = "tree"
    alpha: float = 1.0

    def check_parameters(self) -> None:
        super().check_parameters()
        require_choice("voter", self.voter, ("tree", "naive_bayes"))
        require_range("alpha", self.alpha, MIN_ALPHA)

    def encodings(self) -> list[str]:
        return list(ENCODINGS)

    def fit_voter(self, levels: Encoding, rows: np.ndarray, classes: np.ndarray, priors: np.ndarray) -> Voter:
        if self.voter == "tree":
            return grow_tree(self, levels, rows, classes, priors)
        return count_levels(self.alpha, levels, rows, classes, priors)


def build(context: Context) -> EncodingVote:
    return EncodingVote(random_state=context.seed)
