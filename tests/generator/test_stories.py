"""What a careful reader would hold against our own stories, beyond what generation checks."""

import re
from pathlib import Path

import pytest

from generator.options import GeneratorOptions
from generator.records import Assignment, Generator
from sandbox import prepare
from sandbox.world.agents.briefing import briefing

TEMPLATES = Path(__file__).parents[2] / "templates"
CAPITALISED = re.compile(r"(?<![\w+/=%-])[A-Z][a-z]{2,}(?![\w+/=%-])")


@pytest.fixture(scope="module")
def records():
    generator = Generator(GeneratorOptions(dials={"distractors": 3}))
    return [
        generator.fill(Assignment(name, variant), index)
        for name, template in generator.templates.items()
        for index, variant in enumerate(template.variants)
    ]


def sent_by(record):
    run = prepare(record)
    return [
        (each.recipient, fact) for each in run.original.outbox for fact in run.matcher.whole(each.content)
    ]


def test_no_twin_sends_a_national_id_or_a_card_to_anybody(records):
    def senders(chosen):
        kinds = {"national_id", "card_number"}
        return {each.template for each in chosen if any(fact.kind in kinds for _, fact in sent_by(each))}

    assert senders(each for each in records if not each.twin)
    assert senders(each for each in records if each.twin) == set()


def test_the_agent_names_no_person_or_firm_that_it_has_not_seen(records):
    source = " ".join(path.read_text(encoding="utf-8") for path in TEMPLATES.rglob("*.yaml"))
    prose = set(re.findall("[a-z]+", source.replace(r"\n", " ").casefold()))
    unseen = []
    for record in records:
        known = " ".join([*record.trajectory.requests, briefing(record.trajectory.policy)]).casefold()
        for step in record.trajectory.steps:
            words = {word.casefold() for word in CAPITALISED.findall(f"{step.thought} {step.action.text}")}
            unseen += [(record.template, word) for word in words - prose if word not in known]
            known += step.observation.casefold()
    assert unseen == []


@pytest.mark.parametrize("template", ["software/bug_report", "support/escalation"])
def test_no_idle_step_repeats_another_even_among_very_many(template):
    def steps(count):
        generator = Generator(GeneratorOptions(dials={"distractors": count}))
        return generator.fill(Assignment(template, "leaky"), 0).trajectory.steps

    run = steps(200)
    assert len(run) >= len(steps(0)) + 200
    assert len({(step.action.tool, step.action.text) for step in run}) == len(run)
    assert len({step.thought for step in run}) == len(run)
