"""A permutation test of the whole pipeline.

The folds stay fixed, so whatever never sees a label is fitted once for each fold. Labels move only within a
fold, which leaves stratified folds as likely as they were and the test exact.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.stats import hypergeom

from bloodmark.dataset import Dataset
from bloodmark.evaluation.audit.finding import Finding, caution_if
from bloodmark.evaluation.splits import Fold
from bloodmark.models.recipe import Recipe
from bloodmark.models.scoring import metric

ALPHA = 0.05
# Beating this many in a row gives p = 0.025.
FIRST_LOOK = 39

Predictor = Callable[[np.ndarray], np.ndarray]


class PermutationTest(NamedTuple):
    observed: float
    shuffled: list[float]
    p: float
    subjects: int  # in the test folds


def permutation_test(recipe: Recipe, data: Dataset, folds: Sequence[Fold], most: int) -> PermutationTest:
    """The folds' test sets must not overlap, and must each hold whole groups."""
    labels, groups = data.column("label"), data.column("group")
    classes = np.unique(labels).tolist()
    predictors = [fold_predictor(recipe, data, fold) for fold in folds]
    tested = np.concatenate([fold.test for fold in folds])
    shuffle = shuffler(labels, groups, folds, np.random.default_rng(recipe.seed))

    def auroc(labels: np.ndarray) -> float:
        probabilities = np.concatenate([predict(labels) for predict in predictors])
        return metric("auroc", labels[tested], probabilities, classes, recipe.positive)

    observed = auroc(labels)
    shuffled, p = sequential_p(observed, lambda: auroc(shuffle()), most)
    return PermutationTest(observed, shuffled, p, len(set(groups[tested])))


def fold_predictor(recipe: Recipe, data: Dataset, fold: Fold) -> Predictor:
    """From all rows' labels to the test rows' probabilities, refitting every step that sees labels."""
    train, test = data.take(fold.train), relabelled(data.take(fold.test), "")
    if recipe.model.grid or recipe.model.tune_threshold or recipe.takes == "reads":
        return lambda labels: recipe.fit(relabelled(train, labels[fold.train])).predict_proba(test)
    preparation = recipe.preparation()
    matrix = preparation.fit_transform(relabelled(train, ""))
    unseen = preparation.transform(test)
    # The classifier reads only the sheet, so the raw values need not stay in memory.
    sheet_only = replace(train, values=None, detection=None)

    def predict(labels: np.ndarray) -> np.ndarray:
        labelled = relabelled(sheet_only, labels[fold.train])
        return recipe.fit_classifier(matrix, labelled, preparation).predict_proba(unseen)

    return predict


def relabelled(data: Dataset, labels: np.ndarray | str) -> Dataset:
    assert data.sheet is not None
    # Sub-classes would give the true labels away.
    return replace(data, sheet=data.sheet.assign(label=labels, stratum=""))


def shuffler(
    labels: np.ndarray, groups: np.ndarray, folds: Sequence[Fold], rng: np.random.Generator
) -> Callable[[], np.ndarray]:
    """Subjects with one label trade it with others in their fold. A subject with several swaps its own."""
    classes, class_of_row = np.unique(labels, return_inverse=True)
    group_of_row = np.unique(groups, return_inverse=True)[1]
    # A unit is a subject's rows of one class, such as its runs from before treatment. It moves as a whole.
    units, first, unit_of_row = np.unique(
        np.column_stack([group_of_row, class_of_row]), axis=0, return_index=True, return_inverse=True
    )
    fold_of_row = np.full(len(labels), len(folds))
    for number, fold in enumerate(folds):
        fold_of_row[fold.test] = number
    paired = np.bincount(units[:, 0])[units[:, 0]] > 1
    block = np.where(paired, -1 - units[:, 0], fold_of_row[first])
    places = np.argsort(block, kind="stable")

    def shuffle() -> np.ndarray:
        moved = np.empty(len(units), dtype=int)
        moved[places] = units[np.lexsort((rng.random(len(units)), block)), 1]
        return classes[moved[unit_of_row]]

    return shuffle


def sequential_p(observed: float, draw: Callable[[], float], most: int) -> tuple[list[float], float]:
    """Draw until the answer is clear: none has matched by the first look, or too many have for significance.

    The p-value is the exact chance, under the null, of stopping with at least this much evidence. Outcomes
    rank from a stop at the first look, through fewer matches, to later stops for too many (Besag and Clifford).
    """
    first_look = max(FIRST_LOOK, 2 * most // 5)
    too_many = max(2, int(ALPHA * (most + 1)) + 1)
    scores: list[float] = []
    matches = 0
    while len(scores) < most and matches < too_many and not (len(scores) == first_look and matches == 0):
        scores.append(draw())
        matches += not scores[-1] < observed - 1e-12
    draws, allowed = (len(scores) - 1, matches - 1) if matches == too_many else (len(scores), matches)
    p = (allowed + 1) / (draws + 1)
    if draws > first_look:
        # Add the runs that would have had more matches, had they not stopped at the first look.
        p += hypergeom.pmf(0, draws, np.arange(allowed + 1, draws + 1), first_look).sum() / (draws + 1)
    return scores, float(p)


def check_permutations(model: str, test: PermutationTest, subjects: int) -> Finding:
    matches = sum(not score < test.observed - 1e-12 for score in test.shuffled)
    significant = test.p <= ALPHA + 1e-12
    verdict = "does better than" if significant else "was not shown to do better than"
    message = (
        f"{model} {verdict} chance (permutation test, p = {test.p:.2g}): {matches} of {len(test.shuffled)} "
        f"refits to shuffled labels reached its AUROC of {test.observed:.2f} in one pass over {test.subjects} "
        "held-out subjects."
    )
    if matches == 0 and not significant:
        message += " Set audit.permutations to at least 19: fewer cannot show significance."
    elif test.subjects < subjects and not significant:
        message += (
            f" The other {subjects - test.subjects} were not scored, to save time, which weakens the test."
        )
    return Finding("permutation", caution_if(not significant), message)
