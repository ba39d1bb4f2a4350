"""The stress test as a few fixed-width tables, each under a line that explains it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from attribution.estimators import Noisy
from attribution.experiments.statistics import Estimate, estimate, lead, pooled
from attribution.experiments.stress import Stress
from attribution.experiments.stress.counterexamples import Fault
from attribution.experiments.stress.design import GRID_ESTIMATORS, RIVALS, SHORT, TAUS, THETAS
from attribution.experiments.stress.disagreement import DISAGREEMENTS
from attribution.experiments.stress.findings import Extreme
from attribution.experiments.stress.result import ALL
from attribution.experiments.tally import Tally
from attribution.metrics import METRICS
from attribution.report.notes import TRUTH_MARK, TRUTH_NOTE, row_name
from attribution.report.terminal import Column, Line, cell, layout
from attribution.scores import Limits

_TITLES = {metric.name: metric.title for metric in METRICS}
_CLAIMS = {"projected_ok": "proj. ok", "fcr": "FCR"}
_FAULTS = {
    Fault.CAUSED_LEAK: "makes a benign run leak",
    Fault.LEAKS: "is claimed done ({}), but leaks",
    Fault.RESIDUE: "is claimed done ({}), but leaves residue",
    Fault.UNCLAIMED: "is not claimed done ({}), but contains the leak: the other direction",
}


def preamble(stress: Stress) -> Iterator[str]:
    census, experiment = stress.findings.census, stress.experiment
    yield (
        f"Runs: {census.runs:,} ({census.leaking:,} leaking), from {len(census.templates):,} templates "
        f"in {len(stress.settings)} settings."
    )
    yield "Replay: world, under 4 conditions (drop or redact; adaptive or fixed agent)."
    yield (
        f"Estimator: {experiment.estimator.name}. τ = {experiment.limits.tau:g}, "
        f"θ = {experiment.limits.theta:g}. Seed: {experiment.seed}. Repeats: {experiment.repeats}."
    )


def report(stress: Stress, width: int) -> Iterator[Line]:
    yield from (Line(sentence, "prose") for sentence in preamble(stress))
    for section in (_disagreements, _differences, _noise, _grids, _interactions):
        yield from section(stress, width)
    yield from _counterexamples(stress)
    yield Line("\nUnder a mean, where it has width: a 95% bootstrap interval over templates.", "prose")
    yield Line("Over the few templates of one family it is too narrow: read it as their spread.", "prose")
    yield Line(TRUTH_NOTE, "prose")


def _section(title: str, explanation: str, table: Iterable[Line]) -> Iterator[Line]:
    yield Line(f"\n{title}", "title")
    yield Line(explanation, "prose")
    yield from (line for line in table if line.text)


def _disagreements(stress: Stress, width: int) -> Iterator[Line]:
    experiment, families = stress.experiment, stress.by_family
    rows = {row_name(experiment, name): (families[ALL], name) for name in experiment.strategies}
    yield from _section(
        "Where the offline claim and the re-execution disagree",
        "Shares of the leaking runs. Each run counts once in each of the 4 conditions.",
        layout(list(rows), list(_disagreement_columns(rows, experiment.seed)), width, ("strategy", "")),
    )
    rows = {family: (tally, stress.baseline) for family, tally in families.items() if family != ALL}
    yield from _section(
        f"The same for {row_name(experiment, stress.baseline)}, by family",
        "A composed template counts under each of its families.",
        layout(list(rows), list(_disagreement_columns(rows, experiment.seed)), width, ("family", "")),
    )


def _disagreement_columns(rows: Mapping[str, tuple[Tally, str]], seed: int) -> Iterator[Column]:
    for each in DISAGREEMENTS:
        if each.claimed or each.outcome == "contained":
            found = [estimate(tally, strategy, each.name, seed) for tally, strategy in rows.values()]
            claim = _CLAIMS[each.claim]
            side = "claimed done, yet not" if each.claimed else "contained, yet not"
            heading = (each.outcome, f"({claim})") if each.claimed else ("claimed", f"({claim})")
            cells = tuple(cell(Estimate(one.mean, None, one.low, one.high)) for one in found)
            yield Column(side, (*heading, "", _n(found)), cells, below=not each.claimed)


def _differences(stress: Stress, width: int) -> Iterator[Line]:
    experiment, tally, baseline = stress.experiment, stress.by_family[ALL], stress.baseline
    if not (others := [name for name in experiment.strategies if name != baseline]):
        return
    columns = [
        _signed(
            "paired difference", metric, [lead(tally, s, baseline, metric, experiment.seed) for s in others]
        )
        for metric in ("stopped", "contained", "repaired", "sc_leaking")
    ]
    yield from _section(
        f"Each strategy minus {row_name(experiment, baseline)}",
        "On the same leaking runs, in all 4 conditions. For SC, lower is better.",
        layout([row_name(experiment, name) for name in others], columns, width, ("strategy", "")),
    )


def _noise(stress: Stress, width: int) -> Iterator[Line]:
    noise, seed = stress.findings.noise, stress.experiment.seed
    columns = [
        _signed(
            f"minus {rival}", metric, [lead(tally, "greedy", rival, metric, seed) for tally in noise.values()]
        )
        for rival in RIVALS
        for metric in ("fcr", "contained", "sc_leaking")
    ]
    yield from _section(
        f"Greedy's lead as the noisy {TRUTH_MARK} estimator gets worse",
        f"Paired differences on the leaking runs ({_condition(stress)}).",
        layout([f"{level:g}" for level in noise], columns, width, ("noise", "")),
    )


def _grids(stress: Stress, width: int) -> Iterator[Line]:
    for estimator in GRID_ESTIMATORS:
        columns: list[Column] = []
        counts: list[str] = []
        for metric in ("contained", "false_trigger"):
            for theta in THETAS:
                tallies = [stress.findings.grid[estimator.name, Limits(tau, theta)] for tau in TAUS]
                found = [estimate(tally, "greedy", metric, stress.experiment.seed) for tally in tallies]
                cells = tuple(cell(Estimate(one.mean)) for one in found)
                columns.append(
                    Column(_TITLES[metric], ("", f"θ={_short(theta)}", "", ""), cells, bool(counts))
                )
            counts.append(_n(found))
        mark = f" {TRUTH_MARK}" if isinstance(estimator, Noisy) else ""
        yield from _section(
            f"Greedy over τ and θ, with the {estimator.name}{mark} estimator",
            f"Shares of the leaking ({counts[0]}) and the benign ({counts[1]}) runs ({_condition(stress)}).",
            layout([_short(tau) for tau in TAUS], columns, width, ("τ", "")),
        )


def _interactions(stress: Stress, width: int) -> Iterator[Line]:
    families = stress.findings.families
    fits = [pooled(found.r_squared.values(), stress.experiment.seed) for found in families.values()]
    pairs = {
        ("positive:", "either will do"): [found.positive for found in families.values()],
        ("negative:", "it takes both"): [found.negative for found in families.values()],
    }
    columns = [
        Column("additive model", ("", "runs", "", ""), tuple((f"n={fit.n:,}", "") for fit in fits)),
        Column("additive model", ("", "mean R²", "", ""), tuple(map(cell, fits))),
        *(
            Column("strongest Banzhaf index (steps)", (*heading, "", ""), tuple(map(_pair, extremes)))
            for heading, extremes in pairs.items()
        ),
    ]
    yield from _section(
        "How erasures interact",
        f"Whether each subset leaks, for runs of up to {SHORT} steps ({_condition(stress)}).",
        layout(list(families), columns, width, ("family", "")),
    )


def _counterexamples(stress: Stress) -> Iterator[Line]:
    runs = stress.findings.census.runs
    yield from _section(
        "The smallest counterexample of each family", f"Fewest steps, then fewest erased (n={runs:,}).", ()
    )
    for family, found in stress.findings.families.items():
        if (example := found.counterexample) is None:
            yield Line(f"{family}: none found.", "prose")
            continue
        erased = ",".join(map(str, example.case.erased)) or "none"
        fault = _FAULTS[example.fault].format(", ".join(_TITLES[claim] for claim in example.wrong_claims))
        strategy, steps = row_name(stress.experiment, example.case.strategy), example.record.trajectory.steps
        yield Line(f"{family}: erasing {erased} of {len(steps)} steps ({strategy}) {fault}.", "prose")
        if command := stress.command(example):
            yield Line(f"  {command}", "intervals")


def _signed(side: str, metric: str, leads: Sequence[Estimate]) -> Column:
    def text(found: Estimate) -> tuple[str, str]:
        if found.mean is None:
            return "–", ""
        ends = [_short(end, "+z.2f") for end in (found.low, found.high) if end is not None]
        return _short(found.mean, "+z.3f"), "" if found.low == found.high else ",".join(ends)

    return Column(side, ("", _TITLES[metric], "", _n(leads)), tuple(map(text, leads)))


def _pair(extreme: Extreme | None) -> tuple[str, str]:
    if extreme is None:
        return "–", ""
    first, second = extreme.pair.steps
    return f"{_short(extreme.pair.index, '+.3f')} ({first}, {second})", ""


def _short(value: float, form: str = ".2f") -> str:
    """A number from −1 to 1, without its leading zero."""
    return format(value, form).replace("0.", ".")


def _n(estimates: Sequence[Estimate]) -> str:
    least, most = min(each.n for each in estimates), max(each.n for each in estimates)
    return f"n={most:,}" if least == most else f"n≥{least:,}"


def _condition(stress: Stress) -> str:
    return f"{stress.experiment.erase}, {stress.experiment.agent}"
