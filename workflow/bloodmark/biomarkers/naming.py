"""Naming sequences after the reference entries that they match, allowing for isomiRs."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from bloodmark.biomarkers.reference import Reference

SEED = 8
SEED_STARTS = (2, 10)  # one substitution cannot spoil both
MIN_MATCHED = 16
TAIL = 3  # bases at the 3' end, where enzymes add what the genome lacks
MAX_OVERHANG = 4
LONGEST_MATURE = 30  # longer entries are precursors, tRNAs and the like, of which reads are fragments
BLOCK = 200_000
# miRBase's hsa-miR-21-5p, and MirGeneDB's Hsa-Mir-21_5p.
OF_A_SPECIES = re.compile(r"([a-z]{3,5})-(?:mir|let|lin|lsy|bantam|iab|novel)", re.IGNORECASE)
CODES = np.zeros(256, np.int32)
CODES[list(b"ACGT")] = range(4)


def seed_codes(windows: np.ndarray) -> np.ndarray:
    return CODES[windows] @ 4 ** np.arange(SEED, dtype=np.int32)


def seed_hits(letters: np.ndarray, lengths: np.ndarray, text: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
    """Blocks of (query, where in the text it would start, where its seed lies)."""
    usable = np.flatnonzero(lengths >= MIN_MATCHED)
    query = np.tile(usable, len(SEED_STARTS))
    offset = np.minimum(np.repeat(SEED_STARTS, len(usable)), lengths[query] - SEED)
    codes = seed_codes(letters[query[:, None], offset[:, None] + np.arange(SEED)])
    order = np.argsort(codes)
    bounds = np.searchsorted(codes[order], np.arange(4**SEED + 1))
    windows = sliding_window_view(text, SEED)
    for first in range(0, len(windows), BLOCK):
        found = seed_codes(windows[first : first + BLOCK])
        hits = np.where(text[first : first + len(found)] > 0, np.diff(bounds)[found], 0)
        ends = hits.cumsum()
        for done in range(0, ends[-1], BLOCK):
            hit = np.arange(done, min(done + BLOCK, ends[-1]))
            place = np.searchsorted(ends, hit, side="right")
            seed = order[bounds[found[place] + 1] - (ends[place] - hit)]
            yield query[seed], first + place - offset[seed], first + place


def alignments(sequences: Sequence[str], entries: Sequence[str]) -> pd.DataFrame:
    """Ungapped matches with at most one substitution. `start` and `end` are shifts from the entry's own ends."""
    lengths, sizes = (np.array([len(text) for text in texts]) for texts in (sequences, entries))
    width = max(lengths.max(), MIN_MATCHED)
    letters = np.array(sequences, f"S{width}").view(np.uint8).reshape(-1, width)
    text = np.frombuffer("\0".join(entries).encode() + bytes(width), np.uint8)
    origins = np.r_[0, (sizes + 1).cumsum()]
    steps = np.arange(width)
    parts = [np.empty((0, 6), int)]
    for query, place, seed in seed_hits(letters, lengths, text):
        entry = np.searchsorted(origins, seed, side="right") - 1
        start = place - origins[entry]
        end = start + lengths[query] - sizes[entry]
        inside = (steps >= -start[:, None]) & (steps < (lengths[query] - np.maximum(end, 0))[:, None])
        wrong = inside & (letters[query] != text.take(place[:, None] + steps, mode="clip"))
        in_tail = (wrong & (steps >= lengths[query, None] - TAIL)).sum(axis=1)
        matched, substituted = (inside & ~wrong).sum(axis=1), wrong.sum(axis=1) - in_tail
        fits = (np.maximum(-start, end) <= MAX_OVERHANG) | (matched == sizes[entry])
        good = fits & (matched >= MIN_MATCHED) & (substituted <= 1)
        parts.append(np.column_stack([query, entry, start, end, substituted, in_tail])[good])
    columns = ["query", "entry", "start", "end", "substituted", "in_tail"]
    return pd.DataFrame(np.concatenate(parts), columns=columns).drop_duplicates()


def variant(start: int, end: int, changes: int, size: int) -> str:
    """How a sequence differs from its entry: bases gained (+) or lost (-) at each end, and substitutions."""
    if size > LONGEST_MATURE:
        parts = [f"bases {max(start, 0) + 1} to {size + min(end, 0)}"]
    else:
        parts = [f"{side} {shift:+d}" for side, shift in (("5'", -start), ("3'", end)) if shift]
    return ", ".join(parts + [f"{changes} substituted"] * (changes > 0))


def name_sequences(sequences: Sequence[str], reference: Reference, species: str) -> pd.DataFrame:
    """For the sequences that match, by position: name, type, variant, and also_matches (equally good entries)."""
    names, entries = zip(*reference, strict=True)
    found = alignments(sequences, entries)
    foreign = np.array(
        [
            bool((prefix := OF_A_SPECIES.match(name)) and prefix[1].lower() != species.lower())
            for name in names
        ]
    )
    found["size"] = np.array([len(entry) for entry in entries])[found["entry"]]
    found["changes"] = found["substituted"] + found["in_tail"]
    # A shifted 5' end changes a miRNA's seed and is rarer than a ragged 3' end.
    shifted = np.where(found["size"] > LONGEST_MATURE, 12, 3 * found["start"].abs() + found["end"].abs())
    found["cost"] = shifted + 8 * found["substituted"] + 3 * found["in_tail"] + 1000 * foreign[found["entry"]]
    found["name"] = np.array(names, dtype=object)[found["entry"]]
    best = found[found["cost"] == found.groupby("query")["cost"].transform("min")]
    best = best.sort_values(["query", "entry"]).drop_duplicates(["query", "name"])
    is_first = ~best.duplicated("query")
    named = best[is_first].set_index("query")
    variants = [variant(*row) for row in named[["start", "end", "changes", "size"]].to_numpy().tolist()]
    kind = np.select(
        [named["size"] > LONGEST_MATURE, np.array(variants, str) != ""], ["fragment", "isomiR"], "exact"
    )
    others = best[~is_first].groupby("query")["name"].agg(", ".join).reindex(named.index, fill_value="")
    return named[["name"]].assign(type=kind, variant=variants, also_matches=others)
