"""Whether the whole pipeline does better on the true labels than on shuffled ones."""

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from bloodmark.audit.audit import Audit
from bloodmark.audit.permutations import ALPHA, Shuffles
from bloodmark.audit.result import FIGURE_SIZE, Findings, Level, caution_if
from bloodmark.display.section import Section


def check(audit: Audit, part: Section) -> Findings:
    if not audit.cohort.folds:
        return
    found, model = Shuffles.load(audit.shuffles), audit.names[0]
    shuffled, p = found.drawn(), found.p()
    yield judge_permutations(model, found, audit.design_rows["group"].nunique())
    part.method(
        "chance",
        f"The whole {model} pipeline was refitted to {len(shuffled)} permutations of the subjects' "
        f"labels within fixed folds, under a sequential stopping rule (p = {p:.2g}).",
    )
    table = pd.DataFrame(
        {"labels": ["true"] + ["shuffled"] * len(shuffled), "auroc": [found.observed, *shuffled]}
    )
    caption = f"The {model} pipeline refitted to shuffled labels until the answer was clear (p = {p:.2g})."
    with part.figure("permutation_test", table, caption, FIGURE_SIZE) as figure:
        axes = figure.subplots()
        axes.stairs(*np.histogram(shuffled, 30, (0, 1)), fill=True, color="0.7", label="Shuffled labels")
        axes.axvline(found.observed, color="C1", label="True labels")
        axes.set(xlabel="AUROC", ylabel="Refits", xlim=(0, 1.02))
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
        figure.legend(loc="outside upper center", ncols=2)


def judge_permutations(model: str, found: Shuffles, subjects: int) -> tuple[Level, str]:
    draws, p = len(found.drawn()), found.p()
    matches, significant = found.matches(draws), p <= ALPHA + 1e-12
    verdict = "does better than" if significant else "was not shown to do better than"
    message = (
        f"{model} {verdict} chance (permutation test, p = {p:.2g}): {matches} of {draws} "
        f"refits to shuffled labels reached its AUROC of {found.observed:.2f} in one pass over {found.subjects} "
        "held-out subjects."
    )
    if matches == 0 and not significant:
        message += " Set audit.permutations to at least 19: fewer cannot show significance."
    elif found.subjects < subjects and not significant:
        message += (
            f" The other {subjects - found.subjects} were not scored, to save time, which weakens the test."
        )
    return caution_if(not significant), message
