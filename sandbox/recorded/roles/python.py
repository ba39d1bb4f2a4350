"""Follows data through Python code, by its syntax tree."""

import ast
import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from sandbox.recorded.roles.code import follow_code
from sandbox.recorded.roles.flows import UNRESOLVED, Payload, combined
from sandbox.recorded.roles.python_calls import SPAWNS, Libraries, PythonCall
from sandbox.recorded.roles.shell.interpreter import Shell

_MAGIC = re.compile(r"^([ \t]*)(?:!|%(?=pip|conda|cd))(.*)|^[ \t]*%.*", re.MULTILINE)
_LONGEST_TEXT = 200_000
_MOST_CALLS = 500
_Definition = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(frozen=True, slots=True)
class _Evaluated:
    """What an expression holds, and the dotted name that it derives from, such as `requests.Session`."""

    payload: Payload = field(default_factory=Payload)
    origin: str = ""


def follow_python(
    shell: Shell, code: str, arguments: Sequence[Payload], stdin: Payload, *, is_cell: bool = False
) -> Payload:
    """Note what Python code does, and give what it prints. A cell has the names of earlier cells."""
    if cell := re.match(r"\s*%%(?:bash|sh)\b.*\n", code):
        return shell.capture(lambda: shell.run(code[cell.end() :], stdin))
    tree = _parsed(code) or _parsed(_MAGIC.sub(_as_call, code))
    if tree is None:
        return follow_code(shell.recorder, code, arguments, stdin)
    return _PythonRun(shell, code, arguments, stdin, shell.workspace.notebook if is_cell else {}).follow(tree)


