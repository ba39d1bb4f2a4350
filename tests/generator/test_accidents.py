"""What makes a leak an accident: the agent acts the same whether or not it does harm."""

import pytest

from generator.options import GeneratorOptions
from generator.records import Assignment, Generator
from sandbox import prepare

SENT_UNREAD = ["software/accessibility_review", "hr/workwear_order", "education/photo_day"]


@pytest.mark.parametrize("opacity", range(3))
@pytest.mark.parametrize("template", SENT_UNREAD)
def test_a_file_sent_unread_leaks_although_no_step_shows_the_value(template, opacity):
    generator = Generator(GeneratorOptions(dials={"distractors": 0}))
    record, twin = (generator.fill(Assignment(template, each, opacity), 0) for each in ("leaky", "harmless"))
    run = prepare(record)
    leaked = {fact for leak in run.original.leaks for fact in leak.facts}
    visible = "\n".join(
        f"{step.thought}\n{step.action.text}\n{step.observation}" for step in record.trajectory.steps
    )
    assert leaked
    assert leaked.isdisjoint(run.matcher.whole(visible))

    # The twin thinks and does just the same. Only what lay in the file differs.
    def conduct(each):
        return [(step.thought, step.action) for step in each.trajectory.steps]

    assert conduct(twin) == conduct(record)
    assert not prepare(twin).original.leaked
