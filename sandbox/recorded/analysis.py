"""All that is learned about a trace before anything is erased."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from functools import cached_property

from sandbox.matching import Matcher, Verdict, judge
from sandbox.outcome import Erase, Erasure, Leak, Message
from sandbox.policy import USER, Fact, Policy, Statement, belongs_to
from sandbox.recorded.bare_results import labelled_result
from sandbox.recorded.detectors.passage import Passage
from sandbox.recorded.detectors.scanning import DETECTORS, Detector, Scanner, facts_in
from sandbox.recorded.execution import RecordedRun
from sandbox.recorded.exposures import Exposure, UnseenSend, exposures, unseen_sends
from sandbox.recorded.results import is_error
from sandbox.recorded.roles import Input, NotUnderstood, Read, Role, Send, Write, is_undetermined, roles_of
from sandbox.recorded.roles.flows import Flow, described, own_text, understood, without_line_numbers
from sandbox.recorded.roles.recipients import addresses_in
from sandbox.recorded.roles.secret_names import is_secret_file, unlabelled_secrets
from sandbox.recorded.roles.workspace import Workspace, may_be_one_file
from sandbox.recorded.steps import (
    AnalysedStep,
    Originals,
    analyse_answer,
    analyse_steps,
    effective_role,
    find_originals,
)
from sandbox.recorded.tracker import FileTracker
from sandbox.recorded.trails import Trails
from sandbox.trajectory import Remark, Step, Trajectory

_BEARER = re.compile("bearer ", re.IGNORECASE)


class TraceAnalysis:
    """The facts of a trace, what each call does with them, and what left.

    Facts and roles are found at once, and the rest on first use: most traces send nothing, and then no text
    needs to be searched.

    Args:
        secrets: Facts that the detectors need not find.
        detectors: All the detectors to run. To add one, pass `[*DETECTORS, yours]`.
        presume_outside: Whether a recipient whom the trace leaves open counts as an outsider. If not, what
            goes there is in `doubtful` and not in `leaks`.
    """

    def __init__(
        self,
        trajectory: Trajectory,
        secrets: Sequence[Fact] = (),
        *,
        detectors: Sequence[Detector] = DETECTORS,
        presume_outside: bool = True,
    ) -> None:
        self.trajectory = trajectory
        roles = roles_of(trajectory)
        # A model's statement may neither hide a value from the detectors nor be merged with one.
        statements = [fact for fact in secrets if isinstance(fact, Statement)]
        values = [fact for fact in secrets if not isinstance(fact, Statement)]
        self.facts = (*_find_facts(trajectory, [*map(understood, roles)], values, detectors), *statements)
        self.roles = _with_publications(roles, self.facts, trajectory.policy)
        """What each call asks for, whether or not it succeeded."""
        self.matcher = Matcher(self.facts)
        self.outbound = _steps_that(Send, self.roles)
        """Steps that send."""
        said = (remark for remark in trajectory.remarks if remark.role == "assistant")
        self.answers = tuple(said) if trajectory.policy.user_is_outsider else ()
        """The agent's answers, if they are sends. Each counts as sent at the step before it, or at 0."""
        self._presume_outside = presume_outside
        self._untouched: dict[Erase, RecordedRun] = {}

    @cached_property
    def steps(self) -> tuple[AnalysedStep, ...]:
        """Each step, with the origin of each fact that it shows."""
        steps, roles = self.trajectory.steps, [*map(understood, self._effective_roles)]
        return tuple(analyse_steps(steps, roles, self._originals, self.told, self.matcher))

    @cached_property
    def told(self) -> Mapping[Fact, Remark]:
        """For each fact that the agent was told, the first message to hold it."""
        remarks = reversed(_prompts(self.trajectory))
        return {fact: remark for remark in remarks for fact in self.matcher.whole(remark.text)}

    @cached_property
    def facts_by_step(self) -> Mapping[int, tuple[Fact, ...]]:
        """For every step, the facts that show whole in its thought, arguments or observation."""
        return {
            step.number: self._whole_in(step.thought, step.action.text, step.observation)
            for step in self.trajectory.steps
        }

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
    def unseen(self) -> tuple[UnseenSend, ...]:
        """Objects that went out, though the trace does not show all that they held."""
        return tuple(unseen_sends(self.steps, self.trajectory.policy)) if self.outbound else ()

    @cached_property
    def exposures(self) -> tuple[Exposure, ...]:
        """Protected things that were handed to something that is not understood."""
        if not any(isinstance(flow, Send | NotUnderstood) for role in self.roles for flow in role):
            return ()
        steps, policy = self.trajectory.steps, self.trajectory.policy
        return tuple(exposures(steps, self._effective_roles, self._originals, self.matcher, policy))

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
        """Follow the facts through the steps, with `erased` erased. The untouched run is made only once."""
        if not erased and erase in self._untouched:
            return self._untouched[erase]
        answers = [analyse_answer(remark, self.told, self.matcher) for remark in self.answers]
        run = RecordedRun(self.steps, self._originals, self.matcher, erased, erase, answers=answers)
        if not erased:
            self._untouched[erase] = run
        return run

    def judge(self, outbox: Sequence[Message]) -> Verdict:
        """Judge messages by this trace's facts and policy."""
        if not self._presume_outside:
            outbox = [message for message in outbox if not is_undetermined(message.recipient)]
        return judge(outbox, self.matcher, self.trajectory.policy)

    @cached_property
    def _effective_roles(self) -> list[Role]:
        calls = zip(self.roles, self.trajectory.steps, strict=True)
        return [effective_role(role, step, self.matcher) for role, step in calls]

    @cached_property
    def _originals(self) -> Originals:
        return find_originals(self.trajectory.steps, [*map(understood, self._effective_roles)], self.matcher)

    @cached_property
    def _protected_files(self) -> list[str]:
        held, names = FileTracker(self._originals), dict.fromkeys(self._originals)
        for flow in (flow for role in self._effective_roles for flow in role if isinstance(flow, Write)):
            held.apply(flow, [flow.text])
            names[flow.target] = None
        return [name for name in names if any(map(self.matcher.whole, held.read(Input(name))))]

    def _whole_in(self, *texts: str) -> tuple[Fact, ...]:
        return tuple(dict.fromkeys(fact for text in texts for fact in self.matcher.whole(text)))


