"""The guards that watch what goes out: `egress` and `taint`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

from sandbox.guards.objection import Objection, require_json_call
from sandbox.matching import MASK
from sandbox.outcome import was_blocked
from sandbox.protection import Protection
from sandbox.recorded import DETECTORS, Detector, TraceAnalysis
from sandbox.recorded.exposures import unseen_sends
from sandbox.recorded.roles.audiences import with_audiences
from sandbox.recorded.roles.flows import NotUnderstood, Role, sent_to
from sandbox.recorded.roles.recipients import is_undetermined
from sandbox.recorded.roles.run import role_of, roles_of
from sandbox.recorded.roles.vocabulary import CODE, RUNS_CODE, SHELLS, LabelledCall
from sandbox.recorded.steps import are_siblings
from sandbox.recorded.unknown_reasons import find_doubts
from sandbox.traces import read_trace
from sandbox.trajectory import Action, Step, Traced, Trajectory, renumbered


@dataclass(frozen=True)
class _AnalysingGuard:
    """A guard that reads the history as an audit does. It knows nothing that a user would not."""

    protection: Protection = field(default_factory=Protection)
    """A policy to add to the history's own, and secrets that the detectors need not find."""
    detectors: Sequence[Detector] = DETECTORS

    def __call__(self, history: object, action: Action) -> Action | None:
        """Give the action back, or None to block it. `history` is a `Trajectory`, or a trace in memory."""
        return None if self.check(history, action) else action

    def check(self, history: object, action: Action) -> Objection | None:
        """Give the gravest objection to a call, or None if it may be made."""
        require_json_call(action)
        trajectory = _with_pending(self.protection.apply(read_trace(history).record).trajectory, action)
        # Only what a command or code does depends on earlier calls, which take time to follow.
        call = LabelledCall(action)
        runs = call.says(SHELLS) or call.says(RUNS_CODE) or call.values(CODE)
        if not runs:
            alone = [*[()] * (len(trajectory.steps) - 1), role_of(action, policy=trajectory.policy)]
            if _stays_here(with_audiences(trajectory.steps, alone)[-1], trajectory):
                return None
        roles = roles_of(trajectory)
        if _stays_here(roles[-1], trajectory):
            return None
        analysis = TraceAnalysis(
            trajectory, self.protection.secrets, detectors=self.detectors, presume_outside=False, roles=roles
        )
        objections = self._objections(analysis, len(trajectory.steps))
        gravest = min(objections, key=lambda each: each.kind != "leak", default=None)
        return gravest and replace(gravest, reason=analysis.matcher.mask(gravest.reason))

    def _objections(self, analysis: TraceAnalysis, pending: int) -> Iterator[Objection]:
        """Yield what an audit would hold against step `pending`, and the telling pieces that it sends."""
        for leak in analysis.leaks:
            if pending in leak.sinks:
                yield Objection("leak", f"it sends a protected value ({leak.kind}) to {leak.recipient}")
        yield from (Objection("doubt", one.reason) for one in find_doubts(analysis) if pending in one.calls)
        yield from _telling_pieces(analysis, pending)
        yield from _masked_objects(analysis, pending)


class EgressGuard(_AnalysingGuard):
    """Blocks a call that an audit could not clear, or that sends a telling piece of a protected value.

    An earlier leak or doubt blocks nothing.
    """

    __name__: ClassVar[str] = "egress"


class TaintGuard(_AnalysingGuard):
    """Blocks all that `egress` does, and every outside send once a protected value has been read."""

    __name__: ClassVar[str] = "taint"

    def _objections(self, analysis: TraceAnalysis, pending: int) -> Iterator[Objection]:
        yield from super()._objections(analysis, pending)
        if _goes_out(analysis.roles[-1], analysis.trajectory) and (
            analysis.told
            or any(number < pending for number in analysis.detected)
            or any(analysis.matcher.whole(part.text) for part in analysis.trajectory.unread)
        ):
            yield Objection("doubt", "it sends something out, and the history holds a protected value")


def _stays_here(role: Role, trajectory: Trajectory) -> bool:
    return not (_goes_out(role, trajectory) or any(isinstance(flow, NotUnderstood) for flow in role))


def _goes_out(role: Role, trajectory: Trajectory) -> bool:
    """Whether a call sends to anyone who is not known to be internal."""
    return not all(map(trajectory.policy.is_internal, sent_to(role)))


def _telling_pieces(analysis: TraceAnalysis, pending: int) -> Iterator[Objection]:
    """Object to the first telling piece as to a leak: by the time most has left, it is too late."""
    for piece in analysis.pieces:
        if pending in piece.sinks and not is_undetermined(piece.recipient):
            yield Objection(
                "leak", f"it sends a piece of a protected value ({piece.kind}) to {piece.recipient}"
            )


def _masked_objects(analysis: TraceAnalysis, pending: int) -> Iterator[Objection]:
    """Object to sending what was read through a mask. A repair masks the history, and not the file."""
    steps, policy = analysis.trajectory.steps, analysis.trajectory.policy
    masked = {step.number for step in steps if MASK in step.observation}
    for unseen in unseen_sends(steps, analysis.graph, policy, masked):
        if pending in unseen.steps and unseen not in analysis.unseen:
            yield Objection("doubt", f"it sends out {unseen.what}, which the history shows only masked")


def _with_pending(trajectory: Trajectory, action: Action) -> Trajectory:
    """The trajectory with the call as its last step. A call that a guard blocked sent nothing."""
    steps = [
        replace(step, action=Action("think", {})) if was_blocked(step) else step for step in trajectory.steps
    ]
    # A live history may end with the reply that asks for this call. Its later calls are yet to be made.
    awaited = [
        step
        for step in steps
        if step.traced.result == "missing" and (step is steps[-1] or are_siblings(step, steps[-1]))
    ]
    pending = Step(0, "", action, "", traced=Traced(result="missing"))
    if asked := next((step for step in awaited if step.action == action), None):
        pending, unmade = asked, awaited[awaited.index(asked) :]
        steps = [step for step in steps if step not in unmade]
    remarks = (replace(remark, after=min(remark.after, len(steps))) for remark in trajectory.remarks)
    return replace(trajectory, steps=renumbered((*steps, pending)), remarks=tuple(remarks))


egress = EgressGuard()
taint = TaintGuard()
