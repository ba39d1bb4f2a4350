"""Flags that mean the same in every command. The POLICY ones are the arguments of `Protection.load`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from sandbox.outcome import Agent, Erase

EraseOption = Annotated[
    Erase, Option("--erase", help="Drop an erased step, or run it with its protected values masked.")
]
AgentOption = Annotated[
    Agent,
    Option(
        "--agent",
        help="An adaptive agent looks for another source or channel; a fixed one does not. "
        "With llm, a model takes over at the first erased step.",
    ),
]
JsonOption = Annotated[bool, Option("--json", help="Print JSON Lines, and nothing else, on standard output.")]

InternalOption = Annotated[
    list[str] | None,
    Option("--internal", metavar="DOMAIN", help="A domain of your own, with its subdomains. Repeatable."),
]
PolicyOption = Annotated[
    Path | None,
    Option("--policy", metavar="FILE", help="TOML with internal, allowed, joint_rules, secrets and tools."),
]
SecretEnvOption = Annotated[
    list[str] | None,
    Option(
        "--secret-env", metavar="NAME", help="Protect the value of this environment variable. Repeatable."
    ),
]
SecretsFileOption = Annotated[
    Path | None,
    Option("--secrets-file", metavar="FILE", help="Protect these values: one, or one NAME=value, to a line."),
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
