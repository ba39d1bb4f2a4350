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
    KeysView,
    Mapping,
    Sequence,
    Sized,
    ValuesView,
)
from dataclasses import dataclass
from functools import cache, wraps
from heapq import nlargest
from math import prod
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from jinja2 import StrictUndefined, Template, TemplateSyntaxError, Undefined, nodes, pass_context
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment
from jinja2.utils import Namespace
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
        elif isinstance(item, list | tuple | set | dict | KeysView | ValuesView | ItemsView):
            size += len(item)
            waiting += item.items() if isinstance(item, dict) else item
        elif isinstance(item, Namespace):
            waiting.append(item._Namespace__attrs)
    return size


def _check_size(size: int) -> None:
    if size > _MAX_SIZE:
        raise OverflowError(f"the result is too large: the limit is {_MAX_SIZE:,} characters or items.")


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
        _check_size(size)
        self.spend(size // 50)
        return value

    def printed(self, value: object) -> str:
        """Convert a value to text, and count its length."""
        return self.measured(as_text(value))


class _MeteredEnvironment(SandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**", "%"})

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        budget, owner = context["_budget"], getattr(function, "__self__", None)
        budget.spend(5)
        if isinstance(owner, str):
            _check_operation(function.__name__, (owner, *args, *kwargs.values()))
        if not isinstance(owner, list | dict | set):
            return super().call(context, function, *args, **kwargs)
        # A container may grow in place by what it is given, and an iterator over itself would never end.
        given = [list(each) if isinstance(each, Iterator) else each for each in args]
        budget.measured((given, kwargs))
        result = super().call(context, function, *given, **kwargs)
        _check_size(len(owner))
        return result

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "%" and isinstance(left, str):
            _check_operation("format", [left, right])
        elif operator != "%" and _result_size(operator, left, right) > _MAX_SIZE:
            raise OverflowError(f"the result of {operator} would be too large.")
        return super().call_binop(context, operator, left, right)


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


def _not_seen(value: object, operation: str) -> object:
    _refuse_seen(value, operation)
    return value


def _record_filter(owner: str, method: str) -> Callable[..., object]:
    """Make a filter that calls an object of the current record, since all records share the environment."""

    @pass_context
    def apply(context: Context, *args: object) -> object:
        return getattr(context[owner], method)(*args)

    return apply


@cache
def _environment() -> _MeteredEnvironment:
    """Build the shared environment. It has no loader, so it keeps none of the text that it compiles."""
    made = _MeteredEnvironment(
        undefined=StrictUndefined, keep_trailing_newline=True, finalize=_printed, optimized=False
    )
    made.filters = {name: _guarded(name, each) for name, each in made.filters.items()}
    made.filters["_not_seen"] = _not_seen
    made.filters["_metered"] = _metered
    made.filters["_measured"] = _measured
    for name in ("encode", "piece", "otherwise", "given"):
        made.filters[name] = _record_filter("_references", name)
    # Jinja2's own versions of these two draw on global random state.
    made.filters["random"] = _record_filter("_dice", "choice")
    del made.globals["lipsum"]
    return made


@dataclass(frozen=True)
class CompiledText:
    """Template text as Jinja2 compiled it."""

    template: Template
    is_lone: bool
    """Whether the text is one `{{ }}` and nothing else."""

    def render(self, scope: Mapping[str, object]) -> object:
        """Give the rendered text or, for one lone `{{ }}`, the object that it names."""
        environment = self.template.environment
        context = Context(environment, {**environment.globals, **scope}, None, {})
        text = "".join(self.template.root_render_func(context))
        return context.vars["value"] if self.is_lone else text


# The same tags recur in many templates. The references are weak, so a user's text goes with its library.
_compiled = WeakValueDictionary[str, CompiledText]()


def compile_text(source: str) -> CompiledText:
    """Compile text, with the checks that enforce the limits."""
    if known := _compiled.get(source):
        return known
    tree, is_lone = _parse(source), False
    match tree.body:
        case [nodes.Output(nodes=[expression])] if not isinstance(expression, nodes.TemplateData):
            tree.body, is_lone = [nodes.Assign(nodes.Name("value", "store"), expression, lineno=1)], True
    _AddChecks().visit(tree)
    tree.set_environment(_environment())
    compiled = _compiled[source] = CompiledText(_environment().from_string(tree), is_lone)
    return compiled


def split_wordings(source: str) -> Iterator[list[str]]:
    """Give each stretch of a text as its wordings: those of a `[[Let me|I'll]]`, or else itself alone."""
    for index, stretch in enumerate(_WORDINGS.split(source)):
        yield _BAR_OUTSIDE_BRACES.split(stretch) if index % 2 else [stretch]


def unknown_names(source: str, known: set[str]) -> Iterator[tuple[int, str, set[str]]]:
    """Find each name or filter that no branch could resolve: its line, itself, and the valid ones."""
    filters, tree = _environment().filters, _parse(source)
    names = list(tree.find_all(nodes.Name))
    known = known | {*_environment().globals, "loop", "caller", "varargs", "kwargs"}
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
    return _environment().parse(_WORDINGS.sub(_choose_wording, source))


class _AddChecks(NodeTransformer):
    """Adds filters that count loop turns, measure each value that is built, and refuse to inspect `seen`.

    A condition, a comparison or a slice would see the marker of something `seen`, and not its text.
    """

    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        call = node.call if isinstance(node, nodes.CallBlock) else None
        super().generic_visit(node)
        match node:
            case nodes.CallBlock() if call:
                # Jinja2 needs a bare call here.
                node.call = call
            case nodes.For():
                node.iter = _filtered(node.iter, "_metered")
            case nodes.If() | nodes.CondExpr():
                node.test = _filtered(node.test, "_not_seen", "a condition")
            case nodes.Compare() | nodes.Operand():
                node.expr = _filtered(node.expr, "_not_seen", "a comparison")
            case nodes.Or() | nodes.And():
                node.left = _filtered(node.left, "_not_seen", f'"{node.operator}"')
            case nodes.Getitem(arg=nodes.Slice()):
                node.node = _filtered(node.node, "_not_seen", "a slice")
        builds_value = isinstance(node, _BUILDERS) and getattr(node, "ctx", "load") == "load"
        return _filtered(node, "_measured") if builds_value else node


def _filtered(value: nodes.Node, name: str, *args: str) -> nodes.Filter:
    return nodes.Filter(value, name, list(map(nodes.Const, args)), [], None, None, lineno=value.lineno)


def _choose_wording(match: re.Match[str]) -> str:
    """`[[Let me|I'll]]` stands for one of its wordings."""
    wordings = _BAR_OUTSIDE_BRACES.split(match[1])
    branches = "".join(f"{{% elif _wording == {index} %}}{text}" for index, text in enumerate(wordings))
    return f"{{% set _wording = range({len(wordings)}) | random %}}{{% if false %}}{branches}{{% endif %}}"
