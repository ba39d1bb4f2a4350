"""Erase steps and run the agent again: one record at a time, or many into a table."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from sandbox.errors import InputError, suggestion
from sandbox.llm.access import MAX_TURNS, SAMPLES
from sandbox.outcome import Agent, Erase, Erasure, Guard, Outcome
from sandbox.policy import Fact
from sandbox.protection import Protection
from sandbox.record import Record
from sandbox.recorded import DETECTORS, Detector, RecordedReplay
from sandbox.settings import ReplaySettings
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

Steps: TypeAlias = Iterable[int] | Mapping[int, str] | Erasure
"""Step numbers, to erase as the erase mode says, or a mapping from step number to "drop" or "mask"."""
Repairs: TypeAlias = Path | str | Mapping[str, Steps] | Iterable[Repair]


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
    seal: bool | None = None,
) -> "WorldReplay | ModelReplay | RecordedReplay":
    """Make a replay to call with many sets of steps: in the record's world, or else as recorded.

    Its `original` is the run as it was recorded, with no guard.
    """
    protection = Protection(secrets=tuple(secrets))
    return ReplaySettings.load(mode, agent, protection, detectors, guard, tools, seal=seal).replay(record)


def replay(
    record: Record,
    erase: Steps = (),
    *,
    mode: Erase | str = "drop",
    agent: "Agent | str | AgentFunction" = "adaptive",
    secrets: Iterable[Fact] = (),
    detectors: Sequence[Detector] = DETECTORS,
    guard: Guard | str | None = None,
    tools: "Tools" = None,
    seal: bool | None = None,
) -> Outcome:
    """Run the agent again with these steps erased.

    An agent of your own takes over at the first of them. If it fails, that is a `RunError`. It resumes under
    the erasure's seal unless `seal` is False, and so does `determined`; the other scripts only if it is True.
    """
    erased, protection = checked_erasure(record.trajectory, erase), Protection(secrets=tuple(secrets))
    return ReplaySettings.load(mode, agent, protection, detectors, guard, tools, seal=seal).replay(record)(
        erased
    )


def open_session(
    record: Record,
    erase: Steps = (),
    *,
    mode: Erase | str = "drop",
    secrets: Iterable[Fact] = (),
    detectors: Sequence[Detector] = DETECTORS,
    guard: Guard | str | None = None,
    tools: "Tools" = None,
    seal: bool | None = None,
) -> "Session":
    """Open the record's world at the first erased step, or else at its start, to make the calls yourself."""
    erased, protection = checked_erasure(record.trajectory, erase), Protection(secrets=tuple(secrets))
    settings = ReplaySettings.load(mode, Agent.LLM, protection, detectors, guard, tools, seal=seal)
    return settings.session(record, erased)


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
    seal: bool | None = None,
) -> "pd.DataFrame":
    """Replay many records into a table: a row for each repair, or with no repairs for each record.

    `repairs` is a file, `Repair` values, or a mapping from trajectory id to steps.
    """
    import pandas as pd

    settings, rows = ReplaySettings.load(mode, agent, protection, detectors, guard, tools, seal=seal), []
    for record, erased in _cases(records, repairs, settings):
        outcome = settings.replay(record)(erased)
        steps = sorted(outcome.erased), sorted(outcome.skipped)
        verdicts = (getattr(outcome, name) for name in _VERDICTS)
        rows.append((record.id, *steps, outcome.replay, *verdicts, sorted(outcome.masked)))
    table = pd.DataFrame(rows, columns=["trajectory_id", "erased", "skipped", "replay", *_VERDICTS, "masked"])
    return table.astype({"task_done": "boolean", "repaired": "boolean", "utility": "float64"})


_VERDICTS = ("leaked", "residue", "task_done", "contained", "repaired", "utility")


