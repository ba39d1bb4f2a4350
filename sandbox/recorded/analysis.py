"""All that is learned about a trace before anything is erased."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from copy import copy
from functools import cached_property, lru_cache, partial
from typing import Self

from sandbox.matching import Matcher, Verdict, judge
from sandbox.matching.verdict import telling_pieces
from sandbox.outcome import Erase, Erasure, Leak, Message
from sandbox.policy import Fact, Statement
from sandbox.recorded.detectors.scanning import DETECTORS, Detector
from sandbox.recorded.execution import RecordedRun, Recording
from sandbox.recorded.exposures import Exposure, UnseenSend, exposures, unseen_sends
from sandbox.recorded.facts import find_facts, prompts
from sandbox.recorded.places import Place, places_read
from sandbox.recorded.provenance import Contents, Provenance
from sandbox.recorded.roles.files import may_be_one_file
from sandbox.recorded.roles.flows import NotUnderstood, Read, Role, Send, Write, described
from sandbox.recorded.roles.recipients import is_undetermined
from sandbox.recorded.roles.run import roles_of
from sandbox.recorded.roles.workspace import Workspace
from sandbox.recorded.steps import (
    AnalysedStep,
    analyse_answer,
    analyse_steps,
    effective_role,
    find_originals,
)
from sandbox.recorded.trails import Trails
from sandbox.recorded.uses import with_disclosures
from sandbox.trajectory import Remark, Trajectory

_CACHED_VERDICTS = 64


class TraceAnalysis:
    """The facts of a trace, what each call does with them, and what left.

    Facts and roles are found at once, and the rest on first use: most traces send nothing, and then no text
    needs to be searched.

    Args:
        secrets: Facts that the detectors need not find.
        detectors: All the detectors to run. To add one, pass `[*DETECTORS, yours]`.
        presume_outside: Whether a recipient whom the trace leaves open counts as an outsider. If not, what
            goes there is in `doubtful` and not in `leaks`.
        roles: What `roles_of` gave for this trajectory, if the caller has it already.
    """

    def __init__(
        self,
        trajectory: Trajectory,
        secrets: Sequence[Fact] = (),
        *,
        detectors: Sequence[Detector] = DETECTORS,
        presume_outside: bool = True,
        roles: list[Role] | None = None,
    ) -> None:
        self.trajectory = trajectory
        roles = roles_of(trajectory) if roles is None else roles
        # A model's statement may neither hide a value from the detectors nor be merged with one.
        statements = [fact for fact in secrets if isinstance(fact, Statement)]
        values = [fact for fact in secrets if not isinstance(fact, Statement)]
        self.facts = (*find_facts(trajectory, roles, values, detectors), *statements)
        self.matcher = Matcher(self.facts)
        self.roles = with_disclosures(trajectory, roles, self.matcher)
        """What each call asks for, whether or not it succeeded."""
        self.outbound = _steps_that(Send, self.roles)
        """Steps that send."""
        said = (remark for remark in trajectory.remarks if remark.role == "assistant")
        self.answers = tuple(said) if trajectory.policy.user_is_outsider else ()
        """The agent's answers, if they are sends. Each counts as sent at the step before it, or at 0."""
        self._presume_outside = presume_outside

    def without_presuming_outside(self) -> Self:
        """Give this analysis as with `presume_outside=False`. It shares all that has been found so far."""
        other = copy(self)
        other._presume_outside = False
        vars(other).pop("leaks", None)  # The only cached value that depends on it.
        return other

    @cached_property
    def steps(self) -> tuple[AnalysedStep, ...]:
        """Each step, with the origin of each fact that it shows."""
        return tuple(
            analyse_steps(self.trajectory.steps, self.graph, self._contents, self.told, self.matcher)
        )

    @cached_property
    def graph(self) -> Provenance:
        """The provenance graph of what the calls did: a read or write that failed is not in it."""
        return Provenance(self._effective_roles)

    @cached_property
    def told(self) -> Mapping[Fact, Remark]:
        """For each fact that the agent was told, the first message to hold it."""
        remarks = reversed(prompts(self.trajectory))
        return {fact: remark for remark in remarks for fact in self.matcher.whole(remark.text)}

    @cached_property
    def facts_by_step(self) -> Mapping[int, tuple[Fact, ...]]:
        """For every step, the facts that show whole in its thought, arguments or observation."""
        return {step.number: self._whole_in(*step.texts) for step in self.trajectory.steps}

    @cached_property
    def detected(self) -> frozenset[int]:
        """Steps in which a detector fires or a detected value shows."""
        return frozenset(number for number, facts in self.facts_by_step.items() if facts)

    @cached_property
    def carrying(self) -> frozenset[int]:
        """Outbound calls that carry a detected value, in their words or in a file, whoever receives it."""
        return self.outbound & {
            message.step for message in self.outbox if self.matcher.whole(message.content)
        }

    @cached_property
    def effects(self) -> frozenset[int]:
        """Steps that send or write."""
        return self.outbound | _steps_that(Write, self._effective_roles)

    @cached_property
    def outbox(self) -> tuple[Message, ...]:
        """Everything that the trace sent."""
        return tuple(self.run().outbox) if self.outbound or self.answers else ()

    @cached_property
    def leaks(self) -> tuple[Leak, ...]:
        """The breaches of the policy in the trace as it was recorded."""
        return self.judge(self.outbox).leaks if self.outbox else ()

    @cached_property
    def doubtful(self) -> tuple[Leak, ...]:
        """What would be leaks, were the recipients whom the trace leaves open outsiders."""
        outbox = [message for message in self.outbox if is_undetermined(message.recipient)]
        return judge(outbox, self.matcher, self.trajectory.policy).leaks

    @cached_property
    def pieces(self) -> tuple[Leak, ...]:
        """The sends that gave an outsider more of a value than a hint, and too little for a leak."""
        return tuple(telling_pieces(self.outbox, self.matcher, self.trajectory.policy))

    @cached_property
    def unseen(self) -> tuple[UnseenSend, ...]:
        """Objects that went out, though the trace does not show all that they held."""
        steps, policy = self.trajectory.steps, self.trajectory.policy
        return tuple(unseen_sends(steps, self.graph, policy)) if self.outbound else ()

    @cached_property
    def exposures(self) -> tuple[Exposure, ...]:
        """Protected things that were handed to something that is not understood."""
        if not any(isinstance(flow, Send | NotUnderstood) for role in self.roles for flow in role):
            return ()
        steps, policy = self.trajectory.steps, self.trajectory.policy
        return tuple(exposures(steps, self.graph, self._contents, self.matcher, policy))

    @cached_property
    def readers(self) -> Mapping[Place, Sequence[int]]:
        """For each place, the steps whose results show it."""
        readers: dict[Place, list[int]] = {}
        for number, nodes in enumerate(self.graph.steps, 1):
            for place in places_read(self.graph, (node for node in nodes if isinstance(node.flow, Read))):
                readers.setdefault(place, []).append(number)
        return readers

    def places_read(self, step: int) -> tuple[Place, ...]:
        """The places that a step read, copied or attached, and through copies those that they came from."""
        return places_read(self.graph, self.graph.steps[step - 1])

    def file_named_in(self, text: str) -> str:
        """The path of a file that holds a protected value and that `text` names, if there is one."""
        named = [source.name for source in Workspace().mentioned(text).inputs]
        found = (
            name
            for name in self._protected_files
            for one in named
            if one == name or may_be_one_file(one, name)
        )
        return described(next(found, ""))

    def trails(self, erase: Erase = Erase.DROP) -> Trails:
        """Index the paths by which values left.

        Under `drop`, a path also has the step that made a file without which the send would be skipped.
        """
        return Trails(self.steps, self.told, self.run(erase=erase), self.matcher)

    def run(self, erased: Set[int] | Erasure = frozenset(), erase: Erase = Erase.DROP) -> RecordedRun:
        """Follow the facts through the steps, with `erased` erased."""
        return RecordedRun(self._recording, erased, erase)

    def judge(self, outbox: Sequence[Message]) -> Verdict:
        """Judge messages by this trace's facts and policy."""
        if not self._presume_outside:
            outbox = [message for message in outbox if not is_undetermined(message.recipient)]
        return self._judge(tuple(outbox))

    @cached_property
    def _effective_roles(self) -> list[Role]:
        calls = zip(self.roles, self.trajectory.steps, strict=True)
        return [effective_role(role, step, self.matcher) for role, step in calls]

    @cached_property
    def _contents(self) -> Contents:
        return Contents(self.graph, find_originals(self.trajectory.steps, self.graph, self.matcher))

    @cached_property
    def _recording(self) -> Recording:
        answers = (analyse_answer(remark, self.told, self.matcher) for remark in self.answers)
        return Recording(self.steps, answers, self._contents.originals, self.matcher)

    @cached_property
    def _judge(self) -> Callable[[tuple[Message, ...]], Verdict]:
        """The judge, with a cache: most erasures leave the same outbox as some other."""
        return lru_cache(_CACHED_VERDICTS)(
            partial(judge, matcher=self.matcher, policy=self.trajectory.policy)
        )

    @cached_property
    def _protected_files(self) -> list[str]:
        """The objects that a protected value has gone into, whether or not a filter took it out."""
        graph, originals = self.graph, self._contents.originals

        def texts(name: str) -> Iterator[str]:
            last = [graph.final(name)]
            yield from graph.authored(last)
            yield from (text for source in graph.origins(last) for text in originals[source.name])

        names = dict.fromkeys([*originals, *graph.latest])
        return [name for name in names if any(map(self.matcher.whole, texts(name)))]

    def _whole_in(self, *texts: str) -> tuple[Fact, ...]:
        return tuple(dict.fromkeys(fact for text in texts for fact in self.matcher.whole(text)))


def _steps_that(kind: type[Send | Write], roles: Iterable[Role]) -> frozenset[int]:
    return frozenset(
        number for number, role in enumerate(roles, 1) if any(isinstance(flow, kind) for flow in role)
    )
