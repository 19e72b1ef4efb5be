"""Whether a model held in other samples. Lost ranking needs a new model, and a shifted threshold only new intercepts."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from bloodmark.external.intercepts import LocalSamples
from bloodmark.study.labels import MIN_SUBJECTS
from bloodmark.validation.held_out import HeldOut
from bloodmark.validation.metrics import Estimate, Scorer
from bloodmark.wording import joined, with_interval

NOTABLE_DROP = 0.05  # in the AUROC, or in balanced accuracy
NOTABLE_FALL = 0.2  # in the share of a class that is called correctly
NOTABLE_INTERCEPT = 0.5
MANY_UNLIKE = 0.2


class Judgement(NamedTuple):
    verdict: str  # a few words
    doubtful: bool
    sentence: str


@dataclass(frozen=True)
class ExternalSet:
    """Labelled samples that took no part in training. Its tables have `model`, and the first model is judged."""

    name: str  # in a sentence, such as "the test split"
    held_out: HeldOut
    metrics: pd.DataFrame
    scorer: Scorer
    expected: dict[str, float]  # the first model's scores within training, as far as they are known
    expected_from: str = "cross-validation"

    @property
    def model(self) -> str:
        return self.held_out.predictions["model"].iloc[0]

    def of_model(self, table: pd.DataFrame) -> pd.DataFrame:
        return table[table["model"] == self.model]

    @cached_property
    def predictions(self) -> pd.DataFrame:
        return self.of_model(self.held_out.predictions)

    @cached_property
    def subjects(self) -> pd.Series:
        """How many each class has."""
        return self.predictions.groupby("label")["group"].nunique()

    @cached_property
    def scores(self) -> dict[str, Estimate]:
        rows = self.of_model(self.metrics)[["metric", *Estimate._fields]].itertuples(index=False)
        return {name: Estimate(*map(float, estimate)) for name, *estimate in rows}

    @cached_property
    def judgements(self) -> list[Judgement]:
        judges = (judge_ranking, judge_calls, judge_probabilities, judge_distance)
        return [found for judge in judges if (found := judge(self))]

    @property
    def doubtful(self) -> bool:
        return any(found.doubtful for found in self.judgements)

    @property
    def verdict(self) -> str:
        return "; ".join(found.verdict for found in self.judgements if found.verdict)

    @property
    def message(self) -> str:
        """What is in doubt comes first."""
        return " ".join(
            found.sentence for found in sorted(self.judgements, key=lambda found: not found.doubtful)
        )


def judge_ranking(tested: ExternalSet) -> Judgement:
    outcome = tested.scorer.outcome
    score, before = tested.scores[outcome.main_metric], tested.expected.get(outcome.main_metric, np.nan)
    # Resampling a class of one or two subjects shows nothing of its spread, so the interval would be too narrow.
    if np.isnan(score.value) or (tested.subjects >= MIN_SUBJECTS).sum() < 2:
        lack = (
            "one class" if len(tested.subjects) == 1 else f"no two classes of {MIN_SUBJECTS} or more subjects"
        )
        sentence = f"The ranking cannot be tested in {tested.name}, which has {lack}."
        return Judgement("ranking not testable", False, sentence)
    against = "" if np.isnan(before) else f", against {before:.2f} in {tested.expected_from}"
    facts = f"the AUROC was {with_interval(*score)}{against}"
    fell = score.value < before - NOTABLE_DROP and score.ci_high < before
    if score.ci_low > outcome.chance and fell:
        return Judgement("weaker ranking", True, f"The ranking was weaker in {tested.name}: {facts}.")
    if score.ci_low > outcome.chance:
        return Judgement("ranking held", False, f"The ranking held in {tested.name}: {facts}.")
    if fell:
        sentence = f"The ranking was lost in {tested.name}: {facts}. Recalibration cannot restore it."
        if score.ci_high < outcome.chance:
            sentence += " It is worse than chance, so check that the labels are not swapped."
        return Judgement("ranking lost", True, sentence)
    sentence = f"The ranking was not clearly better than chance in {tested.name}: {facts}."
    return Judgement("ranking not shown", True, sentence)


def recalibrated_sensitivities(tested: ExternalSet) -> dict[str, float]:
    """What each class would get with intercepts that are fitted to these very samples."""
    classes, local = tested.scorer.outcome.classes, LocalSamples(tested.predictions, tested.scorer.outcome)
    if len(local.present) < 2:
        return {}
    # A class that these samples lack can still be called by mistake.
    offsets, among = np.zeros(len(classes)), local.balanced_offsets()
    offsets[local.present] = among - among.mean()
    right = (local.logs + offsets).argmax(axis=1) == local.present[local.codes]
    return {classes[column]: right[local.codes == code].mean() for code, column in enumerate(local.present)}


def describe_calls(tested: ExternalSet, labels: list[str]) -> str:
    names = {label: f"sensitivity[{label}]" for label in labels}
    shares = joined(f"{tested.scores[name].value:.0%} of {label!r}" for label, name in names.items())
    if not set(names.values()) <= set(tested.expected):
        return f"{tested.model} called {shares} correctly."
    before = joined(f"{tested.expected[name]:.0%}" for name in names.values())
    return f"{tested.model} called {shares} correctly, against {before} in {tested.expected_from}."


def judge_calls(tested: ExternalSet) -> Judgement:
    possible, fallen = recalibrated_sensitivities(tested), []
    for label in tested.subjects.index:
        name = f"sensitivity[{label}]"
        score, before = tested.scores[name], tested.expected.get(name, possible.get(label, np.nan))
        if score.value < before - NOTABLE_FALL and score.ci_high < before:
            fallen.append(label)
    called = describe_calls(tested, fallen or list(tested.subjects.index))
    if not fallen:
        return Judgement("", False, f"In {tested.name}, {called}")
    sentence = f"The calls did not transfer to {tested.name}: {called}"
    now, best = tested.scores["balanced_accuracy"].value, np.mean(list(possible.values()) or 0)
    if best < now + NOTABLE_DROP and len(possible) < len(tested.scorer.outcome.classes):
        cure = "If only the threshold has shifted, `bloodmark recalibrate` can correct it."
        return Judgement("calls worse", True, f"{sentence} {cure}")
    if best < now + NOTABLE_DROP:
        return Judgement(
            "calls worse", True, f"{sentence} Moving the threshold would hardly raise the balanced accuracy."
        )
    cure = (
        f"The threshold has shifted: new intercepts could raise the balanced accuracy from {now:.2f} to about "
        f"{best:.2f}. Fit them to local samples with `bloodmark recalibrate`."
    )
    return Judgement("threshold shifted", True, f"{sentence} {cure}")


def judge_probabilities(tested: ExternalSet) -> Judgement | None:
    """No caution, since other class shares alone have this effect."""
    intercepts, outcome = {}, tested.scorer.outcome
    for label in outcome.scored_classes:
        score = tested.scores["calibration_intercept" + f"[{label}]" * (len(outcome.scored_classes) > 1)]
        if abs(score.value) > NOTABLE_INTERCEPT and score.ci_low * score.ci_high > 0:
            intercepts[label] = score.value
    if not intercepts:
        return None
    label = max(intercepts, key=lambda label: abs(intercepts[label]))
    side = "low" if intercepts[label] > 0 else "high"
    sentence = (
        f"The probabilities of {label!r} were too {side} (calibration intercept {intercepts[label]:.1f})."
    )
    return Judgement("probabilities off", False, sentence)


def judge_distance(tested: ExternalSet) -> Judgement | None:
    unlike = tested.predictions["unlike_training"]
    if unlike.mean() < MANY_UNLIKE:
        return None
    sentence = (
        f"Of the {len(unlike)} samples in {tested.name}, {unlike.sum()} were unlike the training samples."
    )
    return Judgement("unlike training", True, sentence)
