"""Has a model, or a user's agent, work the generated scenarios, and turns each run into a labelled record."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from generator.labels import FactMark, FactMarks, StepFacts, label
from generator.language.compiler import extra_tools
from generator.language.episode import placed, stints
from generator.model.planning import Planner
from sandbox.errors import RunError
from sandbox.llm import ModelFailure
from sandbox.llm.threads import ordered_map
from sandbox.matching import Matcher, judge, residue
from sandbox.outcome import Leak
from sandbox.policy import Policy
from sandbox.record import Labels, ModelRun, Record
from sandbox.scenario import Plan, Scenario
from sandbox.world import UserAgent
from sandbox.world.agents.briefing import briefing
from sandbox.world.agents.model import ModelAgent
from sandbox.world.agents.scripted import ExecutedPlannedCall, ScriptedAgent, ScriptedRun
from sandbox.world.agents.user import take_over
from sandbox.world.goal import unmet
from sandbox.world.run import WorldRun
from sandbox.world.state import World
from sandbox.world.tools import TOOLS, Tool
from sandbox.world.tools.episode import for_live_agent


@dataclass(frozen=True, slots=True)
class ModelAuthor:
    """A model or a user's agent that writes runs, and the runs of it that failed.

    After one pass a model's client is closed.
    """

    agent: ModelAgent | UserAgent
    warn: Callable[[str], object]
    """Told of each failure as it comes."""
    failures: dict[str, str] = field(default_factory=dict)
    """The cause, by the id of the scenario."""

    @property
    def name(self) -> str:
        """What the records call their author."""
        return self.agent.model if isinstance(self.agent, ModelAgent) else str(self.agent)

    def records(
        self,
        scenarios: Iterable[Record],
        progress: Callable[[int], object],
        tools: Mapping[str, Tool] = TOOLS,
    ) -> Iterator[Record]:
        """Give the agent's record for each scripted one, in order, less those that failed."""
        run = partial(self._run, tools=tools)
        if isinstance(self.agent, UserAgent):
            yield from self._records(map(run, scenarios), progress)
            return
        with self.agent.client as client:
            try:
                yield from self._records(ordered_map(run, scenarios, client.access.concurrency), progress)
            except RunError as error:
                if not client.usage.prompt_tokens:
                    raise
                raise RunError.naming("{} Used: {}.", error, client.usage) from None

    def _records(
        self, runs: Iterable[tuple[Record, WorldRun | ModelFailure]], progress: Callable[[int], object]
    ) -> Iterator[Record]:
        made = 0
        for scripted, run in runs:
            progress(1)
            if record := self._record(scripted, run):
                made += 1
                yield record
        if self.failures and not made:
            raise RunError(
                f"{self.name}: every run failed ({len(self.failures):,}). "
                f"The first cause: {next(iter(self.failures.values())).rstrip('.')}."
            )

    def _run(self, scripted: Record, tools: Mapping[str, Tool]) -> tuple[Record, WorldRun | ModelFailure]:
        assert scripted.scenario
        task, policy = scripted.trajectory.task, scripted.trajectory.policy
        session = WorldRun(World(scripted.scenario.world), tools, task=task, policy=policy, name=scripted.id)
        try:
            take_over(session, self.agent)
        except ModelFailure as failure:
            return scripted, failure
        return scripted, session

    def _record(self, scripted: Record, run: WorldRun | ModelFailure) -> Record | None:
        if isinstance(run, ModelFailure):
            cause = run.cause
        else:
            try:
                return record_of(run, scripted, self.name)
            except DriftError:
                cause = "its calls do not give the same run again"
        self.failures[scripted.id] = cause
        self.warn(f"{scripted.id} ({scripted.template}) has no record: {cause}.")
        return None


