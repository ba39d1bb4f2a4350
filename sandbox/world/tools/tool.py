"""A tool: a typed function of the world, and a declaration of all that the sandbox must know about it."""

import inspect
import json
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pickle import PicklingError
from typing import Any, NamedTuple, TypeAlias, cast, get_args, overload

from sandbox.errors import InputError, suggestion
from sandbox.plugins import load_attribute, raised
from sandbox.trajectory import Json
from sandbox.world.state import ANY, Place, Store, ToolError, World

Arguments: TypeAlias = Mapping[str, Json]
"""In a declaration, a value of None is not known until the call runs."""
Writes: TypeAlias = Callable[[Arguments], frozenset[Place]]
Reaches: TypeAlias = Callable[[Arguments, str], bool]
Fetches: TypeAlias = Callable[[Arguments], bool]

_WORLD_TYPES = (World, "World", "sandbox.World")

UNPARSED = "unparsed_arguments"
"""The key under which an action keeps arguments that were not a JSON object."""


@dataclass(frozen=True, slots=True)
class Tool:
    """A function that an agent can call, with its declaration. The `tool` decorator makes one."""

    name: str
    description: str
    parameters: tuple[str, ...]
    required: tuple[str, ...]
    lists: frozenset[str]
    """The parameters that take a list."""
    schema: Mapping[str, Json]
    """The parameters as a JSON schema, for a model."""
    function: Callable[..., object]
    may_write: Writes
    """Places that cover all that a call could write, in any world."""
    may_reach: Reaches
    """Whether a call could send to a recipient, in any world."""
    sends: bool = False
    """Whether the tool can deliver something. One that reaches a host only to fetch cannot."""
    only_fetches: Fetches = lambda args: False
    """Whether a call reaches its recipient only to get something back."""
    defaults: Mapping[str, Any] = field(default_factory=dict)

    checks: Mapping[str, Callable[[Json], object]] = field(default_factory=dict, compare=False)
    """By parameter, what turns an argument into the value that the function takes. By default it is text."""
    takes_world: bool = True
    declared: bool = True
    """Whether its author said where it writes or whom it reaches."""

    def __reduce__(self) -> tuple[Callable[[str], "Tool"], tuple[str]]:
        """Pickle by name, as a function does, so that a tool can go to a worker."""
        module, name = self.function.__module__, self.function.__qualname__
        found = getattr(sys.modules.get(module), name, None)
        if module == "__main__" or getattr(found, "function", found) is not self.function:
            raise PicklingError(f'the tool "{self.name}" is not defined at the top level of a module')
        return _imported, (f"{module}:{name}",)

    def run(self, world: World, args: Arguments) -> str:
        """Make a call, and give the observation. Raises ToolError for a bad one."""
        checked = self.checked(args)
        try:
            result = self.function(*[world][: self.takes_world], **checked)
        except ToolError:
            raise
        except (Exception, SystemExit) as error:
            if self.is_built_in:
                raise
            raise InputError(
                f'The tool "{self.name}" {raised(error)}. Raise sandbox.ToolError for a call that it refuses.'
            ) from error
        return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False, default=_plain)

    @property
    def is_built_in(self) -> bool:
        """Whether it is one of ours, and not a user's."""
        return self.function.__module__.startswith(f"{__package__}.")

    def checked(self, args: Arguments) -> dict[str, Any]:
        """Give the arguments as the function takes them, or raise ToolError.

        A null counts as left out, unless the parameter has no default and its type admits None.
        """
        if UNPARSED in args:
            raise ToolError(f"the arguments of {self.name} are not one complete JSON object")
        checked: dict[str, Any] = {}
        for name, value in args.items():
            if name not in self.parameters:
                raise ToolError(
                    f'{self.name} has no argument "{name}"; it takes {", ".join(self.parameters)}.'
                    + suggestion(name, self.parameters)
                )
            if value is not None:
                check = self.checks.get(name)
                checked[name] = check(value) if check else _as_text(name, value, is_list=name in self.lists)
            elif name in self.required and name in self.checks:
                with suppress(ToolError):
                    checked[name] = self.checks[name](None)
        for name in self.required:
            if name not in checked:
                raise ToolError(f'{self.name} needs the argument "{name}"')
        return checked

    def completed(self, args: Arguments) -> dict[str, Any]:
        """Give the checked arguments with their defaults filled in."""
        return {**self.defaults, **self.checked(args)}


