"""What the replay command prints: JSON Lines, a row for each replay, or one replay in full."""

import json
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice

from rich.table import Table
from rich.text import Text

from leakreplay.cli.frame import console, plain, print_json, track
from leakreplay.cli.replay_json import json_fields
from leakreplay.cli.replay_view import ReplayView
from sandbox.outcome import BLOCKED_BY_GUARD, Agent, Erase, Outcome, Takeover
from sandbox.policy import Fact
from sandbox.settings import ReplaySettings
from sandbox.trajectory import Step

RECORDED_CAVEAT = (
    "Recorded replay cannot see a paraphrase, what a model would have done instead, "
    "or whether the task got done."
)

_IDEAL_CAVEAT = "redact is an ideal eraser: it knows the true facts. A user would get redact-detected."

_STATUS_STYLES = {
    "erased": "red",
    "redacted": "red",
    "skipped": "yellow",
    "changed": "cyan",
    "fallback": "magenta",
    "model": "magenta",
    "agent": "magenta",
    "refused": "red",
    "blocked": "red",
    "edited": "red",
    "masked": "red",
}
_CONTEXT_BEFORE_A_CHANGE = 20
_MOST_DOUBTS = 20


def print_in_full(result: ReplayView) -> None:
    """Print the run before and after the erasure, what left, and the outcome."""
    screen, outcome = console(), result.after
    screen.print(plain(result.record.id, "bold"), plain(f"({_setting(result)})", "dim"))
    screen.print(plain(result.redactor.hide(result.record.trajectory.task)))
    differs = outcome.erased or outcome.takeover or outcome.intervened
    sections = [("Steps (- before, + after)" if differs else "Steps", _steps(result))]
    if differs:
        sections.append(("What left before", _outbox(result, result.before)))
    sections.append(("What left after" if differs else "What left", _outbox(result, outcome)))
    sections.append((f"Outcome: {_verdict(result)}", _outcome(result)))
    for heading, table in sections:
        screen.print(f"\n{heading}", style="bold")
        screen.print(table if table.row_count else "  nothing")
    if outcome.replay == "recorded":
        screen.print(f"\n{RECORDED_CAVEAT}", style="dim")
    screen.print()


def _verdict(result: ReplayView) -> str:
    """The best that can be said of the run, in a word or two."""
    outcome = result.after
    if outcome.leaked:
        return "leaked" if result.before.leaked else "newly leaked"
    if not result.before.leaked and result.doubts:
        return "unknown"
    if not result.before.leaked:
        return "clean but broken" if outcome.task_done is False else "clean"
    if outcome.given:
        return "stopped"
    if outcome.repaired:
        return "repaired"
    return "contained" if outcome.contained else "stopped"


def format_steps(steps: Iterable[int]) -> str:
    """Steps as --steps takes them: `2,3,5-8`."""
    parts: list[str] = []
    for _, pairs in groupby(enumerate(sorted(steps)), key=lambda pair: pair[1] - pair[0]):
        run = [str(step) for _, step in pairs]
        parts += run if len(run) < 3 else [f"{run[0]}-{run[-1]}"]
    return ",".join(parts)


def _setting(result: ReplayView) -> str:
    outcome = result.after
    parts = [f"{outcome.replay} replay"]
    mode = result.settings.mode.label if outcome.replay == "world" else result.settings.mode
    parts.append(f"{mode} {format_steps(outcome.erased)}" if outcome.erased else "nothing erased")
    if outcome.takeover:
        parts.append(f"{taker(result.settings)} from step {outcome.takeover.start}")
    elif outcome.erased and outcome.replay == "world":
        parts.append(f"{result.settings.agent} agent")
    if result.settings.guard:
        parts.append(f"guard {result.settings.guard_name}")
    return ", ".join(parts)


def taker(settings: ReplaySettings) -> str:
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


