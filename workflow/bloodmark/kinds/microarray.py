"""Microarray intensities, logged or not, with or without detection p-values."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from bloodmark.dataset import Dataset
from bloodmark.kinds._kind import Kind
from bloodmark.matrices import medians
from bloodmark.preprocess.features import Features, Panel, locate_panel
from bloodmark.preprocess.microarray import NormaliseArrays, often_detected, on_linear_scale
from bloodmark.preprocess.preprocessor import Preprocessor, Step
from bloodmark.preprocess.profiles import array_profiles
from bloodmark.settings.tables import PreprocessSettings
from bloodmark.tables.numeric_table import TableRules

DETECTED_P = 0.05


class Microarray(Kind):
    description = "microarray intensities"
    input_types = ("numeric", "quantities")
    sections = ("signatures", "class_centroids", "replicate_clusters")
    table = TableRules(intensities=True, detection=True)

    def measures(self, data: Dataset) -> dict[str, Any]:
        measures: dict[str, Any] = {"median": medians(data.values.T)}
        if data.detection is not None:
            detected = [np.nan if np.isnan(p).all() else (p < DETECTED_P).sum() for p in data.detection]
            measures["detected"] = pd.array(detected, "Int64")
        return measures

    def usable(self, data: Dataset, settings: PreprocessSettings) -> np.ndarray:
        return super().usable(data, settings) & often_detected(
            data, settings.detection_p, settings.detection_share
        )

    def normalising_steps(self, settings: PreprocessSettings) -> list[Step]:
        background_p = settings.detection_p if settings.background else None
        return [NormaliseArrays(background_p, settings.quantile, settings.log)]

    def assay_steps(self, settings: PreprocessSettings) -> list[Step]:
        return [NormaliseArrays(background_p=None, quantile=False, log=None)]

    def features(self, settings: PreprocessSettings, panel: Sequence[str]) -> Features:
        """An array's quantiles need all its probes, so a panel is cut out last."""

        def choose(data: Dataset) -> np.ndarray:
            usable = np.flatnonzero(self.usable(data, settings))
            return np.union1d(usable, locate_panel(panel, data.features)) if panel else usable

        return Features(choose)

    def normaliser(self, settings: PreprocessSettings, panel: Sequence[str] = ()) -> Preprocessor:
        whole = super().normaliser(settings, panel)
        return whole.then(Panel(panel, whole.source)) if panel else whole

    def level_settings(self, settings: PreprocessSettings, log: bool) -> PreprocessSettings:
        return settings

    def unit(self, settings: PreprocessSettings) -> str:
        return "intensity"

    def describe_normalising(self, settings: PreprocessSettings) -> list[str]:
        steps = ["background subtraction"] if settings.background else []
        return [*steps, "quantile normalisation"] if settings.quantile else steps

    def copy_profiles(self, data: Dataset) -> tuple[np.ndarray, np.ndarray | None]:
        return array_profiles(data), None

    def rna_abundance(self, data: Dataset, columns: np.ndarray) -> np.ndarray | None:
        values = data.values[:, columns]
        return np.nansum(values, axis=1) if on_linear_scale(data)[0] else 2.0 ** values.mean(axis=1)


KIND = Microarray()
