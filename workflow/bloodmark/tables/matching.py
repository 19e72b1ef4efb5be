"""Which of a table's names are the sheet's samples."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path, PurePath, PurePosixPath

from bloodmark.errors import InputError
from bloodmark.io.spellings import folded

# What aligners and trimmers add to a sample's name, and counting tools then print.
FILE_ENDING = re.compile(
    r"([._-](bam|sam|cram|fastq|fq|fasta|fa|gz|cel|txt|tsv|csv|tab|sf|sorted|sort|trimmed|dedup|out|sortedbycoord|aligned)"
    r"|aligned)$"
)

# One more word of a file's name. A number is none, because `P1_2` is another sample than `P1`.
LAST_WORD = re.compile(r"[._-][a-z][a-z0-9]+$")


def without_path(name: str) -> str:
    stem = re.split(r"[/\\]", folded(name))[-1]
    while ending := FILE_ENDING.search(stem, max(0, len(stem) - 20)):
        stem = stem[: ending.start()]
    return stem


def as_r_writes(name: str) -> str:
    """R's read.table rewrites column names: 12-A becomes X12.A."""
    return folded(re.sub(r"\W", ".", name if name[:1].isalpha() else f"X{name}"))


class Matcher:
    """Tries the exact id first, then looser spellings that fit one sample only. `007` never matches `7`."""

    def __init__(self, sample_ids: Sequence[str]) -> None:
        self.sample_ids = list(sample_ids)
        self.exact = {sample: sample for sample in sample_ids}
        self.any_case, self.from_r = (
            unique(map(key, sample_ids), sample_ids) for key in (folded, as_r_writes)
        )
        # Each guess at a table's layout asks about the same headings again.
        self.find = cache(self._find)

    def _find(self, name: str) -> tuple[int, str] | None:
        """How loosely the name matches (0 is exactly), and the sample."""
        if name in self.exact:
            return 0, name
        lower = folded(name)
        found = [self.any_case.get(lower), self.any_case.get(without_path(name)), self.from_r.get(lower)]
        if not any(found) and FILE_ENDING.search(lower, max(0, len(lower) - 20)):
            found.append(self.owner(PurePosixPath(lower.replace("\\", "/"))))
        return next(((rank, sample) for rank, sample in enumerate(found, 1) if sample), None)

    def owner(self, file: PurePath) -> str | None:
        """The sample that a file is named after, whatever words tools have added, or else that its folder is."""
        stem = folded(file.name)[:300]
        while stem not in self.any_case and (word := LAST_WORD.search(stem)):
            stem = stem[: word.start()]
        return self.any_case.get(stem) or self.any_case.get(folded(file.parent.name))

    def count(self, names: Iterable[str]) -> int:
        return len({found[1] for found in map(self.find, set(names)) if found})

    def positions(self, names: Sequence[str], path: Path) -> dict[str, int]:
        """Where each sample that is among the names stands, in the sheet's order."""
        best: dict[str, tuple[int, list[int]]] = {}
        for position, name in enumerate(names):
            if found := self.find(name):
                rank, sample = found
                if sample not in best or rank < best[sample][0]:
                    best[sample] = (rank, [])
                if rank == best[sample][0]:
                    best[sample][1].append(position)
        for sample, (_, places) in best.items():
            if len(places) > 1:
                raise InputError(
                    f"{path} has sample {sample!r} twice, as {names[places[0]]!r} and {names[places[1]]!r}. "
                    "Remove one, or give each an id of its own and the same `subject` in the sheet."
                )
        return {sample: best[sample][1][0] for sample in self.sample_ids if sample in best}


def unique(keys: Iterable[str], samples: Sequence[str]) -> dict[str, str]:
    pairs = list(zip(keys, samples, strict=True))
    uses = Counter(key for key, _ in pairs)
    return {key: sample for key, sample in pairs if uses[key] == 1}