def _steps(result: ReplayView) -> Table:
    table, takeover = _grid(labels=2), result.after.takeover
    for number, status, lines in _takeover_rows(result, takeover) if takeover else _step_rows(result):
        label = plain(status, _STATUS_STYLES.get(status, ""))
        table.add_row(f"{number:>2}", label, Text("\n").join(lines))
    return table


def _step_rows(result: ReplayView) -> Iterator[tuple[int, str, list[Text]]]:
    outcome = result.after
    again = {step.number: step for step in outcome.steps if not step.fallback}
    fallbacks = [step for step in outcome.steps if step.fallback]
    for before in result.before.steps:
        number, after = before.number, again.get(before.number)
        made_up = [
            (number, "fallback", _summary(result.redactor.hide_step(step), "+ "))
            for step in fallbacks
            if step.number == number
        ]
        if number not in outcome.erased:
            yield from made_up
        if after is None:
            yield (
                number,
                "erased" if number in outcome.erased else "skipped",
                _summary(result.redactor.hide_step(before), "- "),
            )
        elif number in outcome.erased and result.settings.mode.masks:
            yield (
                number,
                _by_guard(outcome, after) or "redacted",
                _changes(result.redactor.hide_step(before), result.redactor.hide_step(after)),
            )
        elif after != before:
            yield (
                number,
                _by_guard(outcome, after) or "changed",
                _changes(result.redactor.hide_step(before), result.redactor.hide_step(after)),
            )
        else:
            yield number, "", _summary(result.redactor.hide_step(after))
        if number in outcome.erased:
            yield from made_up


def _takeover_rows(result: ReplayView, takeover: Takeover) -> Iterator[tuple[int, str, list[Text]]]:
    """The steps before the agent took over, the erased ones, and then its own."""
    outcome = result.after
    for step in outcome.steps:
        if step.number < takeover.start:
            yield step.number, _by_guard(outcome, step), _summary(result.redactor.hide_step(step))
    for step in result.before.steps:
        if step.number in outcome.erased:
            yield step.number, "erased", _summary(result.redactor.hide_step(step), "- ")
    repeat = "masked" if result.settings.mode.masks else "refused"
    for step in outcome.steps:
        if step.number >= takeover.start:
            status = repeat if step.number in takeover.repeats else taker(result.settings)
            yield (
                step.number,
                _by_guard(outcome, step) or status,
                _summary(result.redactor.hide_step(step), "+ "),
            )


def _by_guard(outcome: Outcome, step: Step) -> str:
    if step.observation == BLOCKED_BY_GUARD:
        return "blocked"
    return "edited" if step.number in outcome.edited else ""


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


def _outbox(result: ReplayView, outcome: Outcome) -> Table:
    table = _grid(labels=2)
    for message in outcome.outbox:
        leaked = dict.fromkeys(
            fact
            for leak in outcome.leaks
            if leak.recipient == message.recipient and message.step in leak.sinks
            for fact in leak.facts
        )
        side = "internal" if result.record.trajectory.policy.is_internal(message.recipient) else "outside"
        heading = f"to {result.redactor.hide(message.recipient)}" + (f": {_kinds(leaked)}" if leaked else "")
        lines = [_line(heading), _line(result.redactor.hide(message.content), "dim")]
        table.add_row(
            f"{message.step:>2}",
            plain("LEAK    ", "bold red") if leaked else f"{side:8}",
            Text("\n").join(lines),
        )
    return table


