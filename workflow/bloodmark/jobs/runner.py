"""Calls a rule's function with the rule's files and settings, converted to the types that it declares."""

import atexit
import gc
import inspect
import json
import os
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from types import ModuleType, NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

from bloodmark.errors import InputError

ERRORS = Path("logs/errors")


def convert(value: Any, annotation: Any) -> Any:
    """Snakemake gives one file or a list for the same name; the annotation says which is meant."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (UnionType, Union):
        wanted = [argument for argument in arguments if argument is not NoneType]
        return None if value is None or value == [] else convert(value, wanted[0])
    if origin is list:
        return [convert(item, arguments[0]) for item in (value if isinstance(value, list) else [value])]
    if annotation is Path:
        return Path(value[0] if isinstance(value, list) else value)
    if hasattr(annotation, "model_validate"):
        return annotation.model_validate(value)
    return value


def call(function: Callable[..., None], given: dict[str, Any]) -> None:
    hints = get_type_hints(function)
    wanted = inspect.signature(function).parameters
    function(**{name: convert(given[name], hints[name]) for name in wanted if name in given})


def import_quickly(module: str) -> ModuleType:
    """Searching the libraries for garbage, as they load and again at exit, is a quarter of a short job."""
    gc.disable()
    imported = import_module(module)
    gc.freeze()
    gc.enable()
    atexit.register(gc.freeze)
    return imported


def main(name: str) -> int:
    """Run `module:function`. Standard input holds its arguments, one JSON object a line."""
    given = {key: value for line in sys.stdin for key, value in json.loads(line).items()}
    # Results must not depend on the number of cores, and sums do depend on BLAS's threads.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")
    module, function = name.split(":")
    work = getattr(import_quickly(f"bloodmark.jobs.{module}"), function)
    try:
        call(work, given)
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        # Kept so that the workflow can repeat the cause last, below Snakemake's own account.
        ERRORS.mkdir(parents=True, exist_ok=True)
        (ERRORS / f"{os.uname().nodename}-{os.getpid()}.txt").write_text(str(error))
        return 1
    return 0
