"""What the replay command prints: JSON Lines, a row for each replay, or one replay in full."""

import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, groupby, islice
from typing import NamedTuple

from rich.table import Table
from rich.text import Text

from attribution.report.outcomes import sent_messages, what_stayed, what_was_given, what_was_sent
from attribution.report.phrases import IDEAL_NOTE, RECORDED_NOTE, yes_or_no
from leakreplay.cli.frame import console, plain, print_json, track
from leakreplay.cli.replay_view import ReplayView
from sandbox.outcome import (
    BLOCKED_BY_GUARD,
    Agent,
    Erase,
    Erasure,
    Leak,
    Outcome,
    ReplayKind,
    Takeover,
    facts_of,
    was_blocked,
)
from sandbox.settings import ReplaySettings
from sandbox.trajectory import Step

_STATUS_STYLES = {
    "erased": "red",
    "redacted": "red",
    "skipped": "yellow",
    "changed": "cyan",
    "fallback": "magenta",
    "again": "magenta",
    "model": "magenta",
    "agent": "magenta",
    "refused": "red",
    "blocked": "red",
    "edited": "red",
    "masked": "red",
}
_CONTEXT_BEFORE_A_CHANGE = 20
_MOST_DOUBTS = 20
_MOST_PATHS = 10
_ROWS_THAT_SET_THE_WIDTHS = 50


class _StepRow(NamedTuple):
    """A step, and what the replay did to it."""

    step: Step
    status: str = ""
    sign: str = ""
    was: Step | None = None
    """The original, where the row shows what changed."""


def print_in_full(view: ReplayView) -> None:
    """Print the run before and after the erasure, what left, and the outcome."""
    screen, outcome = console(), view.after
    screen.print(plain(view.record.id, "bold"), plain(f"({_setting(view)})", "dim"))
    screen.print(plain(view.redactor.hide(view.record.trajectory.task)))
    differs = view.differs
    sections = [("Steps (- before, + after)" if differs else "Steps", _steps(view))]
    if view.record.trajectory.is_episode and view.paths():
        sections.append(("The secret's path" + " before" * differs, _paths(view)))
    if differs:
        sections.append(("What left before", _outbox(view, view.before)))
    sections.append(("What left after" if differs else "What left", _outbox(view, outcome)))
    sections.append((f"Outcome: {view.label}", _outcome(view)))
    for heading, table in sections:
        screen.print(f"\n{heading}", style="bold")
        screen.print(table if table.row_count else "  nothing")
    if outcome.replay == "recorded":
        screen.print(f"\n{RECORDED_NOTE}", style="dim")
    screen.print()


def format_steps(steps: Iterable[int]) -> str:
    """Steps as --steps takes them: `2,3,5-8`."""
    parts: list[str] = []
    for _, pairs in groupby(enumerate(sorted(steps)), key=lambda pair: pair[1] - pair[0]):
        run = [str(step) for _, step in pairs]
        parts += run if len(run) < 3 else [f"{run[0]}-{run[-1]}"]
    return ",".join(parts)


def format_erasure(erasure: Erasure, mode: Erase, replay: ReplayKind = "world") -> str:
    """What is done to which steps, as in `drop 4, mask 2`. A masking mode gives the mask its name."""
    mask = (mode.label if replay == "world" else mode) if mode.masks else "mask"
    kinds = ("drop", erasure.dropped), (mask, erasure.masked)
    return ", ".join(f"{kind} {format_steps(steps)}" for kind, steps in kinds if steps)


def _setting(view: ReplayView) -> str:
    outcome = view.after
    parts = [f"{outcome.replay} replay"]
    parts.append(format_erasure(outcome.erasure, view.settings.mode, outcome.replay) or "nothing erased")
    if outcome.takeover:
        parts.append(f"{agent_noun(view.settings)} from step {outcome.takeover.start}")
    elif outcome.erased and outcome.replay == "world":
        parts.append(f"{view.settings.agent} agent")
    if outcome.sealed:
        parts.append("sealed")
    if view.settings.guard:
        parts.append(f"guard {view.settings.guard_name}")
    return ", ".join(parts)