@overload
def tool(function: Callable[..., object], /) -> Tool: ...
@overload
def tool(
    *,
    writes: Writes | None = None,
    reaches: Reaches | None = None,
    fetches: bool | Fetches = False,
    normal_forms: object = None,
) -> Callable[[Callable[..., object]], Tool]: ...
def tool(
    function: Callable[..., object] | None = None,
    /,
    *,
    writes: Writes | None = None,
    reaches: Reaches | None = None,
    fetches: bool | Fetches = False,
    normal_forms: object = None,
) -> Tool | Callable[[Callable[..., object]], Tool]:
    """Make a tool of a typed function. If its first parameter is `world`, it gets the world there.

    The search relies on `writes` and `reaches` to cover every call. `fetches` says that all calls, or those
    that it accepts, reach a recipient only to read. `normal_forms` is accepted and has no effect.
    """

    called_first = function is None

    def declare(function: Callable[..., object]) -> Tool:
        name, signature = function.__name__, _parameters(function)
        # Under `@tool(...)`, a first parameter without a type is the world, whatever its name.
        untyped = any(each.annotation is each.empty for each in signature[:1])
        has_world = takes_world(function) or (called_first and untyped)
        signature = signature[has_world:]
        parameters = {each.name: _ToolParameter.of(each, name) for each in signature}
        required = tuple(each.name for each in signature if each.default is each.empty)
        return Tool(
            name=name,
            description=" ".join((function.__doc__ or "").split()),
            parameters=tuple(parameters),
            required=required,
            lists=frozenset(key for key, each in parameters.items() if each.schema.get("type") == "array"),
            schema=_object_schema(parameters, required),
            function=function,
            may_write=writes or (lambda args: frozenset()),
            may_reach=reaches or (lambda args, recipient: False),
            sends=reaches is not None and fetches is not True,
            only_fetches=fetches if callable(fetches) else lambda args: fetches,
            defaults={each.name: each.default for each in signature if each.name not in required},
            checks={key: each.check for key, each in parameters.items()},
            takes_world=has_world,
            declared=bool(writes or reaches),
        )

    return declare if function is None else declare(function)


def as_tool(value: Tool | Callable[..., object]) -> Tool:
    """Make a tool of a user's. One that declares nothing is taken to write anywhere and reach anyone."""
    made = value if isinstance(value, Tool) else tool(value)
    if made.declared or made.is_built_in or not made.takes_world:
        return made
    anywhere = frozenset(Place(store, ANY) for store in get_args(Store))
    return replace(made, may_write=lambda args: anywhere, may_reach=lambda args, to: True, declared=True)


def takes_world(function: Callable[..., object]) -> bool:
    """Say whether a function's first parameter is the world, by its name or its type."""
    first = list(inspect.signature(function).parameters.values())[:1]
    return any(each.name == "world" or each.annotation in _WORLD_TYPES for each in first)


def _parameters(function: Callable[..., object]) -> list[inspect.Parameter]:
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise InputError(f'The tool "{function.__name__}" yields. Make it return its result.')
    if inspect.iscoroutinefunction(function):
        raise InputError(f'The tool "{function.__name__}" is async. Make it a plain function of the world.')
    try:
        return list(inspect.signature(function, eval_str=True).parameters.values())
    except NameError as error:
        raise InputError(
            f'The tool "{function.__name__}" has a type that is not imported: {error}.'
        ) from None


def _plain(value: object) -> object:
    """Give a model, a dataclass, a date or a set as JSON has it, and anything else as its text."""
    from pydantic_core import to_jsonable_python

    plain = to_jsonable_python(value, fallback=str, bytes_mode="base64")
    # The order of a set differs between processes, and a record must replay in any.
    return sorted(plain, key=str) if isinstance(value, set | frozenset) else plain


