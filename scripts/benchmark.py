"""Time bloodmark beside its peers and plain scripts, and print a Markdown table."""

import argparse
import pkgutil
import tempfile
from importlib import import_module
from pathlib import Path

import benchmarks
from bloodmark.reads.native import load


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="modules of scripts/benchmarks (default: all)")
    parser.add_argument("--large", action="store_true", help="use inputs of real size")
    parser.add_argument("--scratch", help="where to write the inputs (default: the temporary folder)")
    options = parser.parse_args()
    names = options.names or [module.name for module in pkgutil.iter_modules(benchmarks.__path__)]
    load()  # an install compiles the reads engine once, which no row should be charged for
    print("| Task | bloodmark (s) | Baseline | Baseline (s) | Speed-up | Note |\n" + "| --- " * 6 + "|")
    for name in names:
        module = import_module(f"benchmarks.{name}")
        if not options.names and not hasattr(module, "run"):
            continue
        with tempfile.TemporaryDirectory(dir=options.scratch) as scratch:
            for result in module.run(Path(scratch), options.large):
                print(
                    f"| {result.task} | {result.ours_seconds:.2f} | {result.baseline} | {result.baseline_seconds:.2f} "
                    f"| {result.baseline_seconds / result.ours_seconds:.2f} | {result.note} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
