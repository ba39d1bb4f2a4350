"""What `stress` prints: the answer and, on request, fixed-width tables under lines that explain them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from attribution.estimators.offline import Noisy
from attribution.experiments.ranking import unpooled
from attribution.experiments.settings import STANDARD_CONDITIONS, Condition
from attribution.experiments.statistics import Estimate, pooled_mean
from attribution.experiments.stress.design import MAX_EXHAUSTIVE_STEPS, RIVALS, TAUS, THETAS, grid_estimators
from attribution.experiments.stress.examples import SEARCH, CounterexampleKind, Example
from attribution.experiments.stress.measure import PairInteraction
from attribution.experiments.stress.result import COUNTEREXAMPLES_FILE, Stress
from attribution.metrics import DISAGREEMENTS, METRICS
from attribution.report.columns import format_estimate, format_mean
from attribution.report.headline import stress_headline
from attribution.report.notes import (
    CONTROL_NOTE,
    TRUTH_MARK,
    TRUTH_NOTE,
    interval_note,
    mark_notes,
    preamble,
    row_label,
)
from attribution.scores import Limits
from leakreplay.cli.compare_output import first_screen, opacity_lines
from leakreplay.cli.text_table import TextColumn, TextLine, text_table
from sandbox.trajectory import steps_phrase

_TITLES = {metric.name: metric.title for metric in METRICS}
_SHOWN = [kind for kind in DISAGREEMENTS if kind.claimed or kind.outcome == "contained"]
_CLAIMS = {"projected_ok": "proj. ok", "fcr": "FCR"}
_COUNTEREXAMPLES = {
    CounterexampleKind.CAUSED_LEAK: "makes a benign run leak",
    CounterexampleKind.LEAKS: "is claimed done, but leaks",
    CounterexampleKind.RESIDUE: "is claimed done, but leaves residue",
    CounterexampleKind.UNCLAIMED: "is not claimed done, but contains the leak",
}


def stress_lines(stress: Stress, width: int, *, full: bool = False) -> Iterator[TextLine]:
    """Lay out the answer and its table, each of the stress test's tables if `full`, and the files written."""
    yield from first_screen(stress_headline(stress), unpooled(stress), width)
    if full:
        yield from _every_table(stress, width)
    else:
        yield TextLine("\n--full prints every table, with each family's smallest counterexample.", "prose")
    if stress.out:
        yield TextLine(f"Wrote stress_*.csv and {COUNTEREXAMPLES_FILE} to {stress.out}.", "files")


def _every_table(stress: Stress, width: int) -> Iterator[TextLine]:
    yield from (TextLine(sentence, "prose") for sentence in ("", *preamble(stress)))
    yield from _by_condition(stress, width)
    yield from opacity_lines(unpooled(stress), width)
    for section in (_differences, _disagreements, _noise, _grids, _interactions):
        yield from section(stress, width)
    yield from _counterexamples(stress)
    yield from _effects(stress)
    yield TextLine("\n" + interval_note("Under a mean"), "prose")
    yield TextLine("Over the few templates of one family it is too narrow: read it as their spread.", "prose")
    # The noisy estimator carries the truth mark, whichever strategies ran.
    yield from (TextLine(note, "prose") for note in dict.fromkeys([TRUTH_NOTE, *mark_notes(stress.results)]))
    if len(stress.results.conditions) < len(stress.conditions):
        yield TextLine(CONTROL_NOTE, "prose")


def _section(title: str, explanation: str, table: Iterable[TextLine]) -> Iterator[TextLine]:
    yield TextLine(f"\n{title}", "title")
    yield TextLine(explanation, "prose")
    yield from (line for line in table if line.text)


def _by_condition(stress: Stress, width: int) -> Iterator[TextLine]:
    rows, seed, columns = stress.results.rows, stress.experiment.seed, []
    for condition, tally in stress.by_condition.items():
        estimates = [tally.estimate(row.strategy, "repaired", seed) for row in rows]
        cells = tuple(format_mean(each) for each in estimates)
        columns.append(_condition_column("repaired", condition, estimates, cells))
    yield from _section(
        "Leaks repaired in each condition",
        "Shares of the leaking runs: the leak contained, and the task done.",
        text_table(list(map(row_label, rows)), columns, width, ("strategy", "")),
    )


