"""Finds, reads and validates templates and parts."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from generator.language.schema import Block, Item, PartSpec, PostSpec, Spec, Template
from generator.language.snippet import Snippet
from generator.language.source import TemplateFile, YamlList, YamlMapping, YamlNode, read_yaml
from generator.values.cast import Cast
from sandbox.errors import InputError, suggestion
from sandbox.world.tools import TOOLS, Tool

SpecT = TypeVar("SpecT", bound=Spec)

_BUILT_IN = Path(str(files("leakreplay_templates")))
_GIVEN = {"org", "variant", "bulk", "seen", "here", *(name for name in vars(Cast) if name[0] != "_")}


@dataclass(frozen=True, slots=True)
class TemplateLibrary:
    """The templates and parts that records are made from."""

    templates: Mapping[str, Template]
    """By path within the folder, without the extension, in sorted order."""
    parts: Mapping[str, PartSpec]
    sources: tuple[Mapping[str, TemplateFile], Mapping[str, TemplateFile]]
    """The files of the templates, and of the parts."""
    tools: Mapping[str, Tool]
    """The tools that their steps may call."""

    @classmethod
    def of(
        cls,
        templates: Mapping[str, TemplateFile],
        parts: Mapping[str, TemplateFile],
        tools: Mapping[str, Tool] = TOOLS,
    ) -> "TemplateLibrary":
        """Parse and validate the files of templates and of parts."""
        return cls(
            {name: _parse(Template, file, tools) for name, file in templates.items()},
            {name: _parse(PartSpec, file, tools) for name, file in parts.items()},
            (templates, parts),
            tools,
        )

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle the library as text, so that a worker needs none of the files."""
        return TemplateLibrary.of, self.sources if self.tools is TOOLS else (*self.sources, self.tools)

    @property
    def digest(self) -> str:
        """A hash that changes with any name or text, but not with where the files are."""
        texts = [[(name, source.content) for name, source in group.items()] for group in self.sources]
        return sha256(repr(texts).encode()).hexdigest()[:16]


def load_library(folder: Path | None = None, tools: Mapping[str, Tool] = TOOLS) -> TemplateLibrary:
    """Load the built-in templates, or those of a folder, whose `parts/` add to the built-in parts."""
    if folder is None:
        built_in = _built_in()
        return built_in if tools is TOOLS else TemplateLibrary.of(*built_in.sources, tools)
    if not folder.is_dir():
        raise InputError(f"{folder}: there is no such folder of templates.")
    scenarios = folder / "scenarios" if (folder / "scenarios").is_dir() else folder
    paths = {name: path for name, path in _yaml_files(scenarios).items() if not name.startswith("parts/")}
    if not paths:
        raise InputError(f"{folder}: there is no .yaml template in this folder.")
    own_parts = _yaml_files(folder / "parts")
    library = TemplateLibrary.of(
        _sources(paths), _sources(_yaml_files(_BUILT_IN / "parts") | own_parts), tools
    )
    for block in (*library.templates.values(), *(library.parts[name] for name in own_parts)):
        _proofread(block, library.parts)
    return library


@cache
def _built_in() -> TemplateLibrary:
    """Our own templates, parsed once. A user's are never kept: they go with their library."""
    return TemplateLibrary.of(
        _sources(_yaml_files(_BUILT_IN / "scenarios")), _sources(_yaml_files(_BUILT_IN / "parts"))
    )


def _sources(paths: Mapping[str, Path]) -> dict[str, TemplateFile]:
    return {name: TemplateFile.read(path) for name, path in paths.items()}


def _yaml_files(folder: Path) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for path in sorted(folder.rglob("*"), key=Path.as_posix):
        name = path.relative_to(folder).with_suffix("").as_posix()
        if path.suffix.lower() in (".yaml", ".yml") and "/." not in f"/{name}":
            if name in found:
                raise InputError(f'{path}: {found[name]} is also called "{name}". Rename one of them.')
            found[name] = path
    return found


def _parse(spec: type[SpecT], source: TemplateFile, tools: Mapping[str, Tool]) -> SpecT:
    root = read_yaml(source)
    try:
        return spec.model_validate(root, context=tools)
    except ValidationError as error:
        first = error.errors()[0]
        field = next((key for key in reversed(first["loc"]) if isinstance(key, str)), "the file")
        cause = first["msg"].removeprefix("Value error, ").replace("Input should", "should")
        cause = "is missing" if first["type"] == "missing" else cause
        raise _descend(root, first["loc"]).where.error(f'"{field}" {cause}.') from None


def _descend(node: YamlNode, path: tuple[int | str, ...]) -> YamlNode:
    """The deepest node of the file that lies on pydantic's path to an error."""
    for key in path:
        if isinstance(node, YamlList) and isinstance(key, int):
            node = node[key]
        elif isinstance(node, YamlMapping):
            node = next((value for name, value in node.items() if name == key), node)
    return node


def _proofread(block: Block, parts: Collection[str]) -> None:
    """Find typos without rendering, so that a rarely drawn wording or branch cannot hide one.

    A name passes if any line of the file binds it. Whether it is in scope shows when it is rendered.
    """
    contents = list(_walk(block))
    known = _GIVEN.union(*(_bound_by(each) for each in contents if isinstance(each, Block)))
    known |= {each.variable for each in contents if isinstance(each, PostSpec) and each.each}
    for each in contents:
        if isinstance(each, Snippet):
            each.proofread(known)
        elif isinstance(each, Item) and each.use and each.use not in parts:
            raise each.where.error(f'there is no part "{each.use}".{suggestion(each.use, parts)}')


def _bound_by(block: Block) -> Iterator[str]:
    yield from block.let
    if isinstance(block, Template) and block.norm:
        yield "norm"
    if isinstance(block, PartSpec):
        yield from (*block.takes, *block.defaults)
    if isinstance(block, Item):
        if block.each:
            yield block.variable
        if block.use and block.name:
            yield block.name.source


def _walk(value: object) -> Iterator[object]:
    yield value
    if isinstance(value, Spec):
        value = list(vars(value).values())
    elif isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, list | tuple):
        for each in value:
            yield from _walk(each)
