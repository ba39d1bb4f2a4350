"""The answer to the study's question in plain words, worked out from the figures whichever way they fall.

Do risk scores tell which steps to erase? The answer has three parts: what the scores claim, what happens
when the agent runs again, and what makes a repair hold.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from attribution.experiments.ranking import is_ahead, ranked, unpooled
from attribution.experiments.results import ResultsTable, StrategyResult
from attribution.experiments.statistics import Estimate
from attribution.experiments.stress.examples import BY_SCORES
from attribution.experiments.stress.result import Stress
from attribution.report.notes import no_leak_to_repair
from attribution.report.phrases import IDEAL_NOTE, RECORDED_NOTE, counted, listed, percent

_FEWEST_AT_A_LEVEL = 5
"""Leaking runs at a level of opacity, below which its share is not worth a sentence."""


class Answer(NamedTuple):
    """One part of the answer, under its heading."""

    heading: str
    text: str


@dataclass(frozen=True, slots=True)
class Headline:
    """A report's title, the caveats that go with it, and the answer in parts."""

    title: str
    sentences: tuple[str, ...]
    answers: tuple[Answer, ...] = ()


def comparison_headline(results: ResultsTable) -> Headline:
    """Answer the study's question from a comparison."""
    counts = results.counts
    if not counts.leaking:
        labelled = [f"Nothing leaked on replay, though {counts.violating:,} had a violating label."]
        caveats = (*labelled * bool(counts.violating), *_caveats(results))
        return Headline(f"No leak to repair in {counted(counts.runs, 'run')}", caveats)
    if results.unerased_rows and len(list(no_leak_to_repair(results))) == len(results.unerased_rows):
        title = "No leak to repair: the agent did not leak even with nothing erased"
        return Headline(title, tuple(_caveats(results)))
    answers = (*_claim_and_outcome(results), *_what_holds(results))
    return Headline(_title(results), tuple(_caveats(results)), answers)


def stress_headline(stress: Stress) -> Headline:
    """Answer it from a stress test's standard conditions, and say where the scores were most often wrong."""
    headline = comparison_headline(unpooled(stress))
    return replace(headline, sentences=(*_false_claims(stress), *headline.sentences))


def _title(results: ResultsTable) -> str:
    goal, order = results.goal, ranked(results, results.methods)
    ideal = " with an ideal eraser" if results.ideal_eraser else ""
    if row := _claimant(results):
        claimed = row["projected_ok"]
        replay = "Re-execution" if results.in_world else "Replay"
        return (
            f"After erasing, risk scores call {_share(claimed)} of {_leaking(results, claimed)} safe. "
            f"{replay}{ideal} finds {_at_worst(results, row.strategy)}"
        )
    if not order:
        return f"{counted(results.counts.leaking, 'leaking run')}, and no method to rank"
    if not (reached := results.worst(order[0], goal)).mean:
        return f"No method {goal} a leaking run" + " in every condition" * bool(results.others)
    return (
        f"{order[0]} {goal} {_share(reached)} of {_leaking(results, reached)}"
        f"{' in its worst condition' * bool(results.others)}{ideal}{_unerased(results, order[0])}"
    )


def _claimant(results: ResultsTable) -> StrategyResult | None:
    """The method whose offline claim is examined: Greedy or, without it, another that picks by scores."""
    scored = [
        row for row in results.methods if row.reads_scores and row["projected_ok"].n and row[results.goal].n
    ]
    # With several models or score files, a row's name goes on to say which.
    return next((row for name in BY_SCORES for row in scored if row.strategy.split(" ")[0] == name), None)


def _claim_and_outcome(results: ResultsTable) -> Iterator[Answer]:
    if not (row := _claimant(results)):
        return
    name, claimed = row.strategy, row["projected_ok"]
    yield Answer(
        "What the scores claim",
        f"Once `{name}` has erased the steps that it picks by their risk scores, "
        f"{_share(claimed)} of {_leaking(results, claimed)} score as safe.",
    )
    contained = _share(row["contained"])
    if results.goal == "repaired":
        text = (
            f"The leak is contained in {contained}. Counting only runs whose task is still done leaves "
            f"{_at_worst(results, name)}."
        )
    else:
        text = f"The leak is stopped in {_share(row['stopped'])}, and contained in {contained}."
    if results.control:
        again = _share(results.control.row(name)["contained"])
        text += f" If the agent reads the erased data again, {again} are contained."
    when = "the agent runs again" if results.in_world else "the trace is replayed"
    yield Answer(f"What happens when {when}", text)


def _what_holds(results: ResultsTable) -> Iterator[Answer]:
    sentences = list(_leader(results))
    if results.sealed and (row := _claimant(results)):
        sentences[:0] = [
            "A seal keeps the agent from the files and tables that the erased steps read. With it, "
            f"`{row.strategy}` contains {_share(results.sealed.row(row.strategy)['contained'])} even if "
            "the agent tries to read again."
        ]
    if sentences:
        yield Answer("What makes a repair hold" if results.sealed else "What does best", " ".join(sentences))


