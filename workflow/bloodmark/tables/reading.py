"""A study's tables as one dataset, in the order of the sheet."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bloodmark.dataset import Dataset
from bloodmark.errors import InputError, listed
from bloodmark.matrices import depths, locate
from bloodmark.preprocess.microarray import LOGGED_ARRAYS
from bloodmark.settings.tables import TableSettings
from bloodmark.tables.limits import check_size
from bloodmark.tables.numeric_table import TableRules, read_numeric_table

SAME_ORDER = 0.5  # the least rank correlation between two tables' median levels of the same features


def read_tables(
    paths: Sequence[Path], kind: str, sample_ids: Sequence[str], tables: TableSettings, rules: TableRules
) -> Dataset:
    parts = [read_numeric_table(path, kind, sample_ids, tables, rules) for path in paths]
    found = {sample for part in parts for sample in part.samples.tolist()}
    if absent := [sample for sample in sample_ids if sample not in found]:
        unmatched = [name for part in parts for name in part.notes["unmatched"]]
        raise InputError(
            f"{', '.join(map(str, paths))}: no values for {len(absent)} of the sheet's {len(sample_ids)} samples: "
            f"{listed(absent, 30)}. "
            + (f"These ids there are not in the sheet: {listed(unmatched, 30)}. " if unmatched else "")
            + "Make the ids agree, or remove those samples from the sheet."
        )
    data = parts[0] if len(parts) == 1 else merge(parts, paths, sample_ids, rules)
    refuse_empty(data, paths, rules)
    return data


def merge(
    parts: list[Dataset], paths: Sequence[Path], sample_ids: Sequence[str], rules: TableRules
) -> Dataset:
    """Platforms merge on their common features. Partial tables keep them all, and may share samples."""
    absent_is_zero = all(part.notes["absent_is_zero"] for part in parts)
    uses = Counter(name for part in parts for name in part.features.tolist())
    keeps_all = rules.partial or absent_is_zero
    numbered = {name for part in parts for name in part.notes.get("numbered", ())}
    # The second `IL6` of one file need not be the second of another.
    stems = set() if numbered_alike(parts) else {name for name in numbered if uses[name] > 1}
    unmatchable = {name for name in numbered if name in stems or name.rpartition(" (")[0] in stems}
    features = np.array(
        [
            name
            for name, count in uses.items()
            if (keeps_all or count == len(parts)) and name not in unmatchable
        ]
    )
    if len(features) == 0:
        examples = "; ".join(
            f"{p} has {listed(part.features, 3)}" for p, part in zip(paths, parts, strict=True)
        )
        raise InputError(
            f"The tables have no feature in common: {examples}. Give them the same ids, each once and not row numbers, "
            "or choose another column of ids with `tables.id_column`."
        )
    check_size("The merged tables", len(sample_ids), len(features))
    values = np.full((len(sample_ids), len(features)), 0 if absent_is_zero else np.nan, np.float32)
    detection = np.full_like(values, np.nan) if any(part.detection is not None for part in parts) else None
    totals = np.zeros(len(sample_ids))
    row_of = {sample: row for row, sample in enumerate(sample_ids)}
    origins: dict[str, Path] = {}
    for part, path in zip(parts, paths, strict=True):
        samples, positions = part.samples.tolist(), locate(features, part.features)
        rows = np.array([row_of[sample] for sample in samples])
        cells, columns = np.ix_(rows, np.flatnonzero(positions >= 0)), positions[positions >= 0]
        given = part.values[:, columns]
        if shared := [sample for sample in samples if sample in origins]:
            differs = np.abs(values[cells] - given) > 0
            if not rules.partial or differs.any():
                sample = samples[differs.any(axis=1).argmax()] if differs.any() else shared[0]
                raise InputError(
                    f"Both {origins[sample]} and {path} measure sample {sample!r}. Keep it in one."
                )
            given = np.fmax(values[cells], given)
        origins |= dict.fromkeys(samples, path)
        values[cells] = given
        totals[rows] = depths(part)
        if detection is not None and part.detection is not None:
            detection[cells] = part.detection[:, columns]
    merged = f"The {len(parts)} tables were merged on the {len(features):,} features that all of them have."
    notes: dict[str, Any] = {
        "messages": [text for part in parts for text in part.notes["messages"]]
        + ([] if keeps_all else [merged]),
        "absent_is_zero": absent_is_zero,
    }
    # A file is a batch, unless each holds a sample or two.
    if 1 < len(set(origins.values())) <= len(origins) / 3:
        notes["source_file"] = {
            sample: f"{paths.index(path) + 1}: {path.name}" for sample, path in origins.items()
        }
    if unmatchable:
        notes["messages"].append(
            f"{len(unmatchable):,} features share a name within a table, so they cannot be matched between tables "
            f"and were left out: {listed(sorted(unmatchable), 20)}. `tables.id_column` chooses other names."
        )
    if numbered - unmatchable:
        notes["numbered"] = sorted(numbered - unmatchable)
        notes["numbered_in"] = "".join(dict.fromkeys(part.notes.get("numbered_in", "") for part in parts))
    if rules.intensities:
        notes[LOGGED_ARRAYS] = [sample for part in parts for sample in part.notes[LOGGED_ARRAYS]]
    for key in ("below_limit", "above_limit"):
        notes[key] = dict(sum((Counter(part.notes[key]) for part in parts), Counter()))
    library_sizes = totals if rules.counts else None
    return Dataset(
        parts[0].kind, values, features, np.array(sample_ids), detection, library_sizes, notes=notes
    )


def numbered_alike(parts: list[Dataset]) -> bool:
    """Whether the features are known by position alone, and their levels show that every table has the same order."""
    if (
        len({(part.notes.get("numbered_in"), *part.features) for part in parts}) > 1
        or "numbered" not in parts[0].notes
    ):
        return False
    levels = pd.DataFrame([pd.DataFrame(part.values).median() for part in parts]).T
    return bool((levels.corr("spearman") >= SAME_ORDER).all(axis=None))


def refuse_empty(data: Dataset, paths: Sequence[Path], rules: TableRules) -> None:
    """A visit may have no laboratory results, but an array or a library with no values has failed."""
    largest = np.fmax.reduce(data.values, axis=1)
    empty = ~(largest > 0) if rules.counts else np.isnan(largest)
    if empty.all() or (empty.any() and not rules.partial):
        raise InputError(
            f"{', '.join(map(str, paths))}: every value is {'missing or zero' if rules.counts else 'missing'} for "
            f"{listed(data.samples[empty])}. Remove those samples from the sheet."
        )
