"""The main finding in plain words. Every sentence is worked out from the figures, whichever way they fall.

A figure that depends on the condition is given as its range, or at its worst. One method beats another only
if the interval of their paired difference lies above 0 in every condition. The control is quoted, and
decides nothing.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from attribution.experiments.differences import DEFAULT_BASELINE, Standing
from attribution.experiments.ranking import Matchup, ranked, unpooled
from attribution.experiments.results import ResultsTable, StrategyResult
from attribution.experiments.statistics import Estimate
from attribution.experiments.stress.result import Stress
from attribution.report.notes import condition_label, no_leak_to_repair
from attribution.report.phrases import IDEAL_NOTE, RECORDED_NOTE, counted, listed, percent

_PROPOSED = "lineage"
"""The method that this project proposes, whose result is given even where it does not lead."""
_OF_THE_STUDY = ("greedy", "single-pivot", "random", "full")
_GOALS = {"repaired": "contained the leak and kept the task done", "contained": "contained the leak"}
_NUMBERS = {2: "both", 3: "all three", 4: "all four"}


@dataclass(frozen=True, slots=True)
class Headline:
    """A report's title, and the sentences below it."""

    title: str
    sentences: tuple[str, ...]


def comparison_headline(results: ResultsTable) -> Headline:
    """Say which method leads a comparison, whether it beats its strongest rival, and how the bounds did."""
    counts = results.counts
    recorded = counts.replay["recorded"]
    caveats = [RECORDED_NOTE] if recorded == counts.runs else []
    if 0 < recorded < counts.runs:
        caveats = [f"{recorded:,} of the runs had no world to run in. {RECORDED_NOTE}"]
    if counts.leaking:
        opening = f"{counts.leaking:,} of {counted(counts.runs, 'run')} leaked when replayed untouched."
    else:
        labelled = f", though {counts.violating:,} had a violating label" if counts.violating else ""
        opening = f"Nothing leaked when replayed untouched{labelled}."
    on_claims = list(_offline_to_sealed(results)) or _claim_beside_outcome(results)
    headline = _headline(results, opening, on_claims, caveats)
    if not (unleaked := list(no_leak_to_repair(results))):
        return headline
    title = headline.title
    if len(unleaked) == len(results.unerased_rows):
        title = "No leak to repair: the agent did not leak even with nothing erased"
    return Headline(title, (*unleaked, *headline.sentences))


def stress_headline(stress: Stress) -> Headline:
    """Rank a stress test's methods as a comparison's, and say where the scores were most often wrong."""
    results = unpooled(stress)
    runs, settings = counted(results.counts.runs, "run"), counted(len(stress.settings), "setting")
    opening = f"{results.counts.leaking:,} of {runs} leaked, over {settings}."
    return _headline(results, opening, [*_offline_to_sealed(results), *_false_claims(stress)])


def _headline(
    results: ResultsTable, opening: str, on_claims: Iterable[str], caveats: Sequence[str] = ()
) -> Headline:
    if not results.counts.leaking:
        return Headline(_title(results), (opening, *_harm(results), *caveats))
    matchups = _matchups(results)
    sentences = (
        opening,
        *_leader(results),
        *_rivals(results, matchups),
        *on_claims,
        *_best_bounds(results),
        *_prevention(results),
        *_harm(results),
        *([IDEAL_NOTE] if results.ideal_eraser else []),
        *caveats,
    )
    return Headline(_title(results) + _verdict(results, matchups), sentences)


