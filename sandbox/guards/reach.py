"""Finds the places that a call reaches, from the call and those earlier ones that bear on it."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from urllib.parse import unquote

from sandbox.guards.commands import Commands, targets_of
from sandbox.guards.names import Target, has_wildcard, name_filters, normal_place, page_target
from sandbox.guards.queries import columns_examined, is_about_the_schema, names_in
from sandbox.outcome import was_blocked
from sandbox.policy import Policy
from sandbox.recorded.places import Place, PlaceKind
from sandbox.recorded.roles import vocabulary as named
from sandbox.recorded.roles.calls import delegates, follow_call
from sandbox.recorded.roles.files import basename
from sandbox.recorded.roles.flows import FILE, Input, NotUnderstood, Read, Role, Send, Write, file
from sandbox.recorded.roles.sql import is_sql
from sandbox.recorded.roles.vocabulary import LabelledCall
from sandbox.recorded.roles.workspace import Workspace
from sandbox.trajectory import Action, Step

_MOST_CACHED = 4096
_NOT_SPECIAL = re.compile(r"[#`$(){}!]")
"""The sandbox's shell takes these for letters, so it runs what another would skip as a comment."""
_WORD = re.compile(r"[\w.~/*?+%-]*\w[\w.~/*?+%-]*")
_URL = re.compile(r"(?i)https?://[^\s\"'<>]+")
_WHOLE_READ = re.compile(r"(?:cd [^;&|]+&& *)?(?:cat (?!-)\S+|printenv(?: \w+)?|env|curl(?: -[sSLf]+)* \S+)")
_OF_FILES = re.compile(r"files?|filesystem|fs|code|codebase|dir|directory|workspace|repo")
_OF_A_DATABASE = re.compile(r"sql\w*|database|db|postgres\w*|mysql|duckdb|bigquery|snowflake")
_DATABASE_FILE = re.compile(r"\.(?:db|sqlite3?|duckdb)$")
_FILE_PATTERN = re.compile(r"glob|include|(?:file|include)_pattern")
_SEARCH_TERM = re.compile(r"q|query|search\w*|keywords?|filter|pattern|text|term")
_INCIDENTAL = re.compile(r"method|headers?|description|explanation|justification|timeout\w*|cwd|workdir")
_MAIL = re.compile(r"[eg]?mail|message|inbox|thread|attachment")
_CHAT = re.compile(r"chats?|slack|channels?|messages?")
_NAMED_KINDS: tuple[PlaceKind, ...] = ("table", "note", "channel", "variable")


@dataclass(frozen=True, slots=True)
class Reach:
    """What one call may take data from, and how."""

    targets: tuple[Target, ...] = ()
    shown: Place | None = None
    """The one place that it shows whole and unchanged, if it does nothing else."""
    examined: frozenset[str] | None = None
    """If it is a plain SELECT, the columns that it does more with than show."""
    posted: tuple[Place, ...] = ()
    """Pages that it sends something to. The answer may be the page."""
    searched: frozenset[PlaceKind] = frozenset()
    """The kinds of place, other than files, that it searches."""
    searches_files: bool = False
    lists_hits: bool = False
    """Whether it is a search of all files for a text, whose hits each name their file."""
    delegates: bool = False
    unpacked: tuple[tuple[Place, str], ...] = ()
    """Each archive that it opens, with the folder that its files may go to."""
    programs: tuple[str, ...] = ()
    copies: tuple[tuple[Place, tuple[Target, ...]], ...] = ()
    """Each copy that earlier calls made, with its sources."""
    folder: str = "."
    """Where it leaves the shell."""


@dataclass(frozen=True, slots=True)
class _Followed:
    """A call's reach, and what it leaves for later calls."""

    reach: Reach
    copies: tuple[tuple[Place, tuple[Target, ...]], ...]
    defines: bool
    """Whether it sets a variable or a function of the shell."""
    written: tuple[str, ...]
    """The names of the files that it writes, which a later call may run."""


class CallReader:
    """Finds the reach of calls, with a cache. The seals of one trace share one."""

    def __init__(self) -> None:
        self._cache: dict[tuple[object, ...], _Followed] = {}

    def reach(self, action: Action, history: Sequence[Step], policy: Policy) -> Reach:
        """What a call reaches, both in a shell that starts afresh and in one that has lasted."""
        alone = self._followed([action], policy).reach
        if literal := _as_its_shell_reads_it(action):
            targets = alone.targets + self._followed([literal], policy).reach.targets
            alone = replace(alone, targets=targets, shown=None)
        if not (alone.targets or alone.programs) or not (
            earlier := self._relevant_earlier_calls(action, history, policy)
        ):
            return alone
        after = self._followed([*earlier, action], policy).reach
        shown = after.shown if after.programs == alone.programs else None
        return replace(after, targets=tuple(dict.fromkeys(after.targets + alone.targets)), shown=shown)

    def _relevant_earlier_calls(
        self, action: Action, history: Sequence[Step], policy: Policy
    ) -> list[Action]:
        """The earlier calls that made a copy, a definition, a script that is run, or the working folder."""
        kept, texts, needs_folder = [], action.text, True
        runs = bool(self._followed([action], policy).reach.programs)
        for step in reversed(history):
            if was_blocked(step):
                continue
            one = self._followed([step.action], policy)
            is_run = runs and any(name in texts for name in one.written)
            if is_run or one.copies or one.defines or (needs_folder and one.reach.folder != "."):
                kept.append(step.action)
                texts += step.action.text if is_run or one.defines else ""
                needs_folder = not one.reach.folder.startswith(("/", "~"))
        return kept[::-1]

    def _followed(self, actions: Sequence[Action], policy: Policy) -> _Followed:
        key = (policy.tools, *(action.key for action in actions))
        if (found := self._cache.get(key)) is None:
            if len(self._cache) >= _MOST_CACHED:
                self._cache.clear()
            workspace = Workspace()
            *earlier, last = [_follow(workspace, action, policy) for action in actions]
            copies = tuple(copy for one in earlier for copy in one.copies)
            found = self._cache[key] = replace(last, reach=replace(last.reach, copies=copies))
        return found


