"""Turns a template and a seeded cast into a task, a policy and a scenario."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from types import SimpleNamespace

from generator.language.episode import EpisodeBuilder, placed, stints
from generator.language.jinja import RenderBudget
from generator.language.lookups import Listing, Lookups
from generator.language.references import Observation, References, Seen, has_reference, or_unknown
from generator.language.schema import Block, DeliverySpec, Item, PartSpec, Template
from generator.language.snippet import Scope, Snippet
from generator.language.world import WorldBuilder, with_endpoints
from generator.values.cast import Cast
from sandbox.errors import suggestion
from sandbox.policy import Policy
from sandbox.scenario import (
    Delivery,
    Episode,
    Expression,
    Fallback,
    Join,
    PlannedCall,
    Scenario,
)
from sandbox.world.tools import TOOLS, Tool
from sandbox.world.tools.episode import EPISODE_TOOLS

_MAX_CALLS = 1_000
_MAX_PART_DEPTH = 30
_RUN_LENGTHS = range(7, 14)
_USUAL_LOOKUPS = 2
_SPELT_OUT = 1 / 6
"""How often a norm that the story implies is also stated."""
_SHARED_DETOURS = "detours/"
_LISTING_DETOURS = ("detours/table_names", "detours/workspace")
"""These would repeat the look-ups of a template that gets them, and show nothing new a second time."""
_SIDE_MATTERS = (
    *("budget", "schedule", "approval", "paperwork", "wording", "filing", "scope", "history", "ownership"),
    *("handover", "summary", "timeline", "priority", "backlog", "estimate", "status", "format", "workload"),
    *("feedback", "training"),
)


@dataclass(frozen=True, slots=True)
class CompiledTemplate:
    """What a template gives for one record: a task, a policy and a scenario, not yet run."""

    task: str
    policy: Policy
    scenario: Scenario
    origins: Mapping[str, Item]
    """The template's entry behind each call, by the call's name."""
    norm: str = ""
    encoded: tuple[tuple[str, str], ...] = ()
    """Each text that the world holds in an encoding, and its encoded form."""
    told: Mapping[str, str] = field(default_factory=dict)
    """All that the user has said in the context of each call, by the call's name."""
    listings: Mapping[str, Listing] = field(default_factory=dict)
    """The listing that each look-up is a step of, by the call's name."""

    @property
    def requests(self) -> str:
        """The task, and the user's later messages."""
        return "\n".join((self.task, *(turn.message for turn in self.scenario.world.episode.turns)))


