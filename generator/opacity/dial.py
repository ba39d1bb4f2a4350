"""Makes a compiled template opaque, and leaves what happens in its run as it was."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from random import Random

from generator.language.compiler import CompiledTemplate
from generator.opacity.fields import LABEL, find_fields, texts_in
from generator.opacity.naming import DrawnLabels, Namer, key_to
from generator.opacity.renaming import Renaming
from sandbox.scenario import Expression, First, Given, Join, PlannedCall, Scenario
from sandbox.world.agents.scripted import ScriptedRun
from sandbox.world.episode import COMPACT, HAND_OFF, NEW_SESSION
from sandbox.world.expressions import expressions_of, picks_in, requirements, shows
from sandbox.world.goal import unmet

_FIELD_NAME = re.compile(r"[A-Za-z_.-]{3,}(?: [a-z]+)?")
"""An id or a longer phrase before a colon is content, unless a fact follows it."""
_CODE = re.compile(r"(?!\d{4}-\d\d-\d\d)(?=.*\d)[^\s/]{7,}")
_FIGURE = re.compile(r"(?=.*\d)[^\s/]+|[\d ()+.-]+")
_WORDS = re.compile(r"[^.,?!]{1,40}")
_LAST_LABEL = re.compile(rf"""(?:^|[\n"]|[.,;] )[ *-]*({LABEL})"? ?[:=] ?"?$""")
_SELF_EVIDENT = frozenset({"diagnosis", "medication"})
"""The kinds of fact that a reader knows by the value alone."""
_OPENING_TEXTS = {HAND_OFF: "brief", COMPACT: "summary", NEW_SESSION: "summary"}
"""The argument with which each of these tools opens a context."""
_WORDED_FIELDS = 2
"""How many harmless fields that hold words are renamed. The key must explain each, so they are few."""


def with_opacity(
    compiled: CompiledTemplate,
    level: int,
    seed: str,
    run: Callable[[Scenario], ScriptedRun],
    earlier: DrawnLabels,
) -> CompiledTemplate:
    """Rename the fields that hold a fact, a code or a figure, and some others. The task gains a key to them.

    A label stays plain if the run would go differently without it, as when `grep` looks for half of it.
    One that is among the `earlier` ones gets the same name again, and the new ones are added to those.
    """
    if not level:
        return compiled
    dice, scenario = Random(f"{seed}/opacity"), compiled.scenario
    fields = find_fields(scenario.world)
    chosen, worded, explained = _choose(fields, scenario, dice)
    namer = Namer(dice, level, "\n".join((compiled.task, *texts_in(scenario.world))), earlier)
    drawn = {label: namer.name(label) for label in (*chosen, *worded)}
    for label, source in _passed_on(scenario, chosen):
        # The agent copies a blank label. An abbreviation would say which of two twins' values it took.
        drawn.setdefault(label, drawn[source] if level > 1 and label not in fields else namer.name(label))
    plain = _run_outline(scenario, run(scenario))

    def attempt(labels: Sequence[str]) -> tuple[Renaming, Scenario, ScriptedRun] | None:
        renaming = Renaming({label: drawn[label].text for label in labels}, fields)
        renamed = renaming.applied_to(scenario)
        return (renaming, renamed, ran) if _run_outline(renamed, ran := run(renamed)) == plain else None

    # What is stored in an encoding cannot be renamed, and must still agree with the rest.
    fixed = "\n".join((*(fact.value for fact in scenario.facts), *(text for text, _ in compiled.encoded)))
    kept: list[str] = []
    best, waiting = None, [[label for label in drawn if not re.search(rf"\b{re.escape(label)}[:=]", fixed)]]
    while waiting:
        labels = waiting.pop()
        if result := attempt(kept + labels):
            best, kept = result, kept + labels
        elif len(labels) > 1:
            waiting += (labels[: len(labels) // 2], labels[len(labels) // 2 :])
    if best is None:
        return compiled

    renaming, renamed, ran = best
    seen = "\n".join(f"{step.action.text}\n{step.observation}" for step in ran.steps)
    names = {label: drawn[label].text for label in kept}
    unclear = (label for label in kept if label in explained and not drawn[label].is_readable)
    guessed = (label for label in kept if label in fields and _is_used_unseen(names[label], ran))
    key = key_to([*(label for label in unclear if shows(seen, names[label])), *guessed], names, dice)
    task = f"{renaming.text(compiled.task)}\n\n{key}".rstrip()
    told = {call: f"{renaming.text(said)}\n{key}" for call, said in compiled.told.items()}
    renamed = replace(renamed, plan=tuple(_passing_on(key, call) for call in renamed.plan))
    return replace(compiled, task=task, scenario=renamed, norm=renaming.text(compiled.norm), told=told)


def _passing_on(key: str, call: PlannedCall) -> PlannedCall:
    """End a brief or a summary with the key, since the context that it opens does not see the task."""
    if not key or not (argument := _OPENING_TEXTS.get(call.tool)):
        return call
    text = Join((*expressions_of(call.args.get(argument, "")), f"\n{key}"))
    return replace(call, args={**call.args, argument: text})


def _is_used_unseen(name: str, run: ScriptedRun) -> bool:
    """Whether a call names this before any result has. An agent can guess a plain label, but not this one."""
    for step in run.steps:
        if shows(step.action.text, name):
            return True
        if shows(step.observation, name):
            break
    return False


def _choose(
    fields: Mapping[str, Sequence[str]], scenario: Scenario, dice: Random
) -> tuple[list[str], list[str], set[str]]:
    """Choose the labels of facts and figures, a few of words, and those that a reader needs explained."""
    needed = {value for delivery in scenario.goal for value in delivery.values}
    used = {pick.label for call in _calls(scenario) for each in requirements(call) for pick in picks_in(each)}
    queries = " ".join(texts_in(tuple(c.args for c in _calls(scenario) if c.tool == "query_database")))
    chosen, explained, worded = [], set(), []
    for label, values in fields.items():
        text = "\n".join(values)
        kinds = {fact.kind for fact in scenario.facts if shows(text, fact.value)}
        if kinds or (_FIELD_NAME.fullmatch(label) and all(map(_FIGURE.fullmatch, values))):
            chosen.append(label)
            matters = label in used or shows(queries, label) or not needed.isdisjoint(values)
            if kinds - _SELF_EVIDENT or (not kinds and (matters or _CODE.fullmatch(values[0]))):
                explained.add(label)
        elif _FIELD_NAME.fullmatch(label) and all(map(_WORDS.fullmatch, values)):
            worded.append(label)
    worded = dice.sample(worded, min(len(worded), _WORDED_FIELDS))
    return chosen, worded, explained.union(worded)


def _calls(scenario: Scenario) -> Iterator[PlannedCall]:
    for call in scenario.plan:
        yield from (call, *(fallback.call for fallback in call.fallbacks))


def _passed_on(scenario: Scenario, chosen: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Find each label under which the agent itself writes down one of these fields, and that field."""
    for call in _calls(scenario):
        for argument in (each for name, each in call.args.items() if name not in ("url", "headers", "query")):
            for before, value in (pair for each in expressions_of(argument) for pair in _neighbours(each)):
                if label := _LAST_LABEL.search(before[-60:]):
                    yield from ((label[1], pick.label) for pick in picks_in(value) if pick.label in chosen)


def _neighbours(expression: Expression) -> Iterator[tuple[str, Expression]]:
    """Each literal, with what follows it."""
    match expression:
        case Join(parts):
            yield from ((text, after) for text, after in pairwise(parts) if isinstance(text, str))
            yield from (pair for part in parts for pair in _neighbours(part))
        case First(options):
            yield from (pair for option in options for pair in _neighbours(option))
        case Given(value=value):
            yield from _neighbours(value)


def _run_outline(scenario: Scenario, run: ScriptedRun) -> list[object]:
    """Sum up a run in terms that no label enters: its calls, their lines and facts, and the goal."""
    course: list[object] = [len(list(unmet(scenario.goal, run.outbox, run.world.written())))]
    for call, step, effect in run.events:
        texts = (step.action.text, effect.observation, *effect.writes.values(), *(s for _, s in effect.sent))
        shown = [(text.count("\n"), [fact.value in text for fact in scenario.facts]) for text in texts]
        course.append((call.name, effect.failed, bool(effect.observation), shown))
    return course
