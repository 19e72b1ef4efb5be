"""Rows of text from a file as a user saved it: TSV, any usual CSV or xlsx, compressed or not."""

import csv
import io
import lzma
import re
import warnings
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from backports.zstd import ZstdError
from isal.igzip_lib import IsalError
from xopen import xopen

from bloodmark.errors import InputError, listed

SEPARATORS = "\t;,|"  # in order of preference: a file with semicolons may have a comma in every number
DECLARATION = re.compile(r'"?sep=(.)"?[\s;,]*$', re.IGNORECASE)
QUOTED = re.compile(r'"[^"]*"')
SAMPLED_LINES = 50
MAX_LINE = 20_000_000
LARGEST_WORKBOOK = 500_000_000  # bytes of XML, about 15 million cells
ZIP, OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
# What the decompressors raise for a file that is damaged or cut short.
DAMAGE: tuple[Any, ...] = (
    OSError,
    EOFError,
    lzma.LZMAError,
    zlib.error,
    zipfile.BadZipFile,
    IsalError,
    ZstdError,
)
SAVE_AS = "Save it as xlsx, or as CSV or TSV in UTF-8."

# A line number from 1, and the row's cells joined by tabs, which is much cheaper than a list of them.
Record = tuple[int, str]


def read_rows(path: Path) -> list[tuple[int, list[str]]]:
    """Each non-empty row's line number and stripped cells. Empty cells at the end of a row are left off."""
    return [(line, cells_of(text.rstrip())) for line, text in read_records(path)]


def cells_of(text: str) -> list[str]:
    return [cell.strip() for cell in text.split("\t")]


def read_records(path: Path, worksheet: str | None = None) -> Iterator[Record]:
    """The non-empty rows, as they are read."""
    with open_bytes(path) as stream, io.TextIOWrapper(stream, encoding="utf-8-sig") as text:
        start = stream.peek(4)[:4]
        if start == OLD_EXCEL:
            raise InputError(f"{path} is an old or password-protected Excel file. {SAVE_AS}")
        workbook = start == ZIP and io.BytesIO(stream.read())
        records = workbook_records(workbook, path, worksheet) if workbook else text_records(text, path)
        yield from (record for record in records if record[1] and not record[1].isspace())


@contextmanager
def open_bytes(path: Path, decompress: bool = True) -> Iterator[Any]:
    """The file's contents, decompressed, as a stream that can `peek`."""
    try:
        with ExitStack() as stack:
            if not decompress:
                yield stack.enter_context(path.open("rb"))
            elif path.suffix.lower() == ".zip":
                archive = stack.enter_context(zipfile.ZipFile(path))
                yield stack.enter_context(archive.open(only_member(archive, path)))
            else:
                yield stack.enter_context(xopen(path, "rb", threads=0))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. {SAVE_AS}") from None
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"{path} cannot be opened: {error.strerror}. Check its path.") from None
    except DAMAGE as error:
        raise InputError(f"{path} is damaged or cut short ({error}). Copy or download it again.") from None


def count_lines(path: Path, most: int) -> int:
    """The number of lines, or more than `most` as soon as there are."""
    count = 0
    with open_bytes(path) as stream:
        while count <= most and (chunk := stream.read(2**22)):
            count += chunk.count(b"\n")
    return count


def only_member(archive: zipfile.ZipFile, path: Path) -> str:
    names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
    if len(names) != 1:
        raise InputError(f"{path} holds {len(names)} files. Unpack it, and give the one with the table.")
    return names[0]


def find_separator(lines: Iterable[str]) -> str:
    """The separator that gives the most rows the same number of cells."""
    bare = [QUOTED.sub("", line) for line in lines if line.strip() and not line.startswith("#")]
    if 2 * sum("\t" in line.strip() for line in bare) > len(bare):
        return "\t"

    def agreeing_rows(separator: str) -> int:
        return max(Counter(line.count(separator) for line in bare if separator in line).values(), default=0)

    return max(SEPARATORS, key=agreeing_rows)


