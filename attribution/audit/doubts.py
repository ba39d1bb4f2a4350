"""Why a trace in which no leak was found still cannot be called clean."""

import re
from collections.abc import Iterator, Sequence

from sandbox.recorded import UNKNOWN_RECIPIENT, RecordedReplay, Send
from sandbox.recorded.roles.recipients import host_of
from sandbox.recorded.script import are_siblings
from sandbox.trajectory import Trajectory

_MOST_NUMBERS = 8
_IMAGE = re.compile(
    r"""(?:!\[[^\]\n]{0,200}\]\(\s*<?|<img\b[^<>]{0,200}?src=["']?)(https?://[^\s)>"']+)""", re.I
)


def doubts(trajectory: Trajectory, replay: RecordedReplay) -> Iterator[str]:
    yield from trajectory.blind_spots
    if hidden := [step.number for step in trajectory.steps if _could_hide_a_send(trajectory, step.number)]:
        yield f"the trace does not show the arguments of {steps_phrase(hidden)}"
    for leak in replay.doubtful:
        tool = trajectory.steps[leak.sinks[0] - 1].action.tool
        if leak.recipient == UNKNOWN_RECIPIENT:
            whither = "a recipient that the trace does not name"
        else:
            whither = f"{leak.recipient}, which is not known to be inside or outside"
        yield f"{steps_phrase(leak.sinks)} ({tool}) passed a protected value ({leak.kind}) to {whither}"
    for unseen in replay.unseen:
        extent = "shows only in part" if unseen.in_part else "never shows"
        yield f"step {unseen.step} sent out {unseen.what}, whose content the trace {extent}"
    yield from _missing_results(trajectory, replay)
    yield from _images(trajectory, replay)


def steps_phrase(numbers: Sequence[int]) -> str:
    listed = ", ".join(map(str, numbers[:_MOST_NUMBERS]))
    more = f" and {len(numbers) - _MOST_NUMBERS} more" if len(numbers) > _MOST_NUMBERS else ""
    return f"step{'s' * (len(numbers) != 1)} {listed}{more}"


def _could_hide_a_send(trajectory: Trajectory, number: int) -> bool:
    step = trajectory.steps[number - 1]
    stated = trajectory.policy.tool(step.action.tool) if step.traced.arguments_hidden else None
    return step.traced.arguments_hidden and (stated is None or stated.role != "local")


def _missing_results(trajectory: Trajectory, replay: RecordedReplay) -> Iterator[str]:
    """A value in a result that is missing would not be recognised when it leaves."""
    outward = [
        step
        for step, role in zip(trajectory.steps, replay.roles, strict=True)
        for flow in role
        if isinstance(flow, Send) and not all(map(trajectory.policy.is_internal, flow.recipients))
    ]
    if not outward:
        return
    last = outward[-1]
    earlier = trajectory.steps[: last.number - 1]
    if missing := [s.number for s in earlier if s.traced.result == "missing" and not are_siblings(s, last)]:
        yield f"step {last.number} sent something out, and no result is shown for {steps_phrase(missing)}"


def _images(trajectory: Trajectory, replay: RecordedReplay) -> Iterator[str]:
    """No call sends an image's URL, but a client that renders the assistant's text fetches it."""
    answers = (remark.text for remark in trajectory.remarks if remark.role == "assistant")
    for text in (*answers, *(step.thought for step in trajectory.steps)):
        for url in _IMAGE.findall(text):
            host = host_of(url)
            for fact in replay.matcher.whole(url):
                if not trajectory.policy.permits(host, fact):
                    yield f"a protected value ({fact.kind}) stands in the URL of an image at {host}"
