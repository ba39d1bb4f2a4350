"""The flags of the model judge, and the judge that they ask for."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING

from leakreplay.cli import frame, options
from sandbox.errors import InputError
from sandbox.llm.access import CONCURRENCY, TIMEOUT, Access, default_cache

if TYPE_CHECKING:
    from sandbox.prose import ModelJudge


@contextmanager
def opened_judge(
    judge: options.Judge | None,
    access: Access,
    model: str | None,
    prompt: Path | None,
    context: int | None,
    *,
    send_secrets: bool = False,
) -> Iterator["ModelJudge | None"]:
    """Give the judge that `--judge` asks for, if any, with its client open."""
    if judge is None:
        yield None
        return
    from sandbox.llm import Client
    from sandbox.prose import ModelJudge

    with Client(access) as client:
        yield ModelJudge(client, model or "", prompt=prompt, context=context, send_secrets=send_secrets)


def refuse_without_judge(judge: options.Judge | None, **flags: object) -> None:
    """Refuse a flag that only the judge reads, since the run would look as if prose had been judged."""
    given = [name.replace("_", "-") for name, value in flags.items() if value not in (None, False)]
    if given and judge is None:
        raise InputError(f"--{given[0]} needs --judge llm. Add it, or leave --{given[0]} out.")


def with_judge_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command whose only model is the judge all the flags for it, in place of its `judge` argument."""
    flags, own = inspect.signature(_judge_of_traces).parameters, inspect.signature(command)

    @wraps(command)
    def flagged(*arguments: object, **given: object) -> None:
        settings = {name: given.pop(name) for name in flags if name in given}
        with _judge_of_traces(**settings) as judge:  # type: ignore[arg-type]
            command(*arguments, **given, judge=judge)

    parameters = [*(one for one in own.parameters.values() if one.name != "judge"), *flags.values()]
    # Typer reads both.
    vars(flagged)["__signature__"] = own.replace(parameters=parameters)
    flagged.__annotations__ = {one.name: one.annotation for one in parameters}
    return flagged


@contextmanager
def _judge_of_traces(
    judge: options.JudgeOption = None,
    model: options.ModelOption = None,
    base_url: options.BaseUrlOption = None,
    judge_prompt: options.JudgePromptOption = None,
    context: options.ContextOption = None,
    send_secrets: options.SendSecretsOption = False,
    temperature: options.TemperatureOption = None,
    max_tokens: options.MaxTokensOption = None,
    reasoning_effort: options.ReasoningEffortOption = None,
    concurrency: options.ConcurrencyOption = CONCURRENCY,
    timeout: options.TimeoutOption = TIMEOUT,
    max_requests: options.MaxRequestsOption = None,
    cache: options.CacheOption = True,
) -> Iterator["ModelJudge | None"]:
    refuse_without_judge(
        judge, model=model, base_url=base_url, judge_prompt=judge_prompt, send_secrets=send_secrets
    )
    folder = default_cache() if judge and cache else None
    access = Access(
        base_url, concurrency, timeout, max_requests, folder, temperature, max_tokens, reasoning_effort
    )
    with opened_judge(judge, access, model, judge_prompt, context, send_secrets=send_secrets) as opened:
        try:
            yield opened
        finally:
            if opened and ((usage := opened.client.usage).prompt_tokens or usage.cached):
                frame.note(f"{model}: {usage}")