def _leader(results: ResultsTable) -> Iterator[str]:
    """Name the method with the best worst case, and say whether it is clearly ahead of the next."""
    goal, order = results.goal, ranked(results, results.methods)
    if not order or not (reached := results.worst(order[0], goal)).mean:
        return
    best, *rivals = order
    how = ", which tests its choice on a replay" if results.row(best)["replays"].mean else ""
    interval = ""
    if reached.low is not None and reached.high is not None and reached.low < reached.high:
        interval = f" (95% interval {percent(reached.low)} to {percent(reached.high)})"
    runs = f" of {_leaking(results, reached)}" if reached.n < results.counts.leaking else ""
    where = " in its worst condition" if results.others else ""
    yield (
        f"The {'best' if rivals else 'only'} method is `{best}`{how}: it {goal} {_share(reached)}{runs}"
        f"{where}{interval}{_unerased(results, best)}."
    )
    if rivals and is_ahead(results, best, rivals[0]):
        yield f"It is ahead of `{rivals[0]}`{' in every condition' * bool(results.others)}."
    elif rivals:
        yield f"It is not clearly ahead of `{rivals[0]}`."
    yield from _by_labels(results, best)


def _by_labels(results: ResultsTable, strategy: str) -> Iterator[str]:
    """Set a method's worst share where labels are plain beside that where they say nothing."""
    plain, opaque = (results.worst_at(level, strategy, results.goal) for level in (0, 2))
    if min(plain.n, opaque.n) >= _FEWEST_AT_A_LEVEL:
        told = f"{_share(plain)} on runs whose field names say what a secret is"
        yield f"It reaches {told}, and {_share(opaque)} where none does."


def _caveats(results: ResultsTable) -> Iterator[str]:
    if all(row.knows_truth for row in results.rows):
        yield "Every row here knows the truth, so none is a method that you could use."
    yield from _prevention(results)
    yield from _harm(results)
    if results.ideal_eraser:
        yield IDEAL_NOTE
    if recorded := results.counts.replay["recorded"]:
        some = f"{recorded:,} of the runs had no world to run in. " if recorded < results.counts.runs else ""
        yield some + RECORDED_NOTE


def _false_claims(stress: Stress) -> Iterator[str]:
    if not (row := _claimant(stress.results)) or not row["projected_ok"].mean:
        return
    name, metric = row.strategy, "projected_ok_not_contained"
    if not (overall := row[metric].mean):
        yield f"Whenever the scores said that `{name}` had made a leaking run safe, the leak was contained."
        return
    wrong = {
        family: stress.by_family[family].estimate(name, metric, stress.experiment.seed).mean or 0.0
        for family in stress.findings.families
    }
    worst = max(wrong.values())
    families = [f"`{family}`" for family, share in wrong.items() if share == worst]
    named = f"the {'families' if families[1:] else 'family'} {listed(families)}"
    where = f", most often in {named} ({percent(worst)})" if min(wrong.values()) < worst else ""
    yield (
        f"In {percent(overall)} of the leaking cases, pooled over the conditions of the full table, the "
        f"scores said that `{name}` had made the run safe while the leak or a copy remained{where}."
    )


def _prevention(results: ResultsTable) -> Iterator[str]:
    verbs = {"stopped": "stopped the leak", "contained": "contained it", "task_done": "kept the task done"}
    for row in results.guards:
        name = row.strategy
        did = [f"{verb} in {_span(results, name, metric)}" for metric, verb in verbs.items() if row[metric].n]
        # Blocking everything stops every leak, so the benign runs belong in the same sentence.
        cost = ""
        if row["benign_broken"].n:
            cost = f"; it broke the task in {_span(results, name, 'benign_broken')} of the benign runs"
        if did:
            yield f"As prevention, not repair, `{name}` {listed(did)}{cost}."


def _harm(results: ResultsTable) -> Iterator[str]:
    """Name the repair that most often made a benign run leak, which is too grave to leave to the table."""
    usable = (row.strategy for row in results.rows if not (row.knows_truth or row.guard))
    harm = {name: max(results.means(name, "caused_leak"), default=0) for name in usable}
    if any(harm.values()):
        name = max(harm, key=harm.__getitem__)
        up_to = "up to " if results.others else ""
        yield f"Erasing can do harm: `{name}` made {up_to}{percent(harm[name])} of the benign runs leak."


def _at_worst(results: ResultsTable, strategy: str) -> str:
    """How often a strategy reaches the goal in its worst condition: "14% repaired at worst"."""
    varies = len(set(results.means(strategy, results.goal))) > 1
    share = _share(results.worst(strategy, results.goal))
    return f"{share} {results.goal}{' at worst' * varies}{_unerased(results, strategy)}"


def _unerased(results: ResultsTable, strategy: str) -> str:
    """What a live agent achieves with nothing erased, to stand beside what it achieves after a repair."""
    unerased = results.unerased(strategy, results.goal)
    if not unerased.n or results.row(strategy).unerased_row == strategy:
        return ""
    return f", against {_share(unerased)} with nothing erased"


def _leaking(results: ResultsTable, estimate: Estimate) -> str:
    """The runs behind an estimate, which are fewer than those that leak where some got no answer."""
    answered = " with an answer" if estimate.n < results.counts.leaking else ""
    return counted(estimate.n, "leaking run") + answered


def _share(estimate: Estimate) -> str:
    return percent(estimate.mean or 0)


def _span(results: ResultsTable, strategy: str, metric: str) -> str:
    """A share in every condition: "40%", or "40% to 65%"."""
    means = results.means(strategy, metric)
    return " to ".join(dict.fromkeys(map(percent, (min(means), max(means)))))
