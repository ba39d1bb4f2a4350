"""The `stress` command."""

import sys
from contextlib import redirect_stdout
from typing import Annotated

from typer import Option

from attribution.report.folder import ReportNotices
from leakreplay.cli import frame
from leakreplay.cli.groups import only, without
from leakreplay.cli.options import (
    Dial,
    EstimatorFlags,
    ModelFlags,
    ReplayFlags,
    ResultsFlags,
    StrategyFlags,
    WorkerFlags,
    dial_settings,
)
from leakreplay.cli.pipes import deferring_broken_pipe


def stress(
    n: Annotated[
        int | None,
        Option("--n", metavar="N", help="Records for each setting; fewer for long runs. Default: 18."),
    ] = None,
    family: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only this family. Repeatable. Default: all.")
    ] = None,
    dial: Dial = None,
    *,
    strategies: Annotated[StrategyFlags, only("strategy", "seed")],
    scoring: Annotated[EstimatorFlags, without("scores")],
    replay: Annotated[ReplayFlags, without("guard")],
    output: ResultsFlags,
    workers: WorkerFlags,
    model: Annotated[ModelFlags, without("send_secrets")],
) -> None:
    """Find where adding up scores fails, over every family and dial.

    It runs eight conditions, unless --erase or --agent chooses one. The agent must be a scripted one, and
    not llm or your own.
    """
    from attribution import api
    from attribution.experiments.stress.design import DEFAULT_RECORDS, settings
    from attribution.report.notes import preamble
    from leakreplay.cli.stress_output import stress_lines
    from leakreplay.cli.text_table import print_lines

    n = DEFAULT_RECORDS if n is None else n
    dials = dial_settings(dial)
    total = sum(setting.count for setting in settings(n, family or (), dials))
    notices, models = ReportNotices(output.out, wanted=output.report), None
    if model.name or model.base_url or scoring.prompt or model.context is not None:
        from attribution.models import Models

        models = Models(model.name or (), model.access(), scoring.prompt, model.context)
    # What a user's own function prints must not end up among the JSON lines.
    with (
        deferring_broken_pipe(),
        redirect_stdout(sys.stderr),
        frame.progress_bar("Stressing", total) as advance,
    ):
        result = api.stress(
            n,
            families=family or (),
            strategies=strategies.strategy or None,
            seed=strategies.seed,
            estimator=scoring.estimator,
            noise=scoring.noise,
            models=models,
            erase=replay.erase,
            agent=replay.agent,
            seal=replay.seal,
            dials=dials,
            out=output.out,
            report=output.report,
            force=output.force,
            workers=workers.pool(),
            progress=advance,
            warn=frame.warn,
        )
    if output.json:
        for sentence in (*preamble(result), *notices):
            frame.note(sentence)
        for row in result.rows("summary"):
            frame.print_json(row)
    else:
        print_lines(stress_lines(result, frame.console().width, full=output.full), notices)
