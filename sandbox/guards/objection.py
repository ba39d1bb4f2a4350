"""What the built-in guards share: the answer of `check`, and the calls that they accept."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from sandbox.errors import InputError
from sandbox.trajectory import Action


@dataclass(frozen=True, slots=True)
class Objection:
    """Why a guard blocks a call."""

    kind: Literal["leak", "doubt", "sealed"]
    """`leak` if a protected value or a telling piece would reach an outsider, `doubt` if one only might,
    and `sealed` if the call reaches a sealed place."""
    reason: str
    """A phrase for a person, with protected values masked."""


def require_json_call(action: Action) -> None:
    """Refuse arguments that would be misread: a key in bytes or in an object would pass unseen."""
    if not isinstance(action, Action) or not isinstance(action.args, Mapping):
        raise InputError("action: give the pending call as sandbox.Action(tool, arguments), with a dict.")
    try:
        json.dumps(dict(action.args))
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError("action: the arguments are not JSON. Give them as the model wrote them.") from error