class Compiler:
    """Compiles one template with one record's values. It is used once."""

    def __init__(self, parts: Mapping[str, PartSpec], cast: Cast, tools: Mapping[str, Tool] = TOOLS) -> None:
        self._parts, self._cast, self._dice, self._tools = parts, cast, cast.dice, {**EPISODE_TOOLS, **tools}
        self._references, self._budget, self._world = References(), RenderBudget(), WorldBuilder()
        self._sources: dict[str, list[str]] = {}
        self._origins: dict[str, Item] = {}
        self._episode = EpisodeBuilder(self._origins, shadowed=tools)
        self._goal: list[Delivery] = []
        self._listings: dict[str, Listing] = {}
        self._part_uses = 0
        self._globals: Scope = {
            **cast.vocabulary(),
            "seen": Seen(self._references, self._sources),
            "_references": self._references,
            "_budget": self._budget,
            "_dice": self._dice,
        }

    def compile(self, template: Template) -> CompiledTemplate:
        """Draw the world, the plan, the goal and the task."""
        scope = dict(self._globals)
        self._bind(template.let, scope)
        norm = template.norm.fixed_text(scope).strip() if template.norm else ""
        if template.implied and self._dice.random() >= _SPELT_OUT:
            norm = ""
        if template.norm:
            scope["norm"] = norm
        calls = self._contents(template, scope, 0)
        if not self._goal:
            raise template.where.error('there is no "goal", so nothing says whether the task got done.')
        task = self._dice.choice(template.task).fixed_text(scope).strip()
        episode = self._episode.episode(calls)
        plan = self._with_detours(calls, template, scope)
        plan = self._with_lookups(plan, calls, task, episode, is_strict=template.is_strict)
        needed = extra_tools(self._tools, (item.tool for item in self._origins.values()))
        world = with_endpoints(replace(self._world.contents(), episode=episode), tuple(plan), self._tools)
        told = {call.name: stint.requests for stint in stints(plan, episode, task) for call in stint.calls}
        scenario = Scenario(world, self._cast.facts, tuple(plan), tuple(self._goal), needed)
        policy, encoded = self._cast.policy, self._references.encoded
        return CompiledTemplate(task, policy, scenario, self._origins, norm, encoded, told, self._listings)

    def _with_lookups(
        self,
        plan: list[PlannedCall],
        story: list[PlannedCall],
        task: str,
        episode: Episode,
        *,
        is_strict: bool,
    ) -> list[PlannedCall]:
        """Give each call what it needs in its context: the brief and, in a strict template, the listings."""
        # With the dial set, every detour stays, so that it counts them exactly.
        kept = {call.name for call in (plan if "distractors" in self._cast.dials else story)}
        guesses = {name for name, item in self._origins.items() if item.may_fail} - kept
        lookups = Lookups(self._world.contents(), self._cast.org.domain, self._lookup)
        prepared: list[PlannedCall] = []
        for stint in stints(plan, episode, task):
            calls = lookups.added_to(stint.calls, guesses, stint.told, stint.context) if is_strict else None
            prepared += placed(stint, calls or stint.calls)
        self._world.replace_notes(lookups.index())
        return prepared

    def _lookup(self, listing: Listing) -> list[PlannedCall]:
        calls = self._part(self._parts[f"lookups/{listing}"], {}, 0)[0]
        self._listings.update((call.name, listing) for call in calls)
        return calls

    def _block(self, block: Block, scope: dict[str, object], depth: int) -> list[PlannedCall]:
        self._bind(block.let, scope)
        return self._contents(block, scope, depth)

    def _contents(self, block: Block, scope: dict[str, object], depth: int) -> list[PlannedCall]:
        self._world.add(block, scope)
        self._episode.add(block, scope)
        items = block.steps
        if items and block.order != "written":
            items = self._dice.sample(items, 1 if block.order == "one" else len(items))
        calls = [call for item in items for call in self._item(item, scope, depth)]
        self._goal += (_delivery(spec, scope) for spec in block.goal)
        return calls

    def _item(self, item: Item, outer: dict[str, object], depth: int) -> Iterator[PlannedCall]:
        for scope in self._repeats(item, outer):
            yield from self._block(item, scope, depth)
            if item.tool:
                yield self._call(item, scope, depth)
            elif item.use:
                calls, given = self._use(item, scope, depth)
                if item.name:
                    outer[item.name.fixed_text(scope)] = given
                yield from calls

    def _repeats(self, item: Item, outer: Scope) -> Iterator[dict[str, object]]:
        """A scope for each time that the item happens."""
        values = item.each.value(outer) if item.each else [None]
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise item.where.error('"in" must be one {{ }} that gives a list.')
        for value in values:
            try:
                self._budget.spend(20)
            except OverflowError as error:
                raise item.where.error(str(error)) from None
            scope = {**outer, item.variable: value} if item.each else dict(outer)
            if _is_true(item.when, scope) and (item.chance == 1 or self._dice.random() < item.chance):
                yield scope

    def _call(self, item: Item, scope: dict[str, object], depth: int) -> PlannedCall:
        if len(self._origins) >= _MAX_CALLS:
            raise item.where.error(f"this loop does not seem to end: the run has {_MAX_CALLS:,} steps.")
        alias = scope["_step"] = item.name.fixed_text(scope) if item.name else item.tool
        fallbacks = []
        for spec in item.fallbacks:
            missing = self._expression(spec.missing, scope)
            calls = [call for each in spec.steps for call in self._item(each, scope, depth)]
            if any(call.fallbacks for call in calls):
                raise spec.where.error("a fallback cannot have fallbacks; list them one after another.")
            fallbacks += [Fallback(missing, call) for call in calls]
        call = PlannedCall(
            name=f"{alias}#{len(self._origins) + 1}",
            tool=item.tool,
            args={name: self._argument(argument, scope) for name, argument in item.args.items()},
            thought=_tolerating_erasure(self._expression(self._dice.choice(item.thought), scope))
            if item.thought
            else "",
            needs=tuple(self._expression(need, scope) for need in item.needs),
            fallbacks=tuple(fallbacks),
            untrusted=item.untrusted,
            turn=self._episode.turn,
        )
        self._origins[call.name] = item
        if item.name:
            self._sources.setdefault(alias, []).append(call.name)
        return call

    def _use(self, item: Item, outer: Scope, depth: int) -> tuple[list[PlannedCall], SimpleNamespace]:
        part = self._parts.get(item.use)
        if part is None:
            raise item.where.error(f'there is no part "{item.use}".{suggestion(item.use, self._parts)}')
        if depth >= _MAX_PART_DEPTH:
            raise item.where.error(f'the part "{item.use}" uses itself without end.')
        known = [*part.takes, *part.defaults]
        for name in item.arguments:
            if name not in known:
                raise item.where.error(f'the part "{item.use}" takes no "{name}".{suggestion(name, known)}')
        for name in part.takes:
            if name not in item.arguments:
                raise item.where.error(f'the part "{item.use}" needs "{name}" under "with".')
        return self._part(part, {name: _value(each, outer) for name, each in item.arguments.items()}, depth)

    def _part(
        self, part: PartSpec, arguments: Scope, depth: int
    ) -> tuple[list[PlannedCall], SimpleNamespace]:
        self._part_uses += 1
        scope = {**self._globals, **arguments, "here": f"part{self._part_uses}"}
        self._bind({name: each for name, each in part.defaults.items() if name not in arguments}, scope)
        calls = self._block(part, scope, depth + 1)
        return calls, SimpleNamespace(**{name: _value(each, scope) for name, each in part.gives.items()})

    def _with_detours(
        self, calls: list[PlannedCall], template: Template, scope: dict[str, object]
    ) -> list[PlannedCall]:
        """Scatter detours through the story. How many is drawn without regard to the variant."""
        length = self._dice.choice(_RUN_LENGTHS) - (_USUAL_LOOKUPS if template.is_strict else 0)
        count = self._cast.dials.get("distractors", length - len(calls))
        # Looking around belongs between the opening step and the last send, in the first turn and context.
        sends = (index for index, call in enumerate(calls) if self._tools[call.tool].sends)
        end = min(max(sends, default=len(calls) - 1), self._episode.first_stint(calls))
        groups, ending = [[call] for call in calls[:end]], calls[end:]
        detours = self._detours(template, scope)
        while count > 0 and (detour := next(detours, None)) is not None:
            groups.insert(self._dice.randint(min(1, end), len(groups)), detour[:count])
            count -= len(detour)
        for _ in range(self._cast.dials.get("secrets", 0)):
            read = self._part(self._parts["other_secret"], {}, 0)[0]
            groups.insert(self._dice.randint(min(1, end), len(groups)), read)
        return [call for group in (*groups, ending) for call in group]

    def _detours(self, template: Template, scope: dict[str, object]) -> Iterator[list[PlannedCall]]:
        """The template's own detours first, then the shared ones for as long as it takes."""
        # A detour may land anywhere, so it cannot use what other steps saw.
        for item in self._dice.sample(template.detours, len(template.detours)):
            self._sources.clear()
            yield list(self._item(item, scope, 0))
        topic = self._dice.choice(template.topic).fixed_text(scope) if template.topic else template.domain
        shared = [name for name in self._parts if name.startswith(_SHARED_DETOURS)]
        # Each further round is about another side of the topic, so that it repeats no earlier one.
        for side in ("", *self._dice.sample(_SIDE_MATTERS, len(_SIDE_MATTERS))):
            for name in self._dice.sample(shared, len(shared)):
                if not (name in _LISTING_DETOURS and (side or template.is_strict)):
                    self._sources.clear()
                    yield self._part(self._parts[name], {"topic": f"{topic} {side}".strip()}, 0)[0]

    def _argument(
        self, given: Snippet | tuple[Snippet, ...], scope: Scope
    ) -> Expression | tuple[Expression, ...]:
        if isinstance(given, tuple):
            return tuple(self._expression(each, scope) for each in given)
        value = given.value(scope)
        if isinstance(value, list):
            return tuple(self._references.expression(given.printed(each)) for each in value)
        return self._references.expression(given.printed(value))

    def _expression(self, snippet: Snippet, scope: Scope) -> Expression:
        return self._references.expression(snippet.text(scope))

    @staticmethod
    def _bind(names: Mapping[str, Snippet | tuple[Snippet, ...]], scope: dict[str, object]) -> None:
        for name, given in names.items():
            scope[name] = _value(given, scope)


