"""Cells that stand in for a measurement: `ND`, and codes such as -999."""

from collections import Counter
from collections.abc import Collection
from pathlib import Path

import numpy as np

from bloodmark.dataset import Dataset
from bloodmark.errors import listed
from bloodmark.preprocess.ct import LAST_CYCLE

# Marks `ND` until the whole table is read. No cell can hold it, because infinite ones are refused.
UNDECIDED_ND = -np.inf
MIN_VALUES = 5  # of a feature, to show its range
EARLIEST_CT = 3  # instruments set their baseline in the first cycles
NINES = [10**digits - 1 for digits in range(2, 8)]
HIGH_CODES = np.array([*NINES, 999.9, 999.99, 9999.9], np.float32)
LOW_CODES = -np.array(
    [1, 7, 8, 9, 77, 88, 666, 777, 888, 997, 998, 7777, 8888, 99.9, 99.99, *HIGH_CODES], np.float32
)
# A code lies at least this many times further from zero than any measurement of its feature.
GAP = 5


def settle_nd(data: Dataset, path: Path) -> None:
    """`ND` is "not detected", and so 0, unless the values show that it is "not done", and so missing."""
    cells = data.values == UNDECIDED_ND
    data.values[cells] = np.nan
    numbers = np.count_nonzero(~np.isnan(data.values), axis=1)
    analysed = (numbers > 0) | (len(data.features) <= 2)
    below, undone = Counter(data.notes["below_limit"]), []
    for column in np.flatnonzero(cells.any(axis=0)):
        name, values = str(data.features[column]), data.values[:, column]
        detected = values[~np.isnan(values)]
        rows = cells[:, column] & (analysed if len(detected) >= MIN_VALUES else numbers > 1)
        rows &= could_be_undetected(detected)
        values[rows] = 0
        below.update({name: int(rows.sum())} if rows.any() else {})
        undone += [name] if (rows != cells[:, column]).any() else []
    data.notes["below_limit"] = dict(below)
    if undetected := data.features[(cells & (data.values == 0)).any(axis=0)].tolist():
        data.notes["messages"].append(
            f"{path.name}: ND was read as not detected, and so as 0, in {listed(undetected, 20)}. If it means "
            "not done, list it under `tables.missing`."
        )
    if undone:
        data.notes["messages"].append(
            f"{path.name}: ND was read as not done, and so as missing, in {listed(undone, 20)}, where the "
            "other values do not suggest a limit of detection. If there is one, write <LOD instead."
        )


def could_be_undetected(detected: np.ndarray) -> bool:
    """A limit cuts off the lower tail. Sodium has both its tails, far above zero."""
    if (detected < 0).any():
        return False
    if len(detected) < MIN_VALUES:
        return True
    low, middle, high = np.quantile(detected, [0.05, 0.5, 0.95])
    return not (low > 0.9 * middle or (low > 0.75 * middle and middle - low > 0.65 * (high - middle)))


def settle_undetected_wells(data: Dataset, path: Path) -> None:
    """Instruments also write 999, 0 or -1 for no signal. Among differences of Ct, 0 and -1 are measurements."""
    values = data.values
    codes = np.isin(values, (0, -1))
    differences = ((values < EARLIEST_CT) & ~codes & (values > -99)).any()
    values[(values > LAST_CYCLE) | (codes & ~differences)] = LAST_CYCLE
    data.notes["messages"].append(
        f"{path.name}: {np.count_nonzero(values == LAST_CYCLE):,} wells are undetected, and count as a Ct of "
        f"{LAST_CYCLE}. List a spelling under `tables.missing` if it means a failed well."
    )


def blank_codes(data: Dataset, path: Path, kept: Collection[str], one_unit: bool) -> None:
    """Makes a number missing if it is a customary code and lies far outside its feature's other values."""
    values, found = data.values, dict[float, list[str]]()
    lowest = np.fmin.reduce(values, axis=0)
    suspect = np.isin(lowest, LOW_CODES)
    if not one_unit:
        suspect |= np.isin(np.fmax.reduce(values, axis=0), HIGH_CODES)
    elif (np.fmin.reduce(lowest[~suspect], initial=0) < -99 / GAP) or not (lowest[suspect] <= -99).any():
        return  # after background subtraction, any negative intensity may be real
    for column in np.flatnonzero(suspect):
        name = str(data.features[column])
        for code in () if name.casefold() in kept else codes_among(values[:, column], one_unit):
            values[values[:, column] == code, column] = np.nan
            found.setdefault(code, []).append(name)
    data.notes["messages"] += [
        f"{path.name}: {code:g} lies far outside the other values of {listed(names, 20)}, and was read as a "
        "code for a missing value. List a feature under `tables.keep` if it is a measurement there."
        for code, names in found.items()
    ]


def codes_among(values: np.ndarray, one_unit: bool) -> list[float]:
    known = values[~np.isnan(values)]
    coded = np.isin(known, LOW_CODES) | np.isin(known, HIGH_CODES)
    codes = []
    for code, uses in zip(*np.unique(known[coded], return_counts=True), strict=True):
        others = known[~coded]
        if code <= -99:
            is_code = others.min(initial=0) > code / GAP
        elif one_unit or len(others) < MIN_VALUES:
            is_code = False
        elif code < 0:
            # In a scale of -1, 0 and 1, or a rounded difference, the values run on through zero.
            is_code = others.min() > 0 and len(set(others)) >= MIN_VALUES and (uses > 1 or code < -1)
        else:
            is_code = others.max() < code / (GAP if uses > 1 else GAP**2)
        codes += [float(code)] if is_code else []
    return codes
