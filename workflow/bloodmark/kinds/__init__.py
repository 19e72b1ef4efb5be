"""The kinds of data. Each module here is one, and holds its `KIND`: everything that depends on the kind."""

from importlib import import_module

from bloodmark.kinds._kind import Kind


def kind_named(name: str) -> Kind:
    return import_module(f"bloodmark.kinds.{name}").KIND
