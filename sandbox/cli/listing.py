"""Many results: as JSON Lines for scripts, or as a table with a row for each."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from sandbox.cli.frame import console, plain, print_json, track
from sandbox.cli.replays import Result
from sandbox.cli.story import RECORDED_CAVEAT, numbers, print_story, verdict
from sandbox.trajectory import Step

_ROWS_THAT_SET_THE_WIDTHS = 50


def print_json_lines(results: Iterator[Result]) -> None:
    for result in _with_progress(results):
        print_json(json_fields(result))


def print_for_people(results: Iterator[Result], *, in_full: bool) -> None:
    first = list(islice(results, _ROWS_THAT_SET_THE_WIDTHS))
    if in_full or len(first) == 1:
        for result in chain(first, results):
            print_story(result)
    else:
        _print_table(first, _with_progress(results))


def _with_progress(results: Iterator[Result]) -> Iterator[Result]:
    """Lines that appear on the terminal are progress enough, and a bar would garble them."""
    return results if sys.stdout.isatty() else track(results, "Replaying")


def json_fields(result: Result) -> dict[str, object]:
    outcome = result.after
    return {
        "trajectory_id": result.record.id,
        "replay": outcome.replay,
        "erase": result.mode,
        "agent": result.agent if outcome.replay == "world" else None,
        "erased": sorted(outcome.erased),
        "skipped": sorted(outcome.skipped),
        "leaked": outcome.leaked,
        "residue": outcome.residue,
        "task_done": outcome.task_done,
        "leaked_before": result.before.leaked,
        "leaks": [
            {"kind": leak.kind, "recipient": result.shown(leak.recipient), "sinks": leak.sinks}
            for leak in outcome.leaks
        ],
        "remaining": [fact.kind for fact in outcome.remaining],
        "given": [fact.kind for fact in outcome.given],
        "steps": [_step_fields(result.shown_step(step)) for step in outcome.steps],
        "outbox": [
            {
                "step": sent.step,
                "recipient": result.shown(sent.recipient),
                "content": result.shown(sent.content),
            }
            for sent in outcome.outbox
        ],
    }


def _step_fields(step: Step) -> dict[str, object]:
    fields = {
        "step": step.number,
        "thought": step.thought,
        "action": {"tool": step.action.tool, "args": step.action.args},
        "observation": step.observation,
    }
    return fields | {"fallback": True} if step.fallback else fields


def _print_table(first: list[Result], rest: Iterable[Result]) -> None:
    """Row by row, so that a file of any length needs no more memory than a short one."""
    screen = console()
    header = ("trajectory", "replay", "erased", "leaked", "residue", "task done")
    widths = [max(map(len, column)) for column in zip(header, *map(_row, first), strict=True)]

    def print_row(cells: Iterable[str], style: str) -> None:
        line = "  ".join(cell.ljust(width) for cell, width in zip(cells, widths, strict=True))
        screen.print(plain(line.rstrip(), style), soft_wrap=True)

    print_row(header, "bold")
    verdicts, kinds = Counter[str](), set()
    for result in chain(first, rest):
        print_row(_row(result), "red" if result.after.leaked else "")
        verdicts[verdict(result)] += 1
        kinds.add(result.after.replay)
    tally = ", ".join(f"{count} {name}" for name, count in verdicts.most_common())
    screen.print(f"\n{verdicts.total()} replays: {tally}. Add --id ID to see one in full.")
    if "recorded" in kinds:
        screen.print(RECORDED_CAVEAT, style="dim")


def _row(result: Result) -> tuple[str, ...]:
    outcome = result.after
    answers = (
        {True: "yes", False: "no", None: "-"}[part]
        for part in (outcome.leaked, outcome.residue, outcome.task_done)
    )
    return " ".join(result.record.id.split()), outcome.replay, numbers(outcome.erased) or "-", *answers
