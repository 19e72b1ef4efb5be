"""From config files and command-line overrides to one validated config."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar, TypeVar, get_args, get_origin

import yaml
from pydantic import ValidationError

from bloodmark.errors import InputError
from bloodmark.settings.base import Settings
from bloodmark.settings.study import StudyConfig

SettingsType = TypeVar("SettingsType", bound=Settings)


class PlainLoader(yaml.SafeLoader):
    """Leaves `007`, `No` and dates as text, since they are ids and labels here."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        """PyYAML would keep the last of two equal keys, and drop the first without a word."""
        node, seen = super().compose_mapping_node(anchor), set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in seen:
                raise yaml.YAMLError(
                    f"line {key.start_mark.line + 1} gives the key {key.value!r} again. Keep one, or join the two."
                )
            seen.add(key.value)
        return node


for tag, pattern in {
    "null": "~|null|",
    "bool": "[Tt]rue|[Ff]alse",
    "int": "-?(0|[1-9][0-9_]*)",
    "float": r"-?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][-+]?\d+)?",
    "merge": "<<",
}.items():
    PlainLoader.add_implicit_resolver(f"tag:yaml.org,2002:{tag}", re.compile(f"({pattern})$"), None)


def parse_yaml(text: str | bytes, place: object) -> Any:
    try:
        return yaml.load(text, PlainLoader)
    except yaml.YAMLError as error:
        raise InputError(f"{place} is not valid YAML: {error}") from None


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """`dotted.key=value` texts as one nested config."""
    pairs = []
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"--set {assignment}: write it as dotted.key=value.")
        pairs.append((key.strip(), parse_yaml(text, f"--set {assignment}")))
    return nested(pairs)


def nested(dotted: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    config: dict[str, Any] = {}
    for key, value in dotted:
        for part in reversed(key.split(".")):
            value = {part: value}
        config = merged(config, value)
    return config


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    result = dict(base)
    for key, value in changes.items():
        both = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
        result[key] = merged(result[key], value) if both else value
    return result


def named_types(annotation: Any) -> Iterator[type]:
    if isinstance(annotation, type):
        yield annotation
    for argument in get_args(annotation):
        yield from named_types(argument)


def anchored(value: Any, annotation: Any, folder: Path) -> Any:
    """The value with each path in it made absolute."""
    types = list(named_types(annotation))
    if isinstance(value, list):
        return [anchored(item, annotation, folder) for item in value]
    if isinstance(value, str) and Path in types:
        return str(folder / Path(value).expanduser())
    if not isinstance(value, Mapping):
        return value
    if get_origin(annotation) is dict:
        return {key: anchored(item, get_args(annotation)[1], folder) for key, item in value.items()}
    fields = next((kind.model_fields for kind in types if issubclass(kind, Settings)), {})
    return {
        key: anchored(item, fields[key].annotation, folder) if key in fields else item
        for key, item in value.items()
    }


def read_file(path: Path, extended_by: tuple[Path, ...] = ()) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"There is no config file {path}.")
    if path.resolve() in extended_by:
        raise InputError(f"{path} extends itself.")
    given = parse_yaml(path.read_bytes(), path) or {}
    if not isinstance(given, dict):
        raise InputError(f"{path} must hold `key: value` lines.")
    config = anchored(given, StudyConfig, path.absolute().parent)
    parent = config.pop("extends", None)
    return merged(read_file(Path(parent), (*extended_by, path.resolve())), config) if parent else config


def gather(files: Iterable[Path], overrides: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """The files in order, then overrides whose paths are relative to `folder`."""
    config: dict[str, Any] = {}
    for path in files:
        config = merged(config, read_file(path))
    config = merged(config, anchored(overrides, StudyConfig, folder))
    if config.get("simulate"):
        config |= {"samples": None, "table": []}
    return {"out": str(folder / "results")} | config


def validated(settings: type[SettingsType], given: Any) -> SettingsType:
    try:
        return settings.model_validate(given)
    except ValidationError as error:
        # An inherited mistake recurs in every analysis, so each is told once.
        problems: dict[str, str] = {}
        for problem in error.errors():
            key = ".".join(str(part) for part in problem["loc"] if "[" not in str(part))
            cause = problem["msg"].removeprefix("Value error, ")
            if problem["type"] not in ("value_error", "missing"):
                cause += f", not {problem['input']!r}."
            problems.setdefault(cause, f"Config{f' key {key}' if key else ''}: {cause}")
        raise InputError("\n".join(problems.values())) from None
