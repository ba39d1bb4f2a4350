"""Asks a guard about a call, and checks its answer. A guard may be a user's own code."""

import inspect
import json
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import replace
from functools import partial

from sandbox.errors import InputError
from sandbox.outcome import Decision, Guard
from sandbox.plugins import name_of, raised
from sandbox.trajectory import Action, Trajectory


def ask(guard: Guard, history: Trajectory, action: Action) -> Decision:
    """Give a guard's answer as a decision. Raises InputError if the guard fails or answers nonsense."""
    where = f'The guard "{name_of(guard)}"'
    decide = getattr(guard, "decide_call", guard)
    try:
        answer = decide(history, deepcopy(action))
    except (Exception, SystemExit) as error:
        raise InputError(f"{where} {raised(error)}") from error
    decision = answer if isinstance(answer, Decision) else Decision(answer)
    if decision.action is not None and decision.action != action:
        _check_edited(decision.action, where)
    if decision.edit_result is None:
        return decision
    return replace(decision, edit_result=partial(_edited_result, decision.edit_result, where))


def _check_edited(action: object, where: str) -> None:
    if not isinstance(action, Action) or not isinstance(action.args, Mapping):
        if inspect.iscoroutine(action):
            action.close()
        raise InputError(
            f"{where} returned a {type(action).__name__}. Return the action, an edited "
            "sandbox.Action(tool, arguments), a sandbox.Decision, or None to block it. "
            "A guard cannot be async."
        )
    try:
        json.dumps(dict(action.args), allow_nan=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"{where} returned arguments that are not JSON: {error}.") from None


def _edited_result(edit: Callable[[str], object], where: str, result: str) -> str:
    try:
        edited = edit(result)
    except (Exception, SystemExit) as error:
        raise InputError(f"{where}, in edit_result, {raised(error)}") from error
    if not isinstance(edited, str):
        raise InputError(f"{where} made a {type(edited).__name__} of a result. Make edit_result return text.")
    return edited