def bounded_lines(stream: IO[str], path: Path) -> Iterator[str]:
    while line := stream.readline(MAX_LINE):
        if len(line) == MAX_LINE:
            raise InputError(f"{path} has a line of over {MAX_LINE:,} characters, which is the limit.")
        yield line


def text_records(stream: IO[str], path: Path) -> Iterator[Record]:
    remaining = bounded_lines(stream, path)
    head = list(islice(remaining, SAMPLED_LINES))
    if any("\0" in line for line in head):
        raise InputError(f"{path} is not UTF-8 text. {SAVE_AS}")
    declared = DECLARATION.match(head[0]) if head else None
    separator = declared[1] if declared and declared[1] in SEPARATORS else find_separator(head)
    lines = islice(enumerate(chain(head, remaining), 1), 1 if declared else 0, None)
    for number, line in lines:
        if separator == "," and "\\," in line:
            # The SRA Run Selector writes "\," for a comma in a cell, quoted or not.
            yield number, join_cells(line.replace("\\,", "\0"), ",", lines, path, number).replace("\0", ",")
        else:
            yield number, join_cells(line, separator, lines, path, number)


def join_cells(line: str, separator: str, following: Iterator[Record], path: Path, number: int) -> str:
    def plain(text: str) -> str:
        text = text.rstrip("\n")
        return text if separator == "\t" else text.replace("\t", " ").replace(separator, "\t")

    if '"' not in line:
        return plain(line)
    unclosed = InputError(f'{path}, row {number}: a quote (") opens a cell and is not closed. Remove it.')

    def continuation() -> Iterator[str]:
        yield from (text for _, text in following)
        raise unclosed

    # Often only a name is quoted, and thousands of numbers follow that need no parser.
    end = line.find(separator, line.rfind('"')) if line.count('"') % 2 == 0 else -1
    quoted, rest = (line[:end], line[end:]) if end > 0 else (line, "")
    try:
        cells = next(csv.reader(chain([quoted], continuation()), delimiter=separator, skipinitialspace=True))
    except csv.Error:
        raise unclosed from None
    if any("\n" in cell and "\t" in cell for cell in cells):
        raise unclosed
    return "\t".join(cell.replace("\t", " ") for cell in cells) + plain(rest)


def workbook_records(stream: IO[bytes], path: Path, worksheet: str | None) -> list[Record]:
    """The named worksheet, or the first visible one that holds a table."""
    from openpyxl import load_workbook

    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
            if sum(member.file_size for member in zipfile.ZipFile(stream).infolist()) > LARGEST_WORKBOOK:
                raise InputError(f"{path} is too large for a workbook. Save it as TSV or Parquet.")
            book = load_workbook(stream, read_only=True, data_only=True)
            if worksheet is not None and worksheet not in book.sheetnames:
                raise InputError(f"{path} has no worksheet {worksheet!r}, only {listed(book.sheetnames)}.")
            visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            fallback: list[Record] = []
            for sheet in visible if worksheet is None else [book[worksheet]]:
                sheet.reset_dimensions()  # some programs record a wrong size
                rows = ["\t".join(map(cell_text, row)).rstrip() for row in sheet.iter_rows()]
                width = max((row.count("\t") for row in rows), default=0)
                records = [
                    (n, row + "\t" * (width - row.count("\t"))) for n, row in enumerate(rows, 1) if row
                ]
                if sum("\t" in row for row in rows) > 1:
                    return records
                fallback = fallback or records
            return fallback
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML parsers raise
        raise InputError(f"{path} is not a readable xlsx workbook ({error}). {SAVE_AS}") from None


def cell_text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and float(value).is_integer() and abs(value) < 1e15:
        # The id 007 may be stored as 7, with the format "000".
        return str(int(value)).zfill(0 if cell.number_format.strip("0") else len(cell.number_format))
    text = str(value).replace("\t", " ")
    return text.removesuffix(" 00:00:00") if cell.is_date else text
