"""`python -m attribution compare`."""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from attribution.cli.options import STYLES, StrategyOption
from sandbox.cli import frame, options
from sandbox.outcome import Agent, Erase
from sandbox.runtime.errors import InputError
from sandbox.runtime.files import refuse_to_overwrite

if TYPE_CHECKING:
    from attribution import Comparison

_OUTPUTS = ("summary.csv", "cases.csv")


def compare(
    file: Annotated[
        Path | None,
        Argument(metavar="FILE", help="Traces: a file, a folder or -. Without it, 180 are generated."),
    ] = None,
    estimator: Annotated[
        str | None,
        Option(metavar="NAME", help="What scores the steps: rules (default), noisy, or module:function."),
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
    erase: options.EraseOption = Erase.DROP,
    agent: options.AgentOption = Agent.ADAPTIVE,
    internal: options.InternalOption = None,
    policy: options.PolicyOption = None,
    secret_env: options.SecretEnvOption = None,
    secrets_file: options.SecretsFileOption = None,
    reveal: options.RevealOption = False,
    out: Annotated[Path, Option(metavar="DIR", help="Where summary.csv and cases.csv go.")] = Path("results"),
    json: options.JsonOption = False,
) -> None:
    """Compare strategies: what each claims, and what really leaks."""
    from attribution import api
    from sandbox.protection import Protection

    for name in _OUTPUTS:
        refuse_to_overwrite(out / name, filter(None, (policy, secrets_file)))
    # What a user's own function prints must not end up among the JSON lines.
    with redirect_stdout(sys.stderr), frame.progress_bar("Comparing") as advance:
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
            agent=agent,
            protection=Protection.load(
                internal=internal,
                policy_file=policy,
                secret_env=secret_env,
                secrets_file=secrets_file,
                reveal=reveal,
            ),
            out=out,
            progress=advance,
            warn=frame.warn,
        )
    if json:
        _print_json(comparison)
    else:
        _print_table(comparison, out)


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


def _policy_warnings(comparison: "Comparison") -> list[str]:
    without, runs = comparison.census.without_internal, comparison.census.runs
    share = "" if without == runs else f" This holds for {without:,} of the {runs:,} runs."
    return [frame.NO_INTERNAL_DOMAIN + share] if without else []


def _print_json(comparison: "Comparison") -> None:
    from attribution.report.notes import preamble

    for sentence in (*_policy_warnings(comparison), *preamble(comparison)):
        frame.note(sentence)
    for row in comparison.rows():
        frame.print_json(row)


def _print_table(comparison: "Comparison", out: Path) -> None:
    from attribution.report.notes import legend, preamble
    from attribution.report.terminal import table

    console = frame.console()
    for warning in _policy_warnings(comparison):
        console.print(frame.plain(warning, "bold yellow"))
    console.print(frame.plain("\n".join(preamble(comparison))))
    for line in table(comparison, console.width):
        console.print(frame.plain(line.text, STYLES[line.role]), soft_wrap=True)
    console.print(frame.plain("\n".join(["", *legend(comparison)])))
    console.print(frame.plain(f"Wrote {' and '.join(_OUTPUTS)} to {out}."), soft_wrap=True)
