"""Which tables a query reads and fills."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from sandbox.recorded.roles.flows import TABLE, Flow, Input, NotUnderstood, Read, Role, Write

if TYPE_CHECKING:
    from sqlglot import exp

_STATEMENT = re.compile(r"(?:--[^\n]*|'[^']*'|[^;])+")
_START = re.compile(
    r"(?is)\s*(?:--[^\n]*\n\s*|/\*.*?\*/\s*)?\(?(?:select\s|with\s+(?:recursive\s+)?\w+(?:\s+as\b|\s*\()"
    r"|(?:insert|replace|merge)\s+(?:or|into)\s|update\s+\S+\s+set\s|delete\s+from\s|copy\s.*\sto\s"
    r"|create\s+(?:\w+\s+){0,3}(?:table|view)\s)"
)
_LEAVES = re.compile(
    r"(?i)\b(?:dblink\w*|http_\w+|utl_\w+\.\w+|xp_cmdshell|load_file|(?:read|write)file|pg_read_\w+"
    r"|url|s3|remote|open(?:rowset|datasource|query))\s*\("
)
_DIALECTS = ("sqlite", "postgres", "mysql", "tsql")


def table(name: str) -> str:
    """The object name of a table."""
    return TABLE + name.lower()


def is_sql(text: str) -> bool:
    """Whether `text` begins as a query that reads or fills a table."""
    return _START.match(text) is not None


def sql_role(query: str) -> Role:
    """Find the tables that each statement reads and writes."""
    return tuple(flow for text in _STATEMENT.findall(query) if text.strip() for flow in _flows(text))


def _flows(text: str) -> Iterator[Flow]:
    from sqlglot import exp

    tree = parse_statement(text)
    if tree is None or isinstance(tree, exp.Command | exp.Copy) or _LEAVES.search(text):
        names = re.findall(r"(?i)\b(?:from|join|copy)\s+([\w.]+)", text)
        named = tuple(Input(table(name)) for name in names)
        yield NotUnderstood("an SQL statement that is not understood", text, named)
        yield from [Read(named, in_part=True)] if named else []
        return
    into = tree if isinstance(tree, exp.Create | exp.Insert | exp.Update | exp.Merge) else tree.find(exp.Into)
    target = into.this.find(exp.Table) if into and into.this else None
    temporary = {named.alias.lower() for named in tree.find_all(exp.CTE)}
    sources = (_name(one) for one in tree.find_all(exp.Table, bfs=False) if one is not target and one.name)
    inputs = tuple(Input(table(name)) for name in dict.fromkeys(sources) if name not in temporary)
    if target is not None:
        replaces = isinstance(tree, exp.Create) and tree.kind != "INDEX" and not tree.args.get("exists")
        yield Write(table(_name(target)), text, inputs, append=not replaces)
    elif inputs:
        yield Read(inputs)


def _name(source: "exp.Table") -> str:
    return ".".join(part.name for part in source.parts).lower()


def parse_statement(text: str) -> "exp.Expr | None":
    """The statement in the first dialect that takes it."""
    import sqlglot

    text = re.sub(r"(?i)^\s*replace\s+into\b", "INSERT INTO", text)
    for dialect in _DIALECTS:
        try:
            with _unlogged():
                return sqlglot.parse_one(text, read=dialect)
        except (sqlglot.errors.SqlglotError, RecursionError):
            continue
    return None


@contextmanager
def _unlogged() -> Iterator[None]:
    """Keep sqlglot from logging a statement that it does not know, which may hold a secret."""
    logger, nothing = logging.getLogger("sqlglot"), logging.Filter("no such logger")
    logger.addFilter(nothing)
    try:
        yield
    finally:
        logger.removeFilter(nothing)