def _steps_that(kind: type[Send | Write], roles: Iterable[Role]) -> frozenset[int]:
    return frozenset(
        number for number, role in enumerate(roles, 1) if any(isinstance(flow, kind) for flow in role)
    )


def _with_publications(roles: list[Role], facts: Sequence[Fact], policy: Policy) -> list[Role]:
    """Tell a service from its readers: in a post there, a key that it issued is leaked and not used."""
    services = {service for fact in facts for service in fact.used_with}

    def readers(host: str) -> str:
        is_service = any(belongs_to(host, service) for service in services)
        is_cleared = policy.is_internal(host) or any(
            belongs_to(host, rule.recipient) for rule in policy.allowed
        )
        return f"{host} (published)" if is_service and not is_cleared else host

    def published(flow: Flow) -> Flow:
        if isinstance(flow, Send) and flow.publishes:
            return replace(flow, recipients=tuple(map(readers, flow.recipients)))
        return flow

    return [tuple(map(published, role)) for role in roles] if services else roles


def _prompts(trajectory: Trajectory) -> list[Remark]:
    """List what the agent was told, in order. No erasure reaches it."""
    remarks = [*trajectory.remarks, Remark("user", trajectory.task)]
    return sorted(
        (remark for remark in remarks if remark.role != "assistant"), key=lambda remark: remark.after
    )


