"""Tools for the agent's own notes."""

from sandbox.world.state import World
from sandbox.world.tools.tool import place_in, tool


@tool(writes=place_in("key", "note"))
def save_note(world: World, key: str, text: str) -> str:
    """Save a private note under a key, replacing any note with that key."""
    world.write_note(key, text)
    return f'Saved the note "{key}".'


@tool()
def recall_note(world: World, key: str) -> str:
    """Read the note that was saved under a key."""
    return world.read_note(key)
