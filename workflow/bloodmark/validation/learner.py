"""How a model is put together from its settings, and the fitted result."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import has_fit_parameter

from bloodmark.dataset import Dataset
from bloodmark.errors import InputError, suggest
from bloodmark.kinds import kind_named
from bloodmark.models.base import Classifier
from bloodmark.models.registry import Context
from bloodmark.models.shared_work import SharedWork
from bloodmark.preprocess.covariates import Covariate
from bloodmark.preprocess.features import Panel
from bloodmark.preprocess.preprocessor import Preprocessor
from bloodmark.storable import stored
from bloodmark.study.model_spec import ModelSpec
from bloodmark.validation.outcome import CUTOFF, Outcome
from bloodmark.validation.recalibration import Recalibration, shifted


@stored(
    "fitted_model", "preprocessor selected estimator positive threshold tuning shares cutoffs recalibration"
)
@dataclass(frozen=True)
class FittedModel:
    preprocessor: Preprocessor
    selected: np.ndarray | None  # which of its columns the estimator takes, if not all
    estimator: Classifier
    positive: str | None
    threshold: float | None = None  # the positive class is called from this probability up
    tuning: dict[str, Any] = field(default_factory=dict)
    shares: np.ndarray | None = None  # see `Learner.call_shares`
    # For each scored class, the probability above which a call is meant to have 90% specificity.
    cutoffs: dict[str, float] = field(default_factory=dict)
    recalibration: Recalibration | None = None

    @property
    def outcome(self) -> Outcome:
        return Outcome(self.estimator.classes_.tolist(), self.positive)

    @property
    def chosen(self) -> dict[str, Any]:
        cutoffs = {"threshold_for_90_specificity": self.cutoffs} if self.cutoffs else {}
        return self.tuning | self.estimator.choices() | cutoffs

    def names(self) -> np.ndarray:
        names = self.preprocessor.names()
        return names if self.selected is None else names[self.selected]

    def classify(self, matrix: Any) -> tuple[np.ndarray, np.ndarray]:
        """Probabilities and calls, from the preprocessor's output."""
        probabilities, calls = self.estimator.classify(
            matrix if self.selected is None else matrix[:, self.selected]
        )
        probabilities = np.asarray(probabilities, dtype=np.float64)
        if self.recalibration:
            probabilities = shifted(probabilities, self.recalibration.offsets)
        # A vote's winner need not have the highest probability, so the estimator decides unless a rule is set.
        has_rule = self.threshold is not None or self.shares is not None or self.recalibration
        return probabilities, self.decide(probabilities) if has_rule else calls

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        if self.recalibration:
            probabilities = shifted(probabilities, -self.recalibration.share_offsets)
        return self.outcome.decide(probabilities, self.threshold, self.shares)

    def predict(self, data: Dataset, matrix: Any = None, **leading: object) -> pd.DataFrame:
        """One row per sample, whose fragments are pooled. `matrix` is the preprocessed data, if it is at hand."""
        probabilities, calls = self.classify(
            self.preprocessor.transform(unlabelled(data)) if matrix is None else matrix
        )
        return self.tabulate(data, probabilities, calls, **leading)

    def tabulate(
        self, data: Dataset, probabilities: np.ndarray, calls: np.ndarray, **leading: object
    ) -> pd.DataFrame:
        sample_of_row, samples = pd.factorize(data.samples)
        first = np.unique(sample_of_row, return_index=True)[1]
        if len(samples) < len(data):
            probabilities = pd.DataFrame(probabilities).groupby(sample_of_row).mean().to_numpy()
            calls = self.decide(probabilities)
        identity = {name: data.column(name)[first] for name in ("subject", "group", "label")}
        by_class = dict(zip(self.outcome.columns, probabilities.T, strict=True))
        cutoffs = {CUTOFF + label: cutoff for label, cutoff in self.cutoffs.items()}
        return pd.DataFrame(
            leading | {"sample": samples} | identity | {"predicted": calls} | by_class | cutoffs
        )

    def importances(self, most: int | None = None) -> pd.Series:
        """By feature name, largest first. All sum to one, and features that the model ignores are left out."""
        names, weights = self.estimator.named_importances(self.names())
        used = np.flatnonzero(weights > 0)
        shares = weights[used].astype(float) / weights[used].astype(float).sum()
        order = np.argsort(-shares, kind="stable")[:most]
        return pd.Series(shares[order], pd.Index(names[used[order]], dtype=str))


