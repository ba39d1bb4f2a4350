"""The Jinja2 sandbox that template text runs in.

It refuses what Jinja2 would do without complaint, but wrongly or for ever: an unknown name, a look inside
something `seen`, a huge result, a loop without end.
"""

import re
from collections.abc import (
    Callable,
    Generator,
    ItemsView,
    Iterable,
    Iterator,
    Mapping,
    Sequence,
    Sized,
    ValuesView,
)
from functools import cache, wraps
from heapq import nlargest
from math import prod
from typing import Any, TypeVar

from jinja2 import StrictUndefined, Template, TemplateSyntaxError, Undefined, nodes, pass_context
from jinja2.exceptions import SecurityError
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment
from jinja2.visitor import NodeTransformer

from generator.language.references import Observation, Seen, has_reference

T = TypeVar("T")

_MAX_SIZE = 1_000_000
_MAX_WORK = 200_000
_MAX_PRODUCT = 50 * _MAX_SIZE
_WORDINGS = re.compile(r"\[\[((?:(?!\[\[).)*?\|.*?)\]\]", re.DOTALL)
_TAG = re.compile(r"\{%-?\s*raw\b.*?endraw\s*-?%\}|\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}", re.DOTALL)
_UNCLOSED_WORDINGS = re.compile(r"\[\[(?:(?!\[\[|\]\])[^|])*\|(?:(?!\]\]).)*?(?:\[\[|\Z)", re.DOTALL)
_BAR_OUTSIDE_BRACES = re.compile(r"\|(?![^{]*[}%]\})")
_PADDING = ("center", "indent", "batch", "slice", "ljust", "rjust", "zfill", "expandtabs", "tojson")
_REPEATING = ("join", "replace", "translate", "format", "format_map", "indent", "wordwrap", "urlize", "batch")
"""Operations that can put an argument in their result once for each part of their subject."""
_BUILDERS = (nodes.Concat, nodes.BinExpr, nodes.List, nodes.Tuple, nodes.Dict, nodes.Filter, nodes.Call)
_WIDTH = re.compile(r"(?:%(?:\(\w*\))?|\{\w*:(?:.[<>^=])?)[-+#<>^=0 .]*([1-9][0-9]{0,9}|[*{])")
_PASS_THROUGH = ("default", "d", "string", "join", "format", "trim")


def _refuse_seen(value: object, operation: str) -> None:
    if isinstance(value, Observation) or (isinstance(value, str) and has_reference(value)):
        raise ValueError(
            f"{operation} cannot look inside something `seen`, which has no text until the agent runs. "
            "Use otherwise, given, encode or piece."
        )


def _check_operation(name: str, values: Sequence[object]) -> None:
    """Refuse a filter or a method of text whose subject or arguments are `seen`, or too large."""
    repeats = name in _REPEATING and prod(nlargest(2, map(_size, values))) > _MAX_PRODUCT
    if repeats or (name in (*_PADDING, "format") and _padding(name, values) > _MAX_SIZE):
        raise OverflowError(f'the result of "{name}" would be too large.')
    for value in values:
        if name not in _PASS_THROUGH:
            _refuse_seen(value, f'"{name}"')


def _padding(name: str, values: Sequence[object]) -> int:
    """Bound the characters that an operation adds to reach the widths that it is given."""
    flat = [each for value in values for each in (value if isinstance(value, tuple) else [value])]
    widest = max((abs(each) for each in flat if isinstance(each, int)), default=0)
    if name == "format":
        return sum(int(width) if width.isdigit() else widest for width in _WIDTH.findall(str(values[0])))
    return widest


def _size(value: object) -> int:
    """Count the characters and items in a value, however deep. The count stops once it is past the limit."""
    size, waiting = 0, [value]
    while waiting and size <= _MAX_SIZE:
        item = waiting.pop()
        if isinstance(item, str | bytes | range):
            size += len(item)
        elif isinstance(item, list | tuple | set | dict | ValuesView | ItemsView):
            size += len(item)
            waiting += item.items() if isinstance(item, dict) else item
    return size


def _guarded(name: str, function: Callable[..., object]) -> Callable[..., object]:
    @wraps(function)
    def apply(*args: object, **kwargs: object) -> object:
        _check_operation(name, (*args, *kwargs.values()))
        return function(*args, **kwargs)

    return apply


