"""The outside programs: what they are called, how to get them, and what to say when one fails."""

import shlex
import shutil
from pathlib import Path

from bloodmark.errors import InputError

# Each program's commands. Debian gives each of Trimmomatic's modes a command of its own.
COMMANDS: dict[str, list[tuple[str, ...]]] = {
    "fastqc": [("fastqc",)],
    "trimmomatic": [("trimmomatic", "SE"), ("TrimmomaticSE",)],
    "seqkit": [("seqkit",)],
}


def command(program: str, under_conda: bool = False) -> tuple[str, ...] | None:
    if under_conda:
        return COMMANDS[program][0]
    return next((words for words in COMMANDS[program] if shutil.which(words[0])), None)


def require(*programs: str) -> None:
    if missing := " ".join(program for program in programs if command(program) is None):
        raise InputError(
            f"reads.engine is `tools`, but the PATH lacks {missing.replace(' ', ', ')}. Install with "
            f"`apt install {missing}` or `conda install -c conda-forge -c bioconda {missing}`, run with "
            "`--sdm conda`, or set reads.engine to `builtin`."
        )


def failure(program: str, printed: str) -> InputError:
    lines = [line for line in printed.splitlines() if line.strip() and not line.startswith("\tat ")]
    return InputError(
        f"{program} did not finish ({' '.join(lines[-4:]) or 'it printed nothing'}). Check that it runs by itself "
        "and that the disk has room, or set reads.engine to `builtin`."
    )


def blame(program: str, errors: Path) -> str:
    """A command for a rule's `trap`. It leaves the failure in `errors`, with the last lines of the file $log."""
    cause = shlex.quote(str(failure(program, "%s")))
    return (
        f'mkdir -p {errors}; printf {cause} "$(tail -n 4 $log | paste -sd " " -)" >{errors}/$HOSTNAME-$$.txt'
    )