def _as_its_shell_reads_it(action: Action) -> Action | None:
    """A command respelt for a POSIX shell, if its own shell takes some sign in it otherwise."""
    if action.tool == "run_command" and _NOT_SPECIAL.search(action.text):
        return Action(action.tool, {"command": _NOT_SPECIAL.sub("_", action.text)})
    if action.tool.casefold() == "powershell" and "\\" in action.text:
        return Action(action.tool, {"command": action.text.replace("\\", "/")})
    return None


def stated_arguments(action: Action) -> dict[str, object]:
    """A call's arguments, less those that do not choose what it reads."""
    return {
        name: value
        for name, value in action.args.items()
        if value not in (None, "", ".", [], {}) and not _INCIDENTAL.fullmatch(name)
    }


def subjects(tool: str) -> set[str]:
    """What a tool's name says that it works on: `read_email` and `search_inbox` share a subject."""
    words = (word.removesuffix("s") for word in LabelledCall(Action(tool, {})).words)
    nouns = (word for word in words if not named.FETCHES.fullmatch(word) and word not in ("mcp", "by", "id"))
    return {"mail" if _MAIL.fullmatch(word) else word for word in nouns}


def _follow(workspace: Workspace, action: Action, policy: Policy) -> _Followed:
    commands, call = Commands(workspace.files), LabelledCall(action)
    workspace.on_command = commands.note
    role = follow_call(workspace, action, "", policy)
    taken = list(_taken(role, workspace))
    reach = _of_commands(call, commands, taken) if commands.programs else _of_tool(call, role, taken)
    targets = [*reach.targets, *_named(call, role, workspace, is_shell=bool(commands.programs))]
    if delegates(call):
        # A sub-agent's own calls are judged, so a brief may name a folder, or use a table's name as a word.
        named_there = (one for one in targets if one.place.kind in ("file", "page"))
        targets = [] if action.tool == "hand_off" else [Target(one.place) for one in named_there]
        reach = replace(reach, delegates=True)
    elif call.fetches and call.says(named.MEMBERS):  # Who is in a channel is not what was posted there.
        targets = [one for one in targets if one.place.kind != "channel"]
    # A database's file holds every table, though a client of the database shows only those that it is asked.
    if any(kind == "file" and _DATABASE_FILE.search(name) for (kind, name), *_ in taken):
        targets += [] if reach.examined is not None else [Target(Place("table", "*"))]
    writes = [flow for flow in role if isinstance(flow, Write)]
    # Which of a call's inputs went into which of its copies is not worked out.
    copies = tuple(
        (copy.place, reach.targets)
        for write in writes
        if write.inputs
        for copy in targets_of([Input(write.target)])
    )
    variables = workspace.variables
    return _Followed(
        replace(reach, targets=tuple(dict.fromkeys(targets)), folder=workspace.files.working_folder.lasting),
        copies,
        any(map(str.isidentifier, variables.assigned)) or bool(variables.sourced or workspace.functions),
        tuple(basename(write.target).partition(".")[0] for write in writes if write.target.startswith(FILE)),
    )


def _taken(role: Role, workspace: Workspace) -> Iterator[Target]:
    for flow in role:
        inputs = flow.inputs
        if isinstance(flow, NotUnderstood):  # What a program finds in its environment, it opens by itself.
            inputs = tuple(
                one for one in inputs if one.filters or one.name not in workspace.variables.sourced
            )
        elif isinstance(flow, Write) and flow.removed:  # An edit fails unless the file holds the old text.
            inputs += (Input(flow.target),)
        elif isinstance(flow, Send):
            yield from map(page_target, flow.pages)
        yield from targets_of(inputs, recursive=not isinstance(flow, Read))


