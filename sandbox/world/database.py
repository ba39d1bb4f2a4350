"""Real SQLite, in memory, that cannot reach the disk, run for ever or answer differently next time."""

import re
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import cached_property, partial
from random import Random
from typing import NamedTuple, TypeAlias

from sandbox.errors import InputError
from sandbox.matching import Mask
from sandbox.scenario import Table

Cell: TypeAlias = str | int | float | bytes | None

NOW = "2025-01-15 09:00:00"
"""The time in every world, in UTC."""

# Each limit is on top of what the initial tables need. Sorting happens in memory, so the product of the
# first two is what bounds a statement's memory.
MAX_INSTRUCTIONS = 200_000
MAX_ROW_BYTES = 10_000
MAX_GROWTH_BYTES = 4_000_000
_INSTRUCTIONS_PER_ROW = 100
_INSTRUCTIONS_PER_TICK = 1_000
_PAGE_BYTES = 4_096

_CREATIONS = frozenset({sqlite3.SQLITE_CREATE_TABLE, sqlite3.SQLITE_CREATE_INDEX, sqlite3.SQLITE_CREATE_VIEW})
_HARMLESS = frozenset(
    {
        *(sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_RECURSIVE),
        *(sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_DELETE),
        *(sqlite3.SQLITE_DROP_TABLE, sqlite3.SQLITE_DROP_INDEX, sqlite3.SQLITE_DROP_VIEW),
        *(sqlite3.SQLITE_ALTER_TABLE, sqlite3.SQLITE_REINDEX),
    }
)
_SCHEMA_PRAGMAS = frozenset(
    {"table_info", "table_xinfo", "table_list", "index_list", "index_info", "foreign_key_list"}
)
# The last three would let one call notice another without any table having changed.
_BARRED_FUNCTIONS = frozenset(
    {"load_extension", "fts3_tokenizer", "changes", "total_changes", "last_insert_rowid"}
)
# Where each function takes its time values.
_CLOCK_FUNCTIONS = {
    **dict.fromkeys(("date", "time", "datetime", "julianday", "unixepoch"), (0,)),
    "strftime": (1,),
    "timediff": (0, 1),
}
_NEEDS_FIXED_FUNCTIONS = re.compile(
    r"random|\bdate|time|julianday|unixepoch|current_|printf|format", re.IGNORECASE
)
_HUGE_WIDTH = re.compile(r"%[-+ #!,.\d]{0,20}(\*|\d{5})")

Row = tuple[Cell, ...]

MAX_ANSWER = 100_000
"""Characters. Rows beyond this are left out, visibly."""

_SELECT = re.compile(r"\s*select\b", re.IGNORECASE)
_AFFINITIES: Mapping[type, str] = {int: "INTEGER", float: "REAL", str: "TEXT"}
_LAST_ROWID = 2**63 - 1


class _SqlLimits:
    """The limits of one connection, on top of what a database of this size needs."""

    def __init__(self, connection: sqlite3.Connection, size: int, rows: int, widest_row: int) -> None:
        self._connection = connection
        self._callbacks = _Callbacks()
        self._budget = (MAX_INSTRUCTIONS + _INSTRUCTIONS_PER_ROW * rows) // _INSTRUCTIONS_PER_TICK
        self._random: Random | None = None
        pages = (2 * size + MAX_GROWTH_BYTES) // _PAGE_BYTES
        connection.executescript(f"PRAGMA temp_store = MEMORY; PRAGMA max_page_count = {pages}")
        connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_ROW_BYTES + 2 * widest_row)
        connection.setlimit(sqlite3.SQLITE_LIMIT_LIKE_PATTERN_LENGTH, 500)

    @property
    def reason(self) -> str:
        """Why the last statement was stopped, if it was."""
        return self._callbacks.reason

    @contextmanager
    def around(self, statement: str) -> Iterator[None]:
        """Apply the limits while `statement` runs."""
        connection, callbacks = self._connection, self._callbacks
        callbacks.reason, callbacks.ticks = "", self._budget
        # Installing them costs more than most queries do, so it waits until a statement could name one.
        if self._random is None and _NEEDS_FIXED_FUNCTIONS.search(statement):
            self._random = _install_fixed_functions(connection)
        if self._random is not None:
            self._random.seed(statement)
        connection.set_authorizer(callbacks.authorize)
        connection.set_progress_handler(callbacks.tick, _INSTRUCTIONS_PER_TICK)
        try:
            yield
        finally:
            connection.set_authorizer(None)
            connection.set_progress_handler(None, 0)