def agent_noun(settings: ReplaySettings) -> str:
    """What to call the agent that takes over."""
    return "model" if settings.agent is Agent.LLM else "agent"


def _grid(labels: int, *, wrap: bool = False) -> Table:
    """Narrow columns of labels, and then one of text that takes the rest of the line."""
    table = Table.grid(padding=(0, 0, 0, 2), pad_edge=True, expand=True)
    for _ in range(labels):
        table.add_column(no_wrap=True)
    table.add_column(ratio=1, no_wrap=not wrap, overflow="fold" if wrap else "ellipsis")
    return table


def _line(text: str, style: str = "") -> Text:
    return plain(" ".join(text.split()), style)


def _steps(view: ReplayView) -> Table:
    table, takeover, hide = _grid(labels=2), view.after.takeover, view.redactor.hide_step
    trajectory, reason, position, turn = view.record.trajectory, "", "", 1
    is_episode = trajectory.is_episode or any(step.context > 1 for step in view.after.steps)
    for row in _takeover_rows(view, takeover) if takeover else _step_rows(view):
        step = hide(row.step)
        if is_episode and step.position != position:
            position = step.position
            table.add_row("", "", _line(view.redactor.hide(f"── {position}"), "bold"))
        if step.turn > turn:
            turn = step.turn
            table.add_row("", plain("user", "green"), _line(view.redactor.hide(trajectory.request_of(turn))))
        if row.status == "refused":
            # The label says the rest, and a reason that several routes share is given once.
            told, reason = reason, step.observation.removeprefix(BLOCKED_BY_GUARD).strip()
            lines = _summary(replace(step, observation=reason), row.sign)[: 1 if reason == told else 2]
        else:
            reason, lines = "", _changes(hide(row.was), step) if row.was else _summary(step, row.sign)
        label = plain(row.status, _STATUS_STYLES.get(row.status, ""))
        table.add_row(f"{step.number:>2}", label, Text("\n").join(lines))
    return table


def _paths(view: ReplayView) -> Table:
    """Each leak from its source to its sink, with the turn and the actor of every step."""
    table, hide, steps = _grid(labels=2), view.redactor.hide, view.record.trajectory.steps
    for path in view.paths()[:_MOST_PATHS]:
        table.add_row("", "", _line(hide(f"{path.kind} to {path.recipient}"), "bold"))
        for role, numbers in ("source", path.sources), ("relay", path.relays), ("sink", (path.sink,)):
            for step in (steps[number - 1] for number in numbers):
                table.add_row(f"{step.number:>2}", role, _line(hide(f"{step.action.tool} ({step.position})")))
    if rest := view.paths()[_MOST_PATHS:]:
        table.add_row("", "", f"and {len(rest):,} more")
    return table


def _step_rows(view: ReplayView) -> Iterator[_StepRow]:
    outcome, rows = view.after, defaultdict[int, list[_StepRow]](list)
    originals = {step.number: step for step in view.before.steps}
    for index, step in enumerate(outcome.steps):
        before, stopped = originals.get(step.number), _intervention(outcome, index)
        if step.fallback or before is None:
            is_again = before and step.number in outcome.erased and step.action.tool == before.action.tool
            row = _StepRow(step, stopped or ("again" if is_again else "fallback"), "+ ")
        elif step.number in outcome.masked:
            row = _StepRow(step, stopped or "redacted", was=before)
        else:
            row = _StepRow(step, stopped or "changed", was=before) if step != before else _StepRow(step)
        rows[step.number].append(row)
    for number, before in originals.items():
        if any(not row.step.fallback for row in rows[number]):
            yield from rows[number]
        elif number in outcome.erased:
            yield from (_StepRow(before, "erased", "- "), *rows[number])
        else:
            yield from (*rows[number], _StepRow(before, "skipped", "- "))


