"""Which of a submitter's columns could be the label or the subject."""

import re
from collections import Counter

from bloodmark.errors import listed

MAX_CLASSES = 12
PERSON = re.compile(r"subject|patient|donor|individual|participant|person|animal")


def sample_counts(rows: list[dict[str, str]], column: str) -> Counter[str]:
    """Samples with each value; nothing if one sample's runs disagree, as the column then describes runs."""
    pairs = dict.fromkeys((row["sample"], row[column]) for row in rows if row[column])
    consistent = len({sample for sample, _ in pairs}) == len(pairs)
    return Counter(value for _, value in pairs) if consistent else Counter()


def label_candidates(rows: list[dict[str, str]], columns: list[str]) -> dict[str, str]:
    samples = len({row["sample"] for row in rows})
    found = {}
    for column in columns:
        counts = sample_counts(rows, column)
        if 2 <= len(counts) <= MAX_CLASSES and len(counts) < counts.total():
            empty = samples - counts.total()
            found[column] = describe(counts) + (f", empty ({empty})" if empty else "")
    return found


def subject_candidates(rows: list[dict[str, str]], columns: list[str]) -> dict[str, str]:
    """Columns that are named for a person, or that sort the samples into many small groups."""
    found = {}
    for column in columns:
        counts = sample_counts(rows, column)
        small_groups = 1 < max(counts.values(), default=0) <= counts.total() / 4
        if small_groups or (len(counts) > 1 and PERSON.search(column)):
            found[column] = (
                f"{len(counts)} values in {counts.total()} samples, at most {max(counts.values())} each: "
                + listed(counts, 3)
            )
    return found


def describe(counts: Counter[str]) -> str:
    return ", ".join(f"{value!r} ({count})" for value, count in counts.most_common(MAX_CLASSES))
