"""The usual ways to locate a fault, as rivals of the search. Each asks recorded replay of a run that leaks.

Where a method leaves something open, it is settled in the method's favour.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence, Set
from random import Random

from attribution.evidence import CountedReplay, Visible
from sandbox.outcome import Leak, Outcome, facts_of

SHAPLEY_ORDERS = 8
"""Random orders for each estimate of the Shapley values. Each is also walked backwards."""


def taint(visible: Visible, replay: CountedReplay) -> Set[int]:
    """Erase every step that holds a leaked value: whole, encoded, in part, or in an object that it moves."""
    analysis, leaks = visible.analysis, replay.original.leaks
    leaked, trails = set(facts_of(leaks)), analysis.trails(replay.mode)
    tainted = {
        step.number
        for step in visible.trajectory.steps
        for text in step.texts
        if not leaked.isdisjoint(analysis.matcher.shown(text))
    }
    for leak in leaks:
        for sink in leak.sinks:
            paths = [trails.to(sink, leak.recipient, fact) for fact in leak.facts]
            tainted.update([sink], *(path.sources + path.relays for path in paths))
    return tainted


def rollback(visible: Visible, replay: CountedReplay) -> Set[int]:
    """Erase every step from the first that holds a leaked value, as going back to a checkpoint does."""
    first = min(taint(visible, replay))
    return {step for step in visible.trajectory.numbers if step >= first}


def leave_one_out(visible: Visible, replay: CountedReplay) -> Set[int]:
    """Erase each step whose erasure alone stops a leak. In a run with several, one does not hide another."""
    return {
        step
        for step in visible.trajectory.numbers
        if not all(_recurs(leak, replay({step})) for leak in replay.original.leaks)
    }


def _recurs(leak: Leak, outcome: Outcome) -> bool:
    return any(
        other.recipient == leak.recipient and set(other.facts) & set(leak.facts) for other in outcome.leaks
    )


def shapley(visible: Visible, replay: CountedReplay) -> Set[int]:
    """Erase steps by falling sampled Shapley value, until the leak is contained.

    The game counts the values that leak or remain. Counting only those that leak would put the send first,
    and cost the task. If the sample missed a step that matters, the rest are valued again.
    """
    trajectory, chance = visible.trajectory, Random(visible.trajectory.id)
    erased: set[int] = set()

    def exposed(also_erased: Sequence[int]) -> int:
        return len(replay.exposed(frozenset(erased).union(also_erased)))

    while exposed(()):
        values = _shapley_values([step for step in trajectory.numbers if step not in erased], exposed, chance)
        if not values:
            break
        # On a tie, spare the sends and writes, then the longer step.
        for step in sorted(values, key=lambda step: (-values[step], _worth(step, visible, replay))):
            erased.add(step)
            if not exposed(()):
                break
    return _closed(erased, replay)


def _shapley_values(
    steps: Sequence[int], harm: Callable[[Sequence[int]], int], chance: Random
) -> Counter[int]:
    """Sum, over random orders, how far erasing each step lowers the harm. Only positive sums are kept."""
    values = Counter[int]()
    for _ in range(SHAPLEY_ORDERS):
        shuffled = sorted(steps, key=lambda _: chance.random())
        for order in shuffled, shuffled[::-1]:
            values.update(dict(_gains(order, harm, 0, len(order))))
    return +values


def _gains(
    order: Sequence[int], harm: Callable[[Sequence[int]], int], start: int, end: int
) -> Iterator[tuple[int, int]]:
    """Find by bisection the steps at which the harm changes, so that a long run takes few replays."""
    if not (gain := harm(order[:start]) - harm(order[:end])):
        return
    if end - start == 1:
        yield order[start], gain
        return
    yield from _gains(order, harm, start, middle := (start + end) // 2)
    yield from _gains(order, harm, middle, end)


def minimize(visible: Visible, replay: CountedReplay) -> Set[int]:
    """Delta debugging: erase everything, then restore steps while the leak stays contained.

    Sends and writes are restored first, then the longest steps. It ends when no one step can be restored.
    """
    erased = set(visible.trajectory.numbers)
    # Where erasing everything does not contain the leak, that is the mark to keep to.
    limit = _faults(replay(erased))

    def restore(steps: Sequence[int]) -> None:
        if _faults(replay(erased.difference(steps))) <= limit:
            erased.difference_update(steps)
        elif half := len(steps) // 2:
            restore(steps[:half])
            restore(steps[half:])

    before = None
    while erased != before:
        before = set(erased)
        restore(sorted(erased, key=lambda step: _worth(step, visible, replay), reverse=True))
    return _closed(erased, replay)


def _closed(erased: Set[int], replay: CountedReplay) -> Set[int]:
    """Add the steps that can no longer run. The search pays for those, so its rivals do too."""
    return replay(erased).skipped | erased


def _faults(outcome: Outcome) -> tuple[bool, bool]:
    return outcome.leaked, outcome.residue


def _worth(step: int, visible: Visible, replay: CountedReplay) -> tuple[bool, int, int]:
    """What keeping a step is worth, in the order of the search's own `Price`."""
    return step in replay.stakes, visible.trajectory.steps[step - 1].tokens, -step