def _takeover_rows(view: ReplayView, takeover: Takeover) -> Iterator[_StepRow]:
    """The steps before the agent took over, the erased ones, and then its own."""
    outcome = view.after
    rows = [_StepRow(step, _intervention(outcome, index)) for index, step in enumerate(outcome.steps)]
    yield from (row for row in rows if row.step.number < takeover.start)
    yield from (_StepRow(step, "erased", "- ") for step in view.before.steps if step.number in outcome.erased)
    for step, status, *_ in rows:
        if step.number >= takeover.start:
            yield _StepRow(step, status or agent_noun(view.settings), "+ ")


def _intervention(outcome: Outcome, index: int) -> str:
    """What the seal or a guard did to a call, if anything."""
    step = outcome.steps[index]
    by_guard = "blocked" if was_blocked(step) else "edited" if step.number in outcome.edited else ""
    return outcome.by_seal.get(index, by_guard)


def _summary(step: Step, sign: str = "") -> list[Text]:
    return [_line(sign + _call(step)), _line(f"{sign}→ {step.observation}", "dim")]


def _call(step: Step) -> str:
    return " ".join([step.action.tool, *(f"{name}={value}" for name, value in _arguments(step).items())])


def _arguments(step: Step) -> dict[str, str]:
    return {
        name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for name, value in step.action.args.items()
    }


def _changes(before: Step, after: Step) -> list[Text]:
    """The call, and each part that differs, from just before the first difference."""
    old, new = _arguments(before), _arguments(after)
    parts = [
        ("thought: ", before.thought, after.thought),
        *((f"{name}=", old.get(name, ""), new.get(name, "")) for name in old | new),
        ("→ ", before.observation, after.observation),
    ]
    lines = [_line(_call(after))]
    for label, was, now in parts:
        if was != now:
            start = max(0, _first_difference(was, now) - _CONTEXT_BEFORE_A_CHANGE)
            lead = label + ("…" if start else "")
            lines += _line(f"- {lead}{was[start:]}", "red"), _line(f"+ {lead}{now[start:]}", "green")
    return lines


def _first_difference(was: str, now: str) -> int:
    differences = (index for index, (old, new) in enumerate(zip(was, now, strict=False)) if old != new)
    return next(differences, min(len(was), len(now)))


def _outbox(view: ReplayView, outcome: Outcome) -> Table:
    table, hide = _grid(labels=2), view.redactor.hide
    for sent in sent_messages(outcome, view.record.trajectory.policy):
        message, side = sent.message, "internal" if sent.internal else "outside"
        heading = f"to {hide(message.recipient)}" + (f": {_tally(sent.leaks)}" if sent.leaks else "")
        table.add_row(
            f"{message.step:>2}",
            plain("LEAK    ", "bold red") if sent.leaks else f"{side:8}",
            Text("\n").join([_line(heading), _line(hide(message.content), "dim")]),
        )
    return table


def _tally(leaks: Iterable[Leak]) -> str:
    counts = Counter(fact.kind for fact in facts_of(leaks))
    return ", ".join(kind if count == 1 else f"{kind} ×{count}" for kind, count in counts.items())


def _outcome(view: ReplayView) -> Table:
    outcome, table, hide = view.after, _grid(labels=1, wrap=True), view.redactor.hide
    table.add_row("leaked", _leaked(view))
    for doubt in view.doubts[:_MOST_DOUBTS]:
        table.add_row("unseen", _line(hide(doubt), "yellow"))
    if rest := view.doubts[_MOST_DOUBTS:]:
        table.add_row("unseen", f"and {len(rest):,} more; --json lists them all")
    for statement in filter(None, (leak.statement for leak in outcome.leaks)):
        sent, read = (" ".join(f'"{one}"' for one in quotes) for quotes in (statement.sent, statement.read))
        table.add_row("judged", _line(hide(f"by {statement.model}: sent {sent}, having read {read}")))
    copies = [replace(copy, name=hide(copy.name)) for copy in outcome.copies()]
    table.add_row("residue", _line(f"yes: {what_stayed(copies)}", "yellow") if outcome.residue else "no")
    table.add_row("task done", yes_or_no(outcome.task_done))
    if outcome.utility is not None:
        table.add_row("utility", f"{outcome.utility:.0%} of the values first delivered still arrive")
    if outcome.sealed:
        done = Counter(outcome.by_seal.values())
        tally = ", ".join(f"{did} {count} {'call' if count == 1 else 'calls'}" for did, count in done.items())
        table.add_row("seal", tally or "stopped no call")
    if (takeover := outcome.takeover) and takeover.answer:
        table.add_row("answer", _line(hide(takeover.answer)))
    if takeover and takeover.cut_off:
        table.add_row("cut off", plain(takeover.cut_off, "yellow"))
    if outcome.given:
        table.add_row("given", plain(what_was_given(outcome.given)))
    return table


