"""A saved model: model.json with its tagged steps, and arrays.npz with their numbers. Loading runs no stored code."""

import json
import shutil
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from bloodmark.errors import InputError
from bloodmark.kinds import kind_named
from bloodmark.model_file.description import BLOCK_KEYS, SHEET_KEYS, Description
from bloodmark.model_file.format1 import convert_format1
from bloodmark.model_file.locking import MarkerDeviations  # noqa: F401 (it declares a stored step)
from bloodmark.model_file.out_of_distribution import TrainingProfile
from bloodmark.models.registry import MODELS
from bloodmark.small_rnas.reference import SAVED as REFERENCE
from bloodmark.storable import StoredStep, from_stored, to_stored
from bloodmark.validation.learner import FittedModel

FORMAT = 2
ABOUT, ARRAYS = "model.json", "arrays.npz"
# What reading a damaged file can raise. zipfile takes a damaged header for encryption or a method that it lacks.
DAMAGE = (
    *(ValueError, LookupError, TypeError, AttributeError, EOFError, OSError),
    *(RuntimeError, zipfile.BadZipFile, zlib.error),
)


@dataclass(frozen=True)
class SavedModel:
    description: Description
    model: FittedModel
    training: TrainingProfile
    reference: Path | None = None  # the file of small RNAs by which it names reads


def save_model(saved: SavedModel, folder: Path) -> None:
    arrays: dict[str, Any] = {}
    steps = as_json(to_stored({"model": saved.model, "training": saved.training}), arrays)
    written_by = {package: version(package) for package in ("bloodmark", "scikit-learn")}
    about = {"format": FORMAT, "written_by": written_by, **saved.description.model_dump(), "steps": steps}
    folder.mkdir(parents=True, exist_ok=True)
    np.savez(folder / ARRAYS, **arrays)
    if saved.reference:
        shutil.copyfile(saved.reference, folder / REFERENCE)
    (folder / ABOUT).write_text(json.dumps(about, indent=1))


def as_json(value: Any, arrays: dict[str, Any]) -> Any:
    """Each array moves to `arrays`, and leaves its key."""
    if isinstance(value, StoredStep):
        return {"step": value.tag, "version": value.version, "state": as_json(value.state, arrays)["values"]}
    if isinstance(value, np.ndarray):
        arrays[key := str(len(arrays))] = value
        return {"array": key}
    if isinstance(value, dict):
        return {"values": {key: as_json(item, arrays) for key, item in value.items()}}
    if isinstance(value, list):
        return [as_json(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def from_json(node: Any, arrays: Mapping[str, np.ndarray]) -> Any:
    match node:
        case {"step": tag, "version": step_version, "state": state}:
            return StoredStep(tag, step_version, from_json({"values": state}, arrays))
        case {"array": key}:
            return arrays[key]
        case {"values": values}:
            return {key: from_json(item, arrays) for key, item in values.items()}
        case list():
            return [from_json(item, arrays) for item in node]
    return node


def load_saved(folder: Path) -> SavedModel:
    if not (folder / ABOUT).is_file():
        raise InputError(f"{folder} is not a saved model. Give a folder such as results/models/main/auto.")
    try:
        return read_saved(folder)
    except DAMAGE as error:
        raise InputError(f"The model in {folder} is damaged ({error}). Copy it again, whole.") from None


def read_saved(folder: Path) -> SavedModel:
    about = json.loads((folder / ABOUT).read_text())
    if about["format"] > FORMAT:
        raise InputError(f"{folder} has format {about['format']}, from a newer bloodmark. Upgrade to use it.")
    if about["format"] == 1:
        about, steps = convert_format1(about, folder)
    else:
        with (folder / ARRAYS).open("rb") as stream, np.load(stream, allow_pickle=False) as arrays:
            steps = from_json(about["steps"], arrays)
    description = Description.model_validate(about)
    if unknown := next(unknown_parts(description), None):
        raise InputError(f"{folder} holds the {unknown}, from a newer bloodmark. Upgrade to use it.")
    # Importing a model and a kind declares the steps that they store.
    MODELS[description.model].load()
    for block in description.inputs:
        kind_named(block.kind)
    reference = folder.absolute() / REFERENCE if (folder / REFERENCE).is_file() else None
    return SavedModel(description, **from_stored(steps), reference=reference)


def unknown_parts(description: Description) -> Iterator[str]:
    if description.model not in MODELS:
        yield f"model {description.model!r}"
    for block in description.inputs:
        if not block.kind.isidentifier() or not find_spec(f"bloodmark.kinds.{block.kind}"):
            yield f"kind {block.kind!r}"
        yield from (f"setting {name!r}" for name in block.reading if name not in BLOCK_KEYS)
    yield from (f"setting {name!r}" for name in description.sheet if name not in SHEET_KEYS)
