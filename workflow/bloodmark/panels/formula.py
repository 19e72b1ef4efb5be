"""A locked panel's model in the units of its measurements, so that it can be computed by hand."""

import re

import numpy as np
import pandas as pd

from bloodmark.validation.learner import FittedModel
from bloodmark.validation.recalibration import shifted

COLUMNS = [
    "model",
    "feature",
    "role",
    "coefficient",
    "class",
    "intercept",
    "value",
    "lowest",
    "highest",
    "if_missing",
]


def formula_table(model: FittedModel) -> pd.DataFrame:
    """Of two classes, the log odds of the positive one. Of more, a score for each."""
    panel, outcome = model.estimator, model.outcome
    reading, names = panel.reading_, model.names().tolist()
    values = ["x"] * len(names)
    for step in model.preprocessor.steps:
        values = step.formulas(values)
    weights = panel.weights_ / reading.spread[:, None]
    intercepts = panel.intercepts_ - reading.centre @ weights
    if model.recalibration:
        intercepts = intercepts + model.recalibration.offsets
    # Each row gives one of the printed scores from the classes' own.
    contrasts = pd.DataFrame(np.eye(len(outcome.classes)), outcome.classes)
    if outcome.binary:
        contrasts = 2 * contrasts.loc[[outcome.positive]] - 1
    parts = []
    for label, contrast in zip(contrasts.index, contrasts.to_numpy(), strict=True):
        markers = {"role": "marker", "coefficient": weights @ contrast, "if_missing": reading.centre}
        markers |= {"lowest": reading.low, "highest": reading.high}
        # Their mean is subtracted from every marker.
        shared = -(weights @ contrast).sum() / max(1, len(reading.normalisers))
        normalisers = {"role": "normaliser", "coefficient": shared}
        for columns, cells in ((reading.markers, markers), (reading.normalisers, normalisers)):
            own = {"feature": [names[c] for c in columns], "value": [values[c] for c in columns]}
            if len(columns):
                parts.append(pd.DataFrame(own | cells | {"class": label, "intercept": intercepts @ contrast}))
    return pd.concat(parts, ignore_index=True)[COLUMNS[1:]]


def formula_text(model: FittedModel) -> str:
    table, outcome = formula_table(model), model.outcome
    features = table.drop_duplicates("feature")
    markers, normalisers = (features[features["role"] == role] for role in ("marker", "normaliser"))
    lines, relative = [], ""
    if len(normalisers):
        lines += ["reference = the mean of", *(f"    {term}" for term in written(normalisers)), ""]
        relative = " - reference"
    for number, (term, low, high) in enumerate(
        zip(written(markers), markers["lowest"], markers["highest"], strict=True)
    ):
        lines.append(f"m{number + 1} = {term}{relative}, held between {low:.5g} and {high:.5g}")
    for label, own in table[table["role"] == "marker"].groupby("class", sort=False):
        terms = (f"    {value:+.5g} * m{number + 1}" for number, value in enumerate(own["coefficient"]))
        lines += ["", f"score({label}) = {own['intercept'].iloc[0]:.5g}", *terms]
    return "\n".join([*lines, "", *decision(model, outcome.classes)])


def written(rows: pd.DataFrame) -> list[str]:
    terms = zip(rows["feature"], rows["value"], strict=True)
    return [f"[{name}]".join(re.split(r"\bx\b", value)) for name, value in terms]


def decision(model: FittedModel, classes: list[str]) -> list[str]:
    assert model.shares is not None
    shares = model.shares
    if model.threshold is not None:
        shares = np.where(np.array(classes) == model.positive, model.threshold, 1 - model.threshold)
    if model.recalibration:
        shares = shifted(shares[None], model.recalibration.share_offsets)[0]
    if not model.outcome.binary:
        divisors = ", ".join(f"{label} {share:.5g}" for label, share in zip(classes, shares, strict=True))
        return [
            "P(class) = exp(score(class)) / the sum of exp(score) over the classes",
            f"Call the class whose P is highest when divided by its share: {divisors}.",
        ]
    positive = model.outcome.positive
    cut_off = shares[classes.index(str(positive))]
    return [
        f"P({positive}) = 1 / (1 + exp(-score({positive})))",
        f"Cut-off: call {positive} if P({positive}) is above {cut_off:.5g}.",
    ]