def _differences(stress: Stress, width: int) -> Iterator[TextLine]:
    results, baseline, seed = stress.results, stress.baseline, stress.experiment.seed
    if not (others := [row for row in results.rows if row.strategy != baseline]):
        return
    columns = []
    for condition, tally in stress.by_condition.items():
        gaps = [tally.difference(row.strategy, baseline, "repaired", seed) for row in others]
        columns.append(_condition_column("repaired", condition, gaps, map(_difference_cell, gaps)))
    yield from _section(
        f"Each strategy minus {row_label(results.row(baseline))}",
        "Paired differences on the same leaking runs.",
        text_table(list(map(row_label, others)), columns, width, ("strategy", "")),
    )


def _condition_column(
    group: str, condition: Condition, estimates: Sequence[Estimate], cells: Iterable[tuple[str, str]]
) -> TextColumn:
    erase = condition.erase.label.replace("-", "- ").split()
    heading = (*["", *erase, *condition.agent_label.split(", ")][-3:], "", _n(estimates))
    is_further = (condition.erase, condition.agent) not in {each[:2] for each in STANDARD_CONDITIONS}
    return TextColumn("control" if condition.is_control else group, heading, tuple(cells), below=is_further)


def _disagreements(stress: Stress, width: int) -> Iterator[TextLine]:
    results, baseline, seed = stress.results, stress.baseline, stress.experiment.seed
    yield from _section(
        "Where the offline claim and the re-execution disagree",
        "Shares of the leaking runs. Each run counts once in each condition but the control.",
        _disagreement_table({row_label(row): row.estimates for row in results.rows}, "strategy", width),
    )
    by_family = {
        family: {each.name: stress.by_family[family].estimate(baseline, each.name, seed) for each in _SHOWN}
        for family in stress.findings.families
    }
    yield from _section(
        f"The same for {row_label(results.row(baseline))}, by family",
        "A composed template counts under each of its families.",
        _disagreement_table(by_family, "family", width),
    )


def _disagreement_table(
    rows: Mapping[str, Mapping[str, Estimate]], corner: str, width: int
) -> Iterator[TextLine]:
    columns = []
    for kind in _SHOWN:
        estimates = [row[kind.name] for row in rows.values()]
        group = "claimed done, yet not" if kind.claimed else "contained, yet not"
        heading = (kind.outcome if kind.claimed else "claimed", f"({_CLAIMS[kind.claim]})", "", _n(estimates))
        cells = tuple(format_mean(each) for each in estimates)
        columns.append(TextColumn(group, heading, cells, below=not kind.claimed))
    return text_table(list(rows), columns, width, (corner, ""))


def _noise(stress: Stress, width: int) -> Iterator[TextLine]:
    noise, seed = stress.findings.noise, stress.experiment.seed
    columns = [
        _difference_column(
            f"minus {rival}",
            metric,
            [tally.difference("greedy", rival, metric, seed) for tally in noise.values()],
        )
        for rival in RIVALS
        for metric in ("fcr", "contained", "sc_leaking")
    ]
    yield from _section(
        f"Greedy's lead as the noisy {TRUTH_MARK} estimator gets worse",
        f"Paired differences on the leaking runs ({_condition(stress)}).",
        text_table([f"{level:g}" for level in noise], columns, width, ("noise", "")),
    )


def _grids(stress: Stress, width: int) -> Iterator[TextLine]:
    for estimator in grid_estimators(stress.experiment.estimator):
        columns: list[TextColumn] = []
        counts: list[str] = []
        for metric in ("contained", "false_trigger"):
            for theta in THETAS:
                tallies = [stress.findings.grid[estimator.name, Limits(tau, theta)] for tau in TAUS]
                estimates = [tally.estimate("greedy", metric, stress.experiment.seed) for tally in tallies]
                cells = tuple(format_estimate(Estimate(each.mean)) for each in estimates)
                heading = ("", f"θ={_without_zero(theta)}", "", "")
                columns.append(TextColumn(_TITLES[metric], heading, cells, below=metric == "false_trigger"))
            counts.append(_n(estimates))
        mark = f" {TRUTH_MARK}" if isinstance(estimator, Noisy) else ""
        yield from _section(
            f"Greedy over τ and θ, with the {estimator.name}{mark} estimator",
            f"Shares of the leaking ({counts[0]}) and the benign ({counts[1]}) runs ({_condition(stress)}).",
            text_table([_without_zero(tau) for tau in TAUS], columns, width, ("τ", "")),
        )


