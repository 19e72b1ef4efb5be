"""What all groups of settings share."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, model_validator

from bloodmark.errors import suggest


class Settings(BaseModel):
    """A group of config keys. Each field's docstring is its entry in the reference page."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        use_attribute_docstrings=True,
        coerce_numbers_to_str=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def refuse_unknown_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"there is no key {key!r}. {suggest(str(key), cls.model_fields)}")
        return given


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def existing(path: Path) -> Path:
    if not path.is_file():
        raise ValueError(f"there is no file {path}")
    return path


OneOrMore = BeforeValidator(as_list)
# Made absolute when the config is read, from the folder of the file that names it.
InputFile = Annotated[Path, AfterValidator(existing)]
