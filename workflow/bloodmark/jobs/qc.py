"""The job that draws the report's section on the libraries."""

import json
from pathlib import Path

from bloodmark.dataset import Dataset
from bloodmark.report.qc import describe_libraries
from bloodmark.report.section import Section


def draw(matrix: Path, measured: list[Path], section: Path, simulated: bool) -> None:
    data = Dataset.load(matrix)
    qc = {
        sample: json.loads(path.read_text())
        for sample, path in zip(data.samples.tolist(), measured, strict=True)
    }
    with Section(section, "Quality of the libraries", simulated=simulated) as page:
        describe_libraries(page, qc, data.notes["messages"])
