"""A table whose cells stay text, such as genotypes."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bloodmark.settings.tables import TableSettings
from bloodmark.tables.layouts import lay_out, no_samples_found


def read_text_table(
    path: Path, sample_ids: Sequence[str], settings: TableSettings | None, messages: list[str] | None = None
) -> tuple[list[str], list[str], np.ndarray, np.ndarray]:
    """The samples found, in the sheet's order; the features; and each cell's text and line, a row a sample.

    Sentences on what was and was not used are added to `messages`.
    """
    layout = lay_out(path, sample_ids, settings or TableSettings())
    texts, lines = [], []
    for part in layout.parts():
        texts += [text.strip() for text in part.block.text(part.rows, layout.columns).to_pylist()]
        lines += part.block.lines[part.rows].tolist()
    positions = layout.positions()
    if not positions:
        raise no_samples_found(layout)
    if messages is not None:
        messages += layout.messages()
    cells = np.array(texts, object).reshape(len(lines), len(layout.columns))
    places = np.broadcast_to(np.array(lines, int)[:, None], cells.shape)
    order = list(positions.values())
    cells, places = ((array if layout.samples_in_rows else array.T)[order] for array in (cells, places))
    return list(positions), layout.features, cells, places
