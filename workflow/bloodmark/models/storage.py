"""A saved model: a folder with model.json and pipeline.skops. No pickle, so loading one runs no stored code."""

import json
import pkgutil
import zipfile
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import skops.io
from imblearn.pipeline import Pipeline

from bloodmark.errors import InputError, listed
from bloodmark.models.familiarity import TrainingProfile
from bloodmark.models.recipe import FittedModel, Recipe

# Raise it, and add a migration, on any change to what is stored: that includes moving or renaming a stored class.
FORMAT = 1
ABOUT, PIPELINE = "model.json", "pipeline.skops"
TRUSTED_PACKAGES = (
    "bloodmark.models.",
    "bloodmark.tables.",
    "bloodmark.study.settings.",
    "sklearn.",
    "imblearn.",
)
TRUSTED_TYPES = ("numpy.dtype", "numpy.str_", "numpy.bytes_", "numpy.random.mtrand.RandomState")


@dataclass(frozen=True)
class SavedModel:
    model: FittedModel
    training: TrainingProfile
    about: dict[str, Any]


def save_model(model: FittedModel, training: TrainingProfile, about: dict[str, Any], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    parts = {"preparation": model.preparation, "steps": model.classifier.steps, "training": vars(training)}
    skops.io.dump(parts, folder / PIPELINE, compression=zipfile.ZIP_DEFLATED, compresslevel=1)
    description = {
        "format": FORMAT,
        "written_by": {package: version(package) for package in ("scikit-learn", "skops")},
        "classes": model.classes,
        "recipe": model.recipe.model_dump(mode="json"),
        "threshold": model.threshold,
        "tuning": model.tuning,
    }
    (folder / ABOUT).write_text(json.dumps(description | about, indent=1, default=lambda item: item.tolist()))


def is_trusted(name: str) -> bool:
    """Classes of the modelling packages, never functions."""
    return name in TRUSTED_TYPES or (
        name.startswith(TRUSTED_PACKAGES) and isinstance(pkgutil.resolve_name(name), type)
    )


def load_saved(folder: Path) -> SavedModel:
    if not (folder / ABOUT).is_file():
        raise InputError(f"{folder} is not a saved model. Give a folder such as results/models/main/auto.")
    try:
        about = json.loads((folder / ABOUT).read_text())
        if about["format"] > FORMAT:
            raise InputError(
                f"{folder} has format {about['format']}, from a newer bloodmark. Upgrade to use it."
            )
        types = skops.io.get_untrusted_types(file=folder / PIPELINE)
        if foreign := [name for name in types if not is_trusted(name)]:
            raise InputError(
                f"{folder} holds {listed(foreign)}, which bloodmark never saves, so it was not loaded."
            )
        parts = skops.io.load(folder / PIPELINE, trusted=types)
    except (ValueError, KeyError, zipfile.BadZipFile) as error:
        raise InputError(f"The model in {folder} is damaged ({error}). Copy it again, whole.") from None
    recipe = Recipe.model_validate(about["recipe"])
    model = FittedModel(
        recipe, parts["preparation"], Pipeline(parts["steps"]), about["threshold"], about["tuning"]
    )
    return SavedModel(model, TrainingProfile(**parts["training"]), about)


def load_model(folder: Path) -> FittedModel:
    return load_saved(folder).model
