"""The jobs of one analysis, called in this process: the workflow's results without its start-up costs."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
from helpers import read_tsv
from table_files import read

from bloodmark.biomarkers.steps import find_biomarkers, name_biomarkers
from bloodmark.biomarkers.table import COLUMNS
from bloodmark.dataset import Dataset
from bloodmark.display.section import kept_tables
from bloodmark.features.steps import count_kmers
from bloodmark.io.tsv import write_tsv
from bloodmark.reads.options import Trimming
from bloodmark.reads.steps import collapse_reads
from bloodmark.results import AnalysisResults
from bloodmark.settings.analysis import Analysis
from bloodmark.settings.columns import Columns
from bloodmark.small_rnas.steps import count_small_rnas
from bloodmark.study.model_spec import ModelSpec
from bloodmark.study.sheet import parse_sheet, read_sheet
from bloodmark.validation.cohort import build_design
from bloodmark.validation.steps import cross_validate_chunk


@dataclass
class Validated:
    folder: Path
    given: dict  # what a rule gives a job about the analysis

    def __post_init__(self):
        self.results = AnalysisResults(**self.given)
        self.cohort = self.results.cohort
        self.folds = [self.results.folds_of(name) for name in self.results.names]

    def scores(self):
        """The first model's, by metric."""
        return self.cohort.scorer.values(self.folds[0].predictions)

    def with_counts(self, fasta):
        """What a job is given, with the small RNAs of any reads counted by this reference."""
        reads = Dataset.load(self.given["matrix"])
        return (
            self.given
            | {"fasta": fasta}
            | ({} if reads.sequences is None else {"small_rnas": count_by_name(reads, self.folder, *fasta)})
        )

    def findings(self, *fasta, probe_map=None):
        return find_biomarkers(AnalysisResults(**self.with_counts(fasta)), probe_map)

    def biomarkers(self, *fasta):
        """biomarkers.tsv, and the text of its section of the report."""
        name_biomarkers(self.folder, **self.with_counts(fasta))
        table = kept_tables([self.folder], "biomarkers").reindex(columns=["analysis", *COLUMNS])
        write_tsv(table, self.folder / "biomarkers.tsv")
        return read_tsv(self.folder / "biomarkers.tsv"), section_text(self.folder / "biomarkers")


def read_libraries(files, folder, **counting):
    """`files` gives each sample's reads."""
    tables, measured = ([folder / f"{sample}.{suffix}" for sample in files] for suffix in ("parquet", "json"))
    for path, table, qc in zip(files.values(), tables, measured, strict=True):
        if not table.exists():
            collapse_reads([path], Trimming(), table, qc, 1)
    saved = folder / f"features{len(json.dumps(counting))}"
    count_kmers(
        tables, measured, list(files), counting, "auto", saved, folder / "qc.tsv", folder / "qc.json", 1
    )
    return Dataset.load(saved)


def count_by_name(reads, folder, *fasta, count="auto", **annotation):
    """Writes counts/ in the folder, and returns what later jobs read. Each library's QC lies beside its table."""
    tables = dict(zip(reads.samples.tolist(), map(Path, reads.sequences.tolist()), strict=True))
    measured = [path.with_suffix(".json") for path in tables.values()]
    outputs = (folder / "counts", folder / "small_rnas")
    count_small_rnas(list(tables.values()), measured, list(tables), count, annotation, *outputs, 1, fasta)
    return outputs[1]


def section_text(folder):
    blocks = json.loads((folder / "section.json").read_text())["blocks"]
    return " ".join(block.get("text", "") for block in blocks)


def typed_sheet(columns):
    """The sheet that has these columns, given as anything that makes a DataFrame."""
    frame = pd.DataFrame(columns).astype(str)
    grid = list(enumerate([list(frame), *frame.to_numpy().tolist()], start=1))
    return parse_sheet(grid, Path("samples.tsv"), Columns())


def split(data, folder, models=("logistic",), sheet=None, preprocess=None, **settings):
    """What a job is given once the splits are made. Labels come from the file `sheet`, or else the dataset's own."""
    analysis = Analysis.model_validate(
        {"models": list(models), "validation": {"folds": 3, "repeats": 1}} | settings
    )
    if sheet is None:
        own = data.sheet.drop(columns=["group", "stratum"], errors="ignore")
        typed = typed_sheet(own.assign(**{column.header: column.text for column in data.sheet_columns}))
    else:
        typed = read_sheet(sheet, Columns())
    matrix = replace(data, sheet=None, sheet_columns=())
    matrix.save(folder / "matrix")
    design = build_design(matrix, typed, analysis, seed=1)
    design.save(folder / "design")
    specs = [
        ModelSpec(kind=data.kind, model=model, preprocess=preprocess or {}, positive=design.positive)
        for model in analysis.models
    ]
    return {"matrix": folder / "matrix", "design": folder / "design", "analysis": analysis, "specs": specs}


def validate(data, folder, models, sheet=None, **settings):
    given = split(data, folder, models, sheet, **settings)
    owners = [spec.model.name for spec in given["specs"]]
    records = [folder / "folds" / name for name in owners]
    for spec, own in zip(given["specs"], records, strict=True):
        cross_validate_chunk(given["matrix"], given["design"], own, spec, chunk=0, chunks=1)
    return Validated(folder, given | {"records": records, "owners": owners})


def validate_table(source, kind, folder, models, **settings):
    """`source` holds samples.tsv and matrix.tsv.gz."""
    ids = read_sheet(source / "samples.tsv", Columns()).ids.tolist()
    table = read(source / "matrix.tsv.gz", kind, ids)
    return validate(table, folder, models, source / "samples.tsv", **settings)
