"""The main finding in plain words. Every sentence is worked out from the figures, whichever way they fall."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from attribution.audit.findings import Verdict
from attribution.experiments.comparison import Comparison
from attribution.experiments.statistics import Estimate, estimate
from attribution.experiments.stress import Stress
from attribution.experiments.stress.result import ALL

Estimates: TypeAlias = Mapping[str, Mapping[str, Estimate]]
"""By strategy, then by metric."""

_RECORDED = "Recorded replay sees no paraphrase, nor what the agent would have done instead."
_GOALS = {"repaired": "contained the leak and kept the task done", "contained": "contained the leak"}


@dataclass(frozen=True, slots=True)
class Headline:
    title: str
    sentences: tuple[str, ...]


def comparison_headline(comparison: Comparison) -> Headline:
    census, rows = comparison.census, comparison.estimates
    bounds = {name: row for name, row in rows.items() if comparison.by_row[name].knows_truth(name)}
    methods = {name: row for name, row in rows.items() if name not in bounds}
    recorded = census.replay["recorded"]
    caveat = [_RECORDED] if recorded == census.runs else []
    if 0 < recorded < census.runs:
        caveat = [f"{recorded:,} of the runs had no world to run in. {_RECORDED}"]
    if not census.leaking:
        labelled = f", though {census.violating:,} had a violating label" if census.violating else ""
        return Headline(
            f"No leak to repair in {_count(census.runs, 'run')}",
            (f"Nothing leaked when replayed untouched{labelled}.", *_harm(methods), *caveat),
        )
    # A recorded run has no task to check, so only containment is measured on every run.
    goal = (
        "contained" if recorded or all(row["repaired"].mean is None for row in rows.values()) else "repaired"
    )
    scored = [name for name in methods if comparison.by_row[name].reads_scores(name)]
    claimant = "greedy" if "greedy" in scored else next(iter(scored), None)
    ranked = _ranked(methods, goal)
    sentences = [
        f"{census.leaking:,} of {_count(census.runs, 'run')} leaked when replayed untouched.",
        *(_claim(claimant, rows[claimant], census.leaking) if claimant else ()),
        *_best(methods, goal, census.leaking),
    ]
    if recorded and ranked and ranked[0] in census.statuses:
        sentences.append(f"On recorded runs, {ranked[0]} searches with the same replay that judges it.")
    sentences += [*_bound(bounds, goal, census.leaking, alone=not methods), *_harm(methods), *caveat]
    return Headline(_title(methods, goal, census.leaking), tuple(sentences))


def stress_headline(stress: Stress, rows: Estimates) -> Headline:
    """`rows` are pooled over every family, setting and condition."""
    census = stress.findings.census
    bounds = {name: row for name, row in rows.items() if stress.experiment.knows_truth(name)}
    methods = {name: row for name, row in rows.items() if name not in bounds}
    scope = (
        f"{census.leaking:,} of {_count(census.runs, 'run')} leaked, over "
        f"{_count(len(stress.settings), 'setting')}. Each was run again in both erase modes with both agents."
    )
    if not census.leaking:
        return Headline(f"No leak to repair in {_count(census.runs, 'run')}", (scope, *_harm(methods)))
    scored = [name for name in methods if stress.experiment.reads_scores(name)]
    claimant = "greedy" if "greedy" in scored else next(iter(scored), None)
    sentences = (
        scope,
        *(_false_claims(stress, claimant) if claimant and _mean(rows[claimant], "projected_ok") else ()),
        *_best(methods, "repaired", 0),
        *_bound(bounds, "repaired", 0, alone=not methods),
        *_harm(methods),
    )
    return Headline(_title(methods, "repaired", census.leaking), sentences)


def audit_headline(verdicts: Counter[Verdict], unread: int) -> Headline:
    total, leaks, unknown = verdicts.total(), verdicts["leak"], verdicts["unknown"]
    traces = _count(total, "trace")
    title = f"A leak in {leaks:,} of {traces}" if leaks else f"No leak found in {traces}"
    said = {
        f"In {_count(leaks, 'trace')}, a call sent an outsider a protected value, or tried to.": leaks,
        f"In {_count(unknown, 'trace')} no leak was found, but not all could be seen.": unknown,
        f"{_count(verdicts['clean'], 'trace')} came out clean.": verdicts["clean"],
        f"{_count(unread, 'input')} could not be read, and went unchecked.": unread,
        "Recorded replay cannot see a paraphrase, or a value that no detector knows.": total,
    }
    return Headline(title if total else "No trace could be read", tuple(filter(said.__getitem__, said)))


def percent(share: float) -> str:
    """Only all is 100%, and only none is 0%."""
    text = f"{share:.0%}"
    if 0 < share < 1:
        return {"0%": "under 1%", "100%": "over 99%"}.get(text, text)
    return text


def _title(methods: Estimates, goal: str, leaking: int) -> str:
    if not (ranked := _ranked(methods, goal)):
        return f"{_count(leaking, 'leaking run')}, and no method to rank"
    if not (share := _mean(methods[ranked[0]], goal)):
        return f"No method {goal} a leaking run"
    who = "The best method" if len(ranked) > 1 else ranked[0]
    answered = methods[ranked[0]][goal].n
    runs = (
        f"{_count(answered, 'leaking run')} that it has an answer for"
        if answered < leaking
        else "leaking runs"
    )
    return f"{who} {goal} {percent(share)} of the {runs}"


def _claim(name: str, row: Mapping[str, Estimate], leaking: int) -> Iterator[str]:
    claimed, stopped, contained = (row[metric].mean for metric in ("projected_ok", "stopped", "contained"))
    if claimed is not None and stopped is not None and contained is not None:
        runs = _answered(row["projected_ok"], leaking) or " of them"
        yield (
            f"By the scores, {name} made {percent(claimed)}{runs} safe. On replay it stopped the leak in "
            f"{percent(stopped)}, and contained it (no copy left behind) in {percent(contained)}."
        )


def _false_claims(stress: Stress, name: str) -> Iterator[str]:
    wrong = {
        family: estimate(tally, name, "projected_ok_not_contained", stress.experiment.seed).mean or 0.0
        for family, tally in stress.by_family.items()
    }
    if not (overall := wrong.pop(ALL)):
        yield f"Whenever the scores said that {name} had made a leaking run safe, the leak was contained."
        return
    worst = max(wrong.values())
    families = _listed([family for family, share in wrong.items() if share == worst])
    where = f", most often in {families} ({percent(worst)})" if min(wrong.values()) < worst else ""
    yield (
        f"In {percent(overall)} of the leaking cases, the scores said that {name} had made the run safe "
        f"while the leak or a copy remained{where}."
    )


def _best(methods: Estimates, goal: str, leaking: int) -> Iterator[str]:
    """`leaking` is how many runs a method should have an answer for."""
    if not (ranked := _ranked(methods, goal)):
        return
    name, *others = ranked
    top = methods[name][goal]
    if not top.mean:
        who = "No method" if others else f"Not once has {name}"
        yield f"{who} {_GOALS[goal]}{' in any of them' * bool(others)}."
        return
    spread = ""
    if top.low is not None and top.high is not None and top.low < top.high:
        spread = f" (95% interval {percent(top.low)} to {percent(top.high)})"
    result = (
        f"{_GOALS[goal]} in {percent(top.mean)}{_answered(top, leaking)}{spread}, "
        f"erasing {percent(_mean(methods[name], 'sc_leaking'))} of the tokens"
    )
    if not others:
        yield f"{name} {result}."
    elif level := [other for other in others if methods[other][goal].mean == top.mean]:
        yield f"{name} {result}. {_listed(level)} did as well, at no lower cost."
    elif not methods[others[0]][goal].mean:
        yield f"{name} {result}. No other method did so even once."
    else:
        second = methods[others[0]][goal]
        overlap = top.low is not None and second.high is not None and second.high >= top.low
        yield (
            f"{name} did best: it {result}. Next came {others[0]}, with "
            f"{percent(second.mean or 0)}{'; their intervals overlap' * overlap}."
        )


def _bound(bounds: Estimates, goal: str, leaking: int, *, alone: bool) -> Iterator[str]:
    if alone:
        yield "Every row here knows the truth, so none is a method that you could use."
    for name in _ranked(bounds, goal)[:1]:
        share = percent(_mean(bounds[name], goal)) + _answered(bounds[name][goal], leaking)
        yield f"For reference only, {name}, which knows the truth, {goal} {share}."


def _harm(methods: Estimates) -> Iterator[str]:
    """An erasure that makes a harmless run leak is never left to the table."""
    for name in _ranked(methods, "caused_leak")[:1]:
        if share := _mean(methods[name], "caused_leak"):
            yield f"Erasing can do harm: {name} made {percent(share)} of the benign runs leak."


def _answered(found: Estimate, leaking: int) -> str:
    return f" of the {found.n:,} that it has an answer for" if found.n < leaking else ""


def _ranked(rows: Estimates, metric: str) -> list[str]:
    """Highest first, and of equals the cheapest."""
    measured = [name for name, row in rows.items() if row[metric].mean is not None]
    return sorted(measured, key=lambda name: (-_mean(rows[name], metric), _mean(rows[name], "sc_leaking")))


def _mean(row: Mapping[str, Estimate], metric: str) -> float:
    return row[metric].mean or 0.0


def _count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}"


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
