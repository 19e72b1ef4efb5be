"""Simulated cohorts. Each is a module with `KIND`, `sheet`, `write` and any `REFERENCES` that it writes."""

from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType

from bloodmark.errors import InputError, suggest


def simulator(name: str) -> ModuleType:
    known = [module.name for module in iter_modules(__path__)]
    module = import_module(f"bloodmark.simulate.{name}") if name in known else None
    if module is None or not hasattr(module, "KIND"):
        raise InputError(
            f"Config key simulate: there is no simulated cohort {name!r}. {suggest(name, known)}"
        )
    return module
