"""One small decision tree, with categorical splits on genotypes."""

from dataclasses import dataclass

import numpy as np

from bloodmark.models.base import Branch, require_choice
from bloodmark.models.genotype.classifier import STORED_ATTRIBUTES, GenotypeClassifier
from bloodmark.models.genotype.encodings import ENCODINGS, Encoding
from bloodmark.models.registry import Context
from bloodmark.models.tree import NumericTree, TreeParameters, posterior
from bloodmark.storable import stored


@stored("level_tree", "children variables members counts importance priors")
@dataclass
class LevelTree:
    """A fitted tree, in the arrays that `growing.grow` returns."""

    children: np.ndarray
    variables: np.ndarray
    members: np.ndarray
    counts: np.ndarray
    importance: np.ndarray
    priors: np.ndarray

    def probabilities(self, rows: np.ndarray) -> np.ndarray:
        nodes = np.zeros(len(rows), dtype=int)
        while (inner := self.children[nodes]).any():
            nodes = np.where(inner > 0, inner + ~self.members[nodes[:, None], rows].any(axis=1), nodes)
        return posterior(self.counts, self.priors)[nodes]

    def branch(self, levels: Encoding, node: int = 0, condition: str = "") -> Branch:
        children, variable = [], ""
        if first := self.children[node]:
            *answers, variable = self._answers(levels, node)
            children = [self.branch(levels, first + side, answer) for side, answer in enumerate(answers)]
        return Branch(
            condition, self.counts[node], posterior(self.counts, self.priors)[node], children, variable
        )

    def _answers(self, levels: Encoding, node: int) -> tuple[str, str, str]:
        """Yes, no, and the `variable` of the node's Branch."""
        index = self.variables[node]
        variable = levels.variables[index]
        names = [levels.names[level] for level in np.flatnonzero(self.members[node]) if levels.names[level]]
        if levels.categorical[index] and len(names) > 1:
            choices = ", ".join(names)
            return f"{variable} is one of {choices}", f"{variable} is none of {choices}", variable
        if names[0] == variable or (names[0].startswith(f"{variable}*") and "+" not in names[0]):
            return f"{names[0]} present", f"{names[0]} absent", ""
        return f"{variable} is {names[0]}", f"{variable} is not {names[0]}", variable


@stored("genotype_tree", STORED_ATTRIBUTES)
class GenotypeTree(TreeParameters, GenotypeClassifier):
    encoding: str = "carrier"

    def check_parameters(self) -> None:
        super().check_parameters()
        require_choice("encoding", self.encoding, ENCODINGS)

    def encodings(self) -> list[str]:
        return [self.encoding]

    def fit_voter(
        self, levels: Encoding, rows: np.ndarray, classes: np.ndarray, priors: np.ndarray
    ) -> LevelTree:
        return grow_tree(self, levels, rows, classes, priors)


def grow_tree(
    settings: TreeParameters, levels: Encoding, rows: np.ndarray, classes: np.ndarray, priors: np.ndarray
) -> LevelTree:
    from bloodmark.models.genotype.growing import grow

    least = int(settings.min_samples_leaf)
    rule = (priors * len(classes) / np.bincount(classes), settings.criterion == "entropy", least)
    leaves = max(1, min(int(settings.max_leaf_nodes), len(rows) // least))
    tried, seed = float(settings.max_features), settings.random_state
    return LevelTree(
        *grow(rows, classes, levels.starts, levels.categorical, rule, leaves, tried, seed), priors
    )


def build(context: Context) -> GenotypeTree | NumericTree:
    return (GenotypeTree if context.input_type == "genotypes" else NumericTree)(random_state=context.seed)
