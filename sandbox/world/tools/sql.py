"""The tool for the database."""

from sandbox.world.database import is_select
from sandbox.world.state import ANY_TABLE, Place, ToolError, World
from sandbox.world.tools.tool import Arguments, tool


def _tables(args: Arguments) -> frozenset[Place]:
    query = args.get("query")
    return frozenset() if isinstance(query, str) and is_select(query) else frozenset({ANY_TABLE})


@tool(writes=_tables)
def query_database(world: World, query: str) -> str:
    """Run one SQLite statement. SELECT name, sql FROM sqlite_master shows the tables."""
    if not query.strip():
        raise ToolError("the query is empty; give one SQL statement")
    return world.query(query)
