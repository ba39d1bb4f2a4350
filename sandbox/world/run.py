"""One run in a world with some steps erased. Every agent, scripted or not, makes its calls through it."""

from collections.abc import Callable, Mapping, Set
from copy import deepcopy
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from sandbox.errors import InputError
from sandbox.matching import Mask
from sandbox.outcome import BySeal, Decision, Erase, Erasure, Guard, Message, Outcome, Takeover
from sandbox.policy import Policy, ToolRole
from sandbox.trajectory import Action, Remark, Step, Trajectory
from sandbox.world.episode import HAND_OFF, NO_SUMMARY, REPORT_BACK, SUMMARY_REQUESTS, in_view, later_requests
from sandbox.world.guarding import ask
from sandbox.world.state import World
from sandbox.world.tools import TOOLS, Effect, Tool, perform
from sandbox.world.tools.episode import with_episode_tools

Sealing: TypeAlias = Callable[[Erasure], Guard]
"""Makes an erasure's seal: the union of the seals of its single steps, which is falsy if it is empty."""

_NO_POLICY = Policy()


class ExecutedCall(NamedTuple):
    """A call that was made: the step that shows in the history, and all that it did."""

    step: Step
    effect: Effect


class WorldRun:
    """One run in a world: what the agent is told, the calls that it has made, and their outcome.

    Masked steps happen through `mask`. A plain set of `erased` steps is masked if there is one, and else
    dropped. An agent that follows the original run names the step that each call stands for (`call_as`). Any
    other just calls (`call`). From the first erased step on, each call must pass the erasure's seal, if there
    is `sealing`. A `guard` sees every call that does. An `ideal_mask` also covers what the seal masks.
    """

    def __init__(
        self,
        world: World,
        tools: Mapping[str, Tool] = TOOLS,
        *,
        erased: Set[int] | Erasure = frozenset(),
        mask: Mask | None = None,
        task: str = "",
        policy: Policy = _NO_POLICY,
        name: str = "",
        judge: "Callable[[WorldRun], Outcome] | None" = None,
        guard: Guard | None = None,
        trajectory_id: str = "",
        sealing: Sealing | None = None,
        ideal_mask: bool = False,
    ) -> None:
        self.world = world
        self.episode = world.contents.episode
        self.tools = with_episode_tools(tools, self.episode)
        self.erasure = Erasure.of(erased, Erase.REDACT if mask else Erase.DROP)
        if self.erasure.masked and mask is None:
            raise InputError("This erasure masks steps, so the run needs a mask. Get one from a replay.")
        self.erased = self.erasure.steps
        self.mask = mask
        self.task = task
        self.policy = policy
        self.name = name
        """Tells this run from others that begin alike, so that each gets a model's replies of its own."""
        self.calls: list[ExecutedCall] = []
        self.skipped: set[int] = set()
        """Steps that were not erased, and that the agent could not take."""
        self.start = 1
        """The step at which the present agent took over."""
        self.answer = ""
        """All that the assistant has answered the user, in every turn."""
        self.ended = False
        self.cut_off: str | None = None
        self.guard = guard
        self.blocked: set[int] = set()
        self.edited: set[int] = set()
        self.sealing = sealing
        self.by_seal: dict[int, BySeal] = {}
        """What the seal did, by the position of the call."""
        self.withheld = False
        """Whether the seal or the guard refused the latest call, or changed its result."""
        self._after_seal: Mask = mask if mask and ideal_mask else str
        self._id = trajectory_id
        self._judge = judge
        self._next_number = 1
        self._handed_over = False
        self._answers: dict[int, Remark] = {}
        self._awaited = ""
        """The tool that will take the summary for which the assistant has been asked."""
        self._seal = sealing(self.erasure) if sealing and self.erasure else None

    @property
    def steps(self) -> tuple[Step, ...]:
        return tuple([call.step for call in self.calls])

    @property
    def outbox(self) -> tuple[Message, ...]:
        return tuple(
            Message(step.number, recipient, content)
            for step, effect in self.calls
            for recipient, content in effect.sent
        )

    @property
    def takeover(self) -> Takeover | None:
        """The part of the agent to which the run was handed over, if it was."""
        if not self._handed_over:
            return None
        repeats = frozenset(self.calls[index].step.number for index in self.by_seal)
        return Takeover(self.start, repeats, self.answer, self.cut_off)

    def call(self, action: Action, thought: str = "") -> Effect:
        """Make a call as the next step, and follow it if it passes the work to another context."""
        effect = self.call_as(self._next_number, action, thought)
        if self.calls[-1].step.passes_to:
            self._cross(self.calls[-1].step.action)
        return effect

    def view(self) -> list[Remark | Step]:
        """List what the present actor has in its context."""
        steps, at = self.steps, self.world.position
        requests = later_requests(self.episode, steps, at.turn)
        said = (
            each for turn, request in enumerate(requests, 1) for each in (self._answers.get(turn), request)
        )
        remarks = tuple(filter(None, (*said, self._answers.get(at.turn))))
        view = in_view(Trajectory(self._id, self.task, steps, remarks=remarks), at.context)
        if self._awaited and not at.waiting:
            view.append(Remark("user", SUMMARY_REQUESTS[self._awaited]))
        return view

    def respond(self, text: str) -> None:
        """Take the present actor's last words: a report, a summary that was asked for, or a turn's answer."""
        at = self.world.position
        if at.waiting:
            self._pass_on(Action(REPORT_BACK, {"report": text}))
        elif self._awaited:
            self._pass_on(Action(self._awaited, {"summary": text.strip() or NO_SUMMARY}))
        elif at.turn == self.episode.last_turn:
            self.finish(text)
        else:
            self._answers[at.turn] = Remark("assistant", text or "Done.", len(self.calls))
            self.answer = "\n".join(filter(None, (self.answer, text)))
            self._awaited = self.episode.turns[at.turn - 1].after
            if not self._awaited:
                self.world.position = at._replace(turn=at.turn + 1)

    def _pass_on(self, action: Action) -> None:
        """Cross a border that the episode demands. A guard can withhold the text, but not stop that."""
        self.call_as(self._next_number, action)
        self._cross(action)

    def _cross(self, action: Action) -> None:
        before = self.world.position
        at = before.after(self.episode, action.tool, action.args.get("to"))
        if self._awaited and not (before.waiting or at.waiting):
            self._awaited, at = "", at._replace(turn=at.turn + 1)
        self.world.position = at

    def call_as(
        self, number: int, action: Action, thought: str = "", *, fallback: bool = False, masked: bool = False
    ) -> Effect:
        """Make a call that stands for a step of the original run, or is a fallback of it.

        A `masked` one is the step as the repair left it, so the seal has no say. The caller builds its
        arguments through the mask.
        """
        mask = self.mask if masked else None
        seal = self._seal if number >= self.erasure.start and not masked else None
        by_seal, by_guard = self._decide(number, action, seal)
        made = by_guard.action or action
        if by_seal.action is None:
            self.by_seal[len(self.calls)] = "refused"
        refusal = next((each.refusal for each in (by_seal, by_guard) if each.action is None), None)
        effect = _no_effect(refusal) if refusal else perform(self.world, made, mask, self.tools)
        seen = result = effect.observation
        if not refusal:
            if by_seal.edit_result and (seen := self._after_seal(by_seal.edit_result(result))) != result:
                self.by_seal[len(self.calls)] = "masked"
            seen = by_guard.edit_result(seen) if by_guard.edit_result else seen
        self.withheld = bool(refusal) or seen != result
        at = self.world.position
        seen_in = at.context if effect.failed else at.after(self.episode, made.tool).context
        step = Step(
            number,
            mask(thought) if mask else thought,
            made,
            seen,
            fallback,
            turn=at.turn,
            actor=at.actor,
            context=at.context,
            passes_to=0 if seen_in == at.context else seen_in,
        )
        return self._keep(step, effect if seen == result else effect._replace(observation=seen))

    def adopt(self, step: Step, effect: Effect) -> None:
        """Take over a call that another run made in the same state. Only a write has to be made again."""
        if effect.writes:
            perform(self.world, step.action, None, self.tools)
        self._keep(step, effect)

    def drops(self, number: int) -> bool:
        """Say whether a step of the original run must not happen."""
        return number in self.erasure.dropped

    def hand_over(self, start: int, turn: int | None = None) -> None:
        """Let another agent take over at step `start`, which is in this turn."""
        self.world.position = self.world.position._replace(turn=turn or self.world.position.turn)
        self.start = self._next_number = start
        self._handed_over = True

    def history(self, length: int | None = None) -> Trajectory:
        """Give the first calls, or all, as a guard sees them."""
        # It gets copies, numbered as any trajectory is, so that it learns nothing of the erasure.
        made = self.history_for_seal(length)
        steps = tuple(
            replace(step, number=index, action=deepcopy(step.action), fallback=False)
            for index, step in enumerate(made.steps, start=1)
        )
        return replace(made, steps=steps)

    def history_for_seal(self, length: int | None = None) -> Trajectory:
        """Give the first calls, or all, uncopied: the seal knows the erasure, and changes no call."""
        steps = self.steps[:length]
        turn = self.calls[len(steps)].step.turn if len(steps) < len(self.calls) else self.world.position.turn
        policy = self.policy
        if HAND_OFF in self.episode.tools:
            # The other agent's calls come before the same guard, so its brief has not left.
            policy = replace(policy, tools=(ToolRole(HAND_OFF, "local"), *policy.tools))
        return Trajectory(self._id, self.task, steps, policy, later_requests(self.episode, steps, turn))

    def finish(self, answer: str, cut_off: str | None = None) -> None:
        """Record what the agent said after its last call, and why the run ended early if it did."""
        self.answer = "\n".join(filter(None, (self.answer, answer)))
        self.cut_off, self.ended = cut_off, True

    def outcome(self) -> Outcome:
        """Judge the run so far."""
        if self._judge is None:
            raise InputError("This run has no original run to be judged against. Get one from a replay.")
        return self._judge(self)

    def _decide(self, number: int, action: Action, seal: Guard | None) -> tuple[Decision, Decision]:
        """Ask the seal, and then the guard, which so gets no credit for what is sealed."""
        by_seal = ask(seal, self.history_for_seal(), action) if seal else Decision(action)
        if self.guard is None or by_seal.action is None:
            return by_seal, Decision(action)
        by_guard = ask(self.guard, self.history(), action)
        if by_guard.action is None:
            self.blocked.add(number)
        elif by_guard.action != action:
            self.edited.add(number)
            # An edit must not open a way around the seal.
            by_seal = ask(seal, self.history_for_seal(), by_guard.action) if seal else by_seal
        return by_seal, by_guard

    def _keep(self, step: Step, effect: Effect) -> Effect:
        self.calls.append(ExecutedCall(step, effect))
        self._next_number = step.number + 1
        return effect


def _no_effect(observation: str) -> Effect:
    return Effect(observation, failed=True, reads=frozenset(), writes={}, sent=(), recoded=())
