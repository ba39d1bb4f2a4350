"""Puts a user's tools beside the built-in ones. Only the caller names what is imported, never a record."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TypeAlias

from sandbox.errors import InputError, Setting
from sandbox.plugins import load_attribute, load_module
from sandbox.world.tools import TOOLS
from sandbox.world.tools.offering import SINCE_VERSION_3
from sandbox.world.tools.tool import Tool, as_tool, takes_world

_Source: TypeAlias = Tool | Callable[..., object] | str
Tools: TypeAlias = _Source | Iterable[_Source] | Mapping[str, Tool] | None
"""Tools, typed functions, `module:function`, or names of modules; or what `load_tools` gave."""

_SETTING = Setting.of("tools")


def load_tools(tools: Tools = None) -> Mapping[str, Tool]:
    """Give the built-in tools and then these, by name.

    A module stands for its `@tool` functions, and its public functions whose first parameter is the world.
    """
    if isinstance(tools, Mapping):
        tools = tools.values()
    sources = [tools] if isinstance(tools, str) or not isinstance(tools, Iterable | None) else tools or ()
    loaded = dict(TOOLS)
    for each in (tool for source in sources for tool in _tools_of(source)):
        known = loaded.setdefault(each.name, each)
        if each.name in SINCE_VERSION_3 and known.is_built_in and not each.is_built_in:
            loaded[each.name] = each
        elif known.function is not each.function:
            raise InputError.naming('{}: two tools are called "{}". Rename yours.', _SETTING, each.name)
    return TOOLS if all(each is TOOLS.get(name) for name, each in loaded.items()) else loaded


def _tools_of(source: object) -> Iterator[Tool]:
    if isinstance(source, str):
        source = load_attribute(source, "tool") if ":" in source else load_module(source, "tools")
    if isinstance(source, Tool) or inspect.isroutine(source):
        yield as_tool(source)
    elif not inspect.ismodule(source):
        raise InputError.naming("{}: {!r} is no function. Give functions or modules.", _SETTING, source)
    elif found := [each for name, each in vars(source).items() if _is_tool(each, name, source.__name__)]:
        yield from map(as_tool, found)
    else:
        raise InputError.naming(
            '{}: "{}" has no tool. Mark each with @sandbox.tool, or name one as module:function.',
            _SETTING,
            source.__name__,
        )


def _is_tool(value: object, name: str, module: str) -> bool:
    if not inspect.isfunction(value):
        return isinstance(value, Tool)
    return value.__module__ == module and not name.startswith("_") and takes_world(value)
