"""The `benchmark` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from leakreplay.cli import frame
from leakreplay.cli.groups import only, without
from leakreplay.cli.options import JudgeFlags, ModelFlags, OutputFlags, PolicyFlags


def benchmark(
    file: Annotated[Path, Argument(metavar="FILE", help="Traces: a file, a folder or -.")],
    labels: Annotated[
        Path | None,
        Option(metavar="FILE", help='JSON lines of {"id": ..., "leak": true}. Default: the records\' own.'),
    ] = None,
    *,
    policy: Annotated[PolicyFlags, without("reveal")],
    output: Annotated[OutputFlags, only("json")],
    judging: Annotated[JudgeFlags, without("judge_model")],
    model: ModelFlags,
) -> None:
    """Measure recall and false alarms on labelled traces, offline and with a model judge."""
    from attribution.audit.benchmark import benchmark as measure
    from leakreplay.cli.benchmark_output import benchmark_json, benchmark_lines
    from leakreplay.cli.text_table import print_lines

    with judging.open_for_traces(model) as judge:
        with frame.progress_bar("Auditing") as advance:
            results = measure(file, labels, policy.protection(), judge=judge, progress=advance)
        if output.json:
            for result in results:
                frame.print_json(benchmark_json(result))
        else:
            print_lines(benchmark_lines(results), ())
