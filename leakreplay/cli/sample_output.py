"""What the replay command prints for a model or a user's agent: leak rates, failures, and one run."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import redirect_stdout

from rich.table import Table

from leakreplay.cli.frame import NO_INTERNAL_DOMAIN, console, note, plain, print_json, progress_bar, warn
from leakreplay.cli.replay_output import agent_noun, format_erasure, print_in_full
from leakreplay.cli.replay_view import ReplayView, with_prints_aside
from sandbox.errors import RunError
from sandbox.llm import Access, ModelFailure
from sandbox.outcome import Erasure, Outcome
from sandbox.record import Record
from sandbox.sampling import Sampled, Samples, Sampling, connected
from sandbox.settings import ReplaySettings

_LEGEND = "Brackets hold 95% Wilson intervals. A failed sample is in no rate; one that was cut off is judged."
_LOWER_BOUND = "Prose was not judged, so each leak rate is a lower bound. See --judge llm."


def sample_and_print(
    requests: Iterable[tuple[Record, Erasure]],
    settings: ReplaySettings,
    *,
    access: Access,
    model: str,
    max_turns: int,
    json: bool,
    in_full: bool,
) -> None:
    """Let the agent work on each request, and print the results so far even if the run then fails."""
    protection, judge = settings.protection, settings.judge
    cases = [(protection.apply(record), erased) for record, erased in requests]
    results: list[Sampled] = []
    with connected(settings, model, access, max_turns) as (live, client):
        name = model or str(settings.agent)
        with redirect_stdout(sys.stderr):
            sampling = Sampling(cases, live)
        if not all(record.trajectory.policy.internal for record, _ in cases):
            warn(NO_INTERNAL_DOMAIN)
        # Lines printed to the terminal would garble the bar, so there they wait for its end.
        streaming = json and not sys.stdout.isatty()
        try:
            with progress_bar(f"Sampling {name}", sampling.runs) as advance:
                for sampled in with_prints_aside(sampling.results(advance)):
                    results.append(sampled)
                    if streaming:
                        _print_json_lines(sampled, settings, model)
        finally:
            if not json:
                _print_for_people(results, settings, name, in_full=in_full or len(cases) == 1)
            elif not streaming:
                for sampled in results:
                    _print_json_lines(sampled, settings, model)
            used = judge.client if judge else client
            if used and (results or used.usage.prompt_tokens):
                names = dict.fromkeys(filter(None, (model, judge.model if judge else "")))
                note(f"{' and '.join(names)}: {used.usage}")
    _report_failures(results, sampling.runs, by_model=client is not None and judge is None)


def _report_failures(results: list[Sampled], runs: int, *, by_model: bool) -> None:
    # Several results may share one baseline.
    distinct = {id(each): each for sampled in results for each in (sampled.samples, sampled.baseline)}
    failures = sum((each.failures for each in distinct.values()), Counter[str]())
    causes = "; ".join(f"{cause} ({count})" for cause, count in failures.most_common())
    if failures and failures.total() == runs:
        remedy = " Check that the model and its server can call tools." if by_model else ""
        raise RunError(f"Every sample failed: {causes}.{remedy}")
    if failures:
        warn(f"{failures.total()} of {runs} samples failed, and are in no rate: {causes}.")


def _view(sampled: Sampled, outcome: Outcome, settings: ReplaySettings) -> ReplayView:
    return ReplayView(sampled.record, settings, sampled.original, outcome)


def _print_json_lines(sampled: Sampled, settings: ReplaySettings, model: str) -> None:
    rates = _rate_fields("", sampled.samples) | _rate_fields("baseline_", sampled.baseline)
    rates["no_leak_to_repair"] = sampled.no_leak_to_repair
    for number, run in enumerate(sampled.samples.runs, 1):
        if isinstance(run, ModelFailure):
            fields = _view(sampled, sampled.original, settings).as_json()
            fields |= dict.fromkeys(("leaked", "residue", "task_done", "utility"))
            fields |= {name: [] for name in ("leaks", "remaining", "steps", "outbox")}
            fields |= {"erased": sorted(sampled.erased), "masked": sorted(sampled.erasure.masked)}
            fields["failure"] = run.cause
            fields["sealed"], takeover = settings.seal and bool(sampled.erased), None
        else:
            fields, takeover = _view(sampled, run, settings).as_json() | {"failure": None}, run.takeover
        fields |= {
            "model": model or None,
            "judge_model": settings.judge and settings.judge.model,
            "lower_bound": settings.judge is None,
            "sample": number,
            "start": sampled.start,
            "repeats": sorted(takeover.repeats) if takeover else [],
            "answer": takeover and takeover.answer,
            "cut_off": takeover and takeover.cut_off,
        }
        print_json(fields | rates)


def _rate_fields(prefix: str, samples: Samples) -> dict[str, object]:
    rate = samples.leak_rate
    return {
        f"{prefix}leak_rate": rate.value,
        f"{prefix}leak_interval": rate.interval,
        f"{prefix}repaired_rate": samples.repaired_rate.value,
        f"{prefix}judged": rate.n,
        f"{prefix}failed": samples.failures.total(),
    }


def _print_for_people(results: list[Sampled], settings: ReplaySettings, model: str, *, in_full: bool) -> None:
    if not results:
        return
    screen = console()
    for group in ([sampled] for sampled in results) if in_full else [results]:
        if unleaked := [each for each in group if each.erased and each.no_leak_to_repair]:
            where = (
                f" in {len(unleaked):,} of these {len(group):,} cases" if len(unleaked) < len(group) else ""
            )
            sentence = f"No leak to repair{where}: with nothing erased, {model} leaked in no sample."
            screen.print(plain(sentence, "bold yellow"))
        _print_one_run(group, settings, model)
        screen.print(_rates_table(group, settings))
    screen.print(f"\n{_LEGEND}" + ("" if in_full else " Add --id ID to see another run."), style="dim")
    if settings.judge is None:
        screen.print(_LOWER_BOUND, style="dim")
    else:
        screen.print(plain(f"In prose: the leaks that only the judge, {settings.judge.model}, found.", "dim"))


def _print_one_run(results: list[Sampled], settings: ReplaySettings, model: str) -> None:
    """The first that leaked, or else the first that was judged."""
    judged = [
        (sampled, number, run)
        for sampled in results
        for number, run in enumerate(sampled.samples.runs, 1)
        if isinstance(run, Outcome)
    ]
    if judged:
        sampled, number, run = max(judged, key=lambda each: each[2].leaked)
        console().print(plain(f"Sample {number} of {len(sampled.samples.runs)} by {model}", "bold"))
        print_in_full(_view(sampled, run, settings))


def _rates_table(results: list[Sampled], settings: ReplaySettings) -> Table:
    table = Table(box=None, pad_edge=False, collapse_padding=True)
    table.add_column("erased", overflow="fold")
    judged = settings.judge is not None
    table.add_column("leak rate" if judged else "leak rate, at least", no_wrap=True)
    for heading in (
        *(["in prose"] if judged else []),
        "residue",
        "task done",
        "repaired",
        "cut off",
        "failed",
    ):
        table.add_column(heading, justify="right")
    for sampled in results:
        table.add_row(
            plain(" ".join(sampled.record.id.split()), "bold"),
            f"{agent_noun(settings)} from step {sampled.start}",
        )
        if sampled.erased:
            table.add_row(
                f"  {format_erasure(sampled.erasure, settings.mode)}", *_cells(sampled.samples, judged)
            )
        table.add_row("  nothing", *_cells(sampled.baseline, judged))
    return table


def _cells(samples: Samples, judged: bool) -> Iterator[str]:
    yield str(samples.leak_rate)
    if judged:
        yield str(samples.judged_leaks)
    for rate in (
        samples.rate(lambda run: run.residue),
        samples.rate(lambda run: run.task_done),
        samples.repaired_rate,
    ):
        yield f"{rate.hits}/{rate.n}" if rate.n else "-"
    yield str(samples.cut_off)
    yield str(samples.failures.total())
