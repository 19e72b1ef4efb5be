"""Headers for files whose columns are not simply called by the sheet's ids."""

import re
from collections import defaultdict

from bloodmark.tables.blocks import Block, names_in
from bloodmark.tables.formats import Tool
from bloodmark.tables.matching import Matcher
from bloodmark.tables.quantities import Quantity, holds_numbers
from bloodmark.tables.source import Source

SEPARATOR = re.compile(r"[\W_]+")
MAX_WIDTH = 20  # of a file that holds one sample


def find_sample_columns(source: Source, first: Block, matcher: Matcher, quantity: Quantity) -> Tool | None:
    return by_affix(source, first, matcher, quantity) or by_file_name(source, first, matcher, quantity)


def by_affix(source: Source, first: Block, matcher: Matcher, quantity: Quantity) -> Tool | None:
    """Columns such as `read_count_P1` or `P1.TPM`, which join a quantity's name to a sample's."""
    groups: dict[str, dict[int, str]] = defaultdict(dict)
    for column, name in enumerate(source.header):
        cuts = [(name[: gap.start()], name[gap.end() :]) for gap in SEPARATOR.finditer(name[:300])]
        # A number that ends `gene_1` is no sample, and the 2 of `P1_2` is no quantity.
        fits = [
            (sample, affix)
            for cut in cuts
            for sample, affix in (cut, cut[::-1])
            if sample in matcher.exact and not sample.isdigit() and re.search("[a-zA-Z]{3}", affix)
        ]
        if fits:
            sample, affix = max(fits, key=lambda fit: len(fit[0]))
            groups[affix][column] = sample
    if not groups:
        return None
    cells = {affix: names_in(first, next(iter(columns))) for affix, columns in groups.items()}
    chosen = quantity.choose(cells, source.path)
    source.messages.append(
        f"{source.path.name}: the columns marked {chosen!r} were read. `tables.value_column` chooses others."
    )
    return Tool("", [groups[chosen].get(column, "") for column in range(len(source.header))])


def by_file_name(source: Source, first: Block, matcher: Matcher, quantity: Quantity) -> Tool | None:
    """A file of one sample, which its name or its folder's gives."""
    sample = matcher.owner(source.path)
    if sample is None or len(source.header) > MAX_WIDTH:
        return None
    cells = {name: names_in(first, column) for column, name in enumerate(source.header) if column}
    if not any(map(holds_numbers, cells.values())):
        return None
    chosen = quantity.choose(cells, source.path)
    hint = " `tables.value_column` chooses another." if len(cells) > 1 else ""
    source.messages.append(f"{source.path.name}: {chosen!r} was read as sample {sample!r}.{hint}")
    return Tool("", [sample if name == chosen else "" for name in source.header])
