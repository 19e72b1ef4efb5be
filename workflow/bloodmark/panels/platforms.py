"""A locked panel for another way of measuring its features: a table of counts, or qPCR."""

from dataclasses import replace

import numpy as np

from bloodmark.dataset import Dataset
from bloodmark.errors import InputError, listed
from bloodmark.kinds import kind_named
from bloodmark.matrices import moments
from bloodmark.model_file.description import BlockInput
from bloodmark.model_file.locking import MarkerDeviations
from bloodmark.model_file.storage import SavedModel
from bloodmark.models.panel.reading import Reading, usual_offsets
from bloodmark.models.registry import MODELS
from bloodmark.preprocess.preprocessor import Preprocessor
from bloodmark.settings.tables import PreprocessSettings

QUANTITIES = "quantities"


def can_move(saved: SavedModel, kind: str) -> bool:
    """Ratios to normalisers mean the same on every platform that measures amounts, but for an offset."""
    [block] = saved.description.inputs
    kinds = (kind_named(block.kind), kind_named(kind))
    return MODELS[saved.description.model].locked and all(QUANTITIES in each.input_types for each in kinds)


def reading_table(saved: SavedModel, kind: str) -> SavedModel:
    """The same panel, taking a table of counts or of Ct values."""
    source = saved.model.preprocessor.source.of_a_table()  # type: ignore[attr-defined]
    preprocessor = Preprocessor(source, kind_named(kind).assay_steps(PreprocessSettings()))
    description = saved.description.model_copy(update={"inputs": [BlockInput(kind=kind, reading={})]})
    moved = replace(
        saved, description=description, model=replace(saved.model, preprocessor=preprocessor), reference=None
    )
    return with_reading(moved, saved.model.estimator.reading_)


def with_reading(saved: SavedModel, reading: Reading) -> SavedModel:
    model = replace(saved.model, estimator=saved.model.estimator.with_reading(reading))
    profile = replace(saved.training, preprocessor=model.preprocessor.then(MarkerDeviations(reading)))
    return replace(saved, model=model, training=profile)


def recentred(saved: SavedModel, data: Dataset, labels: np.ndarray) -> SavedModel:
    """Each assay has its own efficiency, so each marker moves until these samples lie where their classes did."""
    panel, values = saved.model.estimator, saved.model.preprocessor.transform(data)
    reading = panel.reading_.with_values(offsets=usual_offsets(values[:, panel.reading_.normalisers]))
    expected = reading.centre + reading.spread * panel.class_means_[np.searchsorted(panel.classes_, labels)]
    gaps = reading.levels(values) - expected
    shifts = moments(np.where(np.isfinite(gaps), gaps, np.nan))[1]
    if len(unseen := saved.model.names()[reading.markers][np.isnan(shifts)]):
        raise InputError(
            f"No labelled sample has a value for {listed(unseen)} and for a normaliser, so the panel cannot be "
            "moved to this platform. Add samples in which they are detected."
        )
    moved = {name: getattr(reading, name) + shifts for name in ("low", "high", "centre")}
    return with_reading(saved, reading.with_values(**moved))