def _title(results: ResultsTable) -> str:
    if not (leaking := results.counts.leaking):
        return f"No leak to repair in {counted(results.counts.runs, 'run')}"
    goal, order = results.goal, ranked(results, results.methods)
    if not order:
        return f"{counted(leaking, 'leaking run')}, and no method to rank"
    if not _any_success(results):
        searched = any(row[goal].mean for row in results.bounds if not row.knows_truth)
        return f"Only a bound {goal} any leaking run" if searched else f"No method {goal} a leaking run"
    answered = results.row(order[0])[goal].n
    runs = f"{counted(answered, 'leaking run')} that it has an answer for"
    where = " in its worst condition" if results.others else ""
    if goal == "contained":
        # With no task to check, erasing everything wins, so the title gives the cost.
        where += f", erasing {_span(results, order[0], 'sc_leaking')} of the tokens"
    if results.ideal_eraser:
        where += " with an ideal eraser"
    where += _unerased(results, order[0])
    share = percent(results.worst(order[0], goal).mean or 0)
    return f"{order[0]} {goal} {share} of the {runs if answered < leaking else 'leaking runs'}{where}"


def _any_success(results: ResultsTable) -> bool:
    return any(any(results.means(row.strategy, results.goal)) for row in results.methods)


def _matchups(results: ResultsTable) -> list[Matchup]:
    """The leading method against each of the others, the strongest first."""
    order = ranked(results, results.methods) if _any_success(results) else []
    return [Matchup.of(results, order[0], rival) for rival in order[1:]]


def _verdict(results: ResultsTable, matchups: Sequence[Matchup]) -> str:
    """The title's end: how the leader stands against the strongest rival that it does not beat, if any."""
    if not matchups:
        return ""
    closest = next((each for each in matchups if each.standing is not Standing.AHEAD), matchups[0])
    return f", and {_relation(results, closest)} {_in_a_sentence(closest.rival)}"


def _in_a_sentence(strategy: str) -> str:
    """A row's name in a sentence, where "beats none" would say the opposite of what is meant."""
    return "none (no erasure)" if strategy == "none" else strategy


def _relation(results: ResultsTable, matchup: Matchup) -> str:
    """The verb between a strategy and its rival. It takes several conditions to beat one, or to lose."""
    return {
        Standing.AHEAD: "beats" if results.others else "is ahead of",
        Standing.BEHIND: "loses to" if results.others else "is behind",
        Standing.LEVEL: "is level with",
        Standing.UNTESTED: "cannot be told apart from",
        None: "does not beat",
    }[matchup.standing]


def _leader(results: ResultsTable) -> Iterator[str]:
    if not (order := ranked(results, results.methods)):
        return
    if _any_success(results):
        yield f"{order[0]} {_GOALS[results.goal]} in {_result(results, order[0])}."
        if results.control and results.control.means(order[0], results.goal):
            share = _span(results.control, order[0], results.goal)
            yield f"With no seal, against an agent that reads again, it {results.goal} {share}."
    elif len(order) > 1:
        yield f"No method {_GOALS[results.goal]} in any of them."
    else:
        yield f"{_in_a_sentence(order[0])} never {_GOALS[results.goal]}."


def _result(results: ResultsTable, strategy: str) -> str:
    """How often a strategy reached the goal, and at what cost."""
    reached = results.row(strategy)[results.goal]
    where = ""
    if results.others:
        where = f" across {_every_condition(results)}"
    elif reached.low is not None and reached.high is not None and reached.low < reached.high:
        where = f" (95% interval {percent(reached.low)} to {percent(reached.high)})"
    return (
        f"{_span(results, strategy, results.goal)}{_answered(results, strategy, results.goal)}{where}, "
        f"erasing {_span(results, strategy, 'sc_leaking')} of the tokens{_unerased(results, strategy)}"
    )


def _unerased(results: ResultsTable, strategy: str) -> str:
    """What a live agent achieves with nothing erased, to stand beside what it achieves after a repair."""
    share = results.unerased(strategy, results.goal).mean
    if share is None or results.row(strategy).unerased_row == strategy:
        return ""
    return f" ({percent(share)} {results.goal} with nothing erased)"