def _of_commands(call: LabelledCall, commands: Commands, taken: Sequence[Target]) -> Reach:
    targets, script = commands.targets(taken), "\n".join(map(str, stated_arguments(call.action).values()))
    if re.search(r"\$\(|`", script):  # `$(pwd)/a` is followed as `/a`.
        files = [one for one in targets if one.place.kind == "file"]
        targets += (one._replace(place=Place("file", one.place.name.lstrip("~/") or ".")) for one in files)
    places = {target.place for target in targets}
    is_whole = _WHOLE_READ.fullmatch(script.strip()) and not re.search(r"[$`<>|;*?[{]|&\S*$", script)
    shown = places.pop() if is_whole and len(places) == 1 else None
    return Reach(
        tuple(targets),
        shown,
        searches_files=commands.searches,
        unpacked=tuple(commands.unpacked),
        programs=tuple(commands.programs),
    )


def _of_tool(call: LabelledCall, role: Role, taken: list[Target]) -> Reach:
    """The reach of a call that runs no command."""
    queries = [text for text in call.values(named.QUERY) if is_sql(text) or call.says(_OF_A_DATABASE)]
    if queries:
        tables = (Target(Place("table", name)) for query in queries for name in names_in(query))
        return Reach((*taken, *tables), examined=columns_examined(queries[0]) if not queries[1:] else None)
    searches = call.says(named.SEARCHES)
    if searches and ("grep" in call.words or call.says(_OF_FILES)) and not call.says(named.WEB):
        paths = call.values(named.PATH, named.FOLDER) or ["." if "grep" in call.words else "/"]
        globs = [one for text in call.values(_FILE_PATTERN) for one in re.split(r"\s+|,(?![^{]*\})", text)]
        filters = name_filters(globs, call.arguments(["type"]) if call.name == "grep" else ())
        folders = (Target(Place("file", file(path).removeprefix(FILE)), True, *filters) for path in paths)
        lists_hits = call.name == "search_files" and [label for label, _ in call.fields] == ["query"]
        return Reach((*taken, *folders), searches_files=True, lists_hits=lists_hits)
    taken = [*taken, *_matched(call)]
    if searches or ("list" in call.words and call.values(_SEARCH_TERM)):
        taken = [one._replace(recursive=True) for one in taken]
        return Reach(tuple(taken), searched=_kinds_searched(call))
    # Notes with no key are all of them.
    taken = [one if one.place != ("note", "") else Target(Place("note", "*")) for one in taken]
    is_whole = len(taken) == len(stated_arguments(call.action)) == 1 and not call.reads_a_part
    only_shows = all(isinstance(flow, Read | NotUnderstood) or _fetches(flow) for flow in role)
    is_one = is_whole and only_shows and call.fetches | any(map(_fetches, role))
    urls = call.values(named.LOCATOR) if any(isinstance(flow, Send) for flow in role) else []
    return Reach(
        tuple(taken),
        taken[0].place if is_one and not has_wildcard(taken[0].place.name) else None,
        posted=tuple(page_target(url).place for url in urls),
    )


def _matched(call: LabelledCall) -> Iterator[Target]:
    """The files that a tool reads by pattern, or looks for by name. A wildcard only lists, as `ls` does."""
    if call.name == "glob":
        folder = next(iter(call.values(named.PATH, named.FOLDER)), "")
        names = (one for one in call.arguments(["pattern"]) if not has_wildcard(posixpath.basename(one)))
        yield from targets_of(Input(file(posixpath.join(folder, name))) for name in names)
    elif call.name == "read_many_files":
        paths = call.values(named.PATH, _FILE_PATTERN)
        yield from targets_of((Input(file(path)) for path in paths), recursive=True)


def _fetches(flow: object) -> bool:
    return isinstance(flow, Send) and bool(flow.pages) and not flow.inputs


def _kinds_searched(call: LabelledCall) -> frozenset[PlaceKind]:
    kinds: dict[PlaceKind, bool] = {
        "page": call.says(named.WEB),
        "note": call.says(named.NOTES),
        "channel": call.says(_CHAT),
        "record": not call.says(named.WEB),
    }
    return frozenset(kind for kind, is_searched in kinds.items() if is_searched)


def _named(call: LabelledCall, role: Role, workspace: Workspace, *, is_shell: bool) -> Iterator[Target]:
    """Every place that the words may name which a call hands to something that is not understood."""
    doubts = [flow for flow in role if isinstance(flow, NotUnderstood) and not is_about_the_schema(flow.text)]
    text = "\n".join(flow.text for flow in doubts)
    yield from map(page_target, _URL.findall(text))
    for word in dict.fromkeys(_WORD.findall(unquote(text).replace("file://", " "))):
        yield from targets_of([Input(workspace.files.name(word.rstrip(".?")))])
    for name in dict.fromkeys(re.findall(r"\w+(?:[@-][\w.-]*\w)?", text)):
        yield from (Target(Place(kind, name)) for kind in _NAMED_KINDS)
    for _, value in call.fields if doubts and not is_shell else ():
        if value.strip() and "\n" not in value and value in text:
            yield Target(Place("file", file(value).removeprefix(FILE)), recursive=True)
            kinds: tuple[PlaceKind, ...] = (*_NAMED_KINDS, "record", "page")
            yield from (Target(normal_place(Place(kind, value))) for kind in kinds if " " not in value)
