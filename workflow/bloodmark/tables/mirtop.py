"""mirtop's GFF3, rewritten as the rows of its count table."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from bloodmark.errors import InputError
from bloodmark.io.text import Record

COLDATA = re.compile(r"##\s*COLDATA:(.*)")
ATTRIBUTE = re.compile(r"\s*(\w+)[= ]\s*(.*)")  # early versions wrote a space for "="
GFF_COLUMNS = 9


def gff_records(records: Iterable[Record], path: Path) -> Iterator[Record]:
    samples: list[str] = []
    seen = set()
    for line, text in records:
        if (declared := COLDATA.match(text)) and not samples:
            samples = re.split(r"[,\t]", declared[1].strip())
            yield line, "\t".join(["UID", "Read", "miRNA", "Variant", *samples])
        if text.startswith("#"):
            continue
        cells = text.split("\t")
        pairs = (ATTRIBUTE.fullmatch(part.rstrip()) for part in cells[-1].split(";"))
        fields = {pair[1]: pair[2] for pair in pairs if pair}
        counts = fields.get("Expression", "").split(",")
        if len(cells) != GFF_COLUMNS or not {"UID", "Name"} <= fields.keys() or len(counts) != len(samples):
            raise InputError(
                f"{path}, row {line} is not a mirGFF3 record with a UID, a Name, and an Expression for each "
                f"of the {len(samples)} samples in COLDATA. Check that the file is whole."
            )
        # A read is listed once for each precursor that it fits.
        key = (fields["UID"], fields["Name"])
        if key not in seen and not fields.get("Filter", "").upper().startswith("REJECT"):
            seen.add(key)
            yield (
                line,
                "\t".join([key[0], fields.get("Read", ""), key[1], fields.get("Variant", ""), *counts]),
            )