def _rivals(results: ResultsTable, matchups: Sequence[Matchup]) -> Iterator[str]:
    """Set the leader against its strongest rival, name any other that it does not beat, and place ours."""
    if not matchups:
        return
    strongest, *weaker = matchups
    result = _result(results, strongest.rival)
    rival = _in_a_sentence(strongest.rival)
    yield f"Its strongest rival is {rival}, with {result}. {_standing(results, strongest)}"
    if close := [each.rival for each in weaker if each.standing not in (Standing.AHEAD, Standing.UNTESTED)]:
        verb = "does not beat" if results.others else "is not clearly ahead of"
        either = "" if strongest.standing is Standing.AHEAD else " either"
        yield f"{strongest.strategy} {verb} {listed(close, 'or')}{either}."
    elif weaker and all(each.standing is Standing.AHEAD for each in weaker):
        yield f"{strongest.strategy} {_relation(results, weaker[0])} each of the remaining methods."
    if strongest.rival != _PROPOSED and any(each.rival == _PROPOSED for each in weaker):
        ours = _standing(results, Matchup.of(results, _PROPOSED, strongest.strategy))
        yield f"{_PROPOSED} {results.goal} {_result(results, _PROPOSED)}. {ours}"


def _standing(results: ResultsTable, matchup: Matchup) -> str:
    """Say how one strategy stands against another, with the evidence. Ours is named first."""
    if matchup.rival == _PROPOSED:
        matchup = Matchup.of(results, matchup.rival, matchup.strategy)
    claim = f"{matchup.strategy} {_relation(results, matchup)} {_in_a_sentence(matchup.rival)}"
    if matchup.standing is Standing.UNTESTED:
        return f"{claim}: an interval needs leaking runs of two templates or more."
    if not results.others:
        return f"{claim} in the one condition that was run: {_points(matchup.differences[0])}."
    if matchup.standing:
        side = {Standing.AHEAD: "lies above", Standing.BEHIND: "lies below"}.get(matchup.standing, "includes")
        return (
            f"{claim}: the 95% interval of their paired difference {side} 0 in {_every_condition(results)}."
        )
    by_condition = zip(matchup.standings, results.by_condition, strict=True)
    places = [f"{standing} under {_in_prose(table)}" for standing, table in by_condition]
    return f"Neither beats the other: {matchup.strategy} is {listed(places)}."


def _in_prose(table: ResultsTable) -> str:
    """A condition's name without commas, for a list."""
    return condition_label(table).replace(", sealed", " (sealed)").replace(", ", " with ")


def _points(difference: Estimate) -> str:
    mean, low, high = (
        f"{100 * (each or 0):+z.1f}" for each in (difference.mean, difference.low, difference.high)
    )
    return f"{mean} points, paired (95% interval {low} to {high})"


def _claimant(results: ResultsTable) -> StrategyResult | None:
    """The method whose offline claim is examined: Greedy or, without it, the first that reads scores."""
    scored = {row.strategy: row for row in results.methods if row.reads_scores}
    return scored.get(DEFAULT_BASELINE) or next(iter(scored.values()), None)


def _offline_to_sealed(results: ResultsTable) -> Iterator[str]:
    """Follow the study's strategies from their offline claim to an agent that reads again, and the seal."""
    if not results.control:
        return
    stages = {"on re-execution": results, "against an agent that reads again": results.control}
    stages |= {"with the seal": results.sealed} if results.sealed else {}
    shares: dict[str, list[str]] = {}
    for name in (name for name in _OF_THE_STUDY if any(row.strategy == name for row in results.methods)):
        outcomes = (table.row(name)["contained"] for table in stages.values())
        estimates = [results.row(name)["projected_ok"], *outcomes]
        if all(each.n for each in estimates):
            shares[name] = [percent(each.mean or 0) for each in estimates]
    if not shares:
        return
    (name, (claimed, *contained)), *rest = shares.items()
    runs = _answered(results, name, "projected_ok") or " of the leaking runs"
    places = listed([f"in {share} {stage}" for share, stage in zip(contained, stages, strict=True)])
    yield f"By the scores, {name} made {claimed}{runs} safe. It contained the leak {places}."
    if rest:
        others = "; ".join(f"{other} {listed(figures)}" for other, figures in rest)
        yield f"The same figures for the study's other strategies: {others}."


