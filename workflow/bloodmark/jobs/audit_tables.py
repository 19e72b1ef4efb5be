"""The job that gathers every analysis's audit."""

import json
from pathlib import Path

from bloodmark.evaluation.audit.finding import Finding
from bloodmark.tsv import write_rows


def gather(findings: list[Path], table: Path, records: Path, leaky: Path) -> None:
    audits = [json.loads(path.read_text()) for path in findings]
    header = ["analysis", *Finding._fields]
    rows = [[audit["analysis"], *finding] for audit in audits for finding in audit["findings"]]
    write_rows(header, rows, table)
    records.write_text(json.dumps([dict(zip(header, row, strict=True)) for row in rows]))
    scores = [[audit["analysis"], *row] for audit in audits for row in audit["leaky"]]
    write_rows(["analysis", "model", "metric", "leaky", "honest", "gap"], scores, leaky)
