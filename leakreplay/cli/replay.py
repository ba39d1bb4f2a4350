"""The `replay` command."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from leakreplay.cli.frame import make_app
from leakreplay.cli.groups import OptionGroup, without
from leakreplay.cli.options import AgentFlags, JudgeFlags, ModelFlags, OutputFlags, PolicyFlags, ReplayFlags
from sandbox.errors import InputError
from sandbox.outcome import SCRIPTED, Agent, Erase, Erasure, parse_steps


@dataclass(frozen=True)
class _McpFlags(OptionGroup):
    title = "MCP"

    mcp: Annotated[
        bool, Option("--mcp", help="Serve the run that --id names to an MCP client, on stdin and stdout.")
    ] = False
    outcome: Annotated[
        Path | None,
        Option(metavar="FILE", help="With --mcp: holds the --json line, current after each call."),
    ] = None

    def check(self, trajectory_id: str | None, agent: str, inputs: list[Path], *, json: bool) -> None:
        """Refuse the flags that do not go with serving a run."""
        if not (self.mcp or self.outcome):
            return
        for is_wrong, message in (
            (not self.mcp, "--outcome is only for --mcp. Add that, or use --json."),
            (self.outcome is None, "--mcp needs --outcome FILE, since standard output is the client's."),
            (trajectory_id is None, "--mcp serves one run. Name it with --id."),
            (agent != Agent.ADAPTIVE, "With --mcp the client is the agent. Leave --agent out."),
            (json, "With --mcp the --json line goes to the --outcome file. Leave --json out."),
            (Path("-") in inputs, "With --mcp standard input is the client's. Name a file in place of -."),
        ):
            if is_wrong:
                raise InputError(message)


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
    masked: Annotated[
        list[str] | None,
        Option("--masked", metavar="3", help="Mask these of the --steps, and drop the rest."),
    ] = None,
    repairs: Annotated[
        Path | None,
        Option(
            "--repairs",
            metavar="FILE",
            help='JSON lines of {"trajectory_id": ..., "steps": [2, 3]}. "masked": [3] masks 3 and drops 2.',
        ),
    ] = None,
    *,
    how: ReplayFlags,
    policy: PolicyFlags,
    output: OutputFlags,
    serving: _McpFlags,
    agents: AgentFlags,
    judging: JudgeFlags,
    model: Annotated[ModelFlags, without("send_secrets")],
) -> None:
    """Erase steps from an agent's run, run it again, and show what left.

    A generated record runs again in its own world. Any other trajectory gets recorded replay.
    """
    agent, inputs = how.agent_name, [path for path in (file, repairs) if path]
    if steps and repairs:
        raise InputError("--steps and --repairs both say what to erase. Give one of them.")
    _check_model_flags(judging, model, agent, mcp=serving.mcp)
    serving.check(trajectory_id, agent, inputs, json=output.json)
    erased = _erasure(steps, masked, how.mode)

    # Imported here, so that --help and a mistyped flag are answered at once.
    from leakreplay.cli import replay_output
    from leakreplay.cli.replay_view import replayed, requested, with_prints_aside

    if serving.mcp and how.seal is None:
        how = replace(how, seal=True)
    settings = how.settings(policy.protection(), agents, model.timeout)
    requests, in_full = requested(file, trajectory_id, erased, repairs, how.mode), trajectory_id is not None
    if serving.outcome:
        from leakreplay.cli.replay_mcp import serve

        serve(
            requests,
            settings,
            outcome_file=serving.outcome,
            inputs=inputs,
            max_calls=agents.max_calls,
            force=output.force,
        )
    elif agent not in SCRIPTED:
        from leakreplay.cli.sample_output import sample_and_print

        with judging.open(model) as judge:
            sample_and_print(
                requests,
                replace(settings, judge=judge),
                access=model.access(),
                model=model.name if agent == Agent.LLM else "",
                max_turns=agents.max_turns,
                json=output.json,
                in_full=in_full,
            )
    elif output.json:
        replay_output.print_json_lines(with_prints_aside(replayed(requests, settings)))
    else:
        replay_output.print_for_people(with_prints_aside(replayed(requests, settings)), in_full=in_full)


def _erasure(steps: list[str] | None, masked: list[str] | None, mode: Erase) -> Erasure:
    erased, to_mask = (parse_steps(",".join(words or ())) for words in (steps, masked))
    if stray := to_mask - erased:
        raise InputError(f"--masked: step {min(stray)} is not among --steps. Add it there.")
    return Erasure(erased - to_mask, to_mask) if to_mask else Erasure.of(erased, mode)


def _check_model_flags(judging: JudgeFlags, model: ModelFlags, agent: str, *, mcp: bool) -> None:
    judging.require_for(context=model.context)
    if judging.judge and mcp:
        raise InputError("--mcp asks no model. Leave --judge out.")
    if judging.judge and agent in SCRIPTED:
        raise InputError(
            "--judge llm reads what a live agent writes. Add --agent llm or your own, or audit a trace."
        )
    if agent != Agent.LLM and not judging.judge and (model.name or model.base_url):
        raise InputError("--model and --base-url need --agent llm. Add it, or leave them out.")


app = make_app(replay)
