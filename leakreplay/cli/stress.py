"""`python -m attribution stress`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from typer import Option

from attribution.report.folder import ReportNotices
from leakreplay.cli import frame, options
from leakreplay.cli.experiment_options import ReportOption, StrategyOption, print_lines
from leakreplay.cli.pipes import outlasting_the_reader
from sandbox.llm.access import CONCURRENCY, TIMEOUT
from sandbox.outcome import SCRIPTED, Erase


def stress(
    n: Annotated[
        int | None,
        Option("--n", metavar="N", help="Records for each setting; fewer for long runs. Default: 18."),
    ] = None,
    strategy: StrategyOption = None,
    family: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only this family. Repeatable. Default: all nine.")
    ] = None,
    seed: Annotated[
        int, Option(metavar="N", help="For generation, noise, random orders and the bootstrap.")
    ] = 0,
    out: Annotated[Path, Option(metavar="DIR", help="Where the tables and the report go.")] = Path("results"),
    force: options.ForceOption = False,
    report: ReportOption = True,
    workers: options.WorkersOption = None,
    scheduler: options.SchedulerOption = None,
    estimator: Annotated[
        str | None,
        Option(
            metavar="NAME", help="What scores the steps: rules (default), noisy, llm, or module:function."
        ),
    ] = None,
    noise: Annotated[
        float | None, Option(metavar="X", help="How much the noisy estimator blurs the labels. Default: 0.2.")
    ] = None,
    erase: Annotated[
        Erase | None,
        Option(help="Run one condition, in this erase mode. With no --agent either, six are run."),
    ] = None,
    agent: Annotated[
        str | None, Option(metavar="NAME", help=f"Run one condition, with this agent: {', '.join(SCRIPTED)}.")
    ] = None,
    model: Annotated[str | None, Option(metavar="NAME", help="The model for the llm estimator.")] = None,
    base_url: options.BaseUrlOption = None,
    prompt: Annotated[
        Path | None, Option(metavar="FILE", help="A Jinja template in place of the llm estimator's prompt.")
    ] = None,
    context: Annotated[
        int | None, Option(metavar="TOKENS", help="Shorten the estimator's prompt to fit.")
    ] = None,
    temperature: options.TemperatureOption = None,
    max_tokens: options.MaxTokensOption = None,
    reasoning_effort: options.ReasoningEffortOption = None,
    concurrency: options.ConcurrencyOption = CONCURRENCY,
    timeout: options.TimeoutOption = TIMEOUT,
    max_requests: options.MaxRequestsOption = None,
    cache: options.CacheOption = True,
    json: options.JsonOption = False,
) -> None:
    """Find where adding up scores fails, over every family and dial."""
    from attribution import api
    from attribution.experiments.stress import DEFAULT_RECORDS, settings
    from attribution.report.notes import stress_preamble
    from leakreplay.cli.stress_output import stress_lines
    from sandbox.parallel.workers import Workers

    n = DEFAULT_RECORDS if n is None else n
    total = sum(setting.count for setting in settings(n, family or ()))
    notices, models = ReportNotices(out, wanted=report), None
    if model or base_url or prompt or context is not None:
        from attribution.models import Models
        from sandbox.llm import Access, default_cache

        folder = default_cache() if cache else None
        access = Access(
            base_url, concurrency, timeout, max_requests, folder, temperature, max_tokens, reasoning_effort
        )
        models = Models(model or (), access, prompt, context)
    # What a user's own function prints must not end up among the JSON lines.
    with (
        outlasting_the_reader(),
        redirect_stdout(sys.stderr),
        frame.progress_bar("Stressing", total) as advance,
    ):
        result = api.stress(
            n,
            strategies=strategy or None,
            families=family or (),
            seed=seed,
            out=out,
            report=report,
            workers=Workers(workers, scheduler),
            progress=advance,
            estimator=estimator,
            noise=noise,
            erase=erase,
            agent=agent,
            models=models,
            warn=frame.warn,
            force=force,
        )
    if json:
        for sentence in (*stress_preamble(result), *notices):
            frame.note(sentence)
        for row in result.rows("summary"):
            frame.print_json(row)
    else:
        print_lines(stress_lines(result, frame.console().width), notices)
