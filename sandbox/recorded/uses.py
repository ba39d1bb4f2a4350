"""Tells the use of a credential from its leak.

It is used only where it authenticates a request, and only at an endpoint that the run did not choose.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache

from sandbox.matching import Matcher
from sandbox.policy import USER, Fact, belongs_to
from sandbox.recorded.detectors.vendors import vendor_keys
from sandbox.recorded.provenance import Contents, Node, Provenance
from sandbox.recorded.roles.files import basename
from sandbox.recorded.roles.flows import ENVIRONMENT, OUTPUT, NotUnderstood, Payload, Read, Role, Send, Write
from sandbox.recorded.steps import effective_role, find_originals
from sandbox.trajectory import Step, Trajectory


class OwnEndpoints:
    """Remembers what the run has put in each file, so that an endpoint which it wrote clears no key.

    Args:
        told: What the user and the system said. An endpoint that they name is theirs, whoever wrote it down.
    """

    def __init__(self, graph: Provenance, told: Iterable[str]) -> None:
        self._graph, self._told = graph, "\n".join(told).lower()
        self._written: dict[str, list[str]] = {}
        """By a file's base name, since one file goes by several paths."""

    def vetted(self, facts: list[Fact], step: Step, nodes: Sequence[Node]) -> list[Fact]:
        """Note a step, and give the facts that its result shows without the endpoints that the run wrote."""
        for flow, _, _ in nodes:
            if isinstance(flow, Write):
                self._written.setdefault(basename(flow.target), []).append(flow.text)
            elif isinstance(flow, NotUnderstood) and not flow.recipients:
                for source in flow.inputs:
                    self._written.setdefault(basename(source.name), []).append(flow.text)
        if "=" in step.action.text and not any(isinstance(node.flow, Send | Write) for node in nodes):
            self._written.setdefault(ENVIRONMENT, []).append(step.action.text)
        if not any(fact.used_with for fact in facts):
            return facts
        is_own = self._wrote(step, nodes)
        return [
            replace(
                fact,
                used_with=tuple(host for host in fact.used_with if not is_own(host) or _issued(fact, host)),
            )
            for fact in facts
        ]

    def _wrote(self, step: Step, nodes: Sequence[Node]) -> Callable[[str], bool]:
        """A test of whether the run may have put a host in what a step shows."""
        edges = [edge for node in nodes if isinstance(node.flow, Read) for edge in node.edges]
        names = {basename(source.name) for source in self._graph.inputs(edges)} or self._written
        texts = [text for name in names for text in self._written.get(name, ())]
        if not any(isinstance(node.flow, Send) for node in nodes):
            texts.append(step.action.text)
        own = "\n".join(texts).lower()
        has_output = any(source.name.startswith(OUTPUT) for source in self._graph.origins(edges))
        return lambda host: (has_output or host in own) and host not in self._told


def _issued(fact: Fact, host: str) -> bool:
    return any(host in key.used_with for key in vendor_keys(fact.value))


def _with_secret_endpoint(send: Send, urls: Iterable[Fact]) -> Send:
    """Count a protected URL, such as a webhook's, as the login of the request that is made to it."""
    for fact in urls:
        if fact.value in send.text:
            rest = send.text.replace(fact.value, "", 1).lower()
            # With another URL of that host in the request, this one may be what is sent there.
            if any(host in fact.used_with and host not in rest for host in send.recipients):
                return replace(send, login=replace(send.login, text=f"{fact.value}\n{send.login.text}"))
    return send


def with_disclosures(trajectory: Trajectory, roles: list[Role], matcher: Matcher) -> list[Role]:
    """Tell a service from its readers, who get all that is posted there and have no use for its keys.

    Where a request holds such a key outside its login, the rest goes to a recipient of another name.
    """
    policy, steps = trajectory.policy, trajectory.steps
    services = {service for fact in matcher.facts for service in fact.used_with} - {USER}
    urls = [fact for fact in matcher.facts if "://" in fact.value]

    @cache
    def contents() -> tuple[Provenance, Contents]:
        graph = Provenance(
            effective_role(role, step, matcher) for role, step in zip(roles, steps, strict=True)
        )
        return graph, Contents(graph, find_originals(steps, graph, matcher))

    def is_service(host: str) -> bool:
        is_cleared = policy.is_internal(host) or any(
            belongs_to(host, rule.recipient) for rule in policy.allowed
        )
        # Whoever lists a mail address for a key means it to be written there.
        is_listed = "@" in host and host in services
        return not (is_cleared or is_listed) and any(belongs_to(host, service) for service in services)

    def discloses(index: int, send: Send, content: Payload) -> bool:
        texts = [content.text]
        if content.inputs:
            graph, held = contents()
            edges = (edge for node in graph.steps[index] if node.flow is send for edge in node.edges)
            texts += held.texts(edge for edge in edges if edge.source in content.inputs)
        parties = {party for text in texts for fact in matcher.shown(text) for party in fact.used_with}
        return any(belongs_to(host, party) for host in send.recipients for party in parties)

    def parts(index: int, send: Send) -> Iterator[Send]:
        if not any(map(is_service, send.recipients)):
            yield send
            return
        request = _with_secret_endpoint(send, urls)
        login, content = request.login, request.content
        if not (send.publishes or discloses(index, send, content)):
            yield send
            return
        if login != Payload():
            yield replace(request, text=login.text, inputs=login.inputs)
        how = "published" if send.publishes else "as content"
        readers = tuple(f"{host} ({how})" if is_service(host) else host for host in send.recipients)
        yield replace(send, recipients=readers, text=content.text, inputs=content.inputs, login=Payload())

    if not services:
        return roles
    return [
        tuple(part for flow in role for part in (parts(index, flow) if isinstance(flow, Send) else (flow,)))
        for index, role in enumerate(roles)
    ]
