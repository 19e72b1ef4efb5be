"""One file of counts, intensities or analytes, as a dataset of the sheet's samples that it holds."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from bloodmark.dataset import Dataset
from bloodmark.errors import InputError, listed
from bloodmark.io.numbers import ABOVE, BELOW, WORDS
from bloodmark.matrices import chunks
from bloodmark.settings.tables import TableSettings
from bloodmark.tables.bookkeeping import running_numbers, totals
from bloodmark.tables.cells import ND_MARK, NOT_A_NUMBER, BadCell, NumberReader
from bloodmark.tables.irregular_cells import IrregularCells, bad_cell
from bloodmark.tables.layouts import Layout, Part, lay_out, no_samples_found
from bloodmark.tables.limits import LONGEST_NAME
from bloodmark.tables.names import is_row_numbers
from bloodmark.tables.quantities import Quantity
from bloodmark.tables.scales import BASES, note_scale_of_arrays, undo_log_of_counts
from bloodmark.tables.stand_ins import UNDECIDED_ND, blank_codes, settle_nd, settle_undetected_wells


@dataclass(frozen=True)
class TableRules:
    """What a kind of data's tables may hold."""

    counts: bool = False  # values are never negative, and a sample's sum is its depth
    intensities: bool = False  # values share one scale, which may be logarithmic
    cycles: bool = False  # values are qPCR's threshold cycles
    detection: bool = False  # a sample's column may have one of detection p-values beside it
    drops_totals: bool = True  # a row that is named as a total is no feature
    partial: bool = False  # a sample may lack any feature, or have some in each of several tables


def read_numeric_table(
    path: Path, kind: str, sample_ids: Sequence[str], settings: TableSettings, rules: TableRules
) -> Dataset:
    layout = lay_out(
        path, sample_ids, settings, Quantity(settings.value_column, rules.counts), rules.drops_totals
    )
    reader = NumberReader(
        settings, whole_numbers=rules.counts and settings.scale not in BASES, cycles=rules.cycles
    )
    paired = rules.detection and not layout.samples_in_rows
    p_columns = [layout.tool.detection.get(column, -1) for column in layout.columns] if paired else []
    has_p = bool(p_columns) and min(p_columns) >= 0
    values, p_values = [], []
    has_nd = False
    irregular = IrregularCells(layout)
    for part in layout.parts():
        numbers, marks = read_part(layout, part, layout.columns, reader)
        irregular.add(part, numbers, marks)
        if marks is not None and (nd := marks == ND_MARK).any():
            numbers[nd], has_nd = UNDECIDED_ND, True
        values.append(numbers)
        if has_p:
            p, marks = read_part(layout, part, np.array(p_columns), reader)
            for row, column in np.argwhere((marks == WORDS) & np.isfinite(numbers))[:1]:
                raise bad_cell(layout, part, row, p_columns[column], NOT_A_NUMBER)
            p_values.append(p)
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
        "below_limit": dict(irregular.limits[BELOW]),
        "above_limit": dict(irregular.limits[ABOVE]),
        "absent_is_zero": layout.tool.absent_is_zero,
    }
    matrix = assemble(values, layout, order)
    data = Dataset(kind, matrix, np.array(layout.features), np.array(list(positions)), notes=notes)
    if has_nd:
        settle_nd(data, path)
    if has_p:
        data = replace(data, detection=as_p_values(assemble(p_values, layout, order), data, path))
    data = leave_out(data, irregular.remarks(), path, "hold words or dates and no number")
    data = merge_repeats(interpret(data, layout, layout.sample_places[order], settings, rules), layout)
    if len(layout.features) > 1 and is_row_numbers(layout.features):
        # Positions can mean the same features only in a table of the same length.
        data.notes.update(numbered=data.features.tolist(), numbered_in=f"{len(layout.features)} positions")
    return data


