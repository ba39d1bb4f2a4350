"""Finds, reads and validates templates and parts."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from generator.language.proofreading import proofread
from generator.language.schema import Part, Spec, Template
from generator.language.source import Fields, Items, Node, read_yaml
from sandbox.runtime.errors import InputError

SpecT = TypeVar("SpecT", bound=Spec)

_BUILT_IN = Path(str(files("leakreplay_templates")))


@dataclass(frozen=True, slots=True)
class Library:
    templates: Mapping[str, Template]
    """By path within the folder, without the extension, in sorted order."""
    parts: Mapping[str, Part]


def load_library(folder: Path | None = None) -> Library:
    """The built-in templates, or those of a folder. Its `parts/` add to the built-in parts."""
    if folder is None:
        return _built_in()
    if not folder.is_dir():
        raise InputError(f"{folder}: there is no such folder of templates.")
    scenarios = folder / "scenarios" if (folder / "scenarios").is_dir() else folder
    paths = {name: path for name, path in _yaml_files(scenarios).items() if not name.startswith("parts/")}
    if not paths:
        raise InputError(f"{folder}: there is no .yaml template in this folder.")
    templates = {name: _read(Template, path) for name, path in paths.items()}
    own_parts = _parts(folder)
    parts = {**_built_in_parts(), **own_parts}
    for block in (*templates.values(), *own_parts.values()):
        proofread(block, parts)
    return Library(templates, parts)


@cache
def _built_in() -> Library:
    paths = _yaml_files(_BUILT_IN / "scenarios")
    return Library({name: _read(Template, path) for name, path in paths.items()}, _built_in_parts())


@cache
def _built_in_parts() -> Mapping[str, Part]:
    return _parts(_BUILT_IN)


def _parts(folder: Path) -> Mapping[str, Part]:
    return {name: _read(Part, path) for name, path in _yaml_files(folder / "parts").items()}


def _yaml_files(folder: Path) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for path in sorted(folder.rglob("*"), key=Path.as_posix):
        name = path.relative_to(folder).with_suffix("").as_posix()
        if path.suffix.lower() in (".yaml", ".yml") and "/." not in f"/{name}":
            if name in found:
                raise InputError(f'{path}: {found[name]} is also called "{name}". Rename one of them.')
            found[name] = path
    return found


def _read(spec: type[SpecT], path: Path) -> SpecT:
    root = read_yaml(path)
    try:
        return spec.model_validate(root)
    except ValidationError as error:
        first = error.errors()[0]
        field = next((key for key in reversed(first["loc"]) if isinstance(key, str)), "the file")
        cause = first["msg"].removeprefix("Value error, ").replace("Input should", "should")
        cause = "is missing" if first["type"] == "missing" else cause
        raise _descend(root, first["loc"]).where.error(f'"{field}" {cause}.') from None


def _descend(node: Node, path: tuple[int | str, ...]) -> Node:
    """The deepest node of the file that lies on pydantic's path to an error."""
    for key in path:
        if isinstance(node, Items) and isinstance(key, int):
            node = node[key]
        elif isinstance(node, Fields):
            node = next((value for name, value in node.items() if name == key), node)
    return node
