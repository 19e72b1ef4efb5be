"""Decision trees, drawn and written as rules."""

import textwrap
from collections.abc import Iterator

import pandas as pd
from matplotlib.axes import Axes

from bloodmark.evaluation.tree_rules import leaves, rule_table, rule_text, trees_of
from bloodmark.models.recipe import FittedModel
from bloodmark.models.tree import Branch
from bloodmark.report.section import Section

MOST_LEAVES_DRAWN = 24
LEAF_INCHES, LINE_INCHES = 1.3, 0.135
CONDITION_LINES, LINE_CHARACTERS = 3, 21


def add_trees(section: Section, models: list[FittedModel]) -> None:
    section.text(
        "Each tree was fitted on all training samples, so its counts and R describe them and flatter the tree; "
        "the cross-validated scores say how it does on new people. R is the percentage of a class that meets a "
        "rule, less the percentage of the other samples that does."
    )
    tables = []
    for model in models:
        name = model.recipe.model.name
        for encoding, root in trees_of(model).items():
            rules = rule_table(root, model)
            tables.append(rules.assign(model=name, encoding=encoding)[["model", "encoding", *rules.columns]])
            title = f"{name}, {encoding} encoding" if encoding else name
            if len(rules) <= MOST_LEAVES_DRAWN:
                stem = "_".join(filter(None, ("tree", name, encoding)))
                draw_tree(section, stem, title, root, rules, model.classes)
            note = (
                "People untyped at a locus follow the larger branch."
                if encoding
                else "Thresholds are in the units after preprocessing."
            )
            section.verbatim(rule_text(rules, model.classes), f"The rules of {title}. {note}")
    if tables:
        section.table("tree_rules", pd.concat(tables), "Every rule with its counts and R.", shown=8)


def draw_tree(
    section: Section, stem: str, title: str, root: Branch, rules: pd.DataFrame, classes: list[str]
) -> None:
    levels = 1 + max(len(conditions) for conditions, _ in leaves(root))
    conditions = [condition for path, _ in leaves(root) for condition in path]
    lines = max((len(wrapped(condition)) for condition in conditions), default=0) + len(classes) + 3.5
    size = (max(4, LEAF_INCHES * len(rules)), LINE_INCHES * lines * levels + 0.6)
    caption = (
        f"The tree of {title}. Each box counts the training samples that meet its conditions and those above."
    )
    with section.figure(stem, rules, caption, size) as figure:
        axes = figure.add_subplot(title=title, xlim=(-0.5, len(rules) - 0.5), ylim=(levels - 0.5, -0.5))
        axes.set_axis_off()
        draw_branch(axes, root, 0, enumerate(rules.to_dict("records")), classes)


def wrapped(condition: str) -> list[str]:
    return textwrap.wrap(condition, LINE_CHARACTERS, max_lines=CONDITION_LINES, placeholder=" ...")


def draw_branch(
    axes: Axes, branch: Branch, level: int, rules: Iterator[tuple[int, dict]], classes: list[str]
) -> float:
    """Draw a node below its children's midpoint, and return that place."""
    lines = wrapped(branch.condition) or ["Everyone"]
    lines += [f"{count} {name}" for count, name in zip(branch.counts, classes, strict=True)]
    box = {"boxstyle": "round,pad=0.35", "facecolor": "white", "edgecolor": "0.5"}
    if branch.children:
        places = [draw_branch(axes, child, level + 1, rules, classes) for child in branch.children]
        place = sum(places) / len(places)
        for below in places:
            axes.plot([place, below, below], [level, level, level + 1], color="0.5", linewidth=0.8)
    else:
        place, rule = next(rules)
        lines.append(f"\u2192 {rule['call']}, R {rule['R']:+.1f}%")
        box |= {"edgecolor": f"C{classes.index(rule['call'])}", "linewidth": 2}  # type: ignore[dict-item]
    axes.text(place, level, "\n".join(lines), ha="center", va="center", fontsize=7, bbox=box, in_layout=False)
    return place
