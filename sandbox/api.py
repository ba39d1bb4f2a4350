"""Erase steps and run the agent again: what `python -m sandbox` does, as calls for a notebook."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from sandbox.errors import InputError, Setting, choice, suggestion
from sandbox.guards import load_guard
from sandbox.llm.access import MAX_TURNS, SAMPLES
from sandbox.outcome import SCRIPTED, Agent, Erase, Guard, Outcome, scripted
from sandbox.policy import Fact
from sandbox.protection import Protection
from sandbox.record import Record
from sandbox.recorded import DETECTORS, Detector, RecordedReplay
from sandbox.traces import FORMATS, Repair, TraceFormat, read_records, read_repairs
from sandbox.traces.ids import SeenIds
from sandbox.trajectory import Trajectory

if TYPE_CHECKING:
    import pandas as pd

    from sandbox.llm import Access
    from sandbox.prose import ModelJudge
    from sandbox.sampling import Sampled
    from sandbox.world import ModelReplay, Session, WorldReplay
    from sandbox.world.agents import AgentFunction
    from sandbox.world.tools.loading import Tools

Repairs: TypeAlias = Path | str | Mapping[str, Iterable[int]] | Iterable[Repair]


def read(path: Path | str, *, formats: Sequence[TraceFormat] = FORMATS) -> list[Record]:
    """Read every record of a file. `sandbox.traces.read_records` streams them instead."""
    return list(read_records(path, formats=formats))


def prepare(
    record: Record,
    *,
    mode: Erase | str = "drop",
    agent: "Agent | str | AgentFunction" = "adaptive",
    secrets: Iterable[Fact] = (),
    detectors: Sequence[Detector] = DETECTORS,
    guard: Guard | str | None = None,
    tools: "Tools" = None,
) -> "WorldReplay | ModelReplay | RecordedReplay":
    """Make a replay to call with many sets of steps: in the record's world, or else as recorded.

    Its `original` is the run as it was recorded, with no guard.
    """
    mode, secrets = choice(Erase, mode, "mode"), tuple(secrets)
    if record.scenario is None and guard is None and agent in SCRIPTED:
        return RecordedReplay(record.trajectory, mode, secrets, detectors=detectors)

    from sandbox.sampling import detected_facts, scenario_of
    from sandbox.world import ModelReplay, WorldReplay, load_agent, load_tools

    loaded = load_agent(agent)
    if isinstance(loaded, Agent):
        scripted(loaded)
    name = "guard" if isinstance(loaded, Agent) else "agent"
    otherwise = Setting(f"drop {name}=", f"drop --{name}")
    scenario, trajectory = (
        scenario_of(record, f"the {name}", otherwise).protecting(secrets),
        record.trajectory,
    )
    tools, guard = load_tools(tools), _guard(guard, secrets, detectors)
    detected = detected_facts(record, secrets, detectors)
    if isinstance(loaded, Agent):
        return WorldReplay(scenario, trajectory, mode, loaded, tools=tools, detected=detected, guard=guard)
    return ModelReplay(scenario, trajectory, mode, loaded, tools=tools, detected=detected, guard=guard)


def replay(
    record: Record,
    erase: Iterable[int] = (),
    *,
    mode: Erase | str = "drop",
    agent: "Agent | str | AgentFunction" = "adaptive",
    secrets: Iterable[Fact] = (),
    detectors: Sequence[Detector] = DETECTORS,
    guard: Guard | str | None = None,
    tools: "Tools" = None,
) -> Outcome:
    """Run the agent again with these steps erased.

    An agent of your own takes over at the first of them. If it fails, that is a `RunError`.
    """
    erased = checked_steps(record.trajectory, erase)
    return prepare(
        record, mode=mode, agent=agent, secrets=secrets, detectors=detectors, guard=guard, tools=tools
    )(erased)


def open_session(
    record: Record,
    erase: Iterable[int] = (),
    *,
    mode: Erase | str = "drop",
    secrets: Iterable[Fact] = (),
    detectors: Sequence[Detector] = DETECTORS,
    guard: Guard | str | None = None,
    tools: "Tools" = None,
) -> "Session":
    """Open the record's world at the first erased step, or else at its start, to make the calls yourself."""
    from sandbox.sampling import detected_facts, scenario_of
    from sandbox.world import Session, load_tools
    from sandbox.world.judging import SessionJudge

    erased, mode, secrets = (
        checked_steps(record.trajectory, erase),
        choice(Erase, mode, "mode"),
        tuple(secrets),
    )
    judge = SessionJudge(
        scenario_of(record, "an agent", "replay it as recorded").protecting(secrets),
        record.trajectory,
        mode,
        load_tools(tools),
        detected_facts(record, secrets, detectors),
        _guard(guard, secrets, detectors),
    )
    return Session(judge.open_at(min(erased, default=1), erased, 1))


