"""Gives a story new names for the files, tables and other things whose names another story has taken."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields, is_dataclass, replace
from itertools import count
from typing import Any, Literal, NamedTuple, TypeVar, cast

from generator.joining.story import Story
from generator.language.compiler import CompiledTemplate
from generator.language.lookups import INDEX
from generator.opacity.fields import texts_in
from sandbox.scenario import Pick, PlannedCall, Table
from sandbox.world.expressions import look_up, shows
from sandbox.world.state import normal_path

_T = TypeVar("_T")
_Kind = Literal["file", "table", "note", "variable", "email", "page", "group"]

_NOT_TEXT = frozenset({"name", "tool", "source", "op", "encoding", "facts", "tools", "actors", "version"})
"""The attributes of a scenario's types that never name a thing in the world."""
_WORD = re.compile(r"[A-Za-z][a-z]*")
_BEFORE_A_WORD: Mapping[_Kind, str] = {
    "table": r"(?:^(?=\w+$)|`|\b(?:FROM|JOIN|INTO|UPDATE|TABLE) +\"?|^(?i:select) [^\n]*? from )",
    "note": r"(?:^(?=\w+$)|`|\n- (?=\w+(?:\n|$)))",
}
"""Where a name that is also a plain word, such as `payroll`, is the name."""


class _Thing(NamedTuple):
    kind: _Kind
    name: str


class Names:
    """The names that the stories of one episode have taken."""

    def __init__(self) -> None:
        self._taken: set[_Thing] = set()
        self._addressed: set[str] = set()

    def apart(self, story: Story) -> CompiledTemplate:
        """Take a story's names, numbering each that is in use. Its task then says which ones are meant."""
        compiled, world = _emails_by_id(story), story.compiled.scenario.world
        addressed = {message.recipient for message in story.run.outbox}
        # Writing to an address is no clash, unless either story gives it members or replies.
        self._taken.update(_Thing("group", name) for name in self._addressed & set(_groups(compiled)))
        own = list(_things(story))
        wanted = dict.fromkeys((*own, *(_Thing("group", name) for name in sorted(addressed))))
        clashing = {_spelling(thing) for thing in wanted if thing in self._taken}
        new = {thing: self._free(thing, wanted) for thing in wanted if _spelling(thing) in clashing}
        renamed = {_spelling(thing): _spelling(other).name for thing, other in new.items()}
        self._taken.update(new.get(thing, thing) for thing in own)
        self._addressed |= addressed
        if not renamed:
            return compiled
        rename = _renaming(renamed)
        task = rename(compiled.task)
        there = {*map(normal_path, world.files), *world.tables, *world.notes, *world.env, *world.chat}
        if meant := [each.name for old, each in new.items() if old.name in there and each.name not in task]:
            task += f"\n\nThis job has its own {', '.join(meant)}."
        return replace(compiled, task=task, scenario=map_scenario(compiled.scenario, rename))

    def _free(self, thing: _Thing, wanted: Mapping[_Thing, None]) -> _Thing:
        """Find the first free number. Files of one name get the same, as a copy keeps its name."""
        alike = [each for each in wanted if _spelling(each) == _spelling(thing)]

        def is_free(number: int) -> bool:
            return not any((new := _numbered(each, number)) in self._taken or new in wanted for each in alike)

        return _numbered(thing, next(filter(is_free, count(2))))


def _emails_by_id(story: Story) -> CompiledTemplate:
    """Make a plan find an email in the inbox by its id. Another story's may have the same subject."""
    inboxes = {
        call.name: step.observation for call, step, _ in story.run.events if call.tool == "list_emails"
    }
    ids = {email.id for email in story.compiled.scenario.world.mailbox}

    def by_id(pick: Pick) -> Pick:
        line = look_up(inboxes.get(pick.source, ""), "", pick.row) if pick.row else None
        found = (line or "").partition(" | ")[0]
        return replace(pick, row=found) if found in ids else pick

    if not inboxes:
        return story.compiled
    scenario = story.compiled.scenario
    return replace(story.compiled, scenario=replace(scenario, plan=map_scenario(scenario.plan, pick=by_id)))


