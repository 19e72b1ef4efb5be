"""`bloodmark init`: a sheet and a config from accessions."""

import shlex
from collections import Counter, defaultdict
from pathlib import Path

import yaml
from rich.filesize import decimal

from bloodmark.archive.candidates import describe, label_candidates, subject_candidates
from bloodmark.archive.ena import locate
from bloodmark.archive.metadata import TECHNICAL, Run, find_runs
from bloodmark.errors import InputError, listed
from bloodmark.io.spellings import SUBJECT_HEADERS, WITHHELD
from bloodmark.io.tsv import write_rows
from bloodmark.settings.archive import ArchiveSettings

# An attribute of one of these names would be read as an instruction to bloodmark.
RESERVED = {"sample", "run", "label", "reads", "split", "kit", "adapter"}
# As a subject's id, one of these would make strangers one person.
UNKNOWN = (*WITHHELD, "unknown", "n/a")

CONFIG = """\
{title}samples: samples.tsv

columns:
  # Name the column to predict, or fill in the sheet's `label` column.
{labels}  label:
  # If a person gave several samples, name the column that identifies them.
{subjects}  subject:{subject}
"""


def init_study(accessions: list[str], out: Path, settings: ArchiveSettings) -> None:
    sheet, config = out / "samples.tsv", out / "study.yaml"
    if taken := [path for path in (sheet, config) if path.exists()]:
        raise InputError(f"{taken[0]} exists, and may hold your labels. Move it, or choose another --out.")
    runs = find_runs(accessions, settings)
    rows, submitted = sheet_rows(runs)
    labels = label_candidates(rows, [*submitted, "sample_title", "experiment_title", "library_name"])
    subjects = subject_candidates(rows, submitted)
    subject = next((name for name in SUBJECT_HEADERS if name in submitted), "")
    if not subject and any(row["sample"] != run.sample for row, run in zip(rows, runs, strict=True)):
        subject = "biosample"
    changed = settings.model_dump(exclude_defaults=True)

    out.mkdir(parents=True, exist_ok=True)
    write_rows(rows[0], (list(row.values()) for row in rows), sheet)
    text = CONFIG.format(
        title=yaml.safe_dump(
            {"title": ", ".join(sorted({row["bioproject"] or row["study_accession"] for row in rows}))}
        ),
        labels=indented(labels, "  #   "),
        subjects=indented(subjects, "  #   "),
        subject=subject and f" {subject}",
    )
    config.write_text(
        text + (f"\n{yaml.safe_dump({'archive': changed})}" if changed else ""), encoding="utf-8"
    )

    print(f"{len(runs)} run(s) of {len({row['sample'] for row in rows})} sample(s): {sheet}")
    if pooled := several_libraries(rows):
        print(
            f"The runs of several libraries will be added together for {listed(pooled, 3)}. If `library_name` or "
            "`experiment_title` shows that they are different specimens, give each its own `sample`."
        )
    print(f"\nColumns that could be the label (samples):\n{indented(labels) or '  none'}".rstrip())
    print(f"\nColumns that could be the subject:\n{indented(subjects) or '  none'}".rstrip())
    if subject:
        print(f"The config names {subject!r} as the subject. Check that it is.")
    if mixed := technical_differences(rows):
        print(
            f"\nThe runs were not all made alike; remove any that do not belong:\n{indented(mixed)}".rstrip()
        )
    print(f"\n{download_size(runs, settings)}")
    command = shlex.join(["bloodmark", "run", "--config", str(config), "--out", str(out / "results")])
    print(f"\nName the label in {config}, then:\n  {command}")


def sheet_rows(runs: list[Run]) -> tuple[list[dict[str, str]], list[str]]:
    """One row a run, and the names of the submitter's columns among its columns."""
    tags = dict.fromkeys(tag for run in runs for tag in run.attributes)
    own = RESERVED | runs[0].archive_fields.keys()
    columns = {tag: f"submitted_{tag}" if tag in own else tag for tag in tags}
    strategies = defaultdict(set)
    for run in runs:
        strategies[run.sample].add(run.archive_fields["library_strategy"])
    rows = []
    for run in runs:
        # A specimen's small RNA and its mRNA, say, are not lanes to be added up.
        assay = f"_{run.archive_fields['library_strategy']}" if len(strategies[run.sample]) > 1 else ""
        row = {"sample": run.sample + assay, "run": run.accession, "label": ""}
        for tag, column in columns.items():
            value = run.attributes.get(tag, "")
            row[column] = "" if tag in SUBJECT_HEADERS and value.casefold().startswith(UNKNOWN) else value
        rows.append(row | run.archive_fields)
    return rows, list(columns.values())


def several_libraries(rows: list[dict[str, str]]) -> list[str]:
    """Some submitters file a whole study under one BioSample."""
    libraries = dict.fromkeys((row["sample"], row["experiment_accession"]) for row in rows)
    return [sample for sample, count in Counter(sample for sample, _ in libraries).items() if count > 1]


def technical_differences(rows: list[dict[str, str]]) -> dict[str, str]:
    counts = {column: Counter(row[column] for row in rows) for column in (*TECHNICAL, "bioproject")}
    return {column: describe(values) for column, values in counts.items() if len(values) > 1}


def download_size(runs: list[Run], settings: ArchiveSettings) -> str:
    at_ena, note = {}, ""
    if settings.source == "ena":
        try:
            at_ena = {
                at.run: at.ena.size for at in locate((run.accession for run in runs), settings) if at.ena
            }
            if lacking := [run.accession for run in runs if run.accession not in at_ena]:
                note = f" ENA has no FASTQ for {listed(lacking, 3)}, so sra-tools must be installed."
        except InputError as error:
            note = f" That is the size at NCBI, because ENA did not answer. {error}"
    return f"Download: {decimal(sum(at_ena.get(run.accession, run.sra_bytes) for run in runs))}.{note}"


def indented(descriptions: dict[str, str], margin: str = "  ") -> str:
    return "".join(f"{margin}{column}: {text}\n" for column, text in descriptions.items())