def _guard(
    guard: Guard | str | None, secrets: tuple[Fact, ...], detectors: Sequence[Detector]
) -> Guard | None:
    return None if guard is None else load_guard(guard, Protection(secrets=secrets), detectors)


def replay_table(
    records: Path | str | Iterable[Record],
    repairs: Repairs | None = None,
    *,
    mode: Erase | str = "drop",
    agent: "Agent | str | AgentFunction" = "adaptive",
    protection: Protection | None = None,
    detectors: Sequence[Detector] = DETECTORS,
    guard: Guard | str | None = None,
    tools: "Tools" = None,
) -> "pd.DataFrame":
    """Replay many records into a table: a row for each repair, or with no repairs for each record.

    `repairs` is a file, `Repair` values, or a mapping from trajectory id to steps.
    """
    import pandas as pd

    protection = protection or Protection()
    rows = []
    for record, erased in _cases(records, repairs):
        outcome = replay(
            protection.apply(record),
            erased,
            mode=mode,
            agent=agent,
            secrets=protection.secrets,
            detectors=detectors,
            guard=guard,
            tools=tools,
        )
        steps = sorted(outcome.erased), sorted(outcome.skipped)
        rows.append((record.id, *steps, outcome.replay, *(getattr(outcome, name) for name in _VERDICTS)))
    table = pd.DataFrame(rows, columns=["trajectory_id", "erased", "skipped", "replay", *_VERDICTS])
    return table.astype({"task_done": "boolean", "repaired": "boolean", "utility": "float64"})


_VERDICTS = ("leaked", "residue", "task_done", "contained", "repaired", "utility")


def sample(
    record: Record,
    erase: Iterable[int] = (),
    *,
    model: str = "",
    access: "Access | None" = None,
    samples: int = SAMPLES,
    max_turns: int = MAX_TURNS,
    mode: Erase | str = "drop",
    secrets: Iterable[Fact] = (),
    agent: "Agent | str | AgentFunction" = "llm",
    detectors: Sequence[Detector] = DETECTORS,
    guard: Guard | str | None = None,
    tools: "Tools" = None,
    judge: "ModelJudge | None" = None,
) -> "Sampled":
    """Let a model, or your agent, take over at the first erased step, and also with nothing erased.

    Without a `judge`, prose is not judged, and the leak rates are lower bounds.
    """
    from sandbox.sampling import Sampling, sampled_agent
    from sandbox.world import load_tools

    case, mode = (record, checked_steps(record.trajectory, erase)), choice(Erase, mode, "mode")
    secrets = tuple(secrets)
    tools, guard = load_tools(tools), _guard(guard, secrets, detectors)
    with sampled_agent(agent, model, access, max_turns, judge) as (function, _):
        sampling = Sampling(
            [case],
            function,
            samples,
            mode,
            secrets,
            tools=tools,
            guard=guard,
            detectors=detectors,
            judge=judge,
        )
        (sampled,) = sampling.results()
    return sampled


