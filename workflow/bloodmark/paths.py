"""Where shipped files lie, and how users' names become file names."""

from pathlib import Path
from urllib.parse import quote

PACKAGE = Path(__file__).resolve().parent
# The Snakefile's folder: inside the package once installed, the repository in a clone.
ROOT = PACKAGE / "shipped" if (PACKAGE / "shipped").is_dir() else PACKAGE.parents[1]
RESOURCES = ROOT / "resources"
SMALL_RNAS = RESOURCES / "small_rnas.fa"
COUNTED_RNAS = "work/small_rnas"  # in the output folder


def file_name(name: str) -> str:
    """A distinct file name for each id, safe as a wildcard and in a batch script.

    Escapes start with "+" because SLURM expands "%" in the paths of its logs.
    """
    escaped = quote(name, safe="").replace("%", "+")
    return f"+{ord(escaped[0]):02X}{escaped[1:]}" if escaped.startswith((".", "-", "~")) else escaped
