"""What a check finds."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
import pandas as pd

from bloodmark.audit.registry import CHECKS

Level = Literal["ok", "caution", "invalid"]
WORST_FIRST: tuple[Level, ...] = ("invalid", "caution", "ok")
Findings = Iterator[tuple[Level, str]]
AUDIT_COLUMNS = ["analysis", "check", "level", "message"]
FIGURE_SIZE = (4.6, 3.3)


def caution_if(condition: bool) -> Level:
    return "caution" if condition else "ok"


def worst_first(results: pd.DataFrame) -> pd.DataFrame:
    """Rows of audit.tsv by analysis, then by level, then by the weight of their check."""
    weights = [list(CHECKS).index(check) for check in results["check"]]
    levels = [WORST_FIRST.index(level) for level in results["level"]]
    return results.iloc[np.lexsort((weights, levels, pd.factorize(results["analysis"])[0]))]