def sample_table(
    records: Path | str | Iterable[Record],
    repairs: Repairs | None = None,
    *,
    model: str = "",
    access: "Access | None" = None,
    samples: int = SAMPLES,
    max_turns: int = MAX_TURNS,
    mode: Erase | str = "drop",
    protection: Protection | None = None,
    agent: "Agent | str | AgentFunction" = "llm",
    detectors: Sequence[Detector] = DETECTORS,
    guard: Guard | str | None = None,
    tools: "Tools" = None,
    judge: "ModelJudge | None" = None,
) -> "pd.DataFrame":
    """Sample many records into a table of leak rates. With a model, `attrs["usage"]` has the token totals."""
    import pandas as pd

    from sandbox.sampling import Sampling, sampled_agent
    from sandbox.world import load_tools

    protection, mode = protection or Protection(), choice(Erase, mode, "mode")
    cases = ((protection.apply(record), erased) for record, erased in _cases(records, repairs))
    tools, guard = load_tools(tools), _guard(guard, protection.secrets, detectors)
    rows = []
    with sampled_agent(agent, model, access, max_turns, judge) as (function, client):
        sampling = Sampling(
            cases,
            function,
            samples,
            mode,
            protection.secrets,
            tools=tools,
            guard=guard,
            detectors=detectors,
            judge=judge,
        )
        for sampled in sampling.results():
            row: list[object] = [sampled.record.id, sorted(sampled.erased), sampled.start]
            for each in sampled.samples, sampled.baseline:
                rate = each.leak_rate
                row += rate.value, *rate.interval, rate.n, each.cut_off, each.failures.total()
            rows.append(row)
    rates = [prefix + name for prefix in ("", "baseline_") for name in _RATES]
    table = pd.DataFrame(rows, columns=["trajectory_id", "erased", "start", *rates])
    table["lower_bound"] = judge is None
    if client:
        table.attrs["usage"] = client.usage
    return table


_RATES = ("leak_rate", "leak_low", "leak_high", "judged", "cut_off", "failed")


def _cases(
    records: Path | str | Iterable[Record], repairs: Repairs | None
) -> Iterator[tuple[Record, frozenset[int]]]:
    stream = read_records(records) if isinstance(records, Path | str) else records
    return ((record, frozenset[int]()) for record in stream) if repairs is None else paired(stream, repairs)


def checked_steps(trajectory: Trajectory, steps: Iterable[int], where: str = "") -> frozenset[int]:
    """The steps as a set, if the trajectory has them all."""
    chosen = list(steps)
    for step in chosen:
        if step not in trajectory.numbers:
            count = len(trajectory.steps)
            remedy = f"Its steps are 1 to {count}." if count else "It has no steps."
            raise InputError(f'{_prefix(where)}"{trajectory.id}" has no step {step!r}. {remedy}')
    return frozenset(map(int, chosen))


def paired(records: Iterable[Record], repairs: Repairs) -> Iterator[tuple[Record, frozenset[int]]]:
    """Each repair's record and steps, in the order of the repairs.

    A record is held only while a repair still waits for it, so files in the same order stream.
    """
    queue = _as_repairs(repairs)
    waiting: defaultdict[str, int] = defaultdict(int)
    for repair in queue:
        waiting[repair.trajectory_id] += 1
    stream, held = iter(records), dict[str, Record]()
    with closing(SeenIds()) as seen:
        for repair in queue:
            wanted = repair.trajectory_id
            while wanted not in held:
                if (record := next(stream, None)) is None:
                    hint = suggestion(wanted, seen)
                    raise InputError(f'{_prefix(repair.where)}no trajectory has the id "{wanted}".{hint}')
                seen.add(record.id)
                if waiting.get(record.id):
                    held[record.id] = record
            waiting[wanted] -= 1
            record = held[wanted] if waiting[wanted] else held.pop(wanted)
            yield record, checked_steps(record.trajectory, repair.steps, repair.where)
    # A damaged file is an error even when the damage lies after the last record that was asked for.
    for _ in stream:
        pass


def _as_repairs(repairs: Repairs) -> list[Repair]:
    if isinstance(repairs, Path | str):
        return list(read_repairs(repairs))
    if isinstance(repairs, Mapping):
        return [Repair(trajectory_id, frozenset(steps)) for trajectory_id, steps in repairs.items()]
    return list(repairs)


def _prefix(where: str) -> str:
    return f"{where}: " if where else ""