def interpret(
    data: Dataset, layout: Layout, places: np.ndarray, settings: TableSettings, rules: TableRules
) -> Dataset:
    """What only the values show: numbers that are no measurements, and the scale of the others."""
    path = layout.path

    def without(data: Dataset, columns: list[int], reason: str) -> Dataset:
        unwanted = [column for column in columns if data.features[column].casefold() not in layout.kept]
        return leave_out(data, unwanted, path, reason, " `tables.keep` restores one.")

    data = without(data, running_numbers(data.values, places), "only number the samples")
    if rules.cycles:
        settle_undetected_wells(data, path)
    if not rules.counts:
        blank_codes(data, path, layout.kept, one_unit=rules.intensities)
    if rules.intensities:
        note_scale_of_arrays(data, path, settings.scale)
    if rules.counts:
        undo_log_of_counts(data, path, settings.scale)
        data = without(data, totals(data), "are totals of the others")
    return data


def read_part(
    layout: Layout, part: Part, columns: np.ndarray, reader: NumberReader
) -> tuple[np.ndarray, np.ndarray | None]:
    values, marks = np.empty((len(part.rows), len(columns)), np.float32), None
    for places, cells in part.block.pieces(part.rows, columns):
        try:
            numbers, found = (cells, None) if isinstance(cells, np.ndarray) else reader.read(cells)
            values[:, places] = reader.finish(numbers).reshape(len(values), -1)
        except BadCell as bad:
            row, column = divmod(bad.index, len(columns[places]))
            raise bad_cell(layout, part, row, columns[places][column], bad.problem) from None
        if found is not None:
            marks = np.zeros(values.shape, np.int8) if marks is None else marks
            marks[:, places] = found.reshape(len(values), -1)
    return values, marks


def assemble(blocks: list[np.ndarray], layout: Layout, order: np.ndarray) -> np.ndarray:
    """Samples x features in the sheet's order. Empties `blocks` as it goes, to hold the table about once."""
    matrix = np.empty((len(order), len(layout.features)), np.float32)
    stop = len(layout.row_names)
    while blocks:
        block = blocks.pop()
        start = stop - len(block)
        if layout.samples_in_rows:
            for row in np.flatnonzero((start <= order) & (order < stop)):
                matrix[row] = block[order[row] - start]
        else:
            for rows in chunks(*block.shape):
                matrix[:, start:stop][:, rows] = block[rows].T[order]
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


def keep_features(data: Dataset, keep: np.ndarray) -> Dataset:
    detection = None if data.detection is None else data.detection.compress(keep, axis=1)
    values = data.values.compress(keep, axis=1)
    return replace(data, values=values, features=data.features[keep], detection=detection)


def leave_out(data: Dataset, columns: list[int], path: Path, reason: str, cure: str = "") -> Dataset:
    if not columns:
        return data
    found = f"{len(columns):,} of those features {reason}, and were left out: {listed(data.features[columns], 50)}."
    if len(columns) == len(data.features):
        raise InputError(f"{path} has no measurements: {found}{cure}")
    data.notes["messages"].append(f"{path.name}: {found}{cure}")
    return keep_features(data, ~np.isin(np.arange(len(data.features)), columns))


def merge_repeats(data: Dataset, layout: Layout) -> Dataset:
    """One column for each name: combined as the tool means them, dropped if copies, and else numbered."""
    names: list[str] = data.features.tolist()
    places: dict[str, list[int]] = {}
    for column, name in enumerate(names):
        places.setdefault(name, []).append(column)
    repeated = {name: columns for name, columns in places.items() if len(columns) > 1}
    if not repeated:
        return data
    keep = np.ones(len(names), bool)
    rule, numbered = layout.tool.repeats, []
    ambiguous: list[str] = []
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
            ambiguous += [name, names[column]]
    if ambiguous:
        # Their order means nothing in another file, so only this one may be matched with them.
        with layout.path.open("rb") as stream:
            data.notes["numbered_in"] = hashlib.file_digest(stream, "sha256").hexdigest()
        data.notes["numbered"] = sorted(set(ambiguous))
    outcome = {"sum": "Their rows were added", "max": "The largest count was kept"}.get(rule or "")
    data.notes["messages"].append(
        f"{layout.path.name}: {len(repeated):,} feature names are repeated, such as {listed(repeated, 3)}. "
        + (f"{outcome}." if outcome else f"Exact copies were dropped, and {len(numbered):,} others numbered.")
    )
    return keep_features(replace(data, features=np.array(names)), keep)
