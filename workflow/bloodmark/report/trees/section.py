"""Decision trees, drawn and written as rules."""

import textwrap
from collections.abc import Iterator

import pandas as pd
from matplotlib.axes import Axes

from bloodmark.display.section import Section
from bloodmark.models.base import Branch
from bloodmark.report.trees.rules import rule_table, rule_text
from bloodmark.results import AnalysisResults
from bloodmark.validation.learner import FittedModel

MAX_LEAVES_DRAWN = 24
CHARACTER_INCHES, LINE_INCHES = 0.072, 0.135
CONDITION_LINES, LINE_CHARACTERS = 3, 20


def show_trees(results: AnalysisResults, section: Section) -> None:
    if not results.analysis.brief:
        add_trees(
            section,
            {spec.model.name: results.final_model(spec.model.name) for spec in results.asking_for("trees")},
        )


def add_trees(section: Section, models: dict[str, FittedModel]) -> None:
    trees = {name: model.estimator.decision_trees(model.names()) for name, model in models.items()}
    if not any(trees.values()):
        return
    section.text(
        "Each tree was fitted on all training samples, so its counts and R describe them and flatter the tree; "
        "the cross-validated scores say how it does on new people. R is the percentage of a class that meets a "
        "rule, less the percentage of the other samples that does."
    )
    tables, shown = [], dict[str, str]()
    for name, model in models.items():
        for encoding, root in trees[name].items():
            rules = rule_table(root, model)
            tables.append(rules.assign(model=name, encoding=encoding)[["model", "encoding", *rules.columns]])
            title = f"{name}, {encoding} encoding" if encoding else name
            text = rule_text(rules, model.outcome.classes)
            if shown.setdefault(text, title) != title:
                section.text(f"The tree of {title} is that of {shown[text]}.")
                continue
            if len(rules) <= MAX_LEAVES_DRAWN:
                stem = "_".join(filter(None, ("tree", name, encoding)))
                draw_tree(section, stem, title, root, rules, model.outcome.classes)
            note = (
                "People untyped at a locus follow the larger branch."
                if encoding
                else "Thresholds are in the units after preprocessing."
            )
            section.verbatim(text, f"The rules of {title}. {note}")
    section.table("tree_rules", pd.concat(tables), "Every rule with its counts and R.", shown=8)


def draw_tree(
    section: Section, stem: str, title: str, root: Branch, rules: pd.DataFrame, classes: list[str]
) -> None:
    boxes = [(level, box_lines(branch, classes)) for level, branch in nodes(root)]
    levels = 1 + max(level for level, _ in boxes)
    height = LINE_INCHES * (max(len(lines) for _, lines in boxes) + 3.5)
    longest_call = len(call_line(max(classes, key=len), -100))
    width = CHARACTER_INCHES * max(longest_call, *(len(line) for _, lines in boxes for line in lines))
    size = (max(4, width * len(rules)), height * levels + 0.6)
    caption = (
        f"The tree of {title}. Each box counts the training samples that meet its conditions and those above."
    )
    with section.figure(stem, rules, caption, size) as figure:
        axes = figure.add_subplot(title=title, xlim=(-0.5, len(rules) - 0.5), ylim=(levels - 0.5, -0.5))
        axes.set_axis_off()
        draw_branch(axes, root, 0, enumerate(rules.to_dict("records")), classes)


def nodes(branch: Branch, level: int = 0) -> Iterator[tuple[int, Branch]]:
    yield level, branch
    for child in branch.children:
        yield from nodes(child, level + 1)


def box_lines(branch: Branch, classes: list[str]) -> list[str]:
    condition = textwrap.wrap(
        branch.condition, LINE_CHARACTERS, max_lines=CONDITION_LINES, placeholder=" ..."
    )
    counts = [f"{count} {name}" for count, name in zip(branch.counts, classes, strict=True)]
    return (condition or ["Everyone"]) + counts


def call_line(call: str, risk: float) -> str:
    return f"\u2192 {call}, R {risk:+.1f}%"


def draw_branch(
    axes: Axes, branch: Branch, level: int, rules: Iterator[tuple[int, dict]], classes: list[str]
) -> float:
    """Draw a node below its children's midpoint, and return that place."""
    lines = box_lines(branch, classes)
    box = {"boxstyle": "round,pad=0.35", "facecolor": "white", "edgecolor": "0.5"}
    if branch.children:
        places = [draw_branch(axes, child, level + 1, rules, classes) for child in branch.children]
        place = sum(places) / len(places)
        for below in places:
            axes.plot([place, below, below], [level, level, level + 1], color="0.5", linewidth=0.8)
    else:
        place, rule = next(rules)
        lines.append(call_line(rule["call"], rule["R"]))
        box |= {"edgecolor": f"C{classes.index(rule['call'])}", "linewidth": 2}  # type: ignore[dict-item]
    axes.text(place, level, "\n".join(lines), ha="center", va="center", fontsize=7, bbox=box, in_layout=False)
    return place
