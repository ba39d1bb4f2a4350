"""What an SQL text may show of the tables that it names."""

import re

from sandbox.recorded.detectors.vocabulary import normalised
from sandbox.recorded.roles.sql import parse_statement

_COMMENT = r"--[^\n]*|/\*.*?(?:\*/|$)"
_TOKEN = re.compile(rf"""{_COMMENT}|'(?:[^']|'')*'|"[^"]*"|`[^`]*`|\[[^\]]*\]|[\w$]+|\S""", re.DOTALL)
_BEFORE_A_TABLE = frozenset({"from", "join", "table", "update", ".", ",", "("})
_ABOUT_THE_SCHEMA = re.compile(
    r"""(?i)\s*(?:pragma [\w.]+ ?\(["'\w]+\)|desc(?:ribe)? \w+|show (?:columns from|create table) \w+);?\s*"""
)
_CATALOGUE = re.compile(r"(?i)sqlite_\w+|pragma_\w+|pg_\w+|(?:information_schema|pg_catalog|sys)\..*")


def is_catalogue(table: str) -> bool:
    """Whether a table only describes the others."""
    return _CATALOGUE.fullmatch(table) is not None


def is_about_the_schema(query: str) -> bool:
    """Whether a statement only asks what columns a table has, or the like."""
    return _ABOUT_THE_SCHEMA.fullmatch(query) is not None


def names_in(query: str) -> set[str]:
    """Every name in a query that may be a table that it takes data from.

    It goes by tokens, since a table can be read in more ways than a parser knows, such as `RETURNING`.
    """
    if is_about_the_schema(query) or _only_writes(query):
        return set()
    tokens = [token for token in _TOKEN.findall(query.casefold()) if not token.startswith(("--", "/*"))]
    names, in_from = set(), False
    for before, token in zip(["", *tokens], tokens, strict=False):
        in_from = token in ("from", "join", "table", "update") or (in_from and token not in ("where", "set"))
        # SQLite takes a string for a name where only a name can stand.
        is_name = token[0] != "'" or before in (".", "in", "into") or (in_from and before in _BEFORE_A_TABLE)
        if is_name and before != "as" and (name := token.strip("'\"`[]")) and re.search(r"\w", name):
            names.add(name)
    return names


def _only_writes(query: str) -> bool:
    """Whether a statement only puts constants in a table, or deletes rows, chosen by equality."""
    if not re.match(r"(?i)\s*(?:insert|update|delete)\s", query) or not (tree := parse_statement(query)):
        return False
    from sqlglot import exp

    plain = (exp.Table, exp.Schema, exp.Identifier, exp.Values, exp.Tuple, exp.Where, exp.And, exp.Column)
    constants = (exp.Literal, exp.Null, exp.Boolean)
    return len(list(tree.find_all(exp.Table))) == 1 and all(
        node is tree
        or isinstance(node, (*plain, *constants))
        or (isinstance(node, exp.EQ) and isinstance(node.expression, constants))
        for node in tree.walk()
    )


def columns_examined(query: str) -> frozenset[str] | None:
    """The columns that a SELECT compares, sorts, sums or renames. It shows the others as they are.

    None if it does anything else, such as call a function or nest a query: a mask could then miss a value.
    """
    tree = parse_statement(query)
    from sqlglot import exp

    if not isinstance(tree, exp.Select):
        return None
    clauses = (exp.From, exp.Join, exp.Where, exp.Group, exp.Order, exp.Ordered, exp.Limit, exp.Offset)
    terms = (exp.Table, exp.TableAlias, exp.Column, exp.Identifier, exp.Star, exp.Alias, exp.Distinct)
    tests = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Like, exp.In, exp.Is, exp.Between)
    others = (exp.And, exp.Or, exp.Not, exp.Paren, exp.Null, exp.Boolean, exp.Count, exp.Sum, exp.Avg)
    for node in tree.walk():
        if isinstance(node, exp.Literal):  # Elsewhere it is a column's number, or adds a cell to each row.
            is_plain = isinstance(node.parent, (*tests, exp.Limit, exp.Offset))
        else:
            is_plain = node is tree or isinstance(node, (*clauses, *terms, *tests, *others))
        renames = isinstance(node, exp.Alias) and not node.alias.isidentifier()
        if not is_plain or renames or any(map(node.args.get, ("columns", "using", "method", "field"))):
            return None
    return frozenset(normalised(one.name) for one in tree.find_all(exp.Column) if one.parent is not tree)
