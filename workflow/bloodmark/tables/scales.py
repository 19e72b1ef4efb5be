"""Whether a file's values are logarithms. A file has one scale, so all its samples lend evidence."""

from pathlib import Path

import numpy as np

from bloodmark.dataset import Dataset
from bloodmark.errors import InputError, listed
from bloodmark.matrices import MILLION
from bloodmark.preprocess.microarray import LARGEST_LOG, LOGGED_ARRAYS

BASES = {"log2": 2.0, "ln": np.e, "log10": 10.0}
MIN_FEATURES = 10  # fewer have no telling distribution
SAMPLED_FEATURES = 2000
# Logarithms stay within this multiple of their median, and abundances spread far beyond it.
LONG_TAIL = 20
# Arrays of one file are on two scales only if their brightest probes are this many times apart.
SCALE_GAP = 8
# One bright array in a logged file has a stray cell. This share of them shows the scale.
BRIGHT_SHARE = 0.1


def undo_log_of_counts(data: Dataset, path: Path, stated: str | None) -> None:
    """Logged counts are turned back in place, because depths and fold changes need the counts."""
    scale = stated or count_scale(data.values, path)
    if scale == "linear":
        return
    pseudocount = 0 if np.fmin.reduce(data.values, axis=None) < 0 else 1
    with np.errstate(over="ignore"):
        data.values[:] = np.float32(BASES[scale]) ** data.values - pseudocount
    if np.isinf(data.values).any():
        raise InputError(f"{path}: its values are too large to be {scale} of counts. Correct `tables.scale`.")
    data.notes["messages"].append(
        f"{path.name}: the values were read as {scale} of counts, and turned back so that they are not "
        "logged twice. `tables.scale` overrides this."
    )


def count_scale(values: np.ndarray, path: Path) -> str:
    if values.shape[1] < MIN_FEATURES or (values[0] > LARGEST_LOG).any():
        return "linear"
    largest = np.fmax.reduce(values, axis=None)
    if not 1 < largest <= LARGEST_LOG:
        return "linear"
    positive = values[values > 0]
    if np.mean(positive == np.round(positive)) > 0.5:
        return "linear"
    for scale, base in BASES.items():
        if gives_counts(values[:20].astype(float), base):
            return scale
    if largest > LONG_TAIL * np.median(positive):
        return "linear"
    if np.allclose(np.nansum(values, axis=1), 100, rtol=0.01):
        return "linear"
    if largest > np.log(MILLION):  # too large for any other base of counts per million
        return "log2"
    raise InputError(
        f"{path}: its values are fractions no larger than {largest:.3g}, so they seem to be logarithms of "
        "counts, but they do not show the base. Set `tables.scale` to log2, ln or log10, or to linear if "
        "they are not logged."
    )


def gives_counts(logs: np.ndarray, base: float) -> bool:
    """Whether undoing this base gives counts per million, or whole numbers."""
    counts = base**logs - 1
    if 0.8 < np.median(np.nansum(counts, axis=1)) / MILLION < 1.1:
        return True
    small = counts[(counts > 0.5) & (counts < 30)]  # rounding the logarithm blurs larger ones
    return len(small) >= 20 and bool(np.mean(np.abs(small - np.round(small)) < 0.1) > 0.9)


def note_scale_of_arrays(data: Dataset, path: Path, stated: str | None) -> None:
    logged = logged_arrays(data.values) if stated is None else np.full(len(data), stated != "linear")
    if stated in ("ln", "log10"):
        data.values[:] *= np.log2(BASES[stated])
    data.notes[LOGGED_ARRAYS] = data.samples[logged].tolist()
    found = "logarithms" if logged.all() else "not logged"
    if logged.any() and not logged.all():
        found = f"logarithms in {listed(data.samples[logged], 5)}, and not logged in the other arrays"
    data.notes["messages"].append(
        f"{path.name}: the values were read as {found}. `tables.scale` overrides this."
    )


def logged_arrays(values: np.ndarray) -> np.ndarray:
    brightest = np.fmax.reduce(values, axis=1)
    dim = ~(brightest > LARGEST_LOG)
    if not dim.any():
        return dim
    sampled = values[:, :: max(1, values.shape[1] // SAMPLED_FEATURES)]
    if are_ratios(sampled[dim]):
        return np.zeros(len(values), bool)
    if dim.all():
        return dim
    # Series that were pasted together differ in their typical probe, and not only in their brightest.
    apart = brightest[~dim].min() > SCALE_GAP * np.fmax.reduce(brightest[dim])
    if apart and ((values[~dim] > LARGEST_LOG).mean(axis=1) > 0.01).all():
        return dim
    return np.full(len(values), np.mean(~dim) < BRIGHT_SHARE)


def are_ratios(values: np.ndarray) -> bool:
    """Ratios to a reference lie around 1, and are as often halved as doubled.

    Logarithms of mostly undetected probes also lie near 1, but have only the upper tail.
    """
    known = values[~np.isnan(values)]
    if len(known) < 2 * MIN_FEATURES or known.min() <= 0:
        return False
    low, middle, high = np.log2(np.quantile(known, [0.02, 0.5, 0.98]))
    return bool(abs(middle) < 0.4 and high - middle < 1.4 * (middle - low) < 2 * (high - middle))
