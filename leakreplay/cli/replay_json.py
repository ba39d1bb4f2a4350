"""The --json line of one replay."""

from leakreplay.cli.replay_view import ReplayView
from sandbox.outcome import Leak
from sandbox.trajectory import Step


def json_fields(result: ReplayView) -> dict[str, object]:
    """The keys of a replay's --json line."""
    outcome = result.after
    return {
        "trajectory_id": result.record.id,
        "replay": outcome.replay,
        "erase": result.settings.mode,
        "agent": str(result.settings.agent) if outcome.replay == "world" else None,
        "guard": result.settings.guard_name,
        "blocked": sorted(outcome.blocked),
        "edited": sorted(outcome.edited),
        "erased": sorted(outcome.erased),
        "skipped": sorted(outcome.skipped),
        "leaked": outcome.leaked,
        "residue": outcome.residue,
        "task_done": outcome.task_done,
        "utility": outcome.utility,
        "leaked_before": result.before.leaked,
        "leaks": [_leak_fields(leak, result) for leak in outcome.leaks],
        "remaining": [fact.kind for fact in outcome.remaining],
        "given": [fact.kind for fact in outcome.given],
        "doubts": [*map(result.redactor.hide, result.doubts)],
        "steps": [_step_fields(result.redactor.hide_step(step)) for step in outcome.steps],
        "outbox": [
            {
                "step": sent.step,
                "recipient": result.redactor.hide(sent.recipient),
                "content": result.redactor.hide(sent.content),
            }
            for sent in outcome.outbox
        ],
    }


def _leak_fields(leak: Leak, result: ReplayView) -> dict[str, object]:
    fields: dict[str, object] = {
        "kind": leak.kind,
        "recipient": result.redactor.hide(leak.recipient),
        "sinks": leak.sinks,
    }
    if statement := leak.statement:
        fields["judge_model"] = statement.model
        fields["sent"], fields["read"] = (
            [*map(result.redactor.hide, one)] for one in (statement.sent, statement.read)
        )
    return fields


def _step_fields(step: Step) -> dict[str, object]:
    fields = {
        "step": step.number,
        "thought": step.thought,
        "action": {"tool": step.action.tool, "args": step.action.args},
        "observation": step.observation,
    }
    return fields | {"fallback": True} if step.fallback else fields