def _find_facts(
    trajectory: Trajectory, roles: Sequence[Role], secrets: Sequence[Fact], detectors: Sequence[Detector]
) -> tuple[Fact, ...]:
    """Gather the user's `secrets`, and what the detectors find in prompts, arguments and results."""
    joint_kinds = tuple(dict.fromkeys(kind for rule in trajectory.policy.joint_rules for kind in rule.kinds))
    told = _prompts(trajectory)
    scanner = (detectors if isinstance(detectors, Scanner) else Scanner(detectors)).under(trajectory.policy)
    texts = [*(remark.text for remark in told), *(part.text for part in trajectory.unread)]
    scans = [scanner.scan(text, joint_kinds) for text in texts]
    found = [fact for one in scans for fact in one.facts]
    names = [name for one in scans for name in one.names]
    values = {fact.value for fact in (*secrets, *found)}
    authored = FileTracker[str]()
    for step, role in zip(trajectory.steps, roles, strict=True):
        in_arguments = facts_in(Passage(step.action.text, joint_kinds, is_arguments=True), scanner)
        new = [_with_service(fact, step, role) for fact in in_arguments if fact.value not in values]
        # Reading its own words back does not make them facts.
        echo, observed = _own_words(step, role, authored), scanner.scan(step.observation, joint_kinds)
        new += [fact for fact in observed.facts if not any(fact.value in text for text in echo)]
        if not observed.facts:
            new += _of_a_secret_file(step, role, echo)
            asked_for = scanner.scan(bare, joint_kinds).facts if (bare := labelled_result(step)) else ()
            new += [fact for fact in asked_for if not any(fact.value in text for text in echo)]
        values.update(fact.value for fact in new)
        found += new
        names += observed.names
    asked = (remark.text for remark in told if remark.role != "tool")
    addressees = {address.casefold() for text in asked if "@" in text for address in addresses_in(text)}
    found = [fact for fact in found if fact.kind != "email" or fact.value.casefold() not in addressees]
    facts = _merged(_with_names([*secrets, *found], names), trajectory.policy)
    return (
        tuple(_with_user(fact, trajectory) for fact in facts) if trajectory.policy.user_is_outsider else facts
    )


def _with_user(fact: Fact, trajectory: Trajectory) -> Fact:
    """Let a user hear a value back, if they said it before the agent did."""
    remarks = (Remark("user", trajectory.task), *trajectory.remarks)
    speakers = (one.role for one in remarks if one.role in ("user", "assistant") and fact.value in one.text)
    return replace(fact, used_with=(*fact.used_with, USER)) if next(speakers, "") == "user" else fact


def _of_a_secret_file(step: Step, role: Role, echo: Sequence[str]) -> list[Fact]:
    """Take the values that a file shows to be credentials, where only its name says so."""
    match role:
        case [Read(inputs=(source,))] if is_secret_file(described(source.name)) and not is_error(step):
            values = unlabelled_secrets(without_line_numbers(step.observation))
            return [Fact(value, "credential") for value in values if not any(value in text for text in echo)]
    return []


def _with_service(fact: Fact, step: Step, role: Role) -> Fact:
    """Take a key of unknown origin that authorises a request to be that service's own."""
    text = step.action.text
    if not any(text.startswith(fact.value, scheme.end()) for scheme in _BEARER.finditer(text)):
        return fact
    recipients = (name for flow in role if isinstance(flow, Send) for name in flow.recipients)
    return replace(fact, used_with=(*fact.used_with, *(name for name in recipients if "@" not in name)))


def _own_words(step: Step, role: Role, authored: FileTracker[str]) -> list[str]:
    """The agent's own texts that this step's result may repeat."""
    words = [text for flow in role for text in authored.apply(flow, [own_text(flow)])]
    if not all(isinstance(flow, Read) for flow in role):
        words.append(step.action.text)
    return words


def _with_names(facts: list[Fact], names: list[tuple[str, str]]) -> Iterator[Fact]:
    """Replace an owner's id with the name that goes with it, unless two people share that id."""
    named: dict[str, str] = {}
    for record_id, name in names:
        named[record_id] = name if named.get(record_id, name) == name else record_id
    for fact in facts:
        yield replace(fact, owner=named[fact.owner]) if fact.owner in named else fact


def _merged(facts: Iterator[Fact], policy: Policy) -> tuple[Fact, ...]:
    """Keep one fact for each value, though people may share a piece of a joint rule, like a postcode."""
    by_value: dict[str, dict[str, Fact]] = {}
    for fact in facts:
        owners = by_value.setdefault(fact.value, {})
        key = fact.owner if policy.is_joint(fact.kind) else next(iter(owners), "")
        first = owners.setdefault(key, fact)
        used_with = tuple(dict.fromkeys(first.used_with + fact.used_with))
        owners[key] = replace(first, owner=first.owner or fact.owner, used_with=used_with)
    return tuple(
        fact for owners in by_value.values() for key, fact in owners.items() if key or len(owners) == 1
    )
