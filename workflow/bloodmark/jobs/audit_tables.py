"""The job that gathers every analysis's audit."""

import json
from pathlib import Path

from bloodmark.evaluation.audit.finding import SCORE_CHECKS, Finding
from bloodmark.tsv import write_rows


def gather(findings: list[Path], table: Path, records: Path, leaky: Path) -> None:
    audits = [json.loads(path.read_text()) for path in findings]
    header = ["analysis", *Finding._fields]
    rows = [[audit["analysis"], *finding] for audit in audits for finding in audit["findings"]]
    write_rows(header, rows, table)
    # The top of the report quotes no score of an analysis that cannot answer its question.
    invalid = {analysis for analysis, _, level, _ in rows if level == "invalid"}
    shown = [row for row in rows if row[0] not in invalid or row[1] not in SCORE_CHECKS]
    records.write_text(json.dumps([dict(zip(header, row, strict=True)) for row in shown]))
    scores = [[audit["analysis"], *row] for audit in audits for row in audit["leaky"]]
    write_rows(["analysis", "model", "metric", "leaky", "honest", "gap"], scores, leaky)
