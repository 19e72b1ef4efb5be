"""Write the conda environments that hold Python from uv.lock. Run it after any change to the lock."""

import subprocess
from pathlib import Path

import yaml

REPOSITORY = Path(__file__).resolve().parents[1]
PYTHON = "3.11.17"
PIP = "25.3"
EXTRAS = {"bloodmark": [], "lstm": ["--extra", "lstm"]}
# These start jobs or run before them. No job imports them.
HOST_ONLY = (
    "pysradb",
    "snakemake",
    "snakemake-executor-plugin-cluster-generic",
    "snakemake-executor-plugin-slurm",
)


def requirements(options: list[str]) -> list[str]:
    command = ["uv", "export", "--frozen", "--no-default-groups", "--no-emit-project", *options]
    command += ["--no-hashes", "--no-header", "--no-annotate", *(f"--prune={name}" for name in HOST_ONLY)]
    return subprocess.check_output(command, cwd=REPOSITORY, text=True).splitlines()


def environment(options: list[str]) -> str:
    # The lock's own wheels, and not conda's builds of them, so that results equal those without conda.
    content = {
        "channels": ["conda-forge"],
        "dependencies": [f"python={PYTHON}", f"pip={PIP}", {"pip": requirements(options)}],
        "variables": {"BLOODMARK_PYTHON": "python", "PYTHONNOUSERSITE": "1"},
    }
    return "# Written by scripts/write_envs.py from uv.lock.\n" + yaml.safe_dump(content, width=1000)


if __name__ == "__main__":
    for name, options in EXTRAS.items():
        (REPOSITORY / f"envs/{name}.yaml").write_text(environment(options))
