"""The job that tells the report's reader how reads were cut into fragments."""

import csv
from pathlib import Path

from bloodmark.reads.files import COLLAPSED
from bloodmark.report.section import Section


def describe(qc: Path, section: Path) -> None:
    with qc.open(newline="", encoding="utf-8") as stream:
        shuffled = [row["input"] == COLLAPSED for row in csv.DictReader(stream, delimiter="\t")]
    with Section(section, "Fragments") as part:
        if not all(shuffled):
            part.text("Fragments are contiguous blocks of each sample's trimmed reads, in file order.")
        if any(shuffled):
            part.text(
                f"{sum(shuffled)} of {len(shuffled)} samples came as collapsed reads, which have no order, so their "
                "fragments were drawn at random. Their first fragment can differ from the others only by chance."
            )
