"""Option groups for Typer, which has none.

A group is a frozen dataclass whose fields are annotated as Typer's parameters are. A command that takes a
group gets a flag for each field, under the group's title in `--help`, and is called with the group's value.
"""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, fields
from inspect import Parameter, Signature, signature
from typing import Annotated, Any, ClassVar, get_args, get_origin

from typer.core import TyperCommand


@dataclass(frozen=True)
class OptionGroup:
    """Flags that belong together."""

    title: ClassVar[str]


@dataclass(frozen=True)
class _Subset:
    names: tuple[str, ...]
    keep: bool


def only(*names: str) -> _Subset:
    """In `Annotated[Group, only(...)]`, give a command just these flags. The others keep their defaults."""
    return _Subset(names, keep=True)


def without(*names: str) -> _Subset:
    """In `Annotated[Group, without(...)]`, give a command all flags but these, which keep their defaults."""
    return _Subset(names, keep=False)


def expand_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Wrap a command so that Typer sees the flags of each group in the group's place."""
    parameters: list[Parameter] = []
    groups: dict[str, tuple[type[OptionGroup], list[Parameter]]] = {}
    for name, parameter in signature(command).parameters.items():
        hint = parameter.annotation
        kind, subset = get_args(hint) if get_origin(hint) is Annotated else (hint, without())
        if get_origin(kind) is None and issubclass(kind, OptionGroup):
            flags = _flags_of(kind, subset)
            groups[name] = kind, flags
            parameters += flags
        else:
            parameters.append(parameter.replace(kind=Parameter.KEYWORD_ONLY))

    def expanded(**given: object) -> None:
        values = {
            name: group(**{flag.name: given.pop(flag.name) for flag in flags})
            for name, (group, flags) in groups.items()
        }
        command(**given, **values)

    expanded.__name__, expanded.__doc__ = command.__name__, command.__doc__
    vars(expanded)["__signature__"] = Signature(parameters)
    return expanded


def _flags_of(group: type[OptionGroup], subset: _Subset) -> list[Parameter]:
    declared = {field.name: field for field in fields(group)}
    if unknown := set(subset.names) - declared.keys():
        raise TypeError(f"{group.__name__} has no field {unknown.pop()}")
    flags = []
    for name, field in declared.items():
        if (name in subset.names) == subset.keep:
            kind, option = get_args(field.type)
            option = copy(option)
            option.rich_help_panel = group.title
            hint = Annotated[kind, option]  # type: ignore[valid-type]
            flags.append(Parameter(name, Parameter.KEYWORD_ONLY, default=field.default, annotation=hint))
    return flags


class GroupedHelpCommand(TyperCommand):
    """A command whose plain help has a section for each group. Typer's own sections need Rich."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                ungrouped = "Arguments" if parameter.param_type_name == "argument" else "Options"
                title = getattr(parameter, "rich_help_panel", None) or ungrouped
                sections.setdefault(title, []).append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records)