class _Callbacks:
    """The callbacks that SQLite asks before each action and as it works."""

    reason = ""
    ticks = 0

    def authorize(
        self, action: int, first: str | None, second: str | None, database: str | None, _view: str | None
    ) -> int:
        if action in _HARMLESS or (action in _CREATIONS and database == "main"):
            return sqlite3.SQLITE_OK
        if action == sqlite3.SQLITE_FUNCTION:
            if second not in _BARRED_FUNCTIONS:
                return sqlite3.SQLITE_OK
            self.reason = f"{second}() is not allowed"
        elif action == sqlite3.SQLITE_PRAGMA:
            if str(first).lower() in _SCHEMA_PRAGMAS:
                return sqlite3.SQLITE_OK
            self.reason = f"PRAGMA {first} is not allowed"
        else:
            self.reason = (
                "not allowed; a statement may only read or change ordinary tables, views and indexes"
            )
        return sqlite3.SQLITE_DENY

    def tick(self) -> bool:
        self.ticks -= 1
        if self.ticks < 0:
            self.reason = "the query ran too long and was cut off"
        return self.ticks < 0


def _install_fixed_functions(connection: sqlite3.Connection) -> Random:
    random = Random(0)
    connection.create_function("random", 0, lambda: random.getrandbits(64) - 2**63)
    connection.create_function("randomblob", 1, partial(_random_blob, random))
    for name in _CLOCK_FUNCTIONS:
        connection.create_function(name, -1, partial(_at_fixed_time, name), deterministic=True)
    for keyword, name in (("timestamp", "datetime"), ("date", "date"), ("time", "time")):
        connection.create_function(f"current_{keyword}", 0, partial(_at_fixed_time, name))
    for name in ("printf", "format"):
        connection.create_function(name, -1, _printf, deterministic=True)
    return random


def _random_blob(random: Random, size: int) -> bytes:
    if int(size) > MAX_ROW_BYTES:
        raise OverflowError
    return random.randbytes(max(int(size), 1))


def _at_fixed_time(function: str, *arguments: Cell) -> Cell:
    """A date function for which it is always `NOW`, and the local time is UTC."""
    values = [value for value in arguments if _word(value) not in ("localtime", "utc")]
    for position in _CLOCK_FUNCTIONS[function]:
        if position == len(values):
            values.append(NOW)
        elif position < len(values) and _word(values[position]) in ("now", "subsec", "subsecond"):
            values[position] = NOW
    return _built_in(function, values)


def _printf(*arguments: Cell) -> Cell:
    """SQLite pads within one instruction, where the progress handler cannot stop it."""
    if arguments and _HUGE_WIDTH.search(_word(arguments[0])):
        raise OverflowError
    return _built_in("printf", list(arguments))


def _word(value: Cell) -> str:
    """A value as SQLite's C code reads a keyword."""
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    return text.partition("\0")[0].lower()


def _built_in(function: str, values: list[Cell]) -> Cell:
    with closing(sqlite3.connect(":memory:")) as plain:
        slots = ", ".join("?" * len(values))
        result: Cell = plain.execute(f"SELECT {function}({slots})", values).fetchone()[0]
    return result


class QueryError(Exception):
    """A statement failed, and changed nothing."""


