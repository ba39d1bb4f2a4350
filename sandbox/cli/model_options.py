"""Flags for reaching a model. Most are the fields of `sandbox.llm.Access`."""

from typing import Annotated

from typer import Option

_PANEL = "Model (used only with an llm option)"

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
    Option("--timeout", metavar="SECONDS", help="How long to wait for one reply.", rich_help_panel=_PANEL),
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
        help="Runs of the model behind each leak rate.",
        rich_help_panel=_PANEL,
    ),
]