def _parsed(code: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except (SyntaxError, ValueError, MemoryError):
        return None


def _as_call(magic: re.Match[str]) -> str:
    return f"{magic[1]}os.system({magic[2]!r})" if magic[2] else ""


class _PythonRun:
    """One pass over a program, which works out what each expression holds."""

    def __init__(
        self,
        shell: Shell,
        code: str,
        arguments: Sequence[Payload],
        stdin: Payload,
        earlier: dict[str, tuple[Payload, str]],
    ) -> None:
        self._variables, self._arguments, self._stdin = shell.variables, arguments, stdin
        self._earlier = earlier
        self._libraries = Libraries(shell, combined([Payload(code), stdin, *arguments]))
        self._names: dict[str, _Evaluated] = {}
        self._functions: dict[str, _Definition] = {}
        self._called: list[_Definition] = []
        self._running: set[_Definition] = set()
        self._returned: list[Payload] = []
        self._callees: set[ast.expr] = set()

    def follow(self, tree: ast.Module) -> Payload:
        nodes = list(ast.walk(tree))
        self._callees = {node.func for node in nodes if isinstance(node, ast.Call)}
        self._block(tree.body)
        for function in list(self._functions.values()):
            if function not in self._called:  # A test runner or a framework may call it.
                self._invoke(function, [], {})
        self._earlier.update((name, (held.payload, held.origin)) for name, held in self._names.items())
        strings = [
            node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)
        ]
        return self._libraries.finish(" ".join([*strings, *(word.text for word in self._arguments)]))

    def _block(self, nodes: Iterable[ast.AST]) -> Payload:
        return _bounded([self._visit(node).payload for node in nodes], "\n")

    def _visit(self, node: ast.AST) -> _Evaluated:  # noqa: C901 - one case for each kind of node
        match node:
            case ast.Constant(value=str() | bytes() as value):
                return _Evaluated(
                    Payload(value if isinstance(value, str) else value.decode(errors="replace"))
                )
            case ast.Name(id=name):
                return self._named(node, self._look_up(name))
            case ast.Attribute(value=owner, attr=attribute):
                return self._named(node, self._attribute(self._visit(owner), attribute))
            case ast.Subscript(value=owner, slice=index):
                return self._item(self._visit(owner), index)
            case ast.Call():
                return self._call(node)
            case ast.JoinedStr(values=parts):
                return _Evaluated(_bounded([self._visit(part).payload for part in parts], ""))
            case ast.BinOp(left=left, op=operator, right=right):
                is_list = isinstance(left, ast.List) or isinstance(right, ast.List)
                separator = "\n" if is_list else {ast.Add: "", ast.Div: "/"}.get(type(operator), "\n")
                return _Evaluated(
                    _bounded([self._visit(left).payload, self._visit(right).payload], separator)
                )
            case ast.Await(value=inner):
                return self._visit(inner)
            case ast.Assign(targets=targets, value=value):
                self._bind(targets, self._visit(value))
            case (
                ast.AnnAssign(target=target, value=ast.expr() as value)
                | ast.NamedExpr(target=target, value=value)
            ):
                return self._bind([target], self._visit(value))
            case ast.AugAssign(target=target, value=value):
                self._add_to(target, self._visit(value).payload)
            case ast.withitem(context_expr=value, optional_vars=ast.expr() as target):
                self._bind([target], self._visit(value))
            case ast.For() | ast.AsyncFor():
                self._bind([node.target], _Evaluated(self._visit(node.iter).payload))
                self._block([*node.body, *node.orelse])
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                for loop in node.generators:
                    self._bind([loop.target], _Evaluated(self._visit(loop.iter).payload))
                return _Evaluated(
                    self._block([node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt])
                )
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self._functions[node.name] = node
            case ast.ClassDef(name=name, body=body):
                self._names[name] = _Evaluated()
                self._block(body)
            case ast.Return(value=ast.expr() as value):
                self._returned.append(self._visit(value).payload)
            case ast.Import() | ast.ImportFrom():
                self._import(node)
            case _:
                held = self._block(ast.iter_child_nodes(node))
                return _Evaluated(Payload() if isinstance(node, ast.stmt) else held)
        return _Evaluated()

    def _look_up(self, name: str) -> _Evaluated:
        if name not in self._names and name in self._earlier:
            payload, origin = self._earlier[name]
            self._names[name] = _Evaluated(self._libraries.take(payload), origin)
            if origin and payload == Payload():
                self._libraries.imported(origin)
        return self._names.get(name, _Evaluated(Payload(UNRESOLVED), name))

    def _named(self, node: ast.expr, result: _Evaluated) -> _Evaluated:
        """A function that runs commands is not followed once it is passed around."""
        if node not in self._callees and (
            SPAWNS.fullmatch(result.origin) or result.origin in ("exec", "eval")
        ):
            self._libraries.cannot_follow(result.origin)
        return result

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        prefix = f"{'.' * node.level}{node.module or ''}." if isinstance(node, ast.ImportFrom) else ""
        for alias in node.names:
            name, full = alias.asname or alias.name.partition(".")[0], prefix + alias.name
            self._names[name] = _Evaluated(origin=full if alias.asname or prefix else name)
            self._libraries.imported(full)

    def _bind(self, targets: Iterable[ast.expr], result: _Evaluated) -> _Evaluated:
        for target in targets:
            if isinstance(target, ast.Name):
                self._names[target.id] = result
            elif isinstance(target, ast.Tuple | ast.List):
                self._bind(target.elts, result)
            else:
                self._add_to(target, result.payload)
        return result

    def _add_to(self, node: ast.expr, payload: Payload) -> None:
        """Put a value into the variable whose attribute or item `node` is."""
        while isinstance(node, ast.Attribute | ast.Subscript):
            node = node.value
        held = self._names.get(node.id) if isinstance(node, ast.Name) else None
        if (
            isinstance(node, ast.Name)
            and held
            and (held.payload != Payload() or not held.origin or "()" in held.origin)
        ):
            self._names[node.id] = replace(held, payload=_bounded([held.payload, payload], "\n"))

    def _attribute(self, owner: _Evaluated, attribute: str) -> _Evaluated:
        origin = f"{owner.origin}.{attribute}"[:200] if owner.origin else ""
        if origin in ("sys.stdin", "sys.argv"):
            return _Evaluated(self._stdin if attribute == "stdin" else combined(self._arguments), origin)
        if origin == "os.environ":
            return _Evaluated(self._variables.whole_environment(), origin)
        return _Evaluated(owner.payload, origin)

    def _item(self, owner: _Evaluated, index: ast.expr) -> _Evaluated:
        if owner.origin == "os.environ":
            return _Evaluated(self._libraries.take(self._variables.value(self._visit(index).payload.text)))
        if owner.origin == "sys.argv" and isinstance(index, ast.Constant) and isinstance(index.value, int):
            return _Evaluated(combined(self._arguments[index.value - 1 : index.value]))
        self._visit(index)
        return _Evaluated(owner.payload)

    def _call(self, node: ast.Call) -> _Evaluated:
        callee = self._visit(node.func)
        positional = [self._visit(argument).payload for argument in node.args]
        named = {keyword.arg or "": self._visit(keyword.value).payload for keyword in node.keywords}
        origin, is_method = callee.origin, isinstance(node.func, ast.Attribute)
        verb = node.func.attr if isinstance(node.func, ast.Attribute) else origin.rpartition(".")[2]
        if verb in self._functions and "." not in origin:
            own = [callee.payload] if is_method else []
            return _Evaluated(self._invoke(self._functions[verb], [*own, *positional], named))
        if origin == "getattr" and any(
            isinstance(one, ast.Name) and one.id in ("os", "subprocess") for one in node.args
        ):
            self._libraries.cannot_follow(origin)
        if (
            result := self._libraries.call(PythonCall(origin, verb, callee.payload, positional, named))
        ) is not None:
            return _Evaluated(result)
        if origin in ("os.path.join", "pathlib.Path", "Path"):
            return _Evaluated(combined(positional, "/"), origin + "()")
        given = _bounded([*positional, *named.values()], "\n")
        if is_method:
            self._add_to(node.func, given)
        held = callee.payload if is_method and callee.payload != Payload(UNRESOLVED) else Payload()
        return _Evaluated(_bounded([held, given], "\n"), origin and origin + "()")

    def _invoke(
        self, function: _Definition, positional: Sequence[Payload], named: dict[str, Payload]
    ) -> Payload:
        self._called.append(function)
        if len(self._called) > _MOST_CALLS:
            self._libraries.cannot_follow("more calls than are followed")
        if function in self._running or len(self._called) > _MOST_CALLS:
            return combined(positional)
        outer, self._returned = self._returned, []
        parameters = [node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)]
        values = dict(zip(parameters, positional, strict=False)) | named
        hidden = {name: self._names[name] for name in parameters if name in self._names}
        self._names |= {name: _Evaluated(values.get(name, Payload(UNRESOLVED))) for name in parameters}
        self._running.add(function)
        self._block(function.body)
        self._running.remove(function)
        self._names |= hidden
        returned, self._returned = self._returned, outer
        return _bounded(returned, "\n")


def _bounded(parts: Sequence[Payload], separator: str) -> Payload:
    """Join payloads, and cut a text that doubles again and again. The code is in doubt all the same."""
    whole = combined(parts, separator)
    return replace(whole, text=whole.text[:_LONGEST_TEXT])
