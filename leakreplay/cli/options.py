"""Every flag that two commands share, in groups. Each group builds the library's own value.

`--help` loads this module, so the libraries are imported only by the methods that need them.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from generator.families import DIALS
from leakreplay.cli import frame
from leakreplay.cli.groups import OptionGroup
from sandbox.errors import InputError
from sandbox.llm.access import CONCURRENCY, MAX_TURNS, SAMPLES, TIMEOUT, Access, default_cache
from sandbox.outcome import MAX_CALLS, Agent, Erase
from sandbox.parallel.workers import Workers

if TYPE_CHECKING:
    from attribution.audit.budget import TraceBudget
    from sandbox.prose import ModelJudge
    from sandbox.protection import Protection
    from sandbox.settings import ReplaySettings
    from sandbox.world import UserAgent


Dial = Annotated[
    list[str] | None, Option(metavar="NAME=N", help=f"Set one of {', '.join(DIALS)}. Repeatable.")
]
LeakedAt = Annotated[
    list[int] | None,
    Option(metavar="STEP", help="You know that this step's send was a leak. For one trace. Repeatable."),
]


def dial_settings(given: list[str] | None) -> dict[str, int]:
    """Parse each NAME=N of --dial."""
    return dict(map(_dial_setting, given or ()))


def _dial_setting(text: str) -> tuple[str, int]:
    name, _, setting = text.partition("=")
    try:
        return name, int(setting)
    except ValueError:
        raise InputError(f'--dial takes a name and a whole number, as in copies=3, not "{text}".') from None


@dataclass(frozen=True)
class PolicyFlags(OptionGroup):
    """Who is internal, and what is secret."""

    title = "Policy"

    internal: Annotated[
        list[str] | None,
        Option(metavar="DOMAIN", help="A domain of your own, with its subdomains. Repeatable."),
    ] = None
    policy: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="TOML: who is internal, what may go out, secrets, tools and gitleaks rules."
        ),
    ] = None
    secret_env: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Protect the value of this environment variable. Repeatable."),
    ] = None
    secrets_file: Annotated[
        Path | None,
        Option(metavar="FILE", help="Protect these values: an .env file, or one value to a line."),
    ] = None
    reveal: Annotated[bool, Option("--reveal", help="Show protected values instead of masking them.")] = False

    def protection(self) -> "Protection":
        """Read the files and variables that the flags name."""
        from sandbox.protection import Protection

        return Protection.load(
            internal=self.internal,
            policy_file=self.policy,
            secret_env=self.secret_env,
            secrets_file=self.secrets_file,
            reveal=self.reveal,
        )

    def words(self) -> tuple[str, ...]:
        """Spell the flags for the commands that a report shows. They name secrets, and hold none."""
        from attribution.report.viewer.commands import policy_flags

        return policy_flags(self.internal, self.policy, self.secret_env, self.secrets_file)


@dataclass(frozen=True)
class ReplayFlags(OptionGroup):
    """How a run is replayed. `compare` and `stress` take None to mean their standard conditions."""

    title = "Replay"

    erase: Annotated[
        Erase | None,
        Option(
            help="Drop an erased step (default), or run it masked. redact-detected masks what the detectors "
            "find. redact is an ideal eraser: it knows a generated record's true facts."
        ),
    ] = None
    agent: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="adaptive (default) looks for another source or channel, and fixed does not; persistent "
            "also makes an erased write or send again, and determined an erased read too, by any route. llm, "
            "or your own module:function, takes over at the first erased step.",
        ),
    ] = None
    seal: Annotated[
        bool | None,
        Option(
            "--seal/--no-seal",
            help="Resume under the seal, which closes the places that the erased steps read. It is on by "
            "default for determined, llm and your own agent.",
        ),
    ] = None
    guard: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="egress, taint or module:function: sees each call first, and may edit or block it. "
            "compare takes several, and gives each a row.",
        ),
    ] = None

    @property
    def mode(self) -> Erase:
        """The erase mode of a command that runs one condition."""
        return self.erase or Erase.DROP

    @property
    def agent_name(self) -> str:
        """The agent of a command that runs one condition."""
        return Agent.ADAPTIVE.value if self.agent is None else self.agent

    def settings(self, protection: "Protection", agents: "AgentFlags", timeout: float) -> "ReplaySettings":
        """Build the settings of one condition, and import the agent, guard and tools that the flags name."""
        from sandbox.settings import ReplaySettings

        if self.guard and self.guard[1:]:
            raise InputError("--guard: a replay takes one. To set several side by side, use compare.")
        # What a user's module prints as it loads must not end up among the JSON lines.
        with redirect_stdout(sys.stderr):
            return ReplaySettings.load(
                self.mode,
                agents.load(self.agent_name, timeout),
                protection,
                guard=self.guard[0] if self.guard else None,
                tools=agents.tools,
                samples=agents.samples,
                seal=self.seal,
            )


@dataclass(frozen=True)
class AgentFlags(OptionGroup):
    """An agent's tools, and the limits of one that has no script."""

    title = "Agent"

    tools: Annotated[
        list[str] | None,
        Option(metavar="MODULE", help="Add this module's tools to the built-in ones. Repeatable."),
    ] = None
    max_calls: Annotated[
        int, Option(min=1, metavar="N", help="Fail a run of your own agent after this many calls.")
    ] = MAX_CALLS
    max_turns: Annotated[
        int, Option(min=1, metavar="N", help="Stop the model's run after this many replies.")
    ] = MAX_TURNS
    samples: Annotated[
        int,
        Option(min=1, metavar="N", help="Runs of the model, or of your own agent, behind each leak rate."),
    ] = SAMPLES

    def load(self, name: str, timeout: float) -> "Agent | UserAgent":
        """Give the agent of this name. A user's own is imported, and gets the limits."""
        if name in tuple(Agent):
            return Agent(name)
        from sandbox.world import load_agent

        agent = load_agent(name)
        return (
            agent if isinstance(agent, Agent) else replace(agent, max_calls=self.max_calls, timeout=timeout)
        )