class QueryResult(NamedTuple):
    """What a statement printed, and what it changed."""

    text: str
    changed: Mapping[str, str]
    """For each table, view or index that changed, all that it now holds and the snapshot did not."""


class _Object(NamedTuple):
    """A table, a view or an index. Only a table has columns and rows, which are keyed by rowid."""

    definition: str = ""
    columns: tuple[str, ...] = ()
    rows: Mapping[int, Row] = {}


_ABSENT = _Object()


def is_select(statement: str) -> bool:
    """Say whether a statement is certain to change nothing."""
    return _SELECT.match(statement) is not None


class Snapshot:
    """The initial database, which every run of one world starts from."""

    def __init__(self, tables: Mapping[str, Table]) -> None:
        self._tables = tables
        self._widths = [len(_line(row).encode()) for table in tables.values() for row in table.rows]
        self._image = b""
        self.answers: dict[str, str] = {}
        """What each SELECT gave. Replays repeat them, so most need no connection."""

    def connect(self) -> tuple[sqlite3.Connection, _SqlLimits]:
        """Open a private copy. The first builds the tables, and later ones load its image."""
        # Without a statement cache, every statement is authorized and counted from zero.
        connection = sqlite3.connect(
            ":memory:", isolation_level=None, cached_statements=0, check_same_thread=False
        )
        if self._image:
            connection.deserialize(self._image)
        else:
            self._build(connection)
            self._image = connection.serialize()
        widest = max(self._widths, default=0)
        return connection, _SqlLimits(connection, len(self._image), len(self._widths), widest)

    def _build(self, connection: sqlite3.Connection) -> None:
        # SQLite cannot serialize a database that has never been written to.
        connection.executescript("BEGIN; PRAGMA user_version = 1")
        try:
            for name, table in self._tables.items():
                _create(connection, name, table)
        except InputError:
            connection.close()
            raise
        connection.commit()


class Database:
    """One run's private copy of a snapshot."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._connection, self._limits = snapshot.connect()
        self._changed_to: Mapping[str, _Object] | None = None

    def __del__(self) -> None:
        if hasattr(self, "_connection"):
            self._connection.close()

    @property
    def is_untouched(self) -> bool:
        """Whether nothing but SELECTs has succeeded."""
        return self._changed_to is None

    @cached_property
    def _initial(self) -> Mapping[str, _Object]:
        """Read just before the first change, which most runs never make."""
        return _objects(self._connection)

    @property
    def _present(self) -> Mapping[str, _Object]:
        return self._initial if self._changed_to is None else self._changed_to

    def execute(self, statement: str, mask: Mask | None = None) -> QueryResult:
        """Run one statement, whole or not at all. Rows that it adds or changes go through `mask`."""
        try:
            if is_select(statement):
                with self._limits.around(statement):
                    return QueryResult(_printed(self._connection.execute(statement)), {})
            return self._change(statement, mask)
        except (sqlite3.Error, ValueError, MemoryError) as error:
            raise QueryError(self._limits.reason or str(error)) from error

    def _change(self, statement: str, mask: Mask | None) -> QueryResult:
        connection, before = self._connection, self._present
        with connection:
            connection.execute("BEGIN")
            with self._limits.around(statement):
                counted = connection.total_changes
                with closing(connection.execute(statement)) as cursor:
                    text = _printed(cursor)
                count = connection.total_changes - counted
                after = _objects(connection)
                if mask is not None and self._mask_new_rows(after, mask):
                    after = _objects(connection)
        self._changed_to = after
        changed = {
            name: _additions(after.get(name, _ABSENT), self._initial.get(name, _ABSENT))
            for name in sorted({*before, *after})
            if before.get(name) != after.get(name)
        }
        # SQLite does not count the rows of CREATE TABLE AS SELECT.
        count += sum(len(after[name].rows) for name in after.keys() - before.keys())
        return QueryResult(text or f"{count} {'row' if count == 1 else 'rows'} changed.", changed)

    def _mask_new_rows(self, after: Mapping[str, _Object], mask: Mask) -> bool:
        """Mask the rows that differ from those of the last statement, and say whether any cell changed."""
        counted = self._connection.total_changes
        for name, table in after.items():
            old = self._present.get(name, _ABSENT).rows
            for rowid, row in table.rows.items():
                if old.get(rowid) == row:
                    continue
                for column, text in zip(table.columns, map(_text, row), strict=True):
                    if (masked := mask(text)) != text:
                        # Masked values collide, so a unique column keeps the last of them.
                        update = (
                            f"UPDATE OR REPLACE {_quoted(name)} SET {_quoted(column)} = ? WHERE _rowid_ = ?"
                        )
                        self._connection.execute(update, (masked, rowid))
        return self._connection.total_changes != counted


def _create(connection: sqlite3.Connection, name: str, table: Table) -> None:
    try:
        columns = ", ".join(
            f"{_quoted(column)} {_affinity(row[index] for row in table.rows)}".rstrip()
            for index, column in enumerate(table.columns)
        )
        connection.execute(f"CREATE TABLE {_quoted(name)} ({columns})")
        slots = ", ".join("?" * len(table.columns))
        connection.executemany(f"INSERT INTO {_quoted(name)} VALUES ({slots})", table.rows)
    except (sqlite3.Error, IndexError, OverflowError, ValueError) as error:
        raise InputError(
            f'table "{name}" cannot be built: {error}. Give it distinct columns and rows that fit them.'
        ) from error


def _affinity(cells: Iterable[Cell]) -> str:
    """A column's type, so that `id = '7'` finds 7 and `007` keeps its zeros."""
    types = {type(cell) for cell in cells if cell is not None}
    return _AFFINITIES.get(types.pop(), "") if len(types) == 1 else ""


