"""What a saved model says of itself: what it predicts, and how new data are to be read for it."""

from typing import Any

from pydantic import BaseModel

from bloodmark.settings.loading import nested
from bloodmark.wording import joined

# The config key behind each stored name. If a key is renamed, only its value here changes.
BLOCK_KEYS = {
    name: name
    for name in (
        *(
            "reads.engine",
            "reads.kit",
            "reads.adapter",
            "reads.random_5p",
            "reads.random_3p",
            "reads.umi_length",
        ),
        *("reads.quality", "reads.min_length", "reads.max_length", "reads.first"),
        *("reads.features", "reads.k", "reads.count", "reads.max_features"),
        *("tables.orientation", "tables.decimal", "tables.worksheet", "tables.id_column"),
        *("tables.ignore", "tables.missing", "tables.value_column", "tables.scale", "tables.keep"),
        *("genotypes.resolution", "genotypes.loci", "genotypes.codes", "genotypes.single_allele"),
    )
}
SHEET_KEYS = {
    name: name
    for name in (
        *("columns.sample", "columns.label", "columns.reads", "columns.run"),
        *("columns.subject", "columns.batch", "columns.split", "columns.kit", "columns.study"),
        *("analysis.label", "analysis.classes", "analysis.merge_by", "analysis.merge_width"),
        *("analysis.threshold.column", "analysis.threshold.at"),
        *("analysis.threshold.below", "analysis.threshold.above"),
    )
}


class BlockInput(BaseModel):
    block: str = "matrix"  # as in features/BLOCK
    kind: str
    reading: dict[str, Any]  # by the names of BLOCK_KEYS


class Expected(BaseModel):
    """How the model did on inner folds of its training samples, for comparison with new ones."""

    scores: dict[str, float]  # by metric
    # For the samples of each class, the median of each class's centred log probability.
    typical: dict[str, list[float]]


class Recalibrated(BaseModel):
    """The record of `bloodmark recalibrate`."""

    method: str
    sheet: str  # the file's name
    samples: dict[str, int]  # by class
    subjects: list[str]

    @property
    def sentence(self) -> str:
        counts = joined(f"{count} {label!r}" for label, count in self.samples.items())
        return f"Its intercepts were recalibrated on {counts} of {self.sheet}, by {self.method}."


class Description(BaseModel):
    model: str  # its name in the registry
    classes: list[str]
    inputs: list[BlockInput]
    sheet: dict[str, Any]  # by the names of SHEET_KEYS
    seed: int
    simulated: bool
    subjects: list[str]
    settings: dict[str, Any]  # how it was trained, for people: nothing reads this back
    expected: Expected | None = None
    recalibrated: Recalibrated | None = None


def stored_values(config: dict[str, Any], keys: dict[str, str]) -> dict[str, Any]:
    """The values that a nested config sets, by their stored names."""
    found = {}
    for name, key in keys.items():
        value: Any = config
        for part in key.split("."):
            value = (value or {}).get(part)
        if value is not None:
            found[name] = value
    return found


def as_config(values: dict[str, Any], keys: dict[str, str]) -> dict[str, Any]:
    return nested((keys[name], value) for name, value in values.items())
