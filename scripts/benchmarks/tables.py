"""Reading and preprocessing simulated tables, against plain pandas and scikit-learn, and against R."""

import shutil
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from benchmarks.timing import Result, run_command

OURS = """
import dataclasses, pathlib, sys, pandas
from bloodmark.kinds import kind_named
from bloodmark.settings.genotypes import GenotypeSettings
from bloodmark.settings.tables import PreprocessSettings, TableSettings
path, kind, samples = pathlib.Path(sys.argv[1]), kind_named(sys.argv[2]), range(int(sys.argv[3]))
data = kind.read([path], [f"s{n}" for n in samples], TableSettings(), GenotypeSettings())
data = dataclasses.replace(data, sheet=pandas.DataFrame({"batch": [str(n % 2) for n in samples]}))
kind.preprocessor("numeric", PreprocessSettings(combat=kind.name == "microarray")).fit_transform(data)
"""
PLAIN = """
import sys, numpy, pandas
from sklearn.preprocessing import scale
path = sys.argv[1]
table = pandas.read_parquet(path) if path.endswith("parquet") else pandas.read_csv(path, sep="\\t")
counts = table.set_index("name").to_numpy(numpy.float32)
counts = counts if table["name"][0] == "s0" else counts.T
scale(numpy.log2(counts * (1e6 / counts.sum(axis=1, keepdims=True)) + 1), copy=False)
"""
IN_R = """
x <- as.matrix(read.delim(commandArgs(TRUE)[1], row.names = 1))
x <- scale(t(sva::ComBat(log2(limma::normalizeQuantiles(x)), seq_len(ncol(x)) %% 2)))
"""


def write_table(path: Path, samples: int, features: int, samples_in_rows: bool = False) -> None:
    random = np.random.default_rng(0)
    levels = random.lognormal(3, 2, features)
    counts = np.empty((samples, features), np.int32)
    for row in counts:
        row[:] = 1 + random.poisson(levels)
    down, across = [f"f{n}" for n in range(features)], [f"s{n}" for n in range(samples)]
    if samples_in_rows:
        down, across, counts = across, down, np.ascontiguousarray(counts.T)
    table = pa.table([down, *counts], ["name", *across])
    if path.suffix == ".parquet":
        pyarrow.parquet.write_table(table, path)
    else:
        pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(delimiter="\t", quoting_style="none"))


def write_apart(*arguments: Any) -> None:
    """In another process, because a command's peak memory is never reported as less than its parent's."""
    with ProcessPoolExecutor(1) as pool:
        pool.submit(write_table, *arguments).result()


def compare(task: str, ours: list[object], baseline: str, theirs: list[object]) -> Result:
    (our_seconds, our_memory), (seconds, memory) = map(
        run_command, ([sys.executable, "-c", OURS, *ours], theirs)
    )
    note = f"simulated; start-up included; {our_memory:.0f} MB against {memory:.0f} MB"
    return Result(task, our_seconds, baseline, seconds, note)


def run(scratch: Path, large: bool) -> Iterator[Result]:
    samples, features = (1000, 50_000) if large else (250, 10_000)
    for name, suffix, in_rows in (
        ("TSV", "tsv", False),
        ("wide TSV", "tsv", True),
        ("Parquet", "parquet", False),
    ):
        path = scratch / f"counts.{suffix}"
        write_apart(path, samples, features, in_rows)
        yield compare(
            f"Read and preprocess {samples:,} x {features:,} counts, {name}",
            [path, "counts", samples],
            "pandas and scikit-learn",
            [sys.executable, "-c", PLAIN, path],
        )
    if shutil.which("Rscript"):
        samples, features = (300, 47_000) if large else (100, 10_000)
        write_apart(scratch / "arrays.tsv", samples, features)
        (scratch / "arrays.R").write_text(IN_R)
        yield compare(
            f"Read, quantile-normalise and batch-correct {samples} arrays of {features:,} probes",
            [scratch / "arrays.tsv", "microarray", samples],
            "limma and sva",
            ["Rscript", scratch / "arrays.R", scratch / "arrays.tsv"],
        )
