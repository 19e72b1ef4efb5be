"""Whether sra-tools are needed and present. Planning a run reads this."""

import shutil
from pathlib import Path

INSTALL_SRA_TOOLS = (
    "Install it (`apt install sra-toolkit`, or Bioconda's sra-tools), or run with `--sdm conda`."
)


def is_sra(path: Path) -> bool:
    return path.suffix.lower() in (".sra", ".sralite")


def has_sra_tools() -> bool:
    return all(map(shutil.which, ("prefetch", "fasterq-dump")))
