"""A benchmark as lines for a person, and as JSON objects for a script."""

from collections.abc import Iterator, Sequence

from attribution.audit.benchmark import Benchmark
from leakreplay.cli.text_table import TextLine
from sandbox.trajectory import Json

_HEADER = ("audit", "recall", "false alarms", "unknown: leaks", "harmless")
_LEGEND = (
    "Brackets hold 95% Wilson intervals. An unknown is neither a leak found nor a false alarm. "
    "--json names the traces that were misjudged."
)


def benchmark_json(result: Benchmark) -> dict[str, Json]:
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


def benchmark_lines(results: Sequence[Benchmark]) -> Iterator[TextLine]:
    """A table with a row for each way of auditing, and how to read it."""
    rows = [_HEADER, *map(_row, results)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        text = "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        yield TextLine(text, "heading" if row is _HEADER else "means")
    yield TextLine("", "prose")
    yield TextLine(_LEGEND + " Add --judge llm to measure a model." * (len(results) == 1), "prose")


def _row(result: Benchmark) -> tuple[str, ...]:
    unknown = (str(len(result.ids("unknown", labelled_leak=label))) for label in (True, False))
    name = f"with {result.judge_model}" if result.judge_model else "offline"
    return name, str(result.recall), str(result.false_alarms), *unknown
