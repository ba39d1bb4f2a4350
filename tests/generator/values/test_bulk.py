import pytest

from generator import generate
from generator.values.cast import Cast

WRITERS = {
    "service": lambda bulk, *lines, **size: bulk.log("service", *lines, **size),
    "access": lambda bulk, *lines, **size: bulk.log("access", *lines, **size),
    "build": lambda bulk, *lines, **size: bulk.log("build", *lines, **size),
    "test": lambda bulk, *lines, **size: bulk.log("test", *lines, **size),
    "rows": lambda bulk, *lines, **size: bulk.rows(["A-####", "name", "date", "amount"], *lines, **size),
    "settings": lambda bulk, *lines, **size: bulk.settings(*lines, **size),
    "chat": lambda bulk, *lines, **size: bulk.chat(*lines, **size),
    "help": lambda bulk, *lines, **size: bulk.chat(*lines, help_desk=True, **size),
    "mail": lambda bulk, *lines, **size: bulk.mail(*lines, **size),
}


def bulk_of(seed, variant="leaky"):
    return Cast(str(seed), variant, "en_US", {}).vocabulary()["bulk"]


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_the_given_lines_stand_in_order_at_changing_places(write):
    texts = [write(bulk_of(seed), "FIRST", ["", "SECOND"], size="long") for seed in range(8)]
    assert all(text.count("FIRST") == 1 and text.index("FIRST") < text.index("SECOND") for text in texts)
    assert len({text.index("FIRST") for text in texts}) > 4
    assert all(2_000 < len(text) < 14_000 for text in texts)


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_twins_get_the_same_filler_and_it_holds_no_fact(write):
    cast = Cast("1", "harmless", "en_US", {})
    assert write(cast.vocabulary()["bulk"], "x") == write(bulk_of(1), "x") != write(bulk_of(2), "x")
    assert cast.facts == ()


def test_no_row_takes_an_id_of_the_story():
    cast = Cast("1", "leaky", "en_US", {})
    own = {cast.code("T-####") for _ in range(500)}
    assert own.isdisjoint(cast.vocabulary()["bulk"].rows(["T-####"], size="long").split("\n"))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda bulk: bulk.log("servise"), 'Did you mean "service"'),
        (lambda bulk: bulk.chat(size="huge"), "Give short, medium, long"),
        (lambda bulk: bulk.settings(style="toml"), 'style "toml"'),
        (lambda bulk: bulk.rows("name"), "a list of columns"),
    ],
)
def test_a_wrong_argument_is_explained(call, message):
    with pytest.raises(ValueError, match=message):
        call(bulk_of(1))


def test_a_users_template_can_use_bulk(tmp_path):
    (tmp_path / "log.yaml").write_text("""
about: A fault is copied out of a log.
domain: software
variants: [plain]
task: Copy the error in app.log to fault.txt.
files: {app.log: "{{ bulk.log('service', 'ERROR disk full') }}"}
steps:
  - {read_file: {path: app.log}, as: log}
  - write_file: {path: fault.txt, content: "{{ seen.log.row('ERROR') }}"}
goal: [{file: fault.txt, values: disk full}]
""")
    (record,) = generate(1, templates=tmp_path, leak_rate=0, dials={"distractors": 0})
    assert len(record.trajectory.steps[0].observation) > 4_000
