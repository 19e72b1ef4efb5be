"""Each model of the registry with each input type that it accepts, and data to suit it."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from cohorts import learner
from genotype_cohorts import random_cohort
from scipy.sparse import csr_array

from bloodmark.models.registry import MODELS, Context

# Models with one optional dependency share a process, which imports it once.
EVERY_MODEL = [
    pytest.param(
        name,
        input_type,
        marks=[pytest.mark.xdist_group(model.extra), pytest.mark.slow] if model.extra else [],
    )
    for name, model in MODELS.items()
    for input_type in model.input_types
]
SMALL = {"n_estimators": 8, "rounds": 3, "inner_folds": 2, "epochs": 3, "random_state": 0}


def estimator(name, input_type):
    return MODELS[name].load()(Context(input_type, seed=0))


def small_params(name, input_type):
    return {key: SMALL[key] for key in SMALL.keys() & estimator(name, input_type).get_params().keys()}


def learner_for(name, input_type, numeric_kind="counts", **settings):
    """On a kind of data that gives the model this input type."""
    kind = {"numeric": numeric_kind, "quantities": "counts", "values": "analytes"}.get(input_type, input_type)
    if input_type == "numeric" and kind in MODELS[name].input_types:
        kind = "analytes"
    made = learner(name, kind, **settings)
    assert made.spec.input_type == input_type
    return made


def as_kind(data, kind, folder):
    """A cohort as this kind of data. Each row of the result depends on that row alone."""
    if kind == "genotypes":
        return as_genotypes(data)
    return as_reads(data, folder) if kind == "reads" else replace(data, kind=kind)


def as_genotypes(data):
    """A row's values choose its person from a pool, in which many alleles are rare."""
    pool = random_cohort(0, size=997, alleles=30)
    people = (100 * data.values.sum(axis=1)).astype(np.int64) % len(pool)
    return replace(data, kind="genotypes", values=pool.values[people], features=pool.features)


def as_reads(data, folder):
    """Each feature becomes a sequence, and each row of counts a collapsed library."""
    rng, counts = np.random.default_rng(0), data.values.astype(np.uint32)
    sequences = ["".join(rng.choice(list("ACGT"), 22)) for _ in data.features]
    libraries = Path(tempfile.mkdtemp(dir=folder))
    paths = [str(libraries / f"{row}.parquet") for row in range(len(data))]
    for row, path in zip(counts, paths, strict=True):
        pq.write_table(pa.table({"sequence": sequences, "count": row.tolist()}), path)
    return replace(
        data,
        kind="reads",
        values=csr_array(counts),
        features=np.array(sequences, "S"),
        sequences=np.array(paths),
        notes={"counting": {"molecules": False}},
    )
