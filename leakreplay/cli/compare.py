"""The `compare` command."""

import sys
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from attribution.report.folder import ReportNotices
from leakreplay.cli import frame
from leakreplay.cli.options import (
    AgentFlags,
    EstimatorFlags,
    JudgeFlags,
    ModelFlags,
    PolicyFlags,
    ReplayFlags,
    ResultsFlags,
    StrategyFlags,
    WorkerFlags,
)
from leakreplay.cli.pipes import deferring_broken_pipe
from sandbox.errors import InputError

if TYPE_CHECKING:
    from attribution.experiments.comparison import Comparison
    from attribution.models import Models


@dataclass(frozen=True)
class _ComparisonFlags(ResultsFlags):
    all_cases: Annotated[
        bool | None,
        Option(
            "--all-cases/--no-all-cases",
            help="Write all_cases.csv, with every condition. It is on by default, except for shards.",
        ),
    ] = None


def compare(
    file: Annotated[
        Path | None,
        Argument(metavar="FILE", help="Traces: a file, a folder or -. Without it, 180 are generated."),
    ] = None,
    *,
    strategies: StrategyFlags,
    scoring: EstimatorFlags,
    replay: ReplayFlags,
    policy: PolicyFlags,
    output: _ComparisonFlags,
    workers: WorkerFlags,
    agents: AgentFlags,
    judging: JudgeFlags,
    model: ModelFlags,
) -> None:
    """Compare strategies: what each claims, and what really leaks.

    It runs the four standard conditions and the control, unless --erase or --agent chooses one.
    """
    from attribution import api

    if judging.judge and not judging.judge_model and len(set(model.model or ())) > 1:
        raise InputError("--judge llm: several models need one judge. Name it with --judge-model.")
    notices = ReportNotices(output.out, wanted=output.report)
    # What a user's own function prints must not end up among the JSON lines.
    with (
        deferring_broken_pipe(),
        judging.open(model) as judge,
        redirect_stdout(sys.stderr),
        frame.progress_bar("Comparing") as advance,
    ):
        comparison = api.compare(
            file,
            strategies=strategies.strategy or None,
            repairs=strategies.repair_files(),
            baseline=strategies.baseline,
            tau=strategies.tau,
            theta=strategies.theta,
            repeats=strategies.repeats,
            seed=strategies.seed,
            estimator=scoring.estimator,
            noise=scoring.noise,
            scores=scoring.scores or (),
            erase=replay.erase,
            agent=None if replay.agent is None else agents.load(replay.agent, model.timeout),
            seal=replay.seal,
            guard=replay.guard,
            tools=agents.tools,
            samples=agents.samples,
            models=_models(model, scoring, replay, agents, judged=judge is not None),
            judge=judge,
            protection=policy.protection(),
            replay_flags=policy.words(),
            out=output.out,
            report=output.report,
            all_cases=output.all_cases,
            force=output.force,
            workers=workers.pool(),
            progress=advance,
            warn=frame.warn,
        )
    _print(comparison, output, notices)


def _models(
    model: ModelFlags, scoring: EstimatorFlags, replay: ReplayFlags, agents: AgentFlags, *, judged: bool
) -> "Models | None":
    """Gather the model flags that are not just the judge's. The library refuses them if nothing uses them."""
    only_judge = judged and "llm" not in (scoring.estimator, replay.agent)
    context = None if judged and scoring.estimator != "llm" else model.context
    names_a_model = (model.model or model.base_url) and not only_judge
    if not (names_a_model or scoring.prompt or model.send_secrets or context is not None):
        return None
    from attribution.models import Models

    return Models(
        model.model or (),
        model.access(),
        scoring.prompt,
        context,
        model.send_secrets,
        agents.samples,
        agents.max_turns,
    )


def _print(comparison: "Comparison", output: ResultsFlags, notices: ReportNotices) -> None:
    from attribution.report import notes
    from leakreplay.cli.compare_output import comparison_lines
    from leakreplay.cli.text_table import TextLine, print_lines

    warnings = notes.for_runs_without_domain(frame.NO_INTERNAL_DOMAIN, comparison.census)
    if output.json:
        first = notes.no_leak_to_repair(comparison.results)
        for sentence in (*first, *warnings, *notes.preamble(comparison), *notes.shortfalls(comparison)):
            frame.note(sentence)
        for row in comparison.rows():
            frame.print_json(row)
        for notice in notices:
            frame.note(notice)
    else:
        lines = comparison_lines(comparison, output.out, frame.console().width, full=output.full)
        print_lines([*(TextLine(warning, "warning") for warning in warnings), *lines], notices)
    for sentence in notes.model_use(comparison):
        frame.note(sentence)
