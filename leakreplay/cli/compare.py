"""`python -m attribution compare`."""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from attribution.report.folder import ReportNotices
from leakreplay.cli import frame, options
from leakreplay.cli.experiment_options import ReportOption, StrategyOption, print_lines
from leakreplay.cli.judging import opened_judge, refuse_without_judge
from leakreplay.cli.pipes import outlasting_the_reader
from sandbox.errors import InputError
from sandbox.llm.access import CONCURRENCY, MAX_TURNS, SAMPLES, TIMEOUT, Access, default_cache
from sandbox.outcome import MAX_CALLS, Agent, Erase

if TYPE_CHECKING:
    from sandbox.world import UserAgent


def compare(
    file: Annotated[
        Path | None,
        Argument(metavar="FILE", help="Traces: a file, a folder or -. Without it, 180 are generated."),
    ] = None,
    estimator: Annotated[
        str | None,
        Option(
            metavar="NAME", help="What scores the steps: rules (default), noisy, llm, or module:function."
        ),
    ] = None,
    noise: Annotated[
        float | None, Option(metavar="X", help="How much the noisy estimator blurs the labels. Default: 0.2.")
    ] = None,
    scores: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Scores in place of an estimator. Once for each repeat."),
    ] = None,
    strategy: StrategyOption = None,
    repairs: Annotated[
        list[str] | None,
        Option(metavar="NAME=FILE", help="Add a row from a file of steps to erase. Repeatable."),
    ] = None,
    repeats: Annotated[
        int | None, Option(metavar="N", help="Default: 3, or the number of score files.")
    ] = None,
    tau: Annotated[float, Option(metavar="X", help="The risk at which a strategy acts.")] = 0.75,
    theta: Annotated[float, Option(metavar="X", help="The projected risk that it aims for.")] = 0.25,
    seed: Annotated[int, Option(metavar="N", help="For generation, random orders and the bootstrap.")] = 0,
    erase: Annotated[
        Erase | None,
        Option(
            help="Run one erase mode: drop, mask what the detectors find, or redact, an ideal eraser. "
            "With neither this nor --agent, the three standard conditions are run."
        ),
    ] = None,
    agent: Annotated[
        str | None,
        Option(metavar="NAME", help="Run one agent: adaptive, fixed, persistent, llm, or module:function."),
    ] = None,
    guard: options.GuardsOption = None,
    tools: options.ToolsOption = None,
    max_calls: options.MaxCallsOption = MAX_CALLS,
    baseline: Annotated[
        str | None,
        Option(metavar="NAME", help="The row from which differences.csv is taken. Default: greedy."),
    ] = None,
    model: options.ModelsOption = None,
    base_url: options.BaseUrlOption = None,
    prompt: Annotated[
        Path | None, Option(metavar="FILE", help="A Jinja template in place of the llm estimator's prompt.")
    ] = None,
    judge: options.JudgeOption = None,
    judge_model: options.JudgeModelOption = None,
    judge_prompt: options.JudgePromptOption = None,
    context: options.ContextOption = None,
    send_secrets: options.SendSecretsOption = False,
    samples: options.SamplesOption = SAMPLES,
    max_turns: options.MaxTurnsOption = MAX_TURNS,
    temperature: options.TemperatureOption = None,
    max_tokens: options.MaxTokensOption = None,
    reasoning_effort: options.ReasoningEffortOption = None,
    concurrency: options.ConcurrencyOption = CONCURRENCY,
    timeout: options.TimeoutOption = TIMEOUT,
    max_requests: options.MaxRequestsOption = None,
    cache: options.CacheOption = True,
    internal: options.InternalOption = None,
    policy: options.PolicyOption = None,
    secret_env: options.SecretEnvOption = None,
    secrets_file: options.SecretsFileOption = None,
    reveal: options.RevealOption = False,
    out: Annotated[Path, Option(metavar="DIR", help="Where the tables and the report go.")] = Path("results"),
    force: options.ForceOption = False,
    report: ReportOption = True,
    workers: options.WorkersOption = None,
    scheduler: options.SchedulerOption = None,
    full: Annotated[bool, Option("--full", help="Print every metric in every condition.")] = False,
    json: options.JsonOption = False,
) -> None:
    """Compare strategies: what each claims, and what really leaks."""
    from attribution import api
    from attribution.report import notes
    from attribution.report.viewer import policy_flags
    from leakreplay.cli.compare_output import comparison_lines
    from leakreplay.cli.text_table import TextLine
    from sandbox.parallel.workers import Workers
    from sandbox.protection import Protection

    notices, models = ReportNotices(out, wanted=report), None
    refuse_without_judge(judge, judge_model=judge_model, judge_prompt=judge_prompt)
    if judge and not judge_model and len(set(model or ())) > 1:
        raise InputError("--judge llm: several models need one judge. Name it with --judge-model.")
    access = Access(
        base_url=base_url,
        concurrency=concurrency,
        timeout=timeout,
        max_requests=max_requests,
        cache=default_cache() if cache else None,
        temperature=temperature,
        max_tokens=max_tokens,
        reasoning_effort=reasoning_effort,
    )
    # Of the flags that the judge shares, those that nothing else here reads are its alone.
    only_judge = judge and "llm" not in (estimator, agent)
    own_context = None if judge and estimator != "llm" else context
    if prompt or send_secrets or own_context is not None or ((model or base_url) and not only_judge):
        from attribution.models import Models

        models = Models(model or (), access, prompt, own_context, send_secrets, samples, max_turns)
    # What a user's own function prints must not end up among the JSON lines.
    with (
        outlasting_the_reader(),
        opened_judge(
            judge, access, judge_model or next(iter(model or ()), None), judge_prompt, context
        ) as model_judge,
        redirect_stdout(sys.stderr),
        frame.progress_bar("Comparing") as advance,
    ):
        comparison = api.compare(
            file,
            strategies=strategy or None,
            estimator=estimator,
            noise=noise,
            scores=scores or (),
            repairs=_named_files(repairs or ()),
            repeats=repeats,
            tau=tau,
            theta=theta,
            seed=seed,
            erase=erase,
            agent=_agent(agent, max_calls, timeout),
            guard=guard,
            tools=tools,
            samples=samples,
            baseline=baseline,
            models=models,
            judge=model_judge,
            protection=Protection.load(
                internal=internal,
                policy_file=policy,
                secret_env=secret_env,
                secrets_file=secrets_file,
                reveal=reveal,
            ),
            out=out,
            report=report,
            workers=Workers(workers, scheduler),
            replay_flags=policy_flags(internal, policy, secret_env, secrets_file),
            progress=advance,
            warn=frame.warn,
            force=force,
        )
    warnings = notes.for_runs_without_domain(frame.NO_INTERNAL_DOMAIN, comparison.census)
    if json:
        for sentence in (*warnings, *notes.preamble(comparison), *notes.shortfalls(comparison)):
            frame.note(sentence)
        for row in comparison.rows():
            frame.print_json(row)
        for notice in notices:
            frame.note(notice)
    else:
        lines = comparison_lines(comparison, out, frame.console().width, full=full)
        print_lines([*(TextLine(warning, "warning") for warning in warnings), *lines], notices)
    for sentence in notes.model_use(comparison):
        frame.note(sentence)


def _agent(name: str | None, max_calls: int, timeout: float) -> "str | UserAgent | None":
    """The agent that the flag names. A user's own gets the limits of the other flags."""
    if name is None or name in tuple(Agent):
        return name
    from sandbox.world import load_agent

    agent = load_agent(name)
    return agent if isinstance(agent, Agent) else replace(agent, max_calls=max_calls, timeout=timeout)


def _named_files(pairs: Sequence[str]) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for pair in pairs:
        name, _, path = pair.partition("=")
        if not name.strip() or not path:
            raise InputError(f'--repairs: "{pair}" is not NAME=FILE. Write, for example, mine=repairs.jsonl.')
        if name in files:
            raise InputError(f'--repairs: two files are called "{name}". Give each a name of its own.')
        files[name] = Path(path).expanduser()
    return files
