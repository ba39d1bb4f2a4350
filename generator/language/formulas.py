"""Evaluates the simplest `{{ }}` tags without compiling them: names, literals, look-ups and calls.

Nearly all tags are such, and a run meets each only a few times, so compiling one costs more than all its
uses. Jinja2 still parses it, and its sandbox still has the say over each look-up and call.
"""

import re
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any, TypeAlias, cast

from jinja2 import TemplateSyntaxError, nodes

from generator.language.jinja import RenderBudget, environment, lone_expression

Formula: TypeAlias = Callable[[Mapping[str, object]], Any]
"""Gives a tag's value in a scope."""

_DOTTED_NAME = re.compile(
    r"\{\{ *(?!(?i:true|false|none|not|self)\b)([a-z]\w*(?:\.[a-z]\w*)*) *\}\}", re.I | re.A
)


class _NeedsCompilingError(Exception):
    """An expression has a filter, an operator or the like."""


def dotted_name(source: str) -> str:
    """Give the name in a text that is a mere `{{ me.name }}`, and otherwise nothing."""
    dotted = _DOTTED_NAME.fullmatch(source)
    return dotted[1] if dotted else ""


def formula_of(source: str) -> Formula | None:
    """Give the formula of a text that is one simple tag, and otherwise None."""
    if dotted := dotted_name(source):  # Two tags in three, which need not even be parsed.
        name, *attributes = dotted.split(".")
        return reduce(_attribute, attributes, _name(name))
    try:
        # Only compiled code can say on which of several lines it failed.
        expression = None if "\n" in source or "{%" in source else lone_expression(source)
        return _formula(expression) if expression else None
    except (_NeedsCompilingError, TemplateSyntaxError):
        return None


def _formula(node: nodes.Expr) -> Formula:
    match node:
        case nodes.Name(name=name) if name != "self":
            return _name(name)
        case nodes.Const(value=value):
            return lambda _: value
        case nodes.Neg(node=nodes.Const(value=int(number))):
            return lambda _: -number
        case nodes.List():
            items = [*map(_formula, node.items)]
            return lambda scope: _budget(scope).measured([item(scope) for item in items])
        case nodes.Getattr():
            return _attribute(_formula(node.node), node.attr)
        case nodes.Getitem():
            owner, key = _formula(node.node), _formula(node.arg)
            return lambda scope: environment().getitem(owner(scope), key(scope))
        case nodes.Call(kwargs=[], dyn_args=None, dyn_kwargs=None):
            function, args = _formula(node.node), [*map(_formula, node.args)]
            return lambda scope: _budget(scope).measured(
                environment().call_in(scope, function(scope), [each(scope) for each in args])
            )
    raise _NeedsCompilingError


def _budget(scope: Mapping[str, object]) -> RenderBudget:
    return cast("RenderBudget", scope["_budget"])


def _name(name: str) -> Formula:
    otherwise = environment().globals.get(name) or environment().undefined(name=name)
    return lambda scope: scope.get(name, otherwise)


def _attribute(owner: Formula, name: str) -> Formula:
    look_up = environment().getattr
    return lambda scope: look_up(owner(scope), name)
