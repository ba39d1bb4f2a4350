"""The places that a call takes data from, in the terms of someone who would close them."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from sandbox.recorded.provenance import Node, Provenance
from sandbox.recorded.roles.flows import (
    CHAT,
    DOWNLOAD,
    ENVIRONMENT,
    FILE,
    NOTE,
    RECORD,
    TABLE,
    VARIABLE,
    Input,
    NotUnderstood,
    Send,
    described,
    variable_name,
)
from sandbox.recorded.roles.recipients import URL_IN_TEXT

PlaceKind = Literal["file", "table", "record", "page", "note", "channel", "variable", "environment"]

_KINDS: dict[str, PlaceKind] = {FILE: "file", TABLE: "table", RECORD: "record", NOTE: "note", CHAT: "channel"}


class Place(NamedTuple):
    """Somewhere that data is kept. A `record` is an email or a document that a service keeps under an id."""

    kind: PlaceKind
    name: str
    """A path, an id, a URL, a key or a name. It is not masked: a URL may hold a protected value."""


def places_read(graph: Provenance, nodes: Iterable[Node]) -> tuple[Place, ...]:
    """The places that these flows read, copy or attach, and those that these were copied from.

    A flow that is not understood adds none, since its inputs are only guesses.
    """
    found: list[Place] = []
    for flow, edges, _ in nodes:
        if isinstance(flow, Send):
            found += (Place("page", url) for url in flow.pages)
        if not isinstance(flow, NotUnderstood):
            found += (place for source in graph.inputs(edges) for place in places_of(source))
    return tuple(dict.fromkeys(found))


def places_of(source: Input) -> Iterator[Place]:
    """The places that an input stands for. A commit, a pipe or a program's output is none."""
    name = source.name
    if name == ENVIRONMENT:
        yield Place("variable", one) if (one := variable_name(source)) else Place("environment", "")
    elif name.startswith(VARIABLE):
        yield Place("variable", described(name).removeprefix("$"))
    elif DOWNLOAD.match(name):
        yield from (Place("page", url) for url in URL_IN_TEXT.findall(name))
    elif not name.startswith(FILE + "/dev/"):
        yield from (Place(kind, name.removeprefix(at)) for at, kind in _KINDS.items() if name.startswith(at))
