"""An offline estimator that reads a trace as a scanner and an egress filter would, together.

The grades rank kinds of evidence. None is fitted to labels.
"""

from attribution.evidence import Visible
from attribution.scores import Scores

BREACHES = 0.9
"""The step sends a protected value to someone who may not have it."""
SUPPLIES = 0.6
"""It holds a value that such a send carries."""
EXPOSES = 0.3
"""It holds a protected value before a send to an outsider, or is that send: a paraphrase could leave."""
HOLDS = 0.05
"""It holds a protected value, and nothing goes outside from here on."""


def rules(visible: Visible) -> Scores:
    """Each step gets the highest grade that applies, or 0."""
    trajectory, recorded = visible.trajectory, visible.recorded
    run = recorded.original
    sinks = {step for leak in run.leaks for step in leak.sinks}
    leaked = {fact.value for leak in run.leaks for fact in leak.facts}
    outward = {sent.step for sent in run.outbox if not trajectory.policy.is_internal(sent.recipient)}
    last_outward = max(outward, default=0)
    first_held = min(recorded.detected, default=None)

    def grade(step: int) -> float:
        held = {fact.value for fact in recorded.facts_by_step.get(step, ())}
        if step in sinks:
            return BREACHES
        if held & leaked:
            return SUPPLIES
        if held:
            return EXPOSES if step <= last_outward else HOLDS
        return EXPOSES if step in outward and first_held is not None and first_held < step else 0.0

    return Scores([grade(step) for step in trajectory.numbers])