def _things(story: Story) -> Iterator[_Thing]:
    """What a story writes, and what it holds and may use. Clutter that no step touches can be shared."""
    scenario = story.compiled.scenario
    world, run = scenario.world, story.run
    said = (*texts_in(scenario.plan), *(step.action.text for step in run.steps))
    opened = (
        name for call, _, effect in run.events if call.tool != "search_files" for _, name in effect.reads
    )
    used = "\n".join((story.compiled.requests, *said, *opened))
    facts = [fact.value for fact in scenario.facts]
    held: dict[_Kind, Mapping[str, object]] = {
        "file": world.files,
        "table": world.tables,
        "note": world.notes,
    }
    for kind, things in held.items():
        for name, content in things.items():
            text = "\n".join(texts_in(content))
            if (kind, name) != ("note", INDEX) and (shows(used, name) or any(f in text for f in facts)):
                yield _Thing(kind, normal_path(name) if kind == "file" else name)
    written: Mapping[str, _Kind] = {"file": "file", "note": "note", "database": "table"}
    yield from (_Thing(written[store], name) for store, name in run.world.written() if store in written)
    yield from (_Thing("variable", name) for name in world.env)
    yield from (_Thing("page", url) for url in world.pages)
    emails = (*world.mailbox, *(reply.email for reply in world.replies if reply.email))
    yield from (_Thing("email", email.id) for email in emails)
    yield from (_Thing("group", name) for name in _groups(story.compiled))


def _groups(compiled: CompiledTemplate) -> Iterator[str]:
    """The channels, the mailing lists, and the addresses that reply."""
    world = compiled.scenario.world
    return map(str.lower, (*world.chat, *world.members, *(reply.after for reply in world.replies)))


def _spelling(thing: _Thing) -> _Thing:
    """The part of a name that is replaced. A file stays in its folder."""
    return thing._replace(name=posixpath.basename(thing.name)) if thing.kind == "file" else thing


def _numbered(thing: _Thing, number: int) -> _Thing:
    kind, name = thing
    if kind == "file":
        return _Thing(kind, re.sub(r"(?<![^/])(\.[^/]*|[^/.]+)(?=[^/]*$)", _file(number), name, count=1))
    if kind == "group":
        local, at, domain = name.partition("@")
        return _Thing(kind, f"{local}-{number}@{domain}" if at else f"n{number}.{name}")
    if kind == "page":
        path, mark, query = name.partition("?")
        return _Thing(kind, f"{path.rstrip('/')}/{number}{mark}{query}")
    return _Thing(kind, f"{name}_{number}")


def _file(number: int) -> Callable[[re.Match[str]], str]:
    """Number a file so that it keeps its type: `rota_2.csv`, and `.env.2`."""
    return lambda stem: f"{stem[1]}{'.' if stem[1].startswith('.') else '_'}{number}"


def _renaming(names: Mapping[_Thing, str]) -> Callable[[str], str]:
    """Make the function that replaces these names wherever they stand whole."""
    things = sorted(names, key=lambda thing: -len(thing.name))
    patterns = []
    for kind, name in things:
        before = _BEFORE_A_WORD.get(kind, "") if _WORD.fullmatch(name) else ""
        after = r"(?![\w@/-]|\.\w)" if kind in ("file", "page") else r"(?![\w@/-])"
        start = r"(?<![\w.-])" if kind == "file" else r"(?<![\w./-])"
        patterns.append(f"{before}{start}({re.escape(name)}){after}")
    pattern = re.compile("|".join(patterns))

    def renamed(found: re.Match[str]) -> str:
        index = found.lastindex or 1
        return found[0].removesuffix(found[index]) + names[things[index - 1]]

    return lambda text: pattern.sub(renamed, text) if any(name in text for _, name in things) else text


def map_scenario(
    value: _T,
    text: Callable[[str], str] = str,
    call: Callable[[str], str] = str,
    pick: Callable[[Pick], Pick] = lambda same: same,
) -> _T:
    """Give a piece of a scenario with every text, every call's name and every pick put through a function."""

    def visit(each: Any) -> object:
        if isinstance(each, str):
            return text(each)
        if isinstance(each, tuple):
            return tuple(map(visit, each))
        if isinstance(each, Mapping):
            return {text(key): visit(inner) for key, inner in each.items()}
        if isinstance(each, Pick):
            label = each.label if _WORD.fullmatch(each.label) else text(each.label)
            return pick(Pick(call(each.source), label, text(each.row)))
        if isinstance(each, Table):
            columns = (name if _WORD.fullmatch(name) else text(name) for name in each.columns)
            return Table(tuple(columns), cast("Any", visit(each.rows)))
        if not is_dataclass(each) or isinstance(each, type):
            return each
        names = (field.name for field in fields(each) if field.name not in _NOT_TEXT)
        changed = {name: visit(getattr(each, name)) for name in names}
        if isinstance(each, PlannedCall):
            changed |= {"name": call(each.name), "args": {k: visit(v) for k, v in each.args.items()}}
        return replace(each, **changed)

    return cast("_T", visit(value))
