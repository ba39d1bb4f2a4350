"""The provenance graph of a trace: which version of which object each read, write and send took.

Every write makes a new version of its target. A version points to the versions that it was made from, and
copies none of their content, so the graph is as large as the trace's flows. Queries walk its edges.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from sandbox.recorded.roles.flows import Flow, Input, NotUnderstood, Role, Write

Part = TypeVar("Part")

Originals = Mapping[str, tuple[str, ...]]
"""All that the trace shows of each object that was there before the run."""

_MOST_CACHED_PARTS = 64


class Edge(NamedTuple):
    """An input, and the version of it that was taken. None is the object as it was before the run."""

    source: Input
    version: "Version | None"


@dataclass(frozen=True, slots=True, eq=False)
class Version:
    """An object as one write left it."""

    write: Write
    edges: tuple[Edge, ...] = field(repr=False)
    """The write's inputs."""
    previous: Edge = field(repr=False)
    """The target as the write found it."""

    @property
    def kept(self) -> tuple[Edge, ...]:
        """The previous version, if the write appended to it."""
        return (self.previous,) if self.write.append else ()

    @property
    def made_from(self) -> tuple[Edge, ...]:
        """All the edges whose content is in this version."""
        return (*self.kept, *self.edges)


class Node(NamedTuple):
    """One flow of a step, with an edge for each input and, for a write, the version that it made."""

    flow: Flow
    edges: tuple[Edge, ...]
    made: Version | None


class Walk(Generic[Part]):
    """A query that replaces versions with their parts: in order, and each part once.

    `expand` lists what one version holds: its own parts, and the versions whose parts it has too. Short
    answers are cached, so a long chain of copies is walked once and no large content is kept twice.
    """

    def __init__(self, expand: Callable[[Version], Sequence[Part | Version]]) -> None:
        self._expand = expand
        self._cached: dict[Version, tuple[Part, ...]] = {}

    def __call__(self, items: Iterable[Part | Version]) -> list[Part]:
        """Expand the versions among `items`."""
        expanded = (self._parts(item) if isinstance(item, Version) else (item,) for item in items)
        return list(dict.fromkeys(part for parts in expanded for part in parts))

    def _parts(self, version: Version) -> tuple[Part, ...]:
        found: dict[Part, None] = {}
        visited: set[Version] = set()
        pending: list[Part | Version] = [version]  # Recursion would overflow on a long chain.
        while pending:
            item = pending.pop()
            if not isinstance(item, Version):
                found[item] = None
            elif item not in visited:
                visited.add(item)
                pending += reversed(self._cached[item] if item in self._cached else self._expand(item))
        parts = tuple(found)
        if len(parts) <= _MOST_CACHED_PARTS:
            self._cached[version] = parts
        return parts


class Provenance:
    """The graph of a trace's roles. It knows the names of objects, and no text but the agent's own."""

    def __init__(self, roles: Iterable[Role]) -> None:
        self.latest: dict[str, Version] = {}
        """The last version of each object that the run wrote."""
        self.steps = tuple(tuple(map(self._add, role)) for role in roles)
        """The nodes of each step."""
        self._origins = Walk[Input](lambda version: sources(version.made_from))
        self._authored = Walk[str](_authored_in)
        self._inputs = Walk[Input](lambda version: _inputs_of(version.made_from))

    def origins(self, edges: Iterable[Edge]) -> list[Input]:
        """The objects from before the run whose content these edges carry, through any copies."""
        return self._origins(sources(edges))

    def inputs(self, edges: Iterable[Edge]) -> list[Input]:
        """Every object that the content of these edges has passed through, the nearest first."""
        return self._inputs(_inputs_of(edges))

    def authored(self, edges: Iterable[Edge]) -> list[str]:
        """The texts that the agent itself wrote into what these edges carry, whatever filters took out."""
        return self._authored(_versions(edges))

    def original_names(self) -> list[str]:
        """The objects that a read, write or send took before any step wrote them, in that order."""
        edges = (
            edge
            for nodes in self.steps
            for flow, taken, made in nodes
            if not isinstance(flow, NotUnderstood)
            for edge in (*taken, *(made.kept if made else ()))
        )
        return list(dict.fromkeys(source.name for source, version in edges if version is None))

    def final(self, name: str) -> Edge:
        """An edge to an object as the run left it."""
        return Edge(Input(name), self.latest.get(name))

    def _add(self, flow: Flow) -> Node:
        edges = tuple([Edge(source, self.latest.get(source.name)) for source in flow.inputs])
        if not isinstance(flow, Write):
            return Node(flow, edges, None)
        made = self.latest[flow.target] = Version(flow, edges, self.final(flow.target))
        return Node(flow, edges, made)


class Contents:
    """The texts that the edges of a graph carry, given what its objects held before the run."""

    def __init__(self, graph: Provenance, originals: Originals) -> None:
        self.originals = originals
        self._filtered: dict[Edge, list[str]] = {}
        self._walk = Walk[str](self._held)
        # A filter makes new texts. Made in the trace's order, each finds those that it needs ready.
        for nodes in graph.steps:
            for edge in (edge for node in nodes if node.made for edge in node.edges if edge.source.filters):
                self._filtered[edge] = self.texts([edge])

    def texts(self, edges: Iterable[Edge]) -> list[str]:
        """The texts that these edges carry, after their filters."""
        return self._walk(self._carried(edges))

    def _held(self, version: Version) -> list[str | Version]:
        return [*self._carried(version.kept), version.write.text, *self._carried(version.edges)]

    def _carried(self, edges: Iterable[Edge]) -> Iterator[str | Version]:
        for edge in edges:
            source, version = edge
            whole: Sequence[str | Version] = (version,) if version else self.originals.get(source.name, ())
            if not source.filters:
                yield from whole
            elif edge in self._filtered:
                yield from self._filtered[edge]
            else:
                yield from map(source.filtered, self._walk(whole))


def sources(edges: Iterable[Edge]) -> list[Input | Version]:
    """What each edge points to: a version, or else the input as it was before the run."""
    return [version or source for source, version in edges]


def _versions(edges: Iterable[Edge]) -> list[Version]:
    return [version for _, version in edges if version]


def _inputs_of(edges: Iterable[Edge]) -> list[Input | Version]:
    return [end for edge in edges for end in edge if end]


def _authored_in(version: Version) -> list[str | Version]:
    return [*_versions(version.kept), version.write.text, *_versions(version.edges)]
