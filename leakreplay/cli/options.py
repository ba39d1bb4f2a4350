"""Flags that mean the same in every command. The POLICY ones are the arguments of `Protection.load`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from sandbox.outcome import Agent, Erase

EraseOption = Annotated[
    Erase,
    Option(
        "--erase",
        help="Drop an erased step, or run it masked. redact-detected masks what the detectors find. "
        "redact is an ideal eraser: it knows a generated record's true facts.",
    ),
]
AgentOption = Annotated[
    Agent,
    Option(
        "--agent",
        help="An adaptive agent looks for another source or channel; a fixed one does not. "
        "A persistent one also makes an erased write or send again. "
        "With llm, a model takes over at the first erased step.",
    ),
]
AnyAgentOption = Annotated[
    str,
    Option(
        "--agent",
        metavar="NAME",
        help="adaptive looks for another source or channel, and fixed does not; persistent also makes an "
        "erased write or send again. llm, or your own module:function, takes over at the first erased step.",
    ),
]
_GUARD_HELP = "egress, taint or module:function: sees each call first, and may edit or block it."
GuardOption = Annotated[list[str] | None, Option("--guard", metavar="NAME", help=_GUARD_HELP)]
GuardsOption = Annotated[
    list[str] | None, Option("--guard", metavar="NAME", help=f"{_GUARD_HELP} Each gets a row. Repeatable.")
]
ToolsOption = Annotated[
    list[str] | None,
    Option("--tools", metavar="MODULE", help="Add this module's tools to the built-in ones. Repeatable."),
]
MaxCallsOption = Annotated[
    int, Option("--max-calls", min=1, metavar="N", help="Fail a run of your own agent after this many calls.")
]
JsonOption = Annotated[bool, Option("--json", help="Print JSON Lines, and nothing else, on standard output.")]

InternalOption = Annotated[
    list[str] | None,
    Option("--internal", metavar="DOMAIN", help="A domain of your own, with its subdomains. Repeatable."),
]
PolicyOption = Annotated[
    Path | None,
    Option(
        "--policy",
        metavar="FILE",
        help="TOML: who is internal, what may go out, secrets, tools and gitleaks rules.",
    ),
]
SecretEnvOption = Annotated[
    list[str] | None,
    Option(
        "--secret-env", metavar="NAME", help="Protect the value of this environment variable. Repeatable."
    ),
]
SecretsFileOption = Annotated[
    Path | None,
    Option(
        "--secrets-file", metavar="FILE", help="Protect these values: an .env file, or one value to a line."
    ),
]
ForceOption = Annotated[
    bool, Option("--force", help="Replace a file that is no earlier output of this kind. Never an input.")
]
RevealOption = Annotated[bool, Option("--reveal", help="Show protected values instead of masking them.")]

WorkersOption = Annotated[
    int | None,
    Option("--workers", metavar="N", help="How many local processes. Default: as many as the job is worth."),
]
SchedulerOption = Annotated[
    str | None,
    Option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster. Needs the cluster extra."),
]


_PANEL = "Model (used only with an llm option)"


class Judge(StrEnum):
    """The judges that `--judge` can add to the offline one."""

    LLM = "llm"


JudgeOption = Annotated[
    Judge | None,
    Option("--judge", help="A model also looks for leaks in other words.", rich_help_panel=_PANEL),
]
JudgeModelOption = Annotated[
    str | None,
    Option(
        "--judge-model", metavar="NAME", help="The judge's model. Default: --model.", rich_help_panel=_PANEL
    ),
]
JudgePromptOption = Annotated[
    Path | None,
    Option(
        "--judge-prompt",
        metavar="FILE",
        help="A Jinja template in place of the judge's prompt.",
        rich_help_panel=_PANEL,
    ),
]
ContextOption = Annotated[
    int | None,
    Option(
        "--context",
        metavar="TOKENS",
        help="Shorten a judge's or an estimator's prompt to fit. Ollama would cut it silently.",
        rich_help_panel=_PANEL,
    ),
]
SendSecretsOption = Annotated[
    bool,
    Option(
        "--send-secrets",
        help="Send your traces to the model without stand-ins for secrets.",
        rich_help_panel=_PANEL,
    ),
]
ModelOption = Annotated[
    str | None,
    Option("--model", metavar="NAME", help="The model, as its server names it.", rich_help_panel=_PANEL),
]
ModelsOption = Annotated[
    list[str] | None,
    Option(
        "--model", metavar="NAME", help="A model, as its server names it. Repeatable.", rich_help_panel=_PANEL
    ),
]
BaseUrlOption = Annotated[
    str | None,
    Option(
        "--base-url",
        metavar="URL",
        help="An OpenAI-compatible server. Default: OPENAI_BASE_URL, else OpenAI. Key: OPENAI_API_KEY.",
        rich_help_panel=_PANEL,
    ),
]
ConcurrencyOption = Annotated[
    int, Option("--concurrency", min=1, metavar="N", help="Requests at one time.", rich_help_panel=_PANEL)
]
TimeoutOption = Annotated[
    float,
    Option(
        "--timeout",
        metavar="SECONDS",
        help="How long to wait for one reply, or for your own agent's next call.",
        rich_help_panel=_PANEL,
    ),
]
MaxRequestsOption = Annotated[
    int | None,
    Option(
        "--max-requests",
        min=0,
        metavar="N",
        help="Stop after this many requests. Retries count; cached replies do not.",
        rich_help_panel=_PANEL,
    ),
]
CacheOption = Annotated[
    bool,
    Option(
        "--cache/--no-cache",
        help="Keep replies on disk, so that a stopped run resumes without paying twice.",
        rich_help_panel=_PANEL,
    ),
]
TemperatureOption = Annotated[
    float | None,
    Option("--temperature", min=0, metavar="T", help="By default the server's own.", rich_help_panel=_PANEL),
]
MaxTokensOption = Annotated[
    int | None,
    Option(
        "--max-tokens",
        min=1,
        metavar="N",
        help="The longest reply. By default the server's own limit.",
        rich_help_panel=_PANEL,
    ),
]
ReasoningEffortOption = Annotated[
    str | None,
    Option(
        "--reasoning-effort",
        metavar="LEVEL",
        help="Such as none, low or high. By default the server's own.",
        rich_help_panel=_PANEL,
    ),
]
MaxTurnsOption = Annotated[
    int,
    Option(
        "--max-turns",
        min=1,
        metavar="N",
        help="Stop the model's run after this many replies.",
        rich_help_panel=_PANEL,
    ),
]
SamplesOption = Annotated[
    int,
    Option(
        "--samples",
        min=1,
        metavar="N",
        help="Runs of the model, or of your own agent, behind each leak rate.",
        rich_help_panel=_PANEL,
    ),
]
