"""Naming sequences after the molecules that they are counted under."""

from collections.abc import Sequence

import pandas as pd

from bloodmark.small_rnas.matching import Matcher
from bloodmark.small_rnas.variants import describe_variants

COLUMNS = ["name", "biotype", "type", "variant", "also_matches", "canonical"]


def name_sequences(sequences: Sequence[str], matcher: Matcher) -> pd.DataFrame:
    """`COLUMNS` for the sequences that match, by position. `canonical` is a mature RNA's own sequence."""
    rows = {}
    for position, variant in enumerate(describe_variants(sequences, matcher)):
        if variant:
            rna, changes = variant.site.rna, str(variant)
            form = "fragment" if not rna.is_mature else "isomiR" if changes else "exact"
            canonical = rna.sequence if rna.is_mature else ""
            rows[position] = (
                variant.molecule,
                rna.biotype,
                form,
                changes,
                ", ".join(variant.also_matches),
                canonical,
            )
    return pd.DataFrame(list(rows.values()), pd.Index(rows, dtype=int), COLUMNS, dtype=str)


def variant_name(molecule: str, variant: str) -> str:
    """A variant can be rare, and change where its parent does not, so it never stands under the plain name."""
    return f"{molecule} ({variant or 'canonical form'})"
