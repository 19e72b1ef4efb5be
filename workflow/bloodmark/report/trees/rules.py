"""A fitted tree as rules that can be read, and checked against the cohort."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from bloodmark.models.base import Branch
from bloodmark.validation.learner import FittedModel


def risk(counts: np.ndarray, totals: np.ndarray, of: int) -> float:
    """R: the percentage of one class who meet a condition, less the percentage of everyone else who do."""
    return float(100 * (counts[of] / totals[of] - (counts.sum() - counts[of]) / (totals.sum() - totals[of])))


def leaves(branch: Branch, path: tuple[tuple[str, str], ...] = ()) -> Iterator[tuple[list[str], Branch]]:
    """Each leaf with its conditions. Saying what a variable is makes all that was said of it before needless."""
    if not branch.children:
        yield [condition for _, condition in path], branch
    for side, child in enumerate(branch.children):
        is_settled = side == 0 and branch.variable
        needed = tuple(step for step in path if not (is_settled and step[0] == branch.variable))
        yield from leaves(child, (*needed, (branch.variable, child.condition)))


def rule_table(root: Branch, model: FittedModel) -> pd.DataFrame:
    """A row for each leaf, from left to right. R is of the positive class, or else of the class called."""
    rows = []
    for conditions, leaf in leaves(root):
        called = str(model.decide(leaf.probabilities[None])[0])
        of = model.positive or called
        rows.append(
            {"rule": " and ".join(conditions) or "always", "call": called}
            | {
                f"n_{name}": int(count)
                for name, count in zip(model.outcome.classes, leaf.counts, strict=True)
            }
            | {"R_of": of, "R": risk(leaf.counts, root.counts, model.outcome.classes.index(of))}
        )
    return pd.DataFrame(rows)


def rule_text(rules: pd.DataFrame, classes: list[str]) -> str:
    """One rule a line, the highest risk first."""
    totals = {name: rules[f"n_{name}"].sum() for name in classes}
    lines = []
    for rule in rules.sort_values("R", ascending=False, kind="stable").to_dict("records"):
        counts = ", ".join(f"{rule['n_' + name]}/{total} {name}" for name, total in totals.items())
        lines.append(f"If {rule['rule']}, then {rule['call']} ({counts}; R = {rule['R']:+.1f}%)")
    return "\n".join(lines)