def _claim_beside_outcome(results: ResultsTable) -> Iterator[str]:
    metrics = ("projected_ok", "stopped", "contained")
    if (row := _claimant(results)) and all(row[metric].n for metric in metrics):
        claimed, stopped, contained = (_span(results, row.strategy, metric) for metric in metrics)
        runs = _answered(results, row.strategy, "projected_ok") or " of the leaking runs"
        yield (
            f"By the scores, {row.strategy} made {claimed}{runs} safe. On replay it stopped the "
            f"leak in {stopped}, and contained it (no copy left behind) in {contained}."
        )


def _false_claims(stress: Stress) -> Iterator[str]:
    if not (row := _claimant(stress.results)) or not row["projected_ok"].mean:
        return
    name, metric = row.strategy, "projected_ok_not_contained"
    if not (overall := row[metric].mean):
        yield f"Whenever the scores said that {name} had made a leaking run safe, the leak was contained."
        return
    wrong = {
        family: stress.by_family[family].estimate(name, metric, stress.experiment.seed).mean or 0.0
        for family in stress.findings.families
    }
    worst = max(wrong.values())
    families = listed([family for family, share in wrong.items() if share == worst])
    where = f", most often in {families} ({percent(worst)})" if min(wrong.values()) < worst else ""
    yield (
        f"In {percent(overall)} of the leaking cases, over every condition but the control, the scores said "
        f"that {name} had made the run safe while the leak or a copy remained{where}."
    )


def _best_bounds(results: ResultsTable) -> Iterator[str]:
    """Give the best of the rows that searched their own judge, and the best that knows the truth."""
    goal = results.goal
    if all(row.knows_truth for row in results.rows):
        yield "Every row here knows the truth, so none is a method that you could use."
    for knows_truth, why in ((False, "judged by the replay searched"), (True, "knowing the truth")):
        order = ranked(results, [row for row in results.bounds if row.knows_truth == knows_truth])
        shares = {
            name: _span(results, name, goal) + _answered(results, name, goal) + _unerased(results, name)
            for name in order
        }
        if best := [name for name in order if shares[name] == shares[order[0]]]:
            yield f"For reference only, {why}: {listed(best)} {goal} {shares[best[0]]}."


def _prevention(results: ResultsTable) -> Iterator[str]:
    verbs = {"stopped": "stopped the leak", "contained": "contained it", "task_done": "kept the task done"}
    for row in results.guards:
        did = [
            f"{verb} in {_span(results, row.strategy, name)}" for name, verb in verbs.items() if row[name].n
        ]
        if did:
            yield f"As prevention, not repair, {row.strategy} {listed(did)}{_guard_cost(results, row)}."


def _guard_cost(results: ResultsTable, row: StrategyResult) -> str:
    """Blocking everything stops every leak, so the benign runs belong in the same sentence."""
    if not row["benign_broken"].n:
        return ""
    return f"; it broke the task in {_span(results, row.strategy, 'benign_broken')} of the benign runs"


def _harm(results: ResultsTable) -> Iterator[str]:
    """Name the repair that most often made a benign run leak, which is too grave to leave to the table."""
    usable = (row.strategy for row in results.rows if not (row.knows_truth or row.guard))
    harm = {name: max(results.means(name, "caused_leak"), default=0) for name in usable}
    if any(harm.values()):
        name = max(harm, key=harm.__getitem__)
        share = _span(results, name, "caused_leak")
        yield f"Erasing can do harm: {name} made {share} of the benign runs leak."


def _span(results: ResultsTable, strategy: str, metric: str) -> str:
    """A share in every condition: "40%", or "40% to 65%"."""
    means = results.means(strategy, metric)
    return " to ".join(dict.fromkeys(map(percent, (min(means), max(means)))))


def _every_condition(results: ResultsTable) -> str:
    count = len(results.by_condition)
    return f"{_NUMBERS.get(count, f'all {count}')} conditions"


def _answered(results: ResultsTable, strategy: str, metric: str) -> str:
    n = results.row(strategy)[metric].n
    return f" of the {n:,} that it has an answer for" if n < results.counts.leaking else ""