def unlabelled(data: Dataset) -> Dataset:
    """What preprocessing, and a model that is being tested, may see. Sub-classes would give the labels away."""
    return data.assign(label="", stratum="")


@dataclass(frozen=True)
class Learner:
    """Makes the unfitted parts of a model. Baselines replace one, and use the same fold loop."""

    spec: ModelSpec

    def view(self, data: Dataset) -> Dataset:
        """The rows as this model takes them: for a panel, reads are counts of named molecules."""
        if self.spec.small_rnas is None or data.sequences is None:
            return data
        from bloodmark.small_rnas.molecules import assayable_counts

        return assayable_counts(data, self.spec.small_rnas)

    def preprocessor(self) -> Preprocessor:
        model, input_type = self.spec.model, self.spec.input_type
        panel = list(dict.fromkeys(model.features or ()))
        if model.traits.locked:
            return kind_named(self.spec.kind).assay(self.spec.preprocess, panel)
        steps = kind_named(self.spec.kind).preprocessor(input_type, self.spec.preprocess, panel)
        if input_type == "reads":
            return steps
        if model.covariates_alone:
            steps = Preprocessor(steps.source, [Panel([], steps.source)])
        return steps.then(*map(Covariate, model.covariates))

    def estimator(self, **params: Any) -> Classifier:
        spec = self.spec
        context = Context(spec.input_type, spec.seed, "counts" in kind_named(spec.kind).input_types)
        estimator = spec.model.traits.load()(context)
        for name in (*spec.model.params, *params):
            if name not in (known := estimator.get_params()):
                raise InputError(
                    f"The model {spec.model.name!r} has no parameter {name!r}. {suggest(name, known)}"
                )
        return estimator.set_params(**spec.model.params | params)

    def call_shares(self, labels: np.ndarray, **params: Any) -> np.ndarray | None:
        """The classes' shares, if the probabilities are for a cohort with those shares.

        Calling the likeliest class would then miss a rare one, so calls set each probability against its share.
        """
        if self.spec.model.oversample or not self.estimator(**params).keeps_class_shares:
            return None
        return np.unique(labels, return_counts=True)[1] / len(labels)

    def check(self) -> None:
        """Refuse settings that no data could make valid."""
        model, input_type = self.spec.model, self.spec.input_type
        for params in [{}, *({name: value} for name, values in model.grid.items() for value in values)]:
            self.estimator(**params).check_parameters()
        if (model.select or model.oversample) and input_type != "numeric":
            raise InputError(
                f"The model {model.name!r} takes {input_type}, so it cannot `select` or `oversample`."
            )
        if model.oversample and has_fit_parameter(self.estimator(), "groups"):
            raise InputError(
                f"The model {model.name!r} has inner folds, which oversampled copies would leak across. "
                "Remove `oversample`."
            )

    def fit(
        self,
        preprocessor: Preprocessor,
        training: SharedWork,
        labels: np.ndarray,
        groups: np.ndarray,
        **params: Any,
    ) -> FittedModel:
        """Every step that sees labels, on the matrix that the fitted `preprocessor` made."""
        model, seed, selected = self.spec.model, self.spec.seed, None
        if model.select:
            from bloodmark.preprocess.selection import select_features

            selected = select_features(training, labels, model.select, model.top, seed)
            training = SharedWork(training.matrix[:, selected])
        if model.oversample:
            from bloodmark.preprocess.oversampling import oversample

            self.check()
            matrix, labels = oversample(training.matrix, labels, model.oversample, seed)
            training = SharedWork(matrix)
        estimator = self.estimator(**params)
        offered = {"groups": lambda: groups, "shared": lambda: training, "feature_names": preprocessor.names}
        extras = {name: value() for name, value in offered.items() if has_fit_parameter(estimator, name)}
        estimator.fit(training.matrix, labels, **extras)
        return FittedModel(
            preprocessor, selected, estimator, self.spec.positive, shares=self.call_shares(labels, **params)
        )