@dataclass(frozen=True)
class ModelFlags(OptionGroup):
    """Which model is asked, where, and within what limits."""

    title = "Model (used only with an llm option)"

    model: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="The model, as its server names it. compare takes several."),
    ] = None
    base_url: Annotated[
        str | None,
        Option(
            metavar="URL",
            help="An OpenAI-compatible server. Default: OPENAI_BASE_URL, else OpenAI. Key: OPENAI_API_KEY.",
        ),
    ] = None
    context: Annotated[
        int | None,
        Option(
            metavar="TOKENS",
            help="Shorten a judge's or an estimator's prompt to fit. Ollama would cut it silently.",
        ),
    ] = None
    send_secrets: Annotated[
        bool, Option("--send-secrets", help="Send your traces to the model without stand-ins for secrets.")
    ] = False
    temperature: Annotated[float | None, Option(min=0, metavar="T", help="By default the server's own.")] = (
        None
    )
    max_tokens: Annotated[
        int | None, Option(min=1, metavar="N", help="The longest reply. By default the server's own limit.")
    ] = None
    reasoning_effort: Annotated[
        str | None, Option(metavar="LEVEL", help="Such as none, low or high. By default the server's own.")
    ] = None
    concurrency: Annotated[int, Option(min=1, metavar="N", help="Requests at one time.")] = CONCURRENCY
    timeout: Annotated[
        float,
        Option(metavar="SECONDS", help="How long to wait for one reply, or for your own agent's next call."),
    ] = TIMEOUT
    max_requests: Annotated[
        int | None,
        Option(
            min=0, metavar="N", help="Stop after this many requests. Retries count; cached replies do not."
        ),
    ] = None
    cache: Annotated[
        bool, Option(help="Keep replies on disk, so that a stopped run resumes without paying twice.")
    ] = True

    @property
    def name(self) -> str:
        """The model of a command that takes one: the last that was given, if any."""
        return self.model[-1] if self.model else ""

    def access(self) -> Access:
        """Build the settings of the model client."""
        return Access(
            base_url=self.base_url,
            concurrency=self.concurrency,
            timeout=self.timeout,
            max_requests=self.max_requests,
            cache=default_cache() if self.cache else None,
            temperature=self.temperature,
            max_tokens=self.max_tokens,
            reasoning_effort=self.reasoning_effort,
        )


class Judge(StrEnum):
    """The judges that `--judge` can add to the offline one."""

    LLM = "llm"


@dataclass(frozen=True)
class JudgeFlags(OptionGroup):
    """Whether a model also judges what was sent."""

    title = "Model judge"

    judge: Annotated[Judge | None, Option(help="A model also looks for leaks in other words.")] = None
    judge_model: Annotated[
        str | None, Option(metavar="NAME", help="The judge's model. Default: --model.")
    ] = None
    judge_prompt: Annotated[
        Path | None, Option(metavar="FILE", help="A Jinja template in place of the judge's prompt.")
    ] = None

    def __post_init__(self) -> None:
        self.require_for(judge_model=self.judge_model, judge_prompt=self.judge_prompt)

    def require_for(self, **flags: object) -> None:
        """Refuse these flags if there is no judge, since the run would look as if prose had been judged."""
        given = [name.replace("_", "-") for name, value in flags.items() if value not in (None, False)]
        if given and self.judge is None:
            raise InputError(f"--{given[0]} needs --judge llm. Add it, or leave --{given[0]} out.")

    @contextmanager
    def open(self, model: ModelFlags, *, send_secrets: bool = False) -> Iterator["ModelJudge | None"]:
        """Give the judge, if one is asked for, with its client open."""
        if self.judge is None:
            yield None
            return
        from sandbox.llm import Client
        from sandbox.prose import ModelJudge

        with Client(model.access()) as client:
            name = self.judge_model or model.name
            yield ModelJudge(
                client, name, prompt=self.judge_prompt, context=model.context, send_secrets=send_secrets
            )

    @contextmanager
    def open_for_traces(self, model: ModelFlags) -> Iterator["ModelJudge | None"]:
        """Open the judge of a command that asks no other model, and print its usage at the end."""
        self.require_for(model=model.model, base_url=model.base_url, send_secrets=model.send_secrets)
        with self.open(model, send_secrets=model.send_secrets) as judge:
            try:
                yield judge
            finally:
                if judge and ((usage := judge.client.usage).prompt_tokens or usage.cached):
                    frame.note(f"{model.name}: {usage}")