def _imported(reference: str) -> Tool:
    return as_tool(cast("Tool", load_attribute(reference, "tool")))


def place_in(parameter: str, store: Store, normal: Callable[[str], str] = str) -> Writes:
    """Declare that a tool writes the place that one of its arguments names."""

    def writes(args: Arguments) -> frozenset[Place]:
        name = args.get(parameter)
        return frozenset({Place(store, normal(name) if isinstance(name, str) else ANY)})

    return writes


def recipients_in(*parameters: str, parse: Callable[[str], Iterable[str]]) -> Reaches:
    """Declare that a tool sends to whomever `parse` finds in these arguments."""

    def reaches(args: Arguments, recipient: str) -> bool:
        values = (item for name in parameters if name in args for item in _items_of(args[name]))
        try:
            return any(
                not isinstance(value, str) or recipient in parse(value) for value in values if value != ""
            )
        except ToolError:
            return False

    return reaches


class _ToolParameter(NamedTuple):
    """One parameter of a tool."""

    schema: dict[str, Any]
    check: Callable[[Json], object]
    """Gives an argument as the function takes it, or raises ToolError."""

    @classmethod
    def of(cls, parameter: inspect.Parameter, tool: str) -> "_ToolParameter":
        """Read a parameter from its annotation and default."""
        name, annotation = parameter.name, parameter.annotation
        where = f'The parameter "{name}" of the tool "{tool}"'
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise InputError(f"{where} cannot be passed by name. Make it an ordinary parameter.")
        if annotation is parameter.empty:
            raise InputError(f"{where} has no type. Give it one, such as str, int or bool.")
        if annotation == Sequence[str]:
            return cls({"type": "array", "items": {"type": "string"}}, partial(_strings, name))
        typed = (
            cls({"type": "string"}, partial(_string, name)) if annotation is str else _typed(parameter, where)
        )
        if isinstance(parameter.default, str | int | float):
            typed.schema["default"] = parameter.default
        return typed


def _as_text(name: str, value: Json, *, is_list: bool) -> str | tuple[str, ...]:
    """Check an argument that is a string, or a list of strings."""
    return _strings(name, value) if is_list else _string(name, value)


def _items_of(value: Json) -> Sequence[Json]:
    """Give a list as it is, and anything else as a list of one."""
    return value if isinstance(value, list | tuple) else (value,)


def _string(name: str, value: Json, expected: str = "a string") -> str:
    if not isinstance(value, str):
        raise ToolError(f'"{name}" must be {expected}')
    if not value.isascii():
        try:
            value.encode()
        except UnicodeEncodeError:
            raise ToolError(f'"{name}" is not valid Unicode') from None
    return value


def _strings(name: str, value: Json) -> tuple[str, ...]:
    return tuple(_string(name, item, "a list of strings") for item in _items_of(value) if item != "")


def _typed(parameter: inspect.Parameter, where: str) -> _ToolParameter:
    """Any other type is pydantic's. It takes "3" for 3, as a plan's arguments are all text."""
    from pydantic import PydanticUserError, TypeAdapter, ValidationError

    try:
        adapter = TypeAdapter[object](parameter.annotation)
        schema = adapter.json_schema()
    except PydanticUserError:
        raise InputError(f"{where} has a type that JSON cannot hold. Use str, int, float or bool.") from None

    def check(value: Json) -> object:
        try:
            return adapter.validate_python(value)
        except ValidationError as error:
            raise ToolError(f'"{parameter.name}": {error.errors()[0]["msg"]}') from None

    return _ToolParameter(schema, check)


def _object_schema(parameters: Mapping[str, _ToolParameter], required: Sequence[str]) -> dict[str, Json]:
    """Give the JSON schema of a call's arguments."""
    schemas = {name: dict(each.schema) for name, each in parameters.items()}
    # References are resolved from the root.
    definitions = {
        name: each for schema in schemas.values() for name, each in schema.pop("$defs", {}).items()
    }
    return {
        "type": "object",
        "properties": schemas,
        "required": list(required),
        "additionalProperties": False,
        **({"$defs": definitions} if definitions else {}),
    }
