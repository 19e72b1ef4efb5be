"""A table with a row for each sample and feature, rewritten with a row for each sample."""

import re
from collections.abc import Iterable

import pandas as pd

from bloodmark.errors import InputError
from bloodmark.tables.blocks import Block, names_in, text_blocks
from bloodmark.tables.limits import MAX_LONG_ROWS, check_size
from bloodmark.tables.matching import Matcher
from bloodmark.tables.names import MAX_CLASSES, controls_among, is_id_heading, told_apart
from bloodmark.tables.quantities import Quantity, holds_numbers
from bloodmark.tables.source import Source

MAX_WIDTH = 60  # a wider table has its features in columns, and some samples twice
SAMPLED_ROWS = 100_000
NAME_HEADING = re.compile(r"(?i)(assay|analyte|test|gene|target|marker|feature|mirna)([\W_]*name)?|name")


def widened(
    source: Source, first: Block, samples: int, matcher: Matcher, quantity: Quantity
) -> Source | None:
    """None unless the ids in column `samples` repeat, and another column tells their rows apart."""
    header = source.header
    if len(header) > MAX_WIDTH:
        return None
    ids = names_in(first, samples, SAMPLED_ROWS)
    known = {name for name in set(ids) if matcher.find(name)}
    if not 0 < 1.5 * len(known) <= sum(name in known for name in ids):
        return None
    rows = cells_in(first, range(len(header)), SAMPLED_ROWS).loc[lambda rows: rows[samples].isin(known)]
    if (key := feature_key(rows, samples, header)) is None:
        return None
    label = next(
        (
            c
            for c in rows
            if NAME_HEADING.fullmatch(header[c]) and rows[c].nunique() > rows[key].nunique() / 2
        ),
        key,
    )
    # A limit of detection goes with the feature, and an age with the sample.
    varying = [
        column
        for column in rows.columns.difference([samples, key, label])
        if header[column] == quantity.stated
        or all(rows.groupby(by)[column].nunique().max() > 1 for by in (samples, key)[: len(known)])
    ]
    if not varying:
        return None
    repeated = (
        f"sample {rows[samples].iloc[0]!r} has several rows. Give each row an id of its own if they are "
    )
    remark = f"{repeated}different samples. If {header[key]!r} names the features, "
    value = header.index(quantity.choose({header[c]: rows[c].tolist() for c in varying}, source.path, remark))
    classes = [
        c
        for c in rows
        if c in (key, label) or (rows[c].nunique() <= MAX_CLASSES and "type" in header[c].lower())
    ]
    parts = []
    for block in source.blocks:
        parts.append(cells_in(block, {samples, value, *classes}))
        if sum(map(len, parts)) > MAX_LONG_ROWS:
            raise InputError(
                f"{source.path}: over {MAX_LONG_ROWS:,} rows, which is the limit. Give each feature a column."
            )
    table = pd.concat(parts)
    return pivot(source, table, (samples, key, label, value), classes, matcher, quantity.counts)


def cells_in(block: Block, columns: Iterable[int], most: int | None = None) -> pd.DataFrame:
    return pd.DataFrame({column: names_in(block, column, most) for column in columns}, block.lines[:most])


def feature_key(rows: pd.DataFrame, samples: int, header: list[str]) -> int | None:
    """The column that best tells a sample's rows apart, with names that other samples share."""
    shared = len(rows) / min(1.5, rows[samples].nunique())
    pairs = {
        column: len(rows.drop_duplicates([samples, column]))
        for column in rows.columns.drop(samples)
        if 1 < rows[column].nunique() <= shared
        and (is_id_heading(header[column]) or not holds_numbers(rows[column].tolist()))
    }
    return max(pairs, key=lambda column: pairs[column], default=None)


def pivot(
    source: Source,
    table: pd.DataFrame,
    roles: tuple[int, int, int, int],
    classes: list[int],
    matcher: Matcher,
    counts: bool,
) -> Source:
    samples, key, label, value = roles
    path, header = source.path, source.header
    others = [name for name in table[samples].unique() if not matcher.find(name)]
    rows = table[~table[samples].isin(others) & (table[key] != "")]
    if len(twice := rows[rows.duplicated([samples, key])]):
        raise InputError(
            f"{path}, row {twice.index[0]} has sample {twice[samples].iloc[0]!r} twice for "
            f"{twice[key].iloc[0]!r}. Remove one, or give each an id of its own and the same `subject` in the sheet."
        )
    features = rows.drop_duplicates(key)
    check_size(path, rows[samples].nunique(), len(features))
    names = told_apart(
        features[label].where(features[label] != "", features[key]).tolist(), features[key].tolist()
    )
    controls = {name for column in classes for name in controls_among(names, features[column].tolist())}
    # A list of counts with no zero in it has left the zeros out.
    absent = "0" if counts and not (rows[value] == "0").any() else ""
    wide = rows.pivot(index=samples, columns=key, values=value)[features[key]].fillna(absent)
    starts = rows.drop_duplicates(samples)[samples]
    cells = wide.loc[starts].to_numpy().tolist()
    records = [
        (line, "\t".join([name, *row])) for (line, name), row in zip(starts.items(), cells, strict=True)
    ]
    records += [(0, name + "\t" * len(names)) for name in others]
    message = (
        f"{path.name} has a row for each sample and feature. Features are named by {header[label]!r}, and "
        f"measured by {header[value]!r}. `tables.value_column` chooses another measurement."
    )
    blocks = text_blocks(records, len(names) + 1, path)
    return Source(path, [header[samples], *names], blocks, controls=controls, messages=[message])
