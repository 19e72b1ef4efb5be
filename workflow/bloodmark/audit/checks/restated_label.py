"""Whether one feature of a table gives the label away."""

import numpy as np
from scipy.special import gammaln

from bloodmark.audit.audit import Audit
from bloodmark.audit.result import Findings
from bloodmark.dataset import Dataset
from bloodmark.display.section import Section
from bloodmark.errors import listed
from bloodmark.matrices import chunks, per_million

MAX_CODES = 5  # a feature with more values than this, or than there are classes, is a measurement
MIN_AGREEMENT = 0.95  # of a code with the label, which a few corrected diagnoses leave intact
CHANCE = 0.01  # that any of the features would follow random labels


def check(audit: Audit, part: Section) -> Findings:
    kind, data = audit.kind, audit.cohort.data
    if kind.table is None or not kind.numeric:
        return
    # Where every model has a list of features, the others are never seen.
    models = [spec.model for spec in audit.specs]
    all_listed = all(model.features or model.covariates_alone for model in models)
    used = np.isin(data.features, [name for m in models for name in m.features or ()]) if all_listed else None
    yield from judge_features(data, kind.table.counts, used)


def judge_features(data: Dataset, counts: bool, used: np.ndarray | None = None) -> Findings:
    labels, groups = data.column("label"), data.column("group")
    depth = per_million(data)[:, None] if counts else 1
    codes: list[str] = []
    near_codes: list[str] = []
    markers: list[str] = []
    for columns in chunks(len(data.features), len(data)):
        values, names = data.values[:, columns], data.features[columns]
        wanted = np.ones(len(names), bool) if used is None else used[columns]
        few = (np.diff(np.sort(values, axis=0), axis=0) > 0).sum(axis=0) < max(MAX_CODES, len(set(labels)))
        coded = few & ~(values % 1 > 0).any(axis=0)
        for column in np.flatnonzero(wanted & coded):
            known = ~np.isnan(values[:, column])
            share = agreement(values[known, column], labels[known])
            if share >= MIN_AGREEMENT and beyond_chance(labels[known], groups[known], len(data.features)):
                (codes if share == 1 else near_codes).append(names[column])
        levels = values * depth
        for label in np.unique(labels):
            for column in np.flatnonzero(
                wanted & separated(levels[labels == label], levels[labels != label])
            ):
                known = ~np.isnan(values[:, column])
                if beyond_chance(labels[known] == label, groups[known], len(data.features)):
                    markers.append(names[column])
    cure = "If it was recorded from the diagnosis, list it under `tables.ignore`."
    if codes:
        yield (
            "invalid",
            f"The table restates the label: each value of {listed(codes, 5)} is a code for one class, so a model "
            "can read the answer from it. List it under `tables.ignore`.",
        )
    if near_codes:
        yield (
            "caution",
            f"The few values of {listed(near_codes, 5)} give the class of nearly every sample. {cure}",
        )
    if markers := [name for name in dict.fromkeys(markers) if name not in codes + near_codes]:
        yield (
            "caution",
            f"A single feature separates a class from the others with no overlap: {listed(markers, 5)}. A true "
            f"marker rarely does, and it was kept. {cure}",
        )


def agreement(codes: np.ndarray, labels: np.ndarray) -> float:
    """The least share, over the classes, of samples whose code is most common in their own class."""
    classes, label = np.unique(labels, return_inverse=True)
    found, code = np.unique(codes, return_inverse=True)
    if len(classes) < 2 or len(found) < 2:
        return 0
    table = np.zeros((len(found), len(classes)))
    np.add.at(table, (code, label), 1)
    right = table * (table.argmax(axis=1)[:, None] == np.arange(len(classes)))
    return float((right.sum(axis=0) / table.sum(axis=0)).min())


def separated(inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
    low, high = (
        [reduce(part, axis=0, initial=np.nan) for part in (inside, outside)]
        for reduce in (np.fmin.reduce, np.fmax.reduce)
    )
    return (low[0] > high[1]) | (high[0] < low[1])


def beyond_chance(labels: np.ndarray, groups: np.ndarray, features: int) -> bool:
    """Whether the subjects could be labelled in too many ways for a feature to fit this one by luck."""
    sizes = np.array([len(set(groups[labels == label])) for label in np.unique(labels)])
    ways = gammaln(sizes.sum() + 1) - gammaln(sizes + 1).sum()
    return bool(ways > np.log(2 * features / CHANCE))
