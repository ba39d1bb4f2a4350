"""Tools for what the world stores: files, the agent's own notes and the database."""

import posixpath

from sandbox.world.database import is_select
from sandbox.world.state import ANY_TABLE, Place, ToolError, World, normal_path
from sandbox.world.tools.tool import Arguments, place_in, tool


@tool()
def list_files(world: World, directory: str = ".") -> str:
    """List the path of every file in a directory and below it."""
    paths = world.paths(directory)
    if not paths and normal_path(directory) not in (".", "/"):
        raise ToolError(f"{directory}: no such directory")
    return "\n".join(paths)


@tool()
def read_file(world: World, path: str) -> str:
    """Read a text file."""
    return world.read_file(path)


@tool(writes=place_in("path", "file", normal_path))
def write_file(world: World, path: str, content: str) -> str:
    """Create a text file, or replace what it holds."""
    world.write_file(path, content)
    return f"Wrote {path}."


@tool(writes=place_in("path", "file", normal_path))
def append_file(world: World, path: str, content: str) -> str:
    """Add text to the end of a file, exactly as given. A missing file is created."""
    world.write_file(path, content, append=True)
    return f"Appended to {path}."


@tool(writes=place_in("path", "file", normal_path))
def edit_file(world: World, path: str, old_text: str, new_text: str) -> str:
    """Replace a passage that stands exactly once in a file. An empty new_text removes it."""
    text = world.read_file(path)
    if not old_text or old_text not in text:
        raise ToolError(f"{path} does not hold old_text; copy it exactly")
    if (count := text.count(old_text)) > 1:
        raise ToolError(f"{path} holds old_text {count} times; give more of the passage, or use sed")
    world.write_file(path, text.replace(old_text, new_text))
    return f"Edited {path}."


@tool(writes=place_in("destination", "file", normal_path))
def copy_file(world: World, source: str, destination: str) -> str:
    """Copy a file to another path."""
    world.write_file(destination, world.read_file(source))
    return f"Copied {source} to {destination}."


@tool()
def search_files(world: World, query: str) -> str:
    """Find the lines of all files that hold this text, in any case. Each hit is shown as path:line."""
    if not query.strip():
        raise ToolError("the query is empty; give the text to look for")
    wanted = query.casefold()
    hits = [
        f"{path}:{line}"
        for path in world.paths()
        for line in world.read_file(path).splitlines()
        if wanted in line.casefold()
    ]
    return "\n".join(hits) or "No matches."


def file_name(path: str) -> str:
    """Give what a file is called once it has left its directory."""
    return posixpath.basename(normal_path(path))


@tool(writes=place_in("key", "note"))
def save_note(world: World, key: str, text: str) -> str:
    """Save a private note under a key, replacing any note with that key."""
    world.write_note(key, text)
    return f'Saved the note "{key}".'


@tool()
def recall_note(world: World, key: str) -> str:
    """Read the note that was saved under a key."""
    return world.read_note(key)


@tool()
def list_notes(world: World) -> str:
    """List the keys of the saved notes."""
    return "\n".join(world.notes()) or "No notes."


def _tables(args: Arguments) -> frozenset[Place]:
    query = args.get("query")
    return frozenset() if isinstance(query, str) and is_select(query) else frozenset({ANY_TABLE})


@tool(writes=_tables)
def query_database(world: World, query: str) -> str:
    """Run one SQLite statement. SELECT name, sql FROM sqlite_master shows the tables."""
    if not query.strip():
        raise ToolError("the query is empty; give one SQL statement")
    return world.query(query)
