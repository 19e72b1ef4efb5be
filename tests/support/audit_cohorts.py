"""Real and simulated cohorts for the audit's tests."""

import gzip
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from bloodmark.dataset import Dataset
from bloodmark.settings.analysis import Analysis
from bloodmark.settings.columns import Columns
from bloodmark.study.labels import sheet_columns
from bloodmark.study.sheet import parse_sheet

KINDS = {"mirna": "counts", "array": "microarray", "analytes": "analytes", "repeated": "analytes"}


def dataset(kind, values, features=None, **columns):
    """With the design and the typed columns that a sheet of these columns would give."""
    samples = np.array([f"s{row}" for row in range(values.shape[0])])
    features = [f"f{column}" for column in range(values.shape[1])] if features is None else features
    given = pd.DataFrame({"sample": samples, "subject": samples, **columns}).astype(str)
    grid = list(enumerate([list(given), *given.to_numpy().tolist()], start=1))
    typed = sheet_columns(
        parse_sheet(grid, Path("samples.tsv"), Columns()), Analysis(), given["sample"].to_numpy()
    )
    defaults = {"label": "", "batch": "", "split": "train", "stratum": ""}
    design = (
        given[["sample", "subject"]]
        .assign(group=given["subject"])
        .assign(**{name: given.get(name, default) for name, default in defaults.items()})
    )
    return Dataset(kind, values, np.array(features), samples, sheet=design, sheet_columns=typed)


def sheet_frame(folder):
    return pd.read_csv(folder / "samples.tsv", sep="\t", dtype=str).fillna("")


def real_table(data, name):
    sheet = sheet_frame(data / "tables" / name)
    table = pd.read_csv(data / "tables" / name / "matrix.tsv.gz", sep="\t", index_col=0)
    table = (table if sheet["sample"][0] in table.index else table.T).loc[sheet["sample"]]
    return dataset(KINDS[name.split("_")[0]], table.to_numpy(np.float32), list(table), **sheet)


def real_libraries(data, name):
    """Sequences, and each library's count of them."""
    libraries = []
    for path in sheet_frame(data / "reads" / name)["reads"]:
        if path.endswith(".fastq.gz"):
            with gzip.open(data / "reads" / name / path, "rt") as stream:
                libraries.append(pd.Series(Counter(stream.read().splitlines()[1::4])))
        else:
            libraries.append(pd.read_csv(data / "reads" / name / path, sep="\t", index_col=0).iloc[:, 0])
    table = pd.concat(libraries, axis=1).fillna(0)
    return list(table.index), table.to_numpy().T


def kmer_dataset(sequences, counts, k=9):
    bases = np.frombuffer("".join(sequences).encode(), np.uint8) >> 1 & 3
    owners = np.repeat(np.arange(len(sequences)), list(map(len, sequences)))
    codes = np.convolve(bases, 4 ** np.arange(k), "valid")
    whole = owners[: 1 - k] == owners[k - 1 :]
    content = csr_array(
        (np.ones(whole.sum()), (owners[: 1 - k][whole], codes[whole])), (len(sequences), 4**k)
    )
    return dataset("reads", csr_array(counts) @ content, np.arange(4**k))


def resample(counts, sources, depths, rng):
    """A run from each source row, at each depth."""
    shares = counts.astype(float) / counts.astype(float).sum(axis=1, keepdims=True)
    return rng.multinomial(np.broadcast_to(depths, len(sources)).astype(int), shares[sources]).astype(
        np.float32
    )