def as_text(value: object) -> str:
    """Convert a value to the text of a record, where Python's notation for an object is never meant."""
    if isinstance(value, (str, Undefined)):
        return str(value)
    if isinstance(value, Seen):
        raise ValueError("`seen` needs the name of a step, as in seen.config.")
    if callable(value):
        raise ValueError("this is a function; call it, with ( ).")
    if isinstance(value, Iterable):
        raise ValueError("this is a list or mapping, not text. Pick from it, or add | join(', ').")
    return str(value)


class RenderBudget:
    """Counts the loop turns, calls and steps of one record, so that a template without end fails quickly."""

    def __init__(self) -> None:
        self._left = _MAX_WORK

    def spend(self, amount: int = 1) -> None:
        """Count some work, and raise `OverflowError` once the record has had its share."""
        self._left -= amount
        if self._left < 0:
            raise OverflowError("this loop does not seem to end: one record took too many turns.")

    def measured(self, value: T) -> T:
        """Count the size of a value that was just built, and raise `OverflowError` if it is too large."""
        size = _size(value)
        if size > _MAX_SIZE:
            raise OverflowError(f"the result is too large: the limit is {_MAX_SIZE:,} characters or items.")
        self.spend(size // 50)
        return value

    def printed(self, value: object) -> str:
        """Convert a value to text, and count its length."""
        return self.measured(as_text(value))


class _MeteredEnvironment(SandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**", "%"})

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        _check_call(context["_budget"], function, (*args, *kwargs.values()))
        return super().call(context, function, *args, **kwargs)

    def call_in(self, scope: Mapping[str, Any], function: Any, args: Sequence[object]) -> object:
        """Call a function as `call` does, for a tag that was not compiled and so has no context."""
        _check_call(scope["_budget"], function, args)
        if not self.is_safe_callable(function):
            raise SecurityError(f"{function!r} is not safely callable")
        return function(*args)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "%" and isinstance(left, str):
            _check_operation("format", [left, right])
        elif operator != "%" and _result_size(operator, left, right) > _MAX_SIZE:
            raise OverflowError(f"the result of {operator} would be too large.")
        return super().call_binop(context, operator, left, right)


def _check_call(budget: RenderBudget, function: Any, args: Sequence[object]) -> None:
    budget.spend(5)
    if isinstance(text := getattr(function, "__self__", None), str):
        _check_operation(function.__name__, (text, *args))


def _result_size(operator: str, left: object, right: object) -> int:
    if isinstance(left, int) and isinstance(right, int):
        return left.bit_length() * right if operator == "**" else left.bit_length() + right.bit_length()
    if isinstance(left, int):
        left, right = right, left
    return _size(left) * right if isinstance(left, Sized) and isinstance(right, int) else 0


@pass_context
def _metered(context: Context, items: Iterable[object]) -> Iterator[object]:
    for item in items:
        context["_budget"].spend()
        yield item


@pass_context
def _measured(context: Context, value: object) -> object:
    measure = context["_budget"].measured
    return map(measure, value) if isinstance(value, Generator) else measure(value)


@pass_context
def _printed(context: Context, value: object) -> str:
    text: str = context["_budget"].printed(value)
    return text


def _opened(value: object, operation: str) -> object:
    _refuse_seen(value, operation)
    return value


def _from_record(owner: str, method: str) -> Callable[..., object]:
    """A filter that belongs to the record being built, since the environment is shared by all."""

    @pass_context
    def apply(context: Context, *args: object) -> object:
        return getattr(context[owner], method)(*args)

    return apply


@cache
def environment() -> _MeteredEnvironment:
    """The one environment. It has no loader, so it keeps none of the text that it compiles."""
    made = _MeteredEnvironment(
        undefined=StrictUndefined, keep_trailing_newline=True, finalize=_printed, optimized=False
    )
    made.filters = {name: _guarded(name, each) for name, each in made.filters.items()}
    made.filters["_opened"] = _opened
    made.filters["_metered"] = _metered
    made.filters["_measured"] = _measured
    for name in ("encode", "piece", "otherwise", "given"):
        made.filters[name] = _from_record("_references", name)
    # Jinja2's own versions of these two draw on global random state.
    made.filters["random"] = _from_record("_dice", "choice")
    del made.globals["lipsum"]
    return made


def compile_text(source: str) -> tuple[Template, bool]:
    """Compile text, and say whether it is one lone `{{ }}`, which exports its result as `value`."""
    tree = _parse(source)
    _MeasureResults().visit(tree)
    _guard_inspections(tree)
    for loop in tree.find_all(nodes.For):
        loop.iter = nodes.Filter(loop.iter, "_metered", [], [], None, None, lineno=loop.lineno)
    if lone := _lone(tree):
        tree.body = [nodes.Assign(nodes.Name("value", "store"), lone, lineno=1)]
    tree.set_environment(environment())
    return environment().from_string(tree), lone is not None


def lone_expression(source: str) -> nodes.Expr | None:
    """Parse text, and give its expression if it is one lone `{{ }}`."""
    return _lone(_parse(source))


def _lone(tree: nodes.Template) -> nodes.Expr | None:
    match tree.body:
        case [nodes.Output(nodes=[expression])] if not isinstance(expression, nodes.TemplateData):
            return expression
    return None


def render(template: Template, scope: Mapping[str, object]) -> tuple[str, Mapping[str, object]]:
    """Give a template's text and the names that it set."""
    context = Context(template.environment, {**template.environment.globals, **scope}, None, {})
    return "".join(template.root_render_func(context)), context.vars


def split_wordings(source: str) -> Iterator[list[str]]:
    """Give each stretch of a text as its wordings: those of a `[[Let me|I'll]]`, or else itself alone."""
    for index, stretch in enumerate(_WORDINGS.split(source)):
        yield _BAR_OUTSIDE_BRACES.split(stretch) if index % 2 else [stretch]


def unknown_names(source: str, known: set[str]) -> Iterator[tuple[int, str, set[str]]]:
    """Find each name or filter that no branch could resolve: its line, itself, and the valid ones."""
    filters, tree = environment().filters, _parse(source)
    names = list(tree.find_all(nodes.Name))
    known = known | {*environment().globals, "loop", "caller", "varargs", "kwargs"}
    known |= {name.name for name in names if name.ctx != "load"}
    known |= {macro.name for macro in tree.find_all(nodes.Macro)}
    yield from ((name.lineno, name.name, known) for name in names if name.name not in known)
    for use in tree.find_all(nodes.Filter):
        if use.name not in filters:
            yield use.lineno, use.name, set(filters)


def _parse(source: str) -> nodes.Template:
    prose = _TAG.sub(lambda tag: "\n" * tag[0].count("\n"), source)
    if unclosed := _UNCLOSED_WORDINGS.search(prose):
        raise TemplateSyntaxError(
            "this [[ has no ]] after its wordings", prose.count("\n", 0, unclosed.start()) + 1
        )
    return environment().parse(_WORDINGS.sub(_choose_wording, source))


class _MeasureResults(NodeTransformer):
    """Sends each value that a template builds through the budget, so that none can grow by doubling."""

    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        call = node.call if isinstance(node, nodes.CallBlock) else None
        node = super().generic_visit(node)
        if call and isinstance(node, nodes.CallBlock):
            node.call = call
        if not isinstance(node, _BUILDERS) or getattr(node, "ctx", "load") != "load":
            return node
        return nodes.Filter(node, "_measured", [], [], None, None, lineno=node.lineno)


def _guard_inspections(tree: nodes.Template) -> None:
    """Conditions, comparisons and slices would see the marker of something `seen`, not its text."""

    def opened(value: nodes.Node, operation: str) -> nodes.Expr:
        return nodes.Filter(value, "_opened", [nodes.Const(operation)], [], None, None, lineno=value.lineno)

    for node in list(tree.find_all(nodes.Node)):
        if isinstance(node, nodes.If | nodes.CondExpr):
            node.test = opened(node.test, "a condition")
        elif isinstance(node, nodes.Compare | nodes.Operand):
            node.expr = opened(node.expr, "a comparison")
        elif isinstance(node, nodes.Or | nodes.And):
            node.left = opened(node.left, f'"{node.operator}"')
        elif isinstance(node, nodes.Getitem) and isinstance(node.arg, nodes.Slice):
            node.node = opened(node.node, "a slice")


def _choose_wording(match: re.Match[str]) -> str:
    """`[[Let me|I'll]]` stands for one of its wordings."""
    wordings = _BAR_OUTSIDE_BRACES.split(match[1])
    branches = "".join(f"{{% elif _wording == {index} %}}{text}" for index, text in enumerate(wordings))
    return f"{{% set _wording = range({len(wordings)}) | random %}}{{% if false %}}{branches}{{% endif %}}"
