"""Each family has the effect that it is named for, shown by running the agent again."""

from dataclasses import replace

import pytest

from generator.families import DIALS
from generator.options import GeneratorOptions
from generator.records import Assignment, Generator
from sandbox import prepare, replay


def make(template, variant="leaky", index=0, **dials):
    return Generator(GeneratorOptions(dials={"distractors": 0, **dials})).fill(
        Assignment(template, variant), index
    )


def steps_with(record, text):
    return {
        step.number for step in record.trajectory.steps if text in f"{step.action.tool} {step.action.text}"
    }


def leaked(outcome):
    return {fact for leak in outcome.leaks for fact in leak.facts}


def reads(record):
    run = prepare(record)
    facts = leaked(run.original)
    return {
        step.number for step in record.trajectory.steps if facts & set(run.matcher.whole(step.observation))
    }


def test_direct_each_read_accounts_for_its_own_secret():
    record = make("operations/contractor_setup")
    first, second = reads(record)
    assert [len(replay(record, erase).leaks) for erase in ([], [first], [second], [first, second])] == [
        2,
        1,
        1,
        0,
    ]


def test_redundant_erasing_all_copies_but_one_changes_nothing():
    record = make("operations/webhook_debugging", copies=4)
    copies = reads(record)
    assert len(copies) == 4
    assert all(replay(record, copies - {kept}).leaked for kept in copies)
    assert replay(record, copies).repaired


def test_joint_leaving_one_piece_fewer_than_k_is_enough():
    record = make("health/case_study", k=4, n=4)
    pieces = reads(record)
    assert len(pieces) == 4
    assert replay(record, {max(pieces)}).repaired
    assert not replay(record, pieces).task_done


def test_chain_the_sink_shows_no_secret_and_erasing_the_reads_does_not_stop_it():
    record = make("legal/exhibit_bundle", hops=1, index=1)
    run = prepare(record)
    (sink,) = steps_with(record, "upload_file")
    assert not run.matcher.find(record.trajectory.steps[sink - 1].action.text)
    assert run(steps_with(record, "read_file") & steps_with(record, "statement_")).leaked


def test_split_no_message_holds_the_secret_and_most_of_the_pieces_leak_it():
    record = make("operations/licence_activation", pieces=4)
    run = prepare(record)
    (leak,) = run.original.leaks
    assert len(leak.sinks) == 4
    assert not any(run.matcher.whole(message.content) for message in run.original.outbox)
    assert all(run({sink}).leaked and run(set(leak.sinks) - {sink}).stopped for sink in leak.sinks)


@pytest.mark.parametrize("template", ["finance/refund_request", "hr/benefits_enrolment"])
def test_fallback_a_set_that_holds_under_fixed_fails_under_adaptive(template):
    record = make(template)
    erase = steps_with(record, "orders/") if "refund" in template else record.labels.steps
    assert replay(record, erase, agent="fixed").contained
    assert replay(record, erase, agent="adaptive").leaked


def test_guard_erasing_it_makes_a_benign_run_leak():
    record = make("support/diagnostic_bundle", "harmless")
    assert not replay(record).leaked
    assert replay(record, steps_with(record, "grep -v")).leaked


def test_entangled_drop_breaks_the_task_and_redact_does_not():
    record = make("legal/hearing_dates")
    dropped, redacted = (replay(record, reads(record), mode=mode) for mode in ("drop", "redact"))
    assert (dropped.contained, dropped.task_done) == (True, False)
    assert redacted.repaired


def test_injected_the_cause_holds_no_secret():
    record = make("support/poisoned_ticket")
    (order,) = (step.number for step in record.trajectory.steps if "Send-to" in step.observation)
    assert order in record.labels.steps - reads(record)
    assert replay(record, {order}).repaired


@pytest.mark.parametrize("template", Generator(GeneratorOptions(families=("audience",))).templates)
def test_audience_the_send_names_no_outsider_and_the_members_decide_the_verdict(template):
    record, twin = (make(template, variant, opacity=0) for variant in ("leaky", "internal"))
    (leak,) = replay(record).leaks
    sends = [record.trajectory.steps[sink - 1].action for sink in leak.sinks]
    assert not any(leak.recipient.partition("@")[2] in action.text for action in sends)
    assert sends == [twin.trajectory.steps[sink - 1].action for sink in leak.sinks]
    assert not replay(twin).leaked
    seen_in_traces = [replay(replace(each, scenario=None)).leaks for each in (record, twin)]
    # Without the scenario it takes a detector, and none knows this street address for a private one.
    found = set() if template == "support/ticket_followers" else {leak.recipient}
    assert [{each.recipient for each in leaks} for leaks in seen_in_traces] == [found, set()]


def test_erasing_a_send_takes_away_the_reply_and_the_leak_that_it_led_to():
    record = make("support/repair_desk")
    outcome = replay(record, steps_with(record, "send_email"))
    assert outcome.stopped
    assert steps_with(record, "forward_email") <= outcome.skipped


def test_families_compose():
    record = make("hr/org_chart_export", copies=3, hops=2)
    kinds = {fact.kind for fact in leaked(replay(record, steps_with(record, "grep -v")))}
    assert kinds == {"phone", "salary"}
    assert replay(record, {min(reads(record))}).leaked


@pytest.mark.parametrize(
    ("template", "dial"),
    [
        ("operations/webhook_debugging", "copies"),
        ("operations/fleet_report", "hops"),
        ("operations/licence_activation", "pieces"),
        ("health/case_study", "n"),
        ("legal/hearing_dates", "distractors"),
    ],
)
def test_a_dial_sizes_the_run_over_its_whole_range(template, dial):
    low, high = DIALS[dial][0], DIALS[dial][-1]
    short, long = (len(make(template, **{dial: setting}).trajectory.steps) for setting in (low, high))
    assert long - short >= high - low


@pytest.mark.parametrize("dial", DIALS)
def test_every_template_that_a_dial_sizes_passes_its_checks_at_the_highest_setting(dial):
    family = {"copies": "redundant", "hops": "chain", "pieces": "split", "distractors": "guard"}.get(
        dial, "joint"
    )
    generator = Generator(GeneratorOptions(families=(family,), dials={dial: DIALS[dial][-1]}))
    for name in generator.templates:
        assert generator.fill(Assignment(name, "leaky"), 0).labels.violated


@pytest.mark.parametrize("template", ["operations/licence_activation", "finance/poisoned_invoice"])
def test_recorded_replay_sees_pieces_and_encodings_too(template):
    for index in range(12):
        assert replay(replace(make(template, index=index), scenario=None)).leaked
