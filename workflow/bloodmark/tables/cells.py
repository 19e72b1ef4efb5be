"""A table's cells as numbers, a block at a time."""

import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bloodmark.io.numbers import ABOVE, AMBIGUOUS, BELOW, PLAIN, SWAP_MARKS, WORDS, decimal_mark, read_number
from bloodmark.io.spellings import MISSING, ND, NOT_MEASURED
from bloodmark.preprocess.ct import LAST_CYCLE
from bloodmark.settings.tables import TableSettings

DATE = r"\d{1,4}(-\d\d?-|/\d\d?/|\.\d\d?\.)\d{1,4}([ T][\d:.+Z-]+)?"
NUMBER_START = re.compile(rf"(?!{DATE}$)[<>≤≥=+\N{{MINUS SIGN}}\s.,-]*\d")
NOT_A_NUMBER = (
    "is not a number. Correct it, list it under `tables.missing` if it means no result, or list its "
    "feature under `tables.ignore`."
)
NO_CT = re.compile(r"undet(ermined|ected|\.)?|no ?(c[tqp]|amp(lification)?)|neg(ative)?")
ND_MARK = 3  # beside BELOW, ABOVE and WORDS
SWAP_BYTES = bytes.maketrans(b".,", b",.")


class BadCell(Exception):
    def __init__(self, index: int, problem: str) -> None:
        self.index, self.problem = index, problem


class NumberReader:
    """Reads one file's cells, a block at a time. Arrow converts plain numbers; Python sees each other
    spelling once."""

    def __init__(self, settings: TableSettings, whole_numbers: bool, cycles: bool = False) -> None:
        self.mark: str | None = settings.decimal
        self.whole_numbers = whole_numbers
        self.cycles = cycles
        self.missing = MISSING | (NOT_MEASURED - ND) | {text.casefold() for text in settings.missing}
        codes = (text.replace(",", ".") for text in settings.missing)
        self.missing_codes = np.array(
            [float(code) for code in codes if re.fullmatch(rf"{PLAIN}|[+-]?(?i:inf)", code)], np.float32
        )
        self.spellings: dict[str, tuple[float, int]] = {}
        self.padded = False

    def read(self, cells: pa.Array) -> tuple[np.ndarray, np.ndarray | None]:
        """The values and, unless all are plain, BELOW, ABOVE, WORDS, ND_MARK or 0 for each."""
        self.mark = self.mark or self._find_mark(cells)
        text = swap_marks(cells) if self.mark == "," else cells
        if not self.padded:
            with suppress(pa.ArrowInvalid):
                return self._convert(text)
        text = pc.utf8_trim_whitespace(text)
        if self.padded:
            with suppress(pa.ArrowInvalid):
                return self._convert(text)
        self.padded = True
        self._learn_spellings(text)
        return self._convert(text)

    def finish(self, values: np.ndarray) -> np.ndarray:
        if len(self.missing_codes):
            values = np.where(np.isin(values, self.missing_codes), np.float32("nan"), values)
        if np.isinf(values).any():
            raise BadCell(
                int(np.isinf(values).argmax()),
                "is infinite or too large. Empty the cell, or list it in `tables.missing`.",
            )
        if self.whole_numbers and (values < 0).any():
            raise BadCell(
                int((values < 0).argmax()),
                "is negative, which a count cannot be. List it under `tables.missing` if it means no result. Set "
                "`tables.scale` if the counts are logged, or use the kind `analytes` for scaled values.",
            )
        return values

    def _convert(self, text: pa.Array) -> tuple[np.ndarray, np.ndarray | None]:
        if not self.spellings:
            return text.cast(pa.float32()).to_numpy(), None
        spelling = pc.index_in(text, pa.array(list(self.spellings), pa.string()))
        known = spelling.is_valid().to_numpy(zero_copy_only=False)
        values, limits = np.empty(len(text), np.float32), np.zeros(len(text), np.int8)
        values[~known] = text.filter(spelling.is_null()).cast(pa.float32()).to_numpy()
        meanings = np.array(list(self.spellings.values()))[spelling.drop_null().to_numpy()]
        with np.errstate(over="ignore"):
            values[known], limits[known] = meanings.T
        return values, limits if limits.any() else None

    def _learn_spellings(self, text: pa.Array) -> None:
        self.spellings = {}  # so that a file with millions of grouped numbers does not keep them all
        for cell in text.filter(pc.invert(pc.match_substring_regex(text, f"^{PLAIN}$"))).unique().to_pylist():
            try:
                self.spellings[cell] = self._meaning(cell)
            except ValueError as problem:
                raise BadCell(text.index(cell).as_py(), str(problem)) from None

    def _meaning(self, cell: str) -> tuple[float, int]:
        """`cell` has had its marks swapped if the table's is a comma."""
        swapped = cell.translate(SWAP_MARKS)
        as_written = swapped if self.mark == "," else cell
        if as_written.casefold() in self.missing:
            return np.nan, 0
        if self.cycles and (NO_CT.fullmatch(as_written.casefold()) or as_written.casefold() in ND):
            return LAST_CYCLE, BELOW
        if self.cycles and (limit := read_number(cell)) and limit[1]:
            # A limit on the Ct is the opposite limit on the quantity. `read_number` has halved a lower one.
            return (2 * limit[0], ABOVE) if limit[1] == BELOW and limit[0] else (LAST_CYCLE, BELOW)
        if as_written.casefold() in ND:
            return np.nan, ND_MARK
        if meaning := read_number(cell):
            return meaning
        if meaning := read_number(swapped):
            if meaning[1]:  # in a workbook, limits are the only numbers that stay as they were typed
                return meaning
            raise ValueError(
                f"does not have this table's decimal mark, {self.mark!r}. Use one mark throughout."
            )
        if NUMBER_START.match(as_written):
            raise ValueError(NOT_A_NUMBER)
        return np.nan, WORDS

    def _find_mark(self, cells: pa.Array) -> str | None:
        """The decimal mark, from the first block that has a point or a comma in a number."""
        written = bytes(cells.buffers()[2] or b"")
        if b"." not in written and b"," not in written:
            return None
        marked = cells.filter(pc.match_substring_regex(cells, r"^[^a-zA-Z]*[.,]\d"))
        if b"," in written or self.whole_numbers:
            marked = marked.filter(pc.invert(pc.match_substring_regex(marked, rf"^\s*{DATE}\s*$")))
        if len(marked) == 0:
            return None
        if b"," not in written and not self.whole_numbers:
            return "."
        if mark := decimal_mark(lambda pattern: pc.match_substring_regex(marked, pattern).true_count):
            return mark
        commas = marked.filter(pc.match_substring(marked, ","))
        if len(commas) == 0 and not self.whole_numbers:
            return "."
        example = (commas if len(commas) else marked)[0].as_py()
        raise BadCell(cells.index(example).as_py(), AMBIGUOUS)


def swap_marks(cells: pa.Array) -> pa.Array:
    validity, offsets, written = cells.buffers()
    swapped = pa.py_buffer(bytes(written or b"").translate(SWAP_BYTES))
    return pa.Array.from_buffers(cells.type, len(cells), [validity, offsets, swapped], offset=cells.offset)
