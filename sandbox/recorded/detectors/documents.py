"""Reads the fields of JSON, of Python's literals and of SQL inserts."""

import ast
import json
import re
import warnings
from collections.abc import Callable, Iterator
from typing import Any

from sandbox.recorded.detectors.fields import Fields, is_owner, paired, table_row
from sandbox.recorded.detectors.vocabulary import heading, is_telling, normalised

DEEPEST = 40
"""How far documents are followed into each other."""

_STATUS = re.compile(r"[^{\[]{0,60}")
_LONGEST_LITERAL = 1_000_000
_COLUMNS = ("columns", "cols", "headers", "header", "fields", "column_names")
_ROWS = ("rows", "data", "values", "records", "results")
_CREDITED = re.compile(r"(?:author|maintainer|contributor|committer)s?")
"""Those whose address a package or a commit publishes."""
_TUPLE = r"""\((?:[^'()]|'(?:[^'\\]|\\.)*+'|\([^()]*+\))*+\)"""
_INSERT = re.compile(
    rf"\b(?:insert|replace)(?: or \w+| ignore)? into\s+([^\s(]+)\s*(?:\(([^()]*+)\))?\s*values\s*"
    rf"({_TUPLE}(?:\s*,\s*{_TUPLE})*+)",
    re.IGNORECASE | re.DOTALL,
)
_CREATE = re.compile(r"(?i)\bcreate table(?: if not exists)?\s+([^\s(]+)\s*\(((?:[^()]|\([^()]*+\))*+)\)")


def parse_document(text: str) -> object:
    """Parse JSON or a Python literal, perhaps after a short status line, or give None."""
    start = _STATUS.match(text)
    body = text[start.end() if start else 0 :].rstrip()
    if not body.endswith(("}", "]")) or (start and ("=" in start[0] or ": " in start[0])):
        return None
    try:
        return json.loads(body, parse_int=str, parse_float=str, strict=False)
    except (ValueError, RecursionError):
        if "'" not in body or len(body) > _LONGEST_LITERAL:
            return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(body)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


class DocumentReader:
    """Gives a row for each object of a parsed document. `read` gives the rows of a text inside it."""

    def __init__(self, read: Callable[[str, int], Iterator[Fields]]) -> None:
        self._read = read

    def rows(self, node: object, depth: int) -> Iterator[Fields]:
        """The rows of a whole document."""
        row: Fields = []
        nested = list(self._walk(node, "", row, depth))
        yield row
        yield from nested

    def _walk(self, node: object, label: str, row: Fields, depth: int) -> Iterator[Fields]:
        """Add scalars to `row`, and yield a row for each inner object."""
        if isinstance(node, str):
            row.append((label, node))
            if any(mark in node for mark in ":=\n<("):
                yield from self._read(node, depth + 1)
        elif isinstance(node, int | float) and not isinstance(node, bool):
            row.append((label, _cell(node)))
        elif depth < DEEPEST and isinstance(node, list | tuple):
            yield from _grid_rows(node[0], node[1:]) if node else ()
            for item in node:
                yield from self._walk(item, label, row, depth + 1)
        elif depth < DEEPEST and isinstance(node, dict):
            yield from self._object(node, label, depth)

    def _object(self, node: dict[object, object], label: str, depth: int) -> Iterator[Fields]:
        """An inner object is about the same person, unless it names one."""
        own: Fields = []
        inner = [
            found
            for key, item in node.items()
            for found in self._walk(item, heading(_cell(key)), own, depth + 1)
        ]
        if columns := next((node[key] for key in _COLUMNS if key in node), None):
            inner += _grid_rows(columns, next((node[key] for key in _ROWS if key in node), None))
        own = paired(own)
        if _CREDITED.fullmatch(label):
            own = [(name, value) for name, value in own if name != "email"]
        if label:
            own += [(label, value) for name, value in own if name in ("number", "value")]
        person = [field for field in own if is_owner(field[0])][:4]
        yield own
        for found in inner:
            yield found if any(is_owner(name) for name, _ in found) else found + person


def _cell(value: object) -> str:
    if isinstance(value, int | float):
        return str(value) if abs(value) < 1e30 else ""
    return value if isinstance(value, str) else ""


def _grid_rows(columns: object, rows: object) -> Iterator[Fields]:
    """The rows of a table that is given as a list of headings and a list of lists."""
    if isinstance(columns, list | tuple) and isinstance(rows, list | tuple):
        header = [heading(_cell(each.get("name") if isinstance(each, dict) else each)) for each in columns]
        for cells in rows if all(header) or any(map(is_telling, header)) else ():
            if isinstance(cells, list | tuple):
                yield from table_row(header, list(map(_cell, cells)))


def inserted_rows(text: str) -> Iterator[Fields]:
    """The rows that SQL statements insert. A dump that is cut short gives its complete rows."""
    lowered = text.lower()
    if " into" not in lowered or "values" not in lowered:
        return
    created = {normalised(table): columns for table, columns in _CREATE.findall(text)}
    for table, columns, values in _INSERT.findall(text):
        declared = re.sub(r"\([^()]*\)", "", columns or created.get(normalised(table), ""))
        header = [normalised(column.split()[0]) for column in declared.split(",") if column.strip()]
        if header:
            for cells in _literals(values, "mysql" if "`" in table or "\\'" in values else "postgres"):
                yield from table_row(header, cells)


def _literals(values: str, dialect: str) -> Iterator[list[str]]:
    import sqlglot
    from sqlglot import exp

    def literal(cell: Any) -> str:
        found = cell.find(exp.Literal, exp.National)
        return found.name if found else ""

    for row in re.findall(_TUPLE, values, re.DOTALL):
        try:
            parsed = sqlglot.parse_one(row, dialect=dialect)
        except (sqlglot.errors.SqlglotError, RecursionError):
            continue
        yield list(map(literal, parsed.expressions or [parsed]))
