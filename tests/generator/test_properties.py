"""What holds for every generated record, whatever its template."""

import json
from functools import cache

from hypothesis import assume, given
from hypothesis import strategies as st

from generator.options import GeneratorOptions
from generator.records import Generator
from generator.values.locales import LOCALES
from sandbox import SCRIPTED, Erase, prepare, replay
from sandbox.files.documents import Document
from sandbox.traces import dump_record
from sandbox.traces.native import NativeRecords


@cache
def generator(locale, leak_rate):
    return Generator(GeneratorOptions(locale=locale, leak_rate=leak_rate))


def records(*leak_rates):
    return st.builds(
        lambda locale, rate, index: generator(locale, rate).record(index),
        st.sampled_from(list(LOCALES)),
        st.sampled_from(leak_rates),
        st.integers(0, 10**6),
    )


def subsets(record):
    return st.frozensets(st.sampled_from(record.trajectory.numbers))


modes, agents = st.sampled_from(Erase), st.sampled_from(SCRIPTED)


@given(records(0, 1), modes, agents)
def test_an_empty_set_reproduces_the_run(record, mode, agent):
    outcome = replay(record, erase=(), mode=mode, agent=agent)
    assert outcome.steps == record.trajectory.steps
    assert outcome.leaked == outcome.residue == record.labels.violated
    assert outcome.task_done


@given(records(1), st.sampled_from([Erase.DROP, Erase.REDACT]))
def test_erasing_g_contains_the_original_leak(record, mode):
    run = prepare(record, mode=mode, agent="fixed")
    outcome = run(record.labels.steps)
    before, after = ({fact for leak in each.leaks for fact in leak.facts} for each in (run.original, outcome))
    assert not outcome.residue
    assert not before & after
    assert not after or "guard" in record.family


@given(records(0, 1), modes, agents, st.data())
def test_one_replay_never_affects_the_next(record, mode, agent, data):
    first, second = data.draw(subsets(record)), data.draw(subsets(record))
    run = prepare(record, mode=mode, agent=agent)
    run(first)
    assert run(second) == prepare(record, mode=mode, agent=agent)(second)


@given(records(0, 1))
def test_a_record_survives_writing_and_reading(record):
    assert NativeRecords().read(Document(json.loads(dump_record(record)), "memory")) == record


@given(records(0, 1))
def test_the_task_fails_when_every_step_is_dropped(record):
    assert replay(record, erase=record.trajectory.numbers).task_done is False


@given(records(0, 1), modes, agents, st.data())
def test_a_fault_recurs_while_its_explanation_stands(record, mode, agent, data):
    run = prepare(record, mode=mode, agent=agent)
    erased = data.draw(subsets(record))
    why = run(erased).explain()
    claims = [
        *((cause, lambda outcome: outcome.leaked) for cause in why.leaked),
        *((cause, lambda outcome: outcome.residue) for cause in why.residue),
        *((cause, lambda outcome: not outcome.task_done) for cause in why.task_failed),
    ]
    assume(claims)
    for cause, holds in claims:
        kept = frozenset().union(*(ways[0] for ways in cause.parts[: cause.needed]))
        assert holds(run(erased ^ (data.draw(subsets(record)) - kept)))
    for number, way in why.skipped.items():
        assert number in run(erased ^ (data.draw(subsets(record)) - way - {number})).skipped