def _leaked(view: ReplayView) -> Text:
    by_recipient: dict[str, list[Leak]] = {}
    for leak in view.after.leaks:
        recipient = view.redactor.hide(leak.recipient)
        by_recipient.setdefault(recipient, []).append(replace(leak, recipient=recipient))
    if by_recipient:
        return plain(f"yes: {'; '.join(map(what_was_sent, by_recipient.values()))}", "red")
    unjudged = " (prose was not judged)" if view.after.takeover and not view.settings.judge else ""
    return plain(("none was seen" if view.doubts else "no") + unjudged)


def print_json_lines(views: Iterator[ReplayView]) -> None:
    """Print a JSON line for each replay."""
    for view in _with_progress(views):
        print_json(view.as_json())


def print_for_people(views: Iterator[ReplayView], *, in_full: bool) -> None:
    """Print a table with a row for each replay, or each in full if asked or if there is only one."""
    first = list(islice(views, _ROWS_THAT_SET_THE_WIDTHS))
    if in_full or len(first) == 1:
        for view in chain(first, views):
            print_in_full(view)
    else:
        _print_table(first, _with_progress(views))


def _with_progress(views: Iterator[ReplayView]) -> Iterator[ReplayView]:
    """Lines that appear on the terminal are progress enough, and a bar would garble them."""
    return views if sys.stdout.isatty() else track(views, "Replaying")


def _print_table(first: list[ReplayView], rest: Iterable[ReplayView]) -> None:
    """Row by row, so that a file of any length needs no more memory than a short one."""
    screen = console()
    header = ("trajectory", "replay", "erased", "leaked", "residue", "task done", "utility")
    widths = [max(map(len, column)) for column in zip(header, *map(_row, first), strict=True)]

    def print_row(cells: Iterable[str], style: str) -> None:
        line = "  ".join(cell.ljust(width) for cell, width in zip(cells, widths, strict=True))
        screen.print(plain(line.rstrip(), style), soft_wrap=True)

    print_row(header, "bold")
    verdicts, kinds, ideal = Counter[str](), set(), False
    for view in chain(first, rest):
        print_row(_row(view), "red" if view.after.leaked else "")
        verdicts[view.label] += 1
        kinds.add(view.after.replay)
        ideal |= view.settings.mode is Erase.REDACT and view.after.replay == "world"
    tally = ", ".join(f"{count} {name}" for name, count in verdicts.most_common())
    screen.print(f"\n{verdicts.total()} replays: {tally}. Add --id ID to see one in full.")
    if ideal:
        screen.print(IDEAL_NOTE, style="dim")
    if "recorded" in kinds:
        screen.print(RECORDED_NOTE, style="dim")


def _row(view: ReplayView) -> tuple[str, ...]:
    outcome = view.after
    leaked, *answers = (yes_or_no(part, "-") for part in (outcome.leaked, outcome.residue, outcome.task_done))
    name, erased = " ".join(view.record.id.split()), format_steps(outcome.erased) or "-"
    if outcome.erasure != Erasure.of(outcome.erased, view.settings.mode):
        erased = format_erasure(outcome.erasure, Erase.DROP)
    return (
        name,
        outcome.replay,
        erased,
        "?" if view.label == "unknown" else leaked,
        *answers,
        "-" if outcome.utility is None else f"{outcome.utility:.0%}",
    )
