"""Results that a run makes outdated are moved away before it starts, so that they neither look current nor are lost.

Snakemake deletes a folder that it is about to make again, with whatever a user has put there. So each job lists
the files that it wrote in its folders, and all others go back to their places when the run has ended well.
"""

import json
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

OUTDATED = Path("outdated")
WRITTEN = ".bloodmark_files.json"
SNAKEMAKE_MARK = ".snakemake_timestamp"
RESULT_FILES = {
    *("report.html", "metrics.tsv", "predictions.tsv", "biomarkers.tsv", "audit.tsv", "leaky_metrics.tsv"),
    *("protocol_metrics.tsv", "test_metrics.tsv", "test_predictions.tsv", "differential.tsv"),
    *("study_metrics.tsv", "study_predictions.tsv", "panels.tsv"),
}
RESULT_FOLDERS = ("figures", "tables", "counts", "models/*/*", "folds/*/*")


def is_users_folder(path: Path) -> bool:
    return path.is_dir() and path.parts[0] != "work"


def files_in(folder: Path) -> list[Path]:
    return sorted(
        path.relative_to(folder) for path in folder.rglob("*") if path.is_symlink() or path.is_file()
    )


def note_written(outputs: Iterable[Path]) -> None:
    for folder in filter(is_users_folder, outputs):
        (folder / WRITTEN).write_text(json.dumps([WRITTEN, SNAKEMAKE_MARK, *map(str, files_in(folder))]))


def results_present() -> set[Path]:
    folders = {
        mark.parent for pattern in RESULT_FOLDERS for mark in Path().glob(f"{pattern}/{SNAKEMAKE_MARK}")
    }
    return folders | set(filter(Path.exists, map(Path, RESULT_FILES)))


def set_aside(planned: Iterable[Path], unwanted: Iterable[Path]) -> None:
    """`planned` are the outputs of the jobs that are about to run, and `unwanted` results that none will renew."""
    replaced = {
        path for path in planned if is_users_folder(path) or (str(path) in RESULT_FILES and path.exists())
    }
    stamp = OUTDATED / time.strftime("before-%Y-%m-%d-%H%M%S")
    while stamp.exists():
        stamp = stamp.with_name(f"{stamp.name}+")
    for path in replaced.union(unwanted):
        move(path, stamp / path)
        with suppress(OSError):  # an analysis's folder, if that was its last model
            path.parent.rmdir()


def move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.rename(target)


def start_of(path: Path) -> bytes:
    """Enough to hold a page's doctype, or the first columns that every run gives a table."""
    with path.open("rb") as stream:
        return stream.read(15)


def clear_replaced() -> None:
    """Delete what this workflow wrote and has since made again, and put users' files back."""
    for stamp in OUTDATED.glob("before-*"):
        for name in filter(Path.exists, map(Path, RESULT_FILES)):
            # A user may have had a file of that name, such as their own differential.tsv.
            if (stamp / name).is_file() and start_of(stamp / name) == start_of(name):
                (stamp / name).unlink()
        for listing in list(stamp.rglob(WRITTEN)):
            old, new = listing.parent, listing.parent.relative_to(stamp)
            written = set(json.loads(listing.read_text()))
            for name in files_in(old) if new.is_dir() else ():
                if str(name) in written:
                    (old / name).unlink()
                elif not (new / name).exists():
                    move(old / name, new / name)
        for folder in [*sorted(stamp.rglob("*/"), reverse=True), stamp, OUTDATED]:
            with suppress(OSError):
                folder.rmdir()
