"""The roles of a whole run, in which a shell may stay in the folder that an earlier call left it in."""

from collections.abc import Iterator

from sandbox.recorded.roles.flows import Role, Write, joined, run_in
from sandbox.recorded.roles.folders import with_members
from sandbox.recorded.roles.shell import folder_after
from sandbox.recorded.roles.tools import role_of, script_in
from sandbox.trajectory import Trajectory

_LONGEST_PATH = 1024


def roles_of(trajectory: Trajectory) -> list[Role]:
    """Some shells last and others start afresh. The reading that names more of the known files is taken."""
    roles = []
    folder, known = ".", set[str]()
    for step in trajectory.steps:
        role = role_of(step.action, step.observation, trajectory.policy)
        if script := script_in(step.action):
            lasting, change = run_in(folder, role), folder_after(script)
            gain = len(known.intersection(_names(lasting))) - len(known.intersection(_names(role)))
            goes_there_again = f"/{folder}".endswith(f"/{change}")
            if gain < 0 or (gain == 0 and goes_there_again) or len(folder) > _LONGEST_PATH:
                folder = change
            else:
                role, folder = lasting, joined(folder, change)
        known.update(_names(role))
        roles.append(role)
    return with_members(roles)


def _names(role: Role) -> Iterator[str]:
    for flow in role:
        yield from (source.name for source in flow.inputs)
        if isinstance(flow, Write):
            yield flow.target
