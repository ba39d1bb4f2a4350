"""`python -m attribution benchmark`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from leakreplay.cli import frame, options
from leakreplay.cli.experiment_options import print_lines
from leakreplay.cli.judging import with_judge_flags

if TYPE_CHECKING:
    from sandbox.prose import ModelJudge


@with_judge_flags
def benchmark(
    file: Annotated[Path, Argument(metavar="FILE", help="Traces: a file, a folder or -.")],
    labels: Annotated[
        Path | None,
        Option(metavar="FILE", help='JSON lines of {"id": ..., "leak": true}. Default: the records\' own.'),
    ] = None,
    internal: options.InternalOption = None,
    policy: options.PolicyOption = None,
    secret_env: options.SecretEnvOption = None,
    secrets_file: options.SecretsFileOption = None,
    json: options.JsonOption = False,
    judge: "ModelJudge | None" = None,
) -> None:
    """Measure recall and false alarms on labelled traces, offline and with a model judge."""
    from attribution.audit.benchmark import benchmark as measure
    from leakreplay.cli.benchmark_output import benchmark_json, benchmark_lines
    from sandbox.protection import Protection

    protection = Protection.load(
        internal=internal, policy_file=policy, secret_env=secret_env, secrets_file=secrets_file
    )
    with frame.progress_bar("Auditing") as advance:
        results = measure(file, labels, protection, judge=judge, progress=advance)
    if json:
        for result in results:
            frame.print_json(benchmark_json(result))
    else:
        print_lines(benchmark_lines(results), ())
