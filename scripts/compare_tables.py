"""Compare every table in two output folders, such as those of two commits. Exits with 1 if any differs."""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd

PATTERNS = ("*.tsv", "tables/*.tsv", "figures/*.tsv", "folds/**/*.tsv")


def tables_in(folder: Path) -> set[Path]:
    return {path.relative_to(folder) for pattern in PATTERNS for path in folder.glob(pattern)}


def difference(before: Path, after: Path) -> str:
    old, new = (pd.read_csv(path, sep="\t", dtype=str, na_filter=False) for path in (before, after))
    if list(old) != list(new) or len(old) != len(new):
        return f"{len(old)} rows of {list(old)[:12]} became {len(new)} of {list(new)[:12]}"
    found = []
    for name in old.columns[(old != new).any()]:
        changed = old[name] != new[name]
        one, other = (pd.to_numeric(table[name][changed], errors="coerce") for table in (old, new))
        gap = np.abs(one - other).max(skipna=False)
        example = f"{old[name][changed].iloc[0]!r} to {new[name][changed].iloc[0]!r}"
        found.append(f"{name}: {changed.sum()} cells, {example if np.isnan(gap) else f'by up to {gap:.1g}'}")
    return "; ".join(found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("before", type=Path)
    parser.add_argument("after", type=Path)
    options = parser.parse_args()
    names = sorted(tables_in(options.before) | tables_in(options.after))
    differing = 0
    for name in names:
        old, new = options.before / name, options.after / name
        if not (old.exists() and new.exists()):
            print(f"{name}: only {'before' if old.exists() else 'after'}")
        elif old.read_bytes() != new.read_bytes():
            print(f"{name}: {difference(old, new)}")
        else:
            continue
        differing += 1
    print(f"{len(names) - differing} of {len(names)} tables are the same, byte for byte.")
    sys.exit(1 if differing or not names else 0)


if __name__ == "__main__":
    main()