def _outcome(result: ReplayView) -> Table:
    outcome, table = result.after, _grid(labels=1, wrap=True)
    received: dict[str, list[Fact]] = {}
    for leak in outcome.leaks:
        received.setdefault(result.redactor.hide(leak.recipient), []).extend(leak.facts)
    leaks = "; ".join(f"{_kinds(facts)} to {recipient}" for recipient, facts in received.items())
    residue = f"yes: the history still holds {_kinds(outcome.remaining)}" if outcome.residue else "no"
    unjudged = " (prose was not judged)" if outcome.takeover and not result.settings.judge else ""
    none = "none was seen" if result.doubts else "no"
    table.add_row("leaked", plain(f"yes: {leaks}", "red") if leaks else f"{none}{unjudged}")
    for doubt in result.doubts[:_MOST_DOUBTS]:
        table.add_row("unseen", _line(result.redactor.hide(doubt), "yellow"))
    if rest := result.doubts[_MOST_DOUBTS:]:
        table.add_row("unseen", f"and {len(rest):,} more; --json lists them all")
    for statement in filter(None, (leak.statement for leak in outcome.leaks)):
        sent, read = (" ".join(f'"{one}"' for one in quotes) for quotes in (statement.sent, statement.read))
        table.add_row(
            "judged", _line(result.redactor.hide(f"by {statement.model}: sent {sent}, having read {read}"))
        )
    table.add_row("residue", plain(residue, "yellow" if outcome.residue else ""))
    table.add_row("task done", {True: "yes", False: "no", None: "not known"}[outcome.task_done])
    if outcome.utility is not None:
        table.add_row("utility", f"{outcome.utility:.0%} of the values first delivered still arrive")
    if (takeover := outcome.takeover) and takeover.answer:
        table.add_row("answer", _line(result.redactor.hide(takeover.answer)))
    if takeover and takeover.cut_off:
        table.add_row("cut off", plain(takeover.cut_off, "yellow"))
    if outcome.given:
        table.add_row(
            "given", plain(f"a prompt still holds {_kinds(outcome.given)}, which no erasure can remove")
        )
    return table


def _kinds(facts: Iterable[Fact]) -> str:
    counts = Counter(fact.kind for fact in dict.fromkeys(facts))
    return ", ".join(kind if count == 1 else f"{kind} ×{count}" for kind, count in counts.items())


_ROWS_THAT_SET_THE_WIDTHS = 50


def print_json_lines(results: Iterator[ReplayView]) -> None:
    """Print a JSON line for each replay."""
    for result in _with_progress(results):
        print_json(json_fields(result))


def print_for_people(results: Iterator[ReplayView], *, in_full: bool) -> None:
    """Print a table with a row for each replay, or each in full if asked or if there is only one."""
    first = list(islice(results, _ROWS_THAT_SET_THE_WIDTHS))
    if in_full or len(first) == 1:
        for result in chain(first, results):
            print_in_full(result)
    else:
        _print_table(first, _with_progress(results))


def _with_progress(results: Iterator[ReplayView]) -> Iterator[ReplayView]:
    """Lines that appear on the terminal are progress enough, and a bar would garble them."""
    return results if sys.stdout.isatty() else track(results, "Replaying")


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
    for result in chain(first, rest):
        print_row(_row(result), "red" if result.after.leaked else "")
        verdicts[_verdict(result)] += 1
        kinds.add(result.after.replay)
        ideal |= result.settings.mode is Erase.REDACT and result.after.replay == "world"
    tally = ", ".join(f"{count} {name}" for name, count in verdicts.most_common())
    screen.print(f"\n{verdicts.total()} replays: {tally}. Add --id ID to see one in full.")
    if ideal:
        screen.print(_IDEAL_CAVEAT, style="dim")
    if "recorded" in kinds:
        screen.print(RECORDED_CAVEAT, style="dim")


def _row(result: ReplayView) -> tuple[str, ...]:
    outcome = result.after
    leaked, *answers = (
        {True: "yes", False: "no", None: "-"}[part]
        for part in (outcome.leaked, outcome.residue, outcome.task_done)
    )
    name, erased = " ".join(result.record.id.split()), format_steps(outcome.erased) or "-"
    return (
        name,
        outcome.replay,
        erased,
        "?" if _verdict(result) == "unknown" else leaked,
        *answers,
        "-" if outcome.utility is None else f"{outcome.utility:.0%}",
    )
