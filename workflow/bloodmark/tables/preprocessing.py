"""From a dataset to a model's matrix. All of it is learnt from training samples, and none from labels."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

from bloodmark.dataset import Dataset
from bloodmark.errors import InputError, listed, suggest
from bloodmark.study.settings.genotypes import GenotypeSettings
from bloodmark.study.settings.tables import NO_BATCHES, PreprocessSettings
from bloodmark.tables.columns import as_text, chunks, gather, locate, locate_loosely, medians, moments
from bloodmark.tables.combat import ComBat
from bloodmark.tables.covariates import Covariate
from bloodmark.tables.microarray import ArrayNormaliser
from bloodmark.tables.normalisers import AnalyteNormaliser, CountNormaliser

NORMALISERS = {
    "reads": CountNormaliser,
    "counts": CountNormaliser,
    "microarray": ArrayNormaliser,
    "analytes": AnalyteNormaliser,
}
# In log2. Well-measured RNAs vary more between people; scaling up barely detected ones only amplifies stray reads.
LEAST_COUNT_SPREAD = 0.25
MOST_SUGGESTED = 100_000  # searching more names than this for a near miss takes too long


def preparation(
    kind: str,
    takes: str,
    preprocess: PreprocessSettings,
    genotypes: GenotypeSettings,
    features: Sequence[str] = (),
    covariates: Sequence[str] = (),
) -> Any:
    """The transformer from a Dataset of this kind to the float32 matrix that a model `takes`."""
    if covariates and takes == "counts":
        raise InputError("A model of raw counts cannot use covariates. Remove them, or choose another model.")
    panel = list(dict.fromkeys(features))
    if kind == "genotypes":
        from bloodmark.tables.genotypes import genotype_preparation

        base = genotype_preparation(takes, genotypes)
        return Extended(base, panel, list(covariates)) if panel or covariates else base
    base = NumericPreparation(kind, takes, preprocess, panel)
    return Extended(base, [], list(covariates)) if covariates else base


def normalise(data: Dataset, settings: PreprocessSettings) -> tuple[np.ndarray, np.ndarray]:
    """All rows on one scale (such as log2 CPM) with NaN where missing, and the features' names.

    It is fitted on every row, so it serves descriptions and effect sizes, never a score.
    """
    fitted = NumericPreparation(data.kind, "numeric", settings, [])
    return fitted.fit_normalise(data), fitted.get_feature_names_out()


def locate_panel(panel: list[str], features: np.ndarray) -> np.ndarray:
    positions = locate(np.array(panel), features)
    unknown = [name for name, position in zip(panel, positions, strict=True) if position < 0]
    if unknown:
        hint = suggest(unknown[0], map(str, as_text(features[:MOST_SUGGESTED])))
        raise InputError(f"The model's `features` lists {listed(unknown)}, which the data lack. {hint}")
    return positions


class NumericPreparation(BaseEstimator):
    """Choose features, normalise, correct batches, impute, standardise."""

    def __init__(self, kind: str, takes: str, settings: PreprocessSettings, panel: list[str]) -> None:
        self.kind = kind
        self.takes = takes
        self.settings = settings
        self.panel = panel

    def fit(self, data: Dataset, y: object = None) -> Self:
        self.fit_transform(data)
        return self

    def fit_transform(self, data: Dataset, y: object = None) -> np.ndarray:
        matrix = self.fit_normalise(data)
        self.fill_ = self.mean_ = self.scale_ = None
        complete = None  # the moments, while imputing has not changed them
        if self.kind != "reads":
            count, mean, _ = found = moments(matrix)
            typical = medians(matrix) if self.kind == "analytes" else mean
            self.fill_ = np.nan_to_num(typical).astype(np.float32)
            if count.min() < len(matrix):
                self._impute(matrix)
            else:
                complete = found
        if self.settings.standardise and self.takes != "counts":
            _, mean, variance = complete or moments(matrix)
            scale = np.sqrt(variance).astype(np.float32)
            if isinstance(self.normaliser_, CountNormaliser) and self.settings.log is not False:
                scale = np.maximum(scale, np.float32(LEAST_COUNT_SPREAD))
            self.mean_, self.scale_ = mean.astype(np.float32), np.where(scale > 0, scale, np.float32(1))
        return self._standardise(matrix)

    def transform(self, data: Dataset) -> np.ndarray:
        matrix = self.normalise(data)
        self._impute(matrix)
        return self._standardise(matrix)

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        return as_text(self.names_[self._outputs])

    @property
    def logged(self) -> np.ndarray:
        """For each feature, whether `normalise` gives it on a log2 scale."""
        return self.normaliser_.logged_[self._outputs]

    def fit_normalise(self, data: Dataset) -> np.ndarray:
        self.normaliser_ = NORMALISERS[self.kind](self._normaliser_settings())
        self._choose(data)
        matrix = self.normaliser_.fit_transform(gather(data, self.positions_, np.nan), data)
        self.combat_ = None
        if self.settings.combat:
            if not data.column("batch").astype(bool).any():
                raise InputError(NO_BATCHES)
            self.combat_ = ComBat().fit(matrix, data.column("batch"))
        return self._correct(matrix, data)

    def normalise(self, data: Dataset) -> np.ndarray:
        """The features before imputing and standardising."""
        matrix = gather(data, self._locate(data), 0 if self._absent_is_zero(data) else np.nan)
        return self._correct(self.normaliser_.transform(matrix, data), data)

    def cautions(self, data: Dataset) -> list[str]:
        """What `transform` has to make do without, for these new samples."""
        found = []
        absent = self.names_[self._locate(data) < 0]
        if len(absent) and not self._absent_is_zero(data):
            found.append(
                f"The table lacks {len(absent)} of the model's {len(self.names_)} features, which were "
                f"given typical training values: {listed(as_text(absent))}."
            )
        if self.combat_ is not None:
            unseen = data.samples[~np.isin(data.column("batch"), self.combat_.batches_)]
            if len(unseen):
                found.append(f"Not corrected for batch, as training had none of theirs: {listed(unseen)}.")
        return found

    def _normaliser_settings(self) -> PreprocessSettings:
        if self.takes == "counts" and not self.settings.combat:
            return self.settings.model_copy(update={"depth": False, "log": False})
        return self.settings

    def _choose(self, data: Dataset) -> None:
        panel = locate_panel(self.panel, data.features) if self.panel else None
        # An array's quantiles need all its probes, so there the panel is cut out last.
        if panel is not None and self.kind != "microarray":
            self.positions_, self.panel_columns_ = panel, None
        else:
            keep = self.normaliser_.choose(data)
            if panel is not None:
                keep[panel] = True
            self.positions_ = np.flatnonzero(keep)
            self.panel_columns_ = None if panel is None else np.searchsorted(self.positions_, panel)
        if len(self.positions_) == 0:
            raise InputError(
                f"None of the {len(data.features)} features is measured in enough training samples. Check the "
                "data, or relax preprocess.min_samples, max_missing or detection_share."
            )
        self.names_ = np.array(data.features[self.positions_].tolist())

    @property
    def _outputs(self) -> Any:
        return slice(None) if self.panel_columns_ is None else self.panel_columns_

    def _absent_is_zero(self, data: Dataset) -> bool:
        return self.kind == "reads" or bool(data.notes.get("absent_is_zero"))

    def _locate(self, data: Dataset) -> np.ndarray:
        known = self.positions_
        if known.max() < len(data.features) and np.array_equal(data.features[known], self.names_):
            return known
        positions = locate(self.names_, data.features)
        if self.kind != "reads" and (positions < 0).any():
            positions = np.where(positions < 0, locate_loosely(self.names_, data.features), positions)
        found = np.count_nonzero(positions >= 0)
        # A clinic may measure a few of the analytes, but half an array or count table is another assay.
        needed = 1 if self.kind == "analytes" or self._absent_is_zero(data) else len(positions) / 2
        if found < needed and self.kind != "reads":
            raise InputError(
                f"The table has only {found} of the {len(positions)} features that the model was trained on. "
                f"It lacks {listed(as_text(self.names_[positions < 0]), 5)}, and has "
                f"{listed(data.features, 5)}. Give a table from the same assay, with the same feature names."
            )
        return positions

    def _correct(self, matrix: np.ndarray, data: Dataset) -> np.ndarray:
        if self.combat_ is not None:
            matrix = self.combat_.transform(matrix, data.column("batch"))
            if self.takes == "counts" and isinstance(self.normaliser_, CountNormaliser):
                matrix = self.normaliser_.counts(matrix, data)
        return np.ascontiguousarray(matrix[:, self._outputs])

    def _impute(self, matrix: np.ndarray) -> None:
        if self.fill_ is not None:
            for rows in chunks(*matrix.shape):
                np.copyto(matrix[rows], self.fill_, where=np.isnan(matrix[rows]))

    def _standardise(self, matrix: np.ndarray) -> np.ndarray:
        if self.scale_ is not None:
            matrix -= self.mean_
            matrix /= self.scale_
        return matrix


class Extended(BaseEstimator):
    """Another preparation's features, cut to a panel if there is one, then columns of the sheet."""

    def __init__(self, base: Any, panel: list[str], covariates: list[str]) -> None:
        self.base = base
        self.panel = panel
        self.covariates = covariates

    def fit(self, data: Dataset, y: object = None) -> Self:
        self.fit_transform(data)
        return self

    def fit_transform(self, data: Dataset, y: object = None) -> np.ndarray:
        self.covariates_ = [Covariate(column).fit(data) for column in self.covariates]
        matrix = self.base.fit_transform(data)
        names = self.base.get_feature_names_out()
        self.columns_ = locate_panel(self.panel, names) if self.panel else np.arange(len(names))
        return self._extend(matrix, data)

    def transform(self, data: Dataset) -> np.ndarray:
        return self._extend(self.base.transform(data), data)

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        added = [name for covariate in self.covariates_ for name in covariate.names()]
        return np.array([*self.base.get_feature_names_out()[self.columns_], *added], str)

    def cautions(self, data: Dataset) -> list[str]:
        return self.base.cautions(data) if hasattr(self.base, "cautions") else []

    def _extend(self, matrix: np.ndarray, data: Dataset) -> np.ndarray:
        added = [covariate.transform(data) for covariate in self.covariates_]
        return np.hstack([matrix[:, self.columns_], *added], dtype=np.float32)