@dataclass(frozen=True)
class EstimatorFlags(OptionGroup):
    """Where the scores of the steps come from."""

    title = "Scores"

    estimator: Annotated[
        str | None,
        Option(
            metavar="NAME", help="What scores the steps: rules (default), noisy, llm, or module:function."
        ),
    ] = None
    noise: Annotated[
        float | None, Option(metavar="X", help="How much the noisy estimator blurs the labels. Default: 0.2.")
    ] = None
    prompt: Annotated[
        Path | None, Option(metavar="FILE", help="A Jinja template in place of the llm estimator's prompt.")
    ] = None
    scores: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Scores in place of an estimator. Once for each repeat."),
    ] = None


@dataclass(frozen=True)
class StrategyFlags(OptionGroup):
    """Which strategies an experiment compares, and how."""

    title = "Strategies"

    strategy: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="A strategy such as greedy, or module:function. Repeatable. "
            "Default: all but rollback, taint and leave-one-out.",
        ),
    ] = None
    repairs: Annotated[
        list[str] | None,
        Option(metavar="NAME=FILE", help="Add a row from a file of steps to erase. Repeatable."),
    ] = None
    baseline: Annotated[
        str | None,
        Option(metavar="NAME", help="The row from which differences.csv is taken. Default: greedy."),
    ] = None
    tau: Annotated[float, Option(metavar="X", help="The risk at which a strategy acts.")] = 0.75
    theta: Annotated[float, Option(metavar="X", help="The projected risk that it aims for.")] = 0.25
    repeats: Annotated[int | None, Option(metavar="N", help="Default: 3, or the number of score files.")] = (
        None
    )
    seed: Annotated[
        int, Option(metavar="N", help="For generation, noise, random orders and the bootstrap.")
    ] = 0

    def repair_files(self) -> dict[str, Path]:
        """Parse `--repairs` into a file for each row's name."""
        files: dict[str, Path] = {}
        for pair in self.repairs or ():
            name, _, path = pair.partition("=")
            if not name.strip() or not path:
                raise InputError(
                    f'--repairs: "{pair}" is not NAME=FILE. Write, for example, mine=repairs.jsonl.'
                )
            if name in files:
                raise InputError(f'--repairs: two files are called "{name}". Give each a name of its own.')
            files[name] = Path(path).expanduser()
        return files


@dataclass(frozen=True)
class BudgetFlags(OptionGroup):
    """The most that one trace may take. Past it, an audit says unknown, and a repair refuses."""

    title = "Limits"

    max_seconds: Annotated[
        float, Option(metavar="S", help="Give up on a trace after this much processor time. 0 is no limit.")
    ] = 60
    max_memory: Annotated[float, Option(metavar="MIB", help="Likewise, the memory for one trace.")] = 2048

    def budget(self) -> "TraceBudget":
        """Check the limits, and build their budget."""
        from attribution.audit.budget import TraceBudget

        return TraceBudget(self.max_seconds, self.max_memory)


@dataclass(frozen=True)
class WorkerFlags(OptionGroup):
    """Where the work runs."""

    title = "Workers"

    workers: Annotated[
        int | None,
        Option(metavar="N", help="How many local processes. Default: as many as the job is worth."),
    ] = None
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster. Needs the cluster extra.")
    ] = None

    def pool(self) -> Workers:
        """Build the library's value, which checks the flags."""
        return Workers(self.workers, self.scheduler)


@dataclass(frozen=True)
class OutputFlags(OptionGroup):
    """What is printed, and which files may be replaced. A command adds its own outputs in a subclass."""

    title = "Output"

    json: Annotated[
        bool, Option("--json", help="Print JSON Lines, and nothing else, on standard output.")
    ] = False
    force: Annotated[
        bool, Option("--force", help="Replace a file that is no earlier output of this kind. Never an input.")
    ] = False


@dataclass(frozen=True)
class ResultsFlags(OutputFlags):
    """The outputs of an experiment."""

    out: Annotated[Path, Option(metavar="DIR", help="Where the tables and the report go.")] = Path("results")
    report: Annotated[bool, Option(help="Write report.html, with figures and tables for a paper.")] = True
    full: Annotated[bool, Option("--full", help="Print every metric in every condition.")] = False
