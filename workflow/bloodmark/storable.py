"""Fitted objects as plain data under stable tags, so that a saved model names no class and runs no code."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import MISSING, dataclass, fields, is_dataclass
from typing import Any, TypeVar

import numpy as np

from bloodmark.errors import InputError

Class = TypeVar("Class", bound=type)
Upgrade = Callable[[dict[str, Any]], dict[str, Any]]


@dataclass(frozen=True)
class StoredStep:
    """`state` holds arrays, numbers, text, other stored steps, and lists and dicts of those."""

    tag: str
    version: int
    state: dict[str, Any]


@dataclass(frozen=True)
class StepFormat:
    cls: Any
    attributes: dict[str, str]  # by the name under which each is stored
    upgrades: Sequence[Upgrade]  # from version 1 to 2, from 2 to 3, and so on

    @property
    def version(self) -> int:
        return len(self.upgrades) + 1


# Also the allow-list: a file can make no other object.
FORMATS: dict[str, StepFormat] = {}


def stored(tag: str, attributes: str, upgrades: Sequence[Upgrade] = ()) -> Callable[[Class], Class]:
    """Declare which attributes of a class are saved. They are stored without their trailing underscore."""

    def register(cls: Class) -> Class:
        FORMATS[tag] = StepFormat(cls, {name.rstrip("_"): name for name in attributes.split()}, upgrades)
        return cls

    return register


def to_stored(value: Any) -> Any:
    for tag, known in FORMATS.items():
        if type(value) is known.cls:
            state = {key: getattr(value, name) for key, name in known.attributes.items()}
            return StoredStep(tag, known.version, to_stored(state))
    if isinstance(value, dict):
        return {key: to_stored(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_stored(item) for item in value]
    if not isinstance(value, np.ndarray | np.generic | str | int | float | None):
        raise TypeError(f"{type(value).__name__} cannot be saved: declare its attributes with @stored.")
    return value


def from_stored(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: from_stored(item) for key, item in value.items()}
    if isinstance(value, list):
        return [from_stored(item) for item in value]
    return restore(value) if isinstance(value, StoredStep) else value


def restore(step: StoredStep) -> Any:
    known = FORMATS.get(step.tag)
    if known is None or not 1 <= step.version <= known.version:
        raise InputError(
            f"The model has a step {step.tag!r} of version {step.version}, which this bloodmark does not know. "
            "Upgrade bloodmark to use it."
        )
    saved = step.state
    for upgrade in known.upgrades[step.version - 1 :]:
        saved = upgrade(saved)
    # A setting that the file lacks, such as one added since it was written, takes its default.
    state = defaults_of(known.cls)
    for key, name in known.attributes.items():
        if key in saved or name not in state:
            state[name] = from_stored(saved[key])
    restored = object.__new__(known.cls)
    vars(restored).update(state)
    return restored


def defaults_of(cls: type) -> dict[str, Any]:
    parameters = inspect.signature(cls).parameters.values()
    defaults = {each.name: each.default for each in parameters if each.default is not each.empty}
    for each in fields(cls) if is_dataclass(cls) else ():
        if each.default_factory is not MISSING:
            defaults[each.name] = each.default_factory()
    return defaults