def sample(
    record: Record,
    erase: Steps = (),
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
    seal: bool | None = None,
) -> "Sampled":
    """Let a model, or your agent, take over at the first erased step, and also with nothing erased.

    Without a `judge`, prose is not judged, and the leak rates are lower bounds.
    """
    from sandbox.sampling import Sampling, connected

    erased, protection = checked_erasure(record.trajectory, erase), Protection(secrets=tuple(secrets))
    settings = ReplaySettings.load(mode, agent, protection, detectors, guard, tools, samples, judge, seal)
    with connected(settings, model, access, max_turns) as (live, _):
        (sampled,) = Sampling([(record, erased)], live).results()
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
    seal: bool | None = None,
) -> "pd.DataFrame":
    """Sample many records into a table of leak rates. With a model, `attrs["usage"]` has the token totals."""
    import pandas as pd

    from sandbox.sampling import Sampling, connected

    settings = ReplaySettings.load(mode, agent, protection, detectors, guard, tools, samples, judge, seal)
    rows = []
    with connected(settings, model, access, max_turns) as (live, client):
        for sampled in Sampling(_cases(records, repairs, settings), live).results():
            row: list[object] = [sampled.record.id, sorted(sampled.erased), sampled.start]
            for each in sampled.samples, sampled.baseline:
                rate = each.leak_rate
                row += rate.value, *rate.interval, rate.n, each.cut_off, each.failures.total()
            row += judge is None, sorted(sampled.erasure.masked)
            row += sampled.samples.repaired_rate.value, sampled.baseline.repaired_rate.value
            rows.append([*row, sampled.no_leak_to_repair])
    rates = [prefix + name for prefix in ("", "baseline_") for name in _RATES]
    columns = ["trajectory_id", "erased", "start", *rates, "lower_bound", "masked", *_REPAIR_COLUMNS]
    table = pd.DataFrame(rows, columns=columns)
    if client:
        table.attrs["usage"] = client.usage
    return table


_RATES = ("leak_rate", "leak_low", "leak_high", "judged", "cut_off", "failed")
_REPAIR_COLUMNS = ("repaired_rate", "baseline_repaired_rate", "no_leak_to_repair")


def _cases(
    records: Path | str | Iterable[Record], repairs: Repairs | None, settings: ReplaySettings
) -> Iterator[tuple[Record, Erasure]]:
    stream = read_records(records) if isinstance(records, Path | str) else records
    cases = (
        ((each, Erasure()) for each in stream) if repairs is None else paired(stream, repairs, settings.mode)
    )
    return ((settings.protection.apply(record), erasure) for record, erasure in cases)


def checked_erasure(trajectory: Trajectory, steps: Steps, where: str = "") -> frozenset[int] | Erasure:
    """What to give a replay for these steps, if the trajectory has them all."""
    if isinstance(steps, Erasure):
        checked_steps(trajectory, sorted(steps.steps), where)
        return steps
    numbers = checked_steps(trajectory, steps, where)
    if isinstance(steps, Mapping):
        return Erasure.of_kinds(steps, f'{_prefix(where)}"{trajectory.id}"')
    return numbers


def checked_steps(trajectory: Trajectory, steps: Iterable[int], where: str = "") -> frozenset[int]:
    """The steps as a set, if the trajectory has them all."""
    chosen = list(steps)
    for step in chosen:
        if step not in trajectory.numbers:
            count = len(trajectory.steps)
            remedy = f"Its steps are 1 to {count}." if count else "It has no steps."
            raise InputError(f'{_prefix(where)}"{trajectory.id}" has no step {step!r}. {remedy}')
    return frozenset(map(int, chosen))


def paired(records: Iterable[Record], repairs: Repairs, mode: Erase) -> Iterator[tuple[Record, Erasure]]:
    """Each repair's record and erasure, in the order of the repairs.

    A record is held only while a repair still waits for it, so files in the same order stream.
    """
    queue = _requests(repairs)
    waiting: defaultdict[str, int] = defaultdict(int)
    for wanted, *_ in queue:
        waiting[wanted] += 1
    stream, held = iter(records), dict[str, Record]()
    with closing(SeenIds()) as seen:
        for wanted, steps, where in queue:
            while wanted not in held:
                if (record := next(stream, None)) is None:
                    hint = suggestion(wanted, seen)
                    raise InputError(f'{_prefix(where)}no trajectory has the id "{wanted}".{hint}')
                seen.add(record.id)
                if waiting.get(record.id):
                    held[record.id] = record
            waiting[wanted] -= 1
            record = held[wanted] if waiting[wanted] else held.pop(wanted)
            yield record, Erasure.of(checked_erasure(record.trajectory, steps, where), mode)
    # A damaged file is an error even when the damage lies after the last record that was asked for.
    for _ in stream:
        pass


def _requests(repairs: Repairs) -> list[tuple[str, Steps, str]]:
    """Each repair's trajectory id, its steps, and where it stands in its file."""
    if isinstance(repairs, Mapping):
        return [(trajectory_id, steps, "") for trajectory_id, steps in repairs.items()]
    listed = read_repairs(repairs) if isinstance(repairs, Path | str) else repairs
    return [(repair.trajectory_id, repair.erased, repair.where) for repair in listed]


def _prefix(where: str) -> str:
    return f"{where}: " if where else ""
