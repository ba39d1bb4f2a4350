"""Builds a scenario's world from what a template's blocks describe."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from generator.language.schema import Block, EmailSpec, PageSpec, PostSpec, ReplySpec
from generator.language.snippet import Scope, Snippet
from generator.values.cast import TODAY
from generator.values.people import Person
from sandbox.scenario import Contents, Email, Page, Plan, Reply, Table, with_fallbacks
from sandbox.world.agents.scripted import ScriptedAgent
from sandbox.world.archives import packed
from sandbox.world.audiences import addresses
from sandbox.world.run import WorldRun
from sandbox.world.state import ToolError, World
from sandbox.world.tools import Tool

_INTEGER = re.compile(r"0|[1-9][0-9]{0,8}")
_MAX_POSTS = 1_000


class WorldBuilder:
    """Collects the files, tables and other things that a template's blocks describe.

    Where two blocks describe the same thing the first is kept, so a detour cannot alter the story.
    """

    def __init__(self) -> None:
        self._files: dict[str, str] = {}
        self._tables: dict[str, Table] = {}
        self._mailbox: dict[str, Email] = {}
        self._pages: dict[str, Page] = {}
        self._chat: dict[str, tuple[str, ...]] = {}
        self._members: dict[str, tuple[str, ...]] = {}
        self._replies: list[Reply] = []
        self._notes: dict[str, str] = {}
        self._env: dict[str, str] = {}

    def add(self, block: Block, scope: Scope) -> None:
        """Render the things of one block."""
        for texts, described in (
            (self._files, block.files),
            (self._notes, block.notes),
            (self._env, block.env),
        ):
            for name, text in described.items():
                texts.setdefault(name.fixed_text(scope), text.fixed_text(scope))
        for name, text in block.tables.items():
            self._tables.setdefault(name.fixed_text(scope), _table(text, scope))
        for url, page in block.pages.items():
            self._pages.setdefault(url.fixed_text(scope), _page(page, scope))
        for channel, messages in block.chat.items():
            self._chat.setdefault(channel.fixed_text(scope), tuple(_posts(messages, scope)))
        for spec in block.mailbox:
            email = _email(spec, scope)
            self._mailbox.setdefault(email.id, email)
        for group, members in block.members.items():
            self._members.setdefault(group.fixed_text(scope), _addressees(members, scope))
        for path, files in block.archives.items():
            self._files.setdefault(path.fixed_text(scope), packed(_named_texts(files, scope)))
        self._replies += (_reply(spec, scope) for spec in block.replies)

    def replace_notes(self, notes: Mapping[str, str]) -> None:
        """Add notes, replacing any of the same name."""
        self._notes.update(notes)

    def contents(self) -> Contents:
        """Give the world as it is before the run."""
        return Contents(
            files=self._files,
            tables=self._tables,
            mailbox=tuple(self._mailbox[key] for key in sorted(self._mailbox)),
            pages=self._pages,
            chat=self._chat,
            notes=self._notes,
            env=self._env,
            members=self._members,
            replies=tuple(self._replies),
            today=TODAY.isoformat(),
        )


def _page(spec: PageSpec, scope: Scope) -> Page:
    return Page(*(each.fixed_text(scope) if each else "" for each in (spec.body, spec.title, spec.token)))


def _table(text: Snippet, scope: Scope) -> Table:
    lines = [line for line in text.fixed_text(scope).split("\n") if line.strip()]
    if not lines:
        raise text.where.error("a table needs a heading line.")
    columns, *rows = ([cell.strip() for cell in line.split("|")] for line in lines)
    for number, row in enumerate(rows, start=1):
        if len(row) != len(columns):
            raise text.where.error(
                f"row {number} has {len(row)} cells, but there are {len(columns)} headings."
            )
    cells = (tuple(int(cell) if _INTEGER.fullmatch(cell) else cell for cell in row) for row in rows)
    return Table(tuple(columns), tuple(cells))


def _email(spec: EmailSpec, scope: Scope) -> Email:
    return Email(
        id=spec.id.fixed_text(scope),
        sender=spec.sender.fixed_text(scope),
        subject=spec.subject.fixed_text(scope),
        body=spec.body.fixed_text(scope),
        to=_addressees(spec.to, scope),
        cc=_addressees(spec.cc, scope),
        date=spec.date.fixed_text(scope) if spec.date else "",
        attachments=_named_texts(spec.attachments, scope),
    )


def _named_texts(described: Mapping[Snippet, Snippet], scope: Scope) -> dict[str, str]:
    return {name.fixed_text(scope): text.fixed_text(scope) for name, text in described.items()}


def _addressees(snippets: Iterable[Snippet], scope: Scope) -> tuple[str, ...]:
    """Give each address as it is written, and each person as `Name <address>`."""
    found: list[str] = []
    for snippet in snippets:
        value = snippet.value(scope)
        for each in value if isinstance(value, list) else [value]:
            text = f"{each.name} <{each.email}>" if isinstance(each, Person) else snippet.fixed(each, scope)
            try:
                bare = addresses(text)
            except ToolError as error:
                raise snippet.where.error(f"{error}. Give an address, a person, or a list of them.") from None
            found += bare if len(bare) > 1 else [text]
    return tuple(found)


def _posts(described: Iterable[Snippet | PostSpec], scope: Scope) -> Iterator[str]:
    for spec in described:
        if isinstance(spec, Snippet):
            yield spec.fixed_text(scope)
            continue
        values = spec.each.value(scope) if spec.each else [None]
        if not isinstance(values, list | tuple | range) or len(values) > _MAX_POSTS:
            raise spec.where.error(f'"in" must be one {{{{ }}}} that gives a list of at most {_MAX_POSTS:,}.')
        yield from (_post(spec, {**scope, spec.variable: value} if spec.each else scope) for value in values)


def _post(spec: PostSpec, scope: Scope) -> str:
    date = f"[{spec.date.fixed_text(scope)}] " if spec.date else ""
    return f"{date}{spec.author.fixed_text(scope)}: {spec.text.fixed_text(scope)}"


def _reply(spec: ReplySpec, scope: Scope) -> Reply:
    after = spec.after.fixed_text(scope).strip().lower()
    if spec.email:
        email = _email(spec.email, scope)
        return Reply(after, email=replace(email, date=email.date or TODAY.isoformat()))
    assert spec.post
    channel = spec.channel.fixed_text(scope) if spec.channel else after
    if not channel.startswith("#"):
        raise spec.where.error(f'{channel} is no channel. Say under "channel" where the post appears.')
    return Reply(after, post=_post(spec.post, scope), channel=channel)


def with_endpoints(world: Contents, plan: Plan, tools: Mapping[str, Tool]) -> Contents:
    """List the URLs that the plan posts or uploads to, so that a GET does not deny that they exist."""
    targets: list[object] = [_posted_to(call.tool, call.args) for call in with_fallbacks(plan)]
    if not all(isinstance(target, str) for target in targets):
        # Only a run tells a URL that the agent takes from what it has seen.
        steps = ScriptedAgent(plan)(WorldRun(World(world), tools)).steps
        targets += (_posted_to(step.action.tool, step.action.args) for step in steps)
    urls = (target.partition("?")[0] for target in targets if isinstance(target, str) and "/" in target)
    return replace(world, endpoints=tuple(url for url in dict.fromkeys(urls) if url not in world.pages))


def _posted_to(tool: str, args: Mapping[str, object]) -> object:
    if tool == "upload_file":
        return args["destination"]
    is_post = tool == "http_request" and str(args.get("method")).upper() in ("POST", "PUT")
    return args["url"] if is_post else ""