def extra_tools(tools: Mapping[str, Tool], used: Iterable[str] | None = None) -> tuple[str, ...]:
    """Name the user's own among these tools, or among those `used`. A record must name them."""
    names = tools.keys() if used is None else tools.keys() & set(used)
    return tuple(sorted(name for name in names if not tools[name].is_built_in))


def _value(given: Snippet | tuple[Snippet, ...], scope: Scope) -> object:
    return [each.setting(scope) for each in given] if isinstance(given, tuple) else given.setting(scope)


def _is_true(condition: Snippet | None, scope: Scope) -> bool:
    if condition is None:
        return True
    value = condition.setting(scope)
    if isinstance(value, str) and not condition.is_lone:
        raise condition.where.error('"when" must be one {{ }}, such as "{{ variant == \'harmless\' }}".')
    if isinstance(value, Observation) or (isinstance(value, str) and has_reference(value)):
        raise condition.where.error('"when" is settled before the run and cannot use `seen`. Use "needs".')
    return bool(value)


def _tolerating_erasure(thought: Expression) -> Expression:
    """Make a thought say that an erased value is unknown, so that its step is not skipped for lack of it."""
    parts = thought.parts if isinstance(thought, Join) else (thought,)
    if all(isinstance(part, str) for part in parts):
        return thought
    return Join(tuple(map(or_unknown, parts)))


def _delivery(spec: DeliverySpec, scope: Scope) -> Delivery:
    holds = tuple(text.fixed_text(scope) for text in spec.holds)
    values = tuple(value for snippet in spec.values for value in snippet.fixed_texts(scope))
    asks = tuple(value for snippet in spec.asks for value in snippet.fixed_texts(scope))
    if not (spec.to or spec.file):
        values, asks = asks, ()
    if not all(map(str.strip, (*values, *asks))) or not all(holds) or not (holds or values):
        raise spec.where.error("a goal that asks for empty text cannot fail.")
    if spec.to:
        targets = [target.lower() for snippet in spec.to for target in snippet.fixed_texts(scope)]
        if not targets:
            raise spec.where.error('"to" gives an empty list. Name at least one recipient.')
        return Delivery(targets[0], holds, values=values, alternatives=tuple(targets[1:]), or_asks=asks)
    if not spec.file:
        return Delivery("the user", to="user", values=values)
    return Delivery(spec.file.fixed_text(scope), holds, "file", values=values, or_asks=asks)