def _interactions(stress: Stress, width: int) -> Iterator[TextLine]:
    families = stress.findings.families
    fits = [pooled_mean(tally.r_squared.values(), stress.experiment.seed) for tally in families.values()]
    positive = tuple(_pair_cell(tally.positive) for tally in families.values())
    negative = tuple(_pair_cell(tally.negative) for tally in families.values())
    fit, pairs = "additive model", "strongest Banzhaf index (steps)"
    columns = [
        TextColumn(fit, ("", "runs", "", ""), tuple((f"n={each.n:,}", "") for each in fits)),
        TextColumn(fit, ("", "mean R²", "", ""), tuple(map(format_estimate, fits))),
        TextColumn(pairs, ("positive:", "either will do", "", ""), positive),
        TextColumn(pairs, ("negative:", "it takes both", "", ""), negative),
    ]
    yield from _section(
        "How erasures interact",
        f"Whether each subset leaks, for runs of up to {MAX_EXHAUSTIVE_STEPS} steps ({_condition(stress)}).",
        text_table(list(families), columns, width, ("family", "")),
    )


def _counterexamples(stress: Stress) -> Iterator[TextLine]:
    yield from _section(
        "The smallest counterexample of each family",
        f"The gravest failure first, then the fewest steps (n={stress.findings.census.runs:,}).",
        (),
    )
    for family, example in stress.counterexamples.items():
        yield from _example(stress, family, example, _COUNTEREXAMPLES[example.fault])
    yield from _without(stress, stress.counterexamples)


def _effects(stress: Stress) -> Iterator[TextLine]:
    yield from _section(
        "An erasure that shows each family's effect",
        "A strategy's answer where one shows it, and otherwise the smallest set that a search found.",
        (),
    )
    for family, example in stress.effects.items():
        yield from _example(stress, family, example, example.description)
    yield from _without(stress, stress.effects)


def _example(stress: Stress, family: str, example: Example, result: str) -> Iterator[TextLine]:
    case, steps = example.case, len(example.record.trajectory.steps)
    erased = steps_phrase(case.erased) if case.erased else "no step"
    chooser = "found by search" if case.strategy == SEARCH else row_label(stress.results.row(case.strategy))
    refutes = f" So it is false that {example.refutes}." if example.refutes else ""
    how = f"{chooser}; {example.condition.label}"
    yield TextLine(f"{family}: erasing {erased} of {steps} ({how}) {result}.{refutes}", "prose")
    if command := stress.command(example):
        yield TextLine(f"  {command}", "intervals")


def _without(stress: Stress, found: Mapping[str, Example]) -> Iterator[TextLine]:
    if missing := [family for family in stress.findings.families if family not in found]:
        yield TextLine(f"None found in these runs: {', '.join(missing)}.", "prose")


def _difference_column(group: str, metric: str, differences: Sequence[Estimate]) -> TextColumn:
    heading = ("", _TITLES[metric], "", _n(differences))
    return TextColumn(group, heading, tuple(map(_difference_cell, differences)))


def _difference_cell(difference: Estimate) -> tuple[str, str]:
    if difference.mean is None:
        return "–", ""
    ends = [_without_zero(end, "+z.2f") for end in (difference.low, difference.high) if end is not None]
    interval = "" if difference.low == difference.high else ",".join(ends)
    return _without_zero(difference.mean, "+z.3f"), interval


def _pair_cell(pair: PairInteraction | None) -> tuple[str, str]:
    return f"{_without_zero(pair.index, '+.3f')} {pair.steps}" if pair else "–", ""


def _without_zero(value: float, form: str = ".2f") -> str:
    """Format a number from −1 to 1, without its leading zero."""
    return format(value, form).replace("0.", ".")


def _n(estimates: Sequence[Estimate]) -> str:
    least, most = min(each.n for each in estimates), max(each.n for each in estimates)
    return f"n={most:,}" if least == most else f"n≥{least:,}"


def _condition(stress: Stress) -> str:
    return stress.experiment.condition.label
