"""How far, and which way, each feature differs between the classes' subjects."""

import numpy as np
import pandas as pd

from bloodmark.biomarkers.levels import Levels, subject_medians
from bloodmark.validation.cohort import Cohort


def against_the_rest(subjects: pd.DataFrame, label: str) -> pd.DataFrame:
    inside = subjects.index.get_level_values("label") == label
    one, rest = subjects[inside], subjects[~inside]
    n, m = one.count(), rest.count()
    difference = one.mean() - rest.mean()
    spread = np.sqrt((one.var(ddof=0) * n + rest.var(ddof=0) * m) / (n + m - 2))
    hedges = difference / spread * (1 - 3 / (4 * (n + m) - 9))
    auroc = (subjects.rank()[inside].sum() - n * (n + 1) / 2) / (n * m)
    return pd.DataFrame({"class": label, "difference": difference, "effect_size": hedges, "auroc": auroc})


def effect_sizes(levels: Levels, cohort: Cohort) -> pd.DataFrame:
    """By feature, for the positive class; among more than two, for the class that stands out most."""
    subjects = subject_medians(levels.values, cohort.data).astype(float)
    table = pd.concat(against_the_rest(subjects, label) for label in cohort.outcome.scored_classes)
    table = table.sort_values("effect_size", key=abs, ascending=False, kind="stable")
    table = table[~table.index.duplicated()]
    difference = table.pop("difference")
    table.insert(0, "direction", np.select([difference > 0, difference < 0], ["up", "down"], ""))
    return table.assign(log2_fold_change=difference.where(levels.logged))
