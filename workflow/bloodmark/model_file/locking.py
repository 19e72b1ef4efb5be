"""A fitted panel as an assay, which reads its own features and no others."""

from dataclasses import replace

import numpy as np

from bloodmark.dataset import Dataset
from bloodmark.model_file.out_of_distribution import TrainingProfile, outer_fence, spread
from bloodmark.models.panel.reading import Reading
from bloodmark.preprocess.preprocessor import Step
from bloodmark.storable import stored
from bloodmark.validation.learner import FittedModel

LEAST_LIMIT = 3  # standard deviations, which a panel of one or two markers reaches by chance


@stored("marker_deviations", "reading")
class MarkerDeviations(Step):
    """How far each marker lies from its training mean, before the assay's limits hide that."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading

    def transform(self, matrix: np.ndarray, data: Dataset) -> np.ndarray:
        reading = self.reading
        levels = reading.levels(matrix)
        deviations = np.nan_to_num(
            (np.where(levels == -np.inf, reading.low, levels) - reading.centre) / reading.spread
        )
        # Without any normaliser, nothing about the sample was measured.
        deviations[np.isnan(reading.reference(matrix))] = np.inf
        return deviations

    def outputs(self, names: np.ndarray) -> np.ndarray:
        return names[self.reading.markers]


def locked(model: FittedModel) -> FittedModel:
    panel = model.estimator
    return replace(
        model, preprocessor=model.preprocessor.only(panel.columns), estimator=panel.on_own_columns()
    )


def describe_assay(model: FittedModel, data: Dataset) -> TrainingProfile:
    """Of a locked model's training samples."""
    reading = model.estimator.reading_
    preprocessor, centre = model.preprocessor.then(MarkerDeviations(reading)), np.zeros(len(reading.markers))
    limit = max(outer_fence(spread(preprocessor.transform(data), centre)), LEAST_LIMIT)
    return TrainingProfile(preprocessor, centre, limit, np.array([], dtype=str), 0.0)