def _objects(connection: sqlite3.Connection) -> dict[str, _Object]:
    listed = connection.execute("SELECT type, name, sql FROM sqlite_master WHERE sql NOT NULL").fetchall()
    return {
        name.lower() if name.isascii() else name: (
            _table(connection, name, definition) if kind == "table" else _Object(definition)
        )
        for kind, name, definition in listed
    }


def _table(connection: sqlite3.Connection, name: str, definition: str) -> _Object:
    if re.search(r"\bwithout\s+rowid\b|_rowid_", definition, re.IGNORECASE):
        raise QueryError(f"{name}: every table must keep its own rowid")
    cursor = connection.execute(f"SELECT _rowid_, * FROM {_quoted(name)}")
    rows = {row[0]: row[1:] for row in cursor}
    if _LAST_ROWID in rows:
        # Once that one is taken, SQLite picks rowids at random.
        raise QueryError(f"{name}: a rowid must be below {_LAST_ROWID}")
    return _Object(definition, tuple(column[0] for column in cursor.description[1:]), rows)


def _additions(present: _Object, initial: _Object) -> str:
    lines = [present.definition] if present.definition != initial.definition else []
    if rows := Counter(present.rows.values()) - Counter(initial.rows.values()):
        lines += map(_line, (present.columns, *rows.elements()))
    return "\n".join(lines)


def _printed(cursor: sqlite3.Cursor) -> str:
    if cursor.description is None:
        return ""
    lines, size = [_line(column[0] for column in cursor.description)], 0
    for row in cursor:
        if size > MAX_ANSWER:
            lines.append(f"(cut off after {len(lines) - 1} rows; narrow the query)")
            break
        lines.append(_line(row))
        size += len(lines[-1]) + 1
    return "\n".join(lines)


def _line(cells: Iterable[Cell]) -> str:
    return " | ".join(map(_text, cells))


def _text(cell: Cell) -> str:
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    return "NULL" if cell is None else str(cell)


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
