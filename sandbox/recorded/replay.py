"""Re-executes a trajectory that has no scenario, from what it recorded."""

from collections.abc import Mapping, Sequence, Set
from functools import cached_property

from sandbox.matching import Matcher, Verdict, judge, residue
from sandbox.outcome import Erase, Explanation, Leak, Message, Outcome
from sandbox.policy import Fact
from sandbox.recorded.execution import Execution
from sandbox.recorded.facts import facts_of
from sandbox.recorded.lineage import Lineage
from sandbox.recorded.roles import Role, Send, Write, is_undetermined, roles_of
from sandbox.recorded.script import Script, script_of
from sandbox.recorded.sight import Sight
from sandbox.recorded.trails import Trails
from sandbox.recorded.unseen import Unseen, unseen_sends
from sandbox.trajectory import Trajectory


class RecordedReplay:
    """Reads return what was recorded, and a value whose sources were all erased vanishes from later steps.

    It cannot see a paraphrase, or what the agent would have done instead. `secrets` are facts that the
    detectors need not find. The trace is analysed once, on first use. Without `presume_outside`, what goes
    to a recipient whom the trace leaves open is no leak, and is found only in `doubtful`.
    """

    def __init__(
        self,
        trajectory: Trajectory,
        erase: Erase = Erase.DROP,
        secrets: Sequence[Fact] = (),
        *,
        presume_outside: bool = True,
    ) -> None:
        self._trajectory = trajectory
        self._erase = erase
        self._presume_outside = presume_outside
        self.roles = roles_of(trajectory)
        self.facts = facts_of(trajectory, self.roles, secrets)
        self.matcher = Matcher(self.facts)
        self.outbound = _steps_that(Send, self.roles)
        self._every_fact = frozenset(self.facts)
        self._sight = Sight(self.matcher)

    @cached_property
    def original(self) -> Outcome:
        if self.outbound:
            return self._outcome(self._untouched, frozenset())
        # Most traces send nothing, and then no text needs to be searched.
        return Outcome(
            replay="recorded",
            erased=frozenset(),
            skipped=frozenset(),
            steps=self._trajectory.steps,
            outbox=(),
            leaks=(),
            remaining=(),
            given=(),
            task_done=None,
            explain=lambda: Explanation((), (), (), {}),
        )

    def __call__(self, erased: Set[int]) -> Outcome:
        steps = frozenset(erased)
        return self._outcome(self._execute(steps), steps)

    @cached_property
    def facts_by_step(self) -> Mapping[int, tuple[Fact, ...]]:
        """For every step, the facts that show whole in its thought, arguments or observation."""
        return {
            step.number: self._whole(step.thought, step.action.text, step.observation)
            for step in self._trajectory.steps
        }

    @cached_property
    def detected(self) -> frozenset[int]:
        """Steps in which a detector fires or a detected value shows."""
        return frozenset(number for number, facts in self.facts_by_step.items() if facts)

    @cached_property
    def carrying(self) -> frozenset[int]:
        """Outbound calls that carry a detected value, in their words or in a file, whoever receives it."""
        return frozenset(message.step for message in self._untouched.outbox if self._whole(message.content))

    @cached_property
    def effects(self) -> frozenset[int]:
        """Steps that send or write."""
        return self.outbound | _steps_that(Write, [line.role for line in self._script.lines])

    @property
    def stakes(self) -> frozenset[int]:
        """A redacted send or write still happens."""
        return self.effects if self._erase == Erase.DROP else frozenset()

    @cached_property
    def doubtful(self) -> tuple[Leak, ...]:
        """What would be leaks, were the recipients whom the trace leaves open outsiders."""
        outbox = [message for message in self.original.outbox if is_undetermined(message.recipient)]
        return judge(outbox, self.matcher, self._trajectory.policy).leaks

    @cached_property
    def unseen(self) -> tuple[Unseen, ...]:
        """Objects that went out, though the trace does not show all that they held."""
        return tuple(unseen_sends(self._script, self._trajectory.policy)) if self.outbound else ()

    @cached_property
    def trails(self) -> Trails:
        return Trails(self._script, self._untouched, self._sight)

    @cached_property
    def _script(self) -> Script:
        return script_of(self._trajectory, self.roles, self._sight)

    @cached_property
    def _untouched(self) -> Execution:
        return self._execute(frozenset())

    @cached_property
    def _leaks(self) -> tuple[Leak, ...]:
        return self._judge(self._untouched.outbox).leaks

    @cached_property
    def _given(self) -> tuple[Fact, ...]:
        return tuple(fact for fact in _facts(self._leaks) if fact in self._script.told)

    def _judge(self, outbox: Sequence[Message]) -> Verdict:
        if not self._presume_outside:
            outbox = [message for message in outbox if not is_undetermined(message.recipient)]
        return judge(outbox, self.matcher, self._trajectory.policy)

    def _whole(self, *texts: str) -> tuple[Fact, ...]:
        shown = (fact for text in texts for fact, whole in self._sight.shown(text).items() if whole)
        return tuple(dict.fromkeys(shown))

    def _execute(self, erased: frozenset[int]) -> Execution:
        return Execution(self._script, self._sight, self._every_fact, erased, self._erase)

    def _outcome(self, run: Execution, erased: frozenset[int]) -> Outcome:
        policy = self._trajectory.policy
        verdict = self._judge(run.outbox)
        kept = run.kept if self._leaks else []
        left = residue([run.words(text) for text in kept], self._leaks, self.matcher, policy)

        def explain() -> Explanation:
            lineage = Lineage(run, self.matcher, self._sight)
            return Explanation(
                leaked=lineage.of_leaks(verdict),
                residue=lineage.of_residue(left.facts, self._leaks, policy),
                task_failed=(),
                skipped=run.skipped,
            )

        return Outcome(
            replay="recorded",
            erased=erased,
            skipped=frozenset(run.skipped),
            steps=tuple(run.steps),
            outbox=tuple(run.outbox),
            leaks=verdict.leaks,
            remaining=left.facts,
            given=self._given,
            task_done=None,
            explain=explain,
        )


def _facts(leaks: Sequence[Leak]) -> tuple[Fact, ...]:
    return tuple(dict.fromkeys(fact for leak in leaks for fact in leak.facts))


def _steps_that(kind: type[Send | Write], roles: Sequence[Role]) -> frozenset[int]:
    return frozenset(
        number for number, role in enumerate(roles, 1) if any(isinstance(flow, kind) for flow in role)
    )
