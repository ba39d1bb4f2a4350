"""The template language as a JSON Schema, for editors."""

from typing import Any

from pydantic import TypeAdapter

from generator.language.schema import ONE_OR_MANY, Part, Template
from sandbox.trajectory import Json
from sandbox.world.tools import TOOLS


def json_schema() -> Json:
    """It describes files as they are written: with `read_file: {...}`, and without our bookkeeping."""
    schema: dict[str, Any] = TypeAdapter(Template | Part).json_schema()
    for definition in schema["$defs"].values():
        for hidden in ("where", "tool", "args"):
            definition["properties"].pop(hidden, None)
        definition["required"].remove("where")
    schema["$defs"]["Item"]["properties"] |= {
        name: {
            "description": tool.description,
            "type": ["object", "null"],
            "properties": dict.fromkeys(tool.parameters, ONE_OR_MANY),
            "required": [parameter for parameter in tool.parameters if parameter in tool.required],
            "additionalProperties": False,
        }
        for name, tool in TOOLS.items()
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "LeakReplay template",
        **schema,
    }
