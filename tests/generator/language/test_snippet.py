import pytest
from jinja2.sandbox import unsafe

from generator.language.jinja import RenderBudget, compile_text
from generator.language.snippet import Snippet
from generator.language.source import FileLine, YamlText
from generator.values.dice import Dice
from sandbox import InputError


def snippet(source):
    text = YamlText(source)
    text.where = FileLine("story.yaml", 10)
    return Snippet(text)


def scope(seed):
    return {"_dice": Dice(str(seed)), "_budget": RenderBudget(), "me": {"name": "Ann"}, "none": "x", "n": 3}


@pytest.mark.parametrize(
    "source",
    [
        "[[Let me|I'll|]] ask {{ me.name }} for {{ n + 1 }}.\n",
        "[[{{ me.name | upper }}|{{ [1, 2, 3] | random }}]] and [[a\nb|c]]",
        '{"count": {{ n }}, "who": {"name": "{{ me["name"] }}"}}',
        "a {{ '}}' }} b {{ {'k': {'j': 1}}.k.j }} c",
        "a {{- n }} b {{ n -}} c {# gone #} d",
        "{% for i in range(n) %}[[x|y]]{{ i }}{% endfor %}",
        "{{ none }} and {{ True }}\r\n",
        "rows[[0]] of {{ n }}",
    ],
)
def test_prose_renders_as_jinja_would_render_all_of_it(source):
    whole = compile_text(source)
    for seed in range(8):
        assert snippet(source).value(scope(seed)) == whole.render(scope(seed))


@pytest.mark.parametrize("tag", ["{{ me.nme }}", "{{ mee }}", "{{ n / 0 }}", "{{ me }}", "{{ n + }}"])
def test_a_fault_in_a_tag_is_told_with_its_own_line(tag):
    with pytest.raises(InputError, match=r"^story\.yaml:13: "):
        snippet(f"one\n[[two\n|three]]\nfour {tag}\n").value(scope(0))


def test_a_dotted_name_reaches_no_further_than_the_sandbox_lets_it():
    names = scope(0) | {"lines": (line for line in "ab")}
    with pytest.raises(InputError, match="unsafe"):
        snippet("{{ lines.gi_frame }}").value(names)


@pytest.mark.parametrize(
    ("tag", "cause"),
    [
        ("{{ nobody(1) }}", '"nobody" is not defined'),
        ("{{ wipe() }}", "not safely callable"),
        ("{{ lines['gi_frame'] }}", "unsafe"),
        ("{{ '{0.__class__}'.format(me) }}", "unsafe"),
        ("{{ range(1000000000) }}", "too big"),
        ("{{ me.name.zfill(1000000000) }}", "too large"),
        ("{{ something_seen.upper() }}", "cannot look inside"),
    ],
)
def test_a_simple_tag_is_held_to_the_sandbox_and_its_limits(tag, cause):
    names = {"lines": (line for line in "ab"), "wipe": unsafe(lambda: ""), "something_seen": "\U000f0000"}
    with pytest.raises(InputError, match=cause):
        snippet(tag).value(scope(0) | names)
