"""How a model is put together from its settings, and the fitted result."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from imblearn.pipeline import Pipeline
from pydantic import BaseModel
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.validation import has_fit_parameter

from bloodmark.dataset import Dataset
from bloodmark.errors import InputError, suggest
from bloodmark.models.registry import MODELS, Context, Input
from bloodmark.study.settings.genotypes import GenotypeSettings
from bloodmark.study.settings.models import ModelSettings
from bloodmark.study.settings.tables import PreprocessSettings
from bloodmark.tables.preprocessing import preparation


class Recipe(BaseModel, frozen=True):
    """All that decides a model, apart from its training data."""

    kind: str
    model: ModelSettings
    preprocess: PreprocessSettings = PreprocessSettings()
    genotypes: GenotypeSettings = GenotypeSettings()
    seed: int = 1
    positive: str | None = None

    @property
    def takes(self) -> Input:
        model = self.model
        # Selection, oversampling and covariates are defined on scaled numbers.
        if (model.select or model.oversample or model.covariates) and "numeric" in MODELS[model.model].takes:
            return "numeric"
        takes = MODELS[model.model].input_for(self.kind)
        if takes is None:
            raise InputError(f"The model {model.model!r} cannot be used on {self.kind}.")
        return takes

    def preparation(self) -> Any:
        """The steps that never see a label, so that grids and permutations can share them."""
        if self.takes == "reads":
            return FunctionTransformer()
        return preparation(
            self.kind,
            self.takes,
            self.preprocess,
            self.genotypes,
            features=self.model.features,
            covariates=self.model.covariates,
        )

    def classifier(self, **params: Any) -> Pipeline:
        model = self.model
        estimator = MODELS[model.model].build(Context(self.kind, self.takes, self.seed, self.positive))
        for name in (*model.params, *model.grid):
            if name not in (known := estimator.get_params()):
                raise InputError(
                    f"The model {model.name!r} has no parameter {name!r}. {suggest(name, known)}"
                )
        if (model.select or model.oversample) and self.takes != "numeric":
            raise InputError(
                f"The model {model.name!r} takes {self.takes}, so it cannot `select` or `oversample`."
            )
        steps = []
        if model.select:
            from bloodmark.models.selection import selector

            steps.append(("select", selector(model.select, model.top, self.seed)))
        if model.oversample:
            from bloodmark.models.oversampling import oversampler

            if has_fit_parameter(estimator, "groups"):
                raise InputError(
                    f"The model {model.name!r} has inner folds, which oversampled copies would leak across. "
                    "Remove `oversample`."
                )
            steps.append(("oversample", oversampler(model.oversample, self.seed)))
        return Pipeline([*steps, ("classify", estimator.set_params(**model.params | params))])

    def check(self) -> None:
        """Refuse parameters that the estimator does not know, or whose values it declares invalid."""
        for params in [{}, *({name: value} for name, values in self.model.grid.items() for value in values)]:
            estimator = self.classifier(**params)[-1]
            if hasattr(estimator, "check_parameters"):
                estimator.check_parameters()

    def fit_classifier(self, matrix: Any, data: Dataset, preparation: Any, **params: Any) -> Pipeline:
        """Fit on the `matrix` that a fitted `preparation` made of `data`."""
        pipeline = self.classifier(**params)
        extras = {}
        if has_fit_parameter(pipeline[-1], "groups"):
            extras["classify__groups"] = data.column("group")
        if self.takes == "genotypes":
            extras["classify__feature_names"] = preparation.get_feature_names_out()
        return pipeline.fit(matrix, data.column("label"), **extras)

    def fit(self, data: Dataset) -> FittedModel:
        """Everything that learns from data happens here, on `data` alone."""
        params, threshold, chosen = {}, None, {}
        if self.model.grid or self.model.tune_threshold:
            from bloodmark.models.tuning import tune

            tuned = tune(self, data)
            params, threshold = tuned.params, tuned.threshold
            chosen = {"params": params, "threshold": threshold, "inner_scores": tuned.scores}
        prepare = self.preparation()
        classifier = self.fit_classifier(prepare.fit_transform(data), data, prepare, **params)
        return FittedModel(self, prepare, classifier, threshold, chosen)


@dataclass
class FittedModel:
    recipe: Recipe
    preparation: Any
    classifier: Pipeline
    threshold: float | None = None
    tuning: dict[str, Any] = field(default_factory=dict)

    @property
    def estimator(self) -> Any:
        return self.classifier[-1]

    @property
    def classes(self) -> list[str]:
        return [str(label) for label in self.estimator.classes_]

    @property
    def chosen(self) -> dict[str, Any]:
        return self.tuning | getattr(self.estimator, "chosen_", {})

    def predict_proba(self, data: Dataset) -> np.ndarray:
        return self.classifier.predict_proba(self.preparation.transform(data))

    def predict(self, data: Dataset) -> np.ndarray:
        return self.predict_both(data)[1]

    def predict_both(self, data: Dataset) -> tuple[np.ndarray, np.ndarray]:
        """Probabilities and classes."""
        matrix = self.preparation.transform(data)
        if self.threshold is None and self.recipe.takes == "genotypes":
            return self.estimator.predict_both(matrix)
        probabilities = np.asarray(self.classifier.predict_proba(matrix), dtype=np.float64)
        # A vote's winner need not have the highest mean probability, so the estimator decides.
        own = self.threshold is None and self.recipe.takes != "reads"
        return probabilities, self.classifier.predict(matrix) if own else self.decide(probabilities)

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        classes = np.asarray(self.classes)
        if self.threshold is None:
            return classes[probabilities.argmax(axis=1)]
        column = self.classes.index(self.recipe.positive or self.classes[1])
        return classes[np.where(probabilities[:, column] >= self.threshold, column, 1 - column)]

    def importances(self) -> pd.Series:
        """By feature name, largest first, summing to one. Features that the model ignores are left out."""
        if hasattr(self.estimator, "importances_by_name_"):
            weights = pd.Series(self.estimator.importances_by_name_, dtype=float)
        else:
            names = self.preparation.get_feature_names_out()
            if self.recipe.model.select:
                names = names[self.classifier["select"].get_support()]
            weights = pd.Series(self.estimator.feature_importances_, index=names, dtype=float)
        weights = weights[weights > 0]
        return (weights / weights.sum()).sort_values(ascending=False, kind="stable")
