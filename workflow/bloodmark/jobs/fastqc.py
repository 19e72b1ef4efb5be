"""The job that links FastQC's pages from the report."""

from pathlib import Path

from bloodmark.reads.tools import fastqc
from bloodmark.report.section import Section


def link_pages(before: list[Path], after: list[Path], samples: list[str], section: Path) -> None:
    targets = {}
    for sample, *folders in zip(samples, before, after, strict=True):
        for when, folder in zip(("before", "after"), folders, strict=True):
            for page in fastqc.pages(folder):
                lane = page.name.removeprefix(folder.parent.name).removesuffix("_fastqc.html")
                lane = lane.removesuffix("_after").replace("_L", ", file ")
                targets[f"{sample}{lane}, {when} trimming"] = str(page)
    with Section(section, "FastQC") as part:
        if targets:
            part.text(
                "FastQC assessed each file before and after Trimmomatic. Its limits are set for genomic DNA, so "
                "sound small-RNA libraries fail its tests of base content and duplication. The pages lie in "
                "tool_reports/ beside this report, and MultiQC can gather them."
            )
            part.links(targets, "FastQC's pages")
