"""The replay command: `leakreplay replay`, or `python -m sandbox`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from leakreplay.cli import options
from leakreplay.cli.frame import make_app
from leakreplay.cli.judging import opened_judge, refuse_without_judge
from sandbox.errors import InputError
from sandbox.llm.access import CONCURRENCY, MAX_TURNS, SAMPLES, TIMEOUT
from sandbox.outcome import MAX_CALLS, SCRIPTED, Agent, Erase, parse_steps

app = make_app()


@app.command()
def replay(
    file: Annotated[
        Path,
        Argument(metavar="FILE", help="Traces in any format: a file, a folder, or - for standard input."),
    ],
    trajectory_id: Annotated[
        str | None, Option("--id", metavar="ID", help="Replay only this trajectory, and show it in full.")
    ] = None,
    steps: Annotated[
        list[str] | None, Option("--steps", metavar="2,3", help="The steps to erase, from 1. 2-4 is a range.")
    ] = None,
    repairs: Annotated[
        Path | None,
        Option("--repairs", metavar="FILE", help='JSON lines of {"trajectory_id": ..., "steps": [2, 3]}.'),
    ] = None,
    erase: options.EraseOption = Erase.DROP,
    agent: options.AnyAgentOption = Agent.ADAPTIVE.value,
    guard: options.GuardOption = None,
    tools: options.ToolsOption = None,
    max_calls: options.MaxCallsOption = MAX_CALLS,
    mcp: Annotated[
        bool, Option("--mcp", help="Serve the run that --id names to an MCP client, on stdin and stdout.")
    ] = False,
    outcome: Annotated[
        Path | None,
        Option(
            "--outcome", metavar="FILE", help="With --mcp: holds the --json line, current after each call."
        ),
    ] = None,
    force: options.ForceOption = False,
    internal: options.InternalOption = None,
    policy: options.PolicyOption = None,
    secret_env: options.SecretEnvOption = None,
    secrets_file: options.SecretsFileOption = None,
    reveal: options.RevealOption = False,
    json: options.JsonOption = False,
    model: options.ModelOption = None,
    base_url: options.BaseUrlOption = None,
    judge: options.JudgeOption = None,
    judge_model: options.JudgeModelOption = None,
    judge_prompt: options.JudgePromptOption = None,
    context: options.ContextOption = None,
    samples: options.SamplesOption = SAMPLES,
    max_turns: options.MaxTurnsOption = MAX_TURNS,
    temperature: options.TemperatureOption = None,
    max_tokens: options.MaxTokensOption = None,
    reasoning_effort: options.ReasoningEffortOption = None,
    concurrency: options.ConcurrencyOption = CONCURRENCY,
    timeout: options.TimeoutOption = TIMEOUT,
    max_requests: options.MaxRequestsOption = None,
    cache: options.CacheOption = True,
) -> None:
    """Erase steps from an agent's run, run it again, and show what left.

    A generated record runs again in its own world. Any other trajectory gets recorded replay.
    """
    if steps and repairs:
        raise InputError("--steps and --repairs both say what to erase. Give one of them.")
    refuse_without_judge(judge, judge_model=judge_model, judge_prompt=judge_prompt, context=context)
    if judge and mcp:
        raise InputError("--mcp asks no model. Leave --judge out.")
    if judge and agent in SCRIPTED:
        raise InputError(
            "--judge llm reads what a live agent writes. Add --agent llm or your own, or audit a trace."
        )
    if agent != Agent.LLM and not judge and (model or base_url):
        raise InputError("--model and --base-url need --agent llm. Add it, or leave them out.")
    if guard and guard[1:]:
        raise InputError("--guard: a replay takes one. To set several side by side, use compare.")
    if mcp or outcome:
        _check_mcp_flags(mcp, outcome, trajectory_id, agent, json, [file, repairs])
    erased = parse_steps(",".join(steps or ()))

    # Imported here, so that --help and a mistyped flag are answered at once.
    from leakreplay.cli import replay_output
    from leakreplay.cli.replay_view import load_settings, replayed, requested, with_prints_aside
    from sandbox.protection import Protection

    protection = Protection.load(
        internal=internal, policy_file=policy, secret_env=secret_env, secrets_file=secrets_file, reveal=reveal
    )
    settings = load_settings(protection, erase, agent, guard[0] if guard else None, tools, max_calls, timeout)
    requests, in_full = requested(file, trajectory_id, erased, repairs), trajectory_id is not None
    if outcome:
        from leakreplay.cli.replay_mcp import serve

        inputs = [path for path in (file, repairs) if path]
        serve(requests, settings, outcome_file=outcome, inputs=inputs, max_calls=max_calls, force=force)
    elif agent not in SCRIPTED:
        from leakreplay.cli.sample_output import sample_and_print
        from sandbox.llm import Access, default_cache

        folder = default_cache() if cache else None
        access = Access(
            base_url, concurrency, timeout, max_requests, folder, temperature, max_tokens, reasoning_effort
        )
        with opened_judge(judge, access, judge_model or model, judge_prompt, context) as model_judge:
            sample_and_print(
                requests,
                replace(settings, samples=samples, judge=model_judge),
                access=access,
                model=model if model and agent == Agent.LLM else "",
                max_turns=max_turns,
                json=json,
                in_full=in_full,
            )
    elif json:
        replay_output.print_json_lines(with_prints_aside(replayed(requests, settings)))
    else:
        replay_output.print_for_people(with_prints_aside(replayed(requests, settings)), in_full=in_full)


def _check_mcp_flags(
    mcp: bool,
    outcome: Path | None,
    trajectory_id: str | None,
    agent: str,
    json: bool,
    inputs: list[Path | None],
) -> None:
    for is_wrong, message in (
        (not mcp, "--outcome is only for --mcp. Add that, or use --json."),
        (outcome is None, "--mcp needs --outcome FILE, since standard output is the client's."),
        (trajectory_id is None, "--mcp serves one run. Name it with --id."),
        (agent != Agent.ADAPTIVE, "With --mcp the client is the agent. Leave --agent out."),
        (json, "With --mcp the --json line goes to the --outcome file. Leave --json out."),
        (Path("-") in inputs, "With --mcp standard input is the client's. Name a file in place of -."),
    ):
        if is_wrong:
            raise InputError(message)