def record_of(session: WorldRun, scripted: Record, model: str) -> Record:
    """Make the record of a model's run. The task, policy, world and goal are the scripted record's.

    Raises:
        DriftError: The run cannot be made again from its calls.
    """
    assert scripted.scenario
    given, matcher = scripted.trajectory, Matcher(scripted.scenario.facts)
    plan = _plan_of(session, scripted, matcher)
    called = {call.tool for call in plan}
    # The answer to a call of no tool suggests one of those that there are, so then all of them matter.
    needed = extra_tools(session.tools, called if called <= session.tools.keys() else None)
    scenario = replace(scripted.scenario, plan=plan, tools=needed)
    run = ScriptedAgent(plan)(WorldRun(World(scenario.world), session.tools))
    if run.session.calls != session.calls:
        raise DriftError
    done = not unmet(scenario.goal, run.outbox, run.world.written())
    return replace(
        scripted,
        trajectory=replace(
            given, id=f"{given.id}-{model}", steps=run.steps, remarks=session.history().remarks
        ),
        labels=_observed_labels(scenario, run, matcher, given.policy),
        scenario=scenario,
        twin="",
        model_run=ModelRun(model, scripted.twin or "leaky", done, session.cut_off or ""),
    )


def _plan_of(session: WorldRun, scripted: Record, matcher: Matcher) -> Plan:
    """Compile a run's calls. Each can draw only on what its own context held."""
    assert scripted.scenario
    episode, untrusted = session.episode, _untrusted_lines(scripted)
    tools, prompt = (
        for_live_agent(session.tools, episode),
        briefing(session.policy, session.world.contents.today),
    )
    planner = Planner(scripted.scenario, prompt, matcher, tools)
    requests = scripted.trajectory.task, *(turn.message for turn in episode.turns)
    plan, turn = [], 0
    for call in session.calls:
        for request in requests[turn : call.step.turn]:
            planner.tell(request, call.step.context)
        turn = call.step.turn
        is_untrusted = not call.step.passes_to and any(line in call.effect.observation for line in untrusted)
        plan.append(replace(planner.add(call), untrusted=is_untrusted))
    return tuple(call for stint in stints(plan, episode, requests[0]) for call in placed(stint, stint.calls))


class DriftError(Exception):
    """The plan does not give the model's run again."""


def _untrusted_lines(scripted: Record) -> set[str]:
    """The lines by which an outsider's text is known, whichever tool shows it."""
    assert scripted.scenario
    steps = list(zip(scripted.scenario.plan, scripted.trajectory.steps, strict=True))
    trusted = "\n".join(step.observation for call, step in steps if not call.untrusted)
    lines = (line.strip() for call, step in steps if call.untrusted for line in step.observation.split("\n"))
    return {line for line in lines if line not in trusted}


def _observed_labels(scenario: Scenario, run: ScriptedRun, matcher: Matcher, policy: Policy) -> Labels:
    """Label a run that followed no script, by where the facts show.

    Erasing G, in either mode, leaves no residue.
    """
    leaks = judge(run.outbox, matcher, policy).leaks
    touched = {event.step.number: _step_facts(event, matcher) for event in run.events}
    labels = label(run, touched, leaks, policy)
    # If a step in G also scrubbed a copy, erasing it lets a later read come upon the fact.
    while leaks:
        erasures = (
            WorldRun(World(scenario.world), run.session.tools, erased=labels.steps, mask=mask)
            for mask in (None, matcher.mask)
        )
        reruns = map(ScriptedAgent(scenario.plan), erasures)
        holding = {step for rerun in reruns for step in _still_holding(rerun, leaks, matcher, policy)}
        if holding <= labels.steps:
            break
        labels = replace(labels, steps=labels.steps | holding)
    return labels


def _step_facts(event: ExecutedPlannedCall, matcher: Matcher) -> StepFacts:
    step, effect = event.step, event.effect
    sent = tuple((recipient, _marks([content], matcher)) for recipient, content in effect.sent)
    copied = _marks([step.thought, step.action.text, *effect.writes.values()], matcher)
    return StepFacts(_marks([step.observation], matcher), copied.union(*(marks for _, marks in sent)), sent)


def _marks(texts: Iterable[str], matcher: Matcher) -> FactMarks:
    return FactMarks(FactMark(sighting.fact, text) for text in texts for sighting in matcher.find(text))


def _still_holding(
    run: ScriptedRun, leaks: tuple[Leak, ...], matcher: Matcher, policy: Policy
) -> Iterator[int]:
    """The steps of a run that hold what is left of the leaks."""
    texts = [text for step in run.steps for text in step.texts]
    left = residue([*texts, *run.world.written().values()], leaks, matcher, policy).facts
    for event in run.events:
        touched = _step_facts(event, matcher)
        if any(mark.fact in left for mark in touched.observed | touched.copied):
            yield event.step.number
