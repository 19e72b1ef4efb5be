"""One file of counts, intensities or analytes, as a dataset of the sheet's samples that it holds."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from bloodmark.dataset import Dataset
from bloodmark.errors import InputError, listed
from bloodmark.study.settings.tables import TableSettings
from bloodmark.tables.layouts import Layout, Part, lay_out, no_samples_found
from bloodmark.tables.numbers import ABOVE, BELOW, BadCell, NumberReader

LONGEST_NAME = 500


def read_numeric_table(path: Path, kind: str, sample_ids: Sequence[str], settings: TableSettings) -> Dataset:
    layout = lay_out(path, sample_ids, settings, drops_totals=kind == "counts")
    reader = NumberReader(settings, whole_numbers=kind == "counts")
    paired = kind == "microarray" and not layout.samples_in_rows
    p_columns = [layout.tool.detection.get(column, -1) for column in layout.columns] if paired else []
    has_p = bool(p_columns) and min(p_columns) >= 0
    values, p_values = [], []
    limits: dict[int, Counter[str]] = {BELOW: Counter(), ABOVE: Counter()}
    for part in layout.parts():
        numbers, at_limit = read_part(layout, part, layout.columns, reader)
        values.append(numbers)
        if at_limit is not None:
            names = layout.column_names if layout.samples_in_rows else part.row_names
            for side, counter in limits.items():
                counts = (at_limit == side).sum(axis=0 if layout.samples_in_rows else 1)
                counter.update({names[index]: int(counts[index]) for index in np.flatnonzero(counts)})
        if has_p:
            p_values.append(read_part(layout, part, np.array(p_columns), reader)[0])
    positions = layout.positions()
    if not positions:
        raise no_samples_found(layout)
    if not layout.features:
        raise InputError(f"{path} has no rows of measurements below its header.")
    if len(longest := max(layout.features, key=len)) > LONGEST_NAME:
        raise InputError(
            f"{path}: the name {longest[:40]!r}... has over {LONGEST_NAME} characters. Shorten it."
        )
    order = np.array(list(positions.values()))
    notes = {
        "messages": layout.messages(),
        "unmatched": layout.others[:50],
        "below_limit": dict(limits[BELOW]),
        "above_limit": dict(limits[ABOVE]),
        "absent_is_zero": layout.tool.absent_is_zero,
    }
    matrix = assemble(values, layout, order)
    data = Dataset(kind, matrix, np.array(layout.features), np.array(list(positions)), notes=notes)
    if has_p:
        data = replace(data, detection=as_p_values(assemble(p_values, layout, order), data, path))
    return merge_repeats(data, layout)


def read_part(
    layout: Layout, part: Part, columns: np.ndarray, reader: NumberReader
) -> tuple[np.ndarray, np.ndarray | None]:
    shape, at_limit = (len(part.rows), len(columns)), None
    try:
        values = part.block.typed_numbers(part.rows, columns)
        if values is None:
            values, at_limit = reader.read(part.block.text(part.rows, columns))
        return reader.finish(values).reshape(shape), None if at_limit is None else at_limit.reshape(shape)
    except BadCell as bad:
        row, column = divmod(bad.index, len(columns))
        cell = part.block.text(part.rows[[row]], columns[[column]])[0].as_py().strip()
        raise InputError(
            f"{layout.path}, row {part.block.lines[part.rows[row]]} ({part.row_names[row]!r}), "
            f"column {layout.source.header[columns[column]]!r}: {cell[:80]!r} {bad.problem}"
        ) from None


def assemble(blocks: list[np.ndarray], layout: Layout, order: np.ndarray) -> np.ndarray:
    """Samples x features in the sheet's order. Empties `blocks` as it goes, to hold the table about once."""
    matrix = np.empty((len(order), len(layout.features)), np.float32)
    stop = len(layout.row_names)
    while blocks:
        block = blocks.pop()
        start = stop - len(block)
        if layout.samples_in_rows:
            inside = (start <= order) & (order < stop)
            matrix[inside] = block[order[inside] - start]
        else:
            matrix[:, start:stop] = block.T[order]
        stop = start
    return matrix


def as_p_values(detection: np.ndarray, data: Dataset, path: Path) -> np.ndarray:
    """Older exports give 1 - p, which rises with the signal."""
    if ((detection < 0) | (detection > 1)).any():
        raise InputError(
            f"{path}: its detection columns hold values outside 0 to 1, so they are not p-values."
        )
    flipped = 0
    for signal, p in zip(data.values, detection, strict=True):
        known = ~np.isnan(signal + p)
        if known.sum() > 1:
            p = p[known][np.argsort(signal[known])]
            if p[len(p) // 2 :].mean() > p[: len(p) // 2].mean():
                flipped += 1
    if 2 * flipped <= len(data):
        return detection
    data.notes["messages"].append(
        f"{path.name}: detection scores rise with the signal, and were read as 1 - p."
    )
    return np.round(1 - detection, 6)


def merge_repeats(data: Dataset, layout: Layout) -> Dataset:
    """One column for each name: combined as the tool means them, dropped if copies, and else numbered."""
    places: dict[str, list[int]] = {}
    for column, name in enumerate(layout.features):
        places.setdefault(name, []).append(column)
    repeated = {name: columns for name, columns in places.items() if len(columns) > 1}
    if not repeated:
        return data
    names, keep = list(layout.features), np.ones(len(layout.features), bool)
    rule, numbered = layout.tool.repeats, []
    for name, (first, *later) in repeated.items():
        if rule:
            data.values[:, first] = getattr(np, rule)(data.values[:, [first, *later]], axis=1)
        number = 1
        for column in later:
            if rule or np.array_equal(data.values[:, first], data.values[:, column], equal_nan=True):
                keep[column] = False
                continue
            while number == 1 or f"{name} ({number})" in places:
                number += 1
            names[column] = f"{name} ({number})"
            places[names[column]] = [column]
            numbered.append(names[column])
    outcome = {"sum": "Their rows were added", "max": "The largest count was kept"}.get(rule or "")
    data.notes["messages"].append(
        f"{layout.path.name}: {len(repeated):,} feature names are repeated, such as {listed(repeated, 3)}. "
        + (f"{outcome}." if outcome else f"Exact copies were dropped, and {len(numbered):,} others numbered.")
    )
    detection = None if data.detection is None else data.detection.compress(keep, axis=1)
    values = data.values.compress(keep, axis=1)
    return replace(data, values=values, features=np.array(names)[keep], detection=detection)
