"""The `benchmark` command."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from leakreplay.cli import frame
from leakreplay.cli.groups import only, without
from leakreplay.cli.options import JudgeFlags, ModelFlags, OutputFlags, PolicyFlags
from leakreplay.cli.text_table import TextLine, print_lines

if TYPE_CHECKING:
    from attribution.audit.benchmark import Benchmark

_HEADER = ("audit", "recall", "false alarms", "unknown: leaks", "harmless")
_LEGEND = (
    "Brackets hold 95% Wilson intervals. An unknown is neither a leak found nor a false alarm. "
    "--json names the traces that were misjudged."
)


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

    with judging.open_for_traces(model) as judge:
        with frame.progress_bar("Auditing") as advance:
            results = measure(file, labels, policy.protection(), judge=judge, progress=advance)
        if output.json:
            for result in results:
                frame.print_json(_as_json(result))
        else:
            print_lines(_table(results), ())


def _as_json(result: "Benchmark") -> dict[str, object]:
    """The object that `benchmark --json` prints for one way of auditing."""
    return {
        "judge_model": result.judge_model or None,
        "leaks": result.recall.n,
        "harmless": result.false_alarms.n,
        "recall": result.recall.value,
        "recall_interval": result.recall.interval,
        "false_alarm_rate": result.false_alarms.value,
        "false_alarm_interval": result.false_alarms.interval,
        "missed": result.ids("clean", labelled_leak=True),
        "false_alarms": result.ids("leak", labelled_leak=False),
        "unknown_leaks": result.ids("unknown", labelled_leak=True),
        "unknown_harmless": result.ids("unknown", labelled_leak=False),
    }


def _table(results: Sequence["Benchmark"]) -> Iterator[TextLine]:
    """A table with a row for each way of auditing, and how to read it."""
    rows = [_HEADER, *map(_row, results)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        text = "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        yield TextLine(text, "heading" if row is _HEADER else "means")
    yield TextLine("", "prose")
    yield TextLine(_LEGEND if len(results) > 1 else f"{_LEGEND} Add --judge llm to measure a model.", "prose")


def _row(result: "Benchmark") -> tuple[str, ...]:
    unknown = (str(len(result.ids("unknown", labelled_leak=label))) for label in (True, False))
    name = f"with {result.judge_model}" if result.judge_model else "offline"
    return name, str(result.recall), str(result.false_alarms), *unknown
