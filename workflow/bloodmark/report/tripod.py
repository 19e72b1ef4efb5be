"""The TRIPOD+AI checklist (Collins et al. 2024, BMJ 385:e078378), filled in as far as a run can."""

from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from bloodmark.display.section import Section
from bloodmark.paths import RESOURCES

FILLED, PARTLY, AUTHORS = "from this run", "authors to complete", "authors only"


class Answer(NamedTuple):
    text: str
    whole: bool = False  # whether the authors have nothing to add


def show_tripod(part: Section, answers: Mapping[str, Answer]) -> None:
    table = pd.read_csv(RESOURCES / "tripod_ai.tsv", sep="\t", dtype=str)
    found = [answers.get(item, Answer("")) for item in table["item"]]
    table["status"] = [FILLED if whole else PARTLY if text else AUTHORS for text, whole in found]
    table["this run"] = [text for text, _ in found]
    counts = table["status"].value_counts()
    caption = (
        f"The TRIPOD+AI checklist (Collins et al. 2024, BMJ 385:e078378), with each item put in short. This run "
        f"answers {counts.get(FILLED, 0)} items and starts {counts.get(PARTLY, 0)}. Only the authors can answer "
        f"the other {counts.get(AUTHORS, 0)}."
    )
    narrow = table.assign(**{"what to report": table["topic"] + ". " + table["what to report"]})
    part.table("tripod_ai", table, caption, len(table), folded=True, on_page=narrow.drop(columns="topic"))
