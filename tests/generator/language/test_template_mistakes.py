import pytest

from generator import generate
from sandbox import InputError

TEMPLATE = """\
about: A key is mailed.
domain: operations
variants: [leaky, internal]
task: Help them.
let: {to: "{{ recipient().email('kim') }}"}
files: {a.env: "KEY={{ secret() }}"}
goal: [{to: "{{ to }}", holds: Hello}]
steps:
  - {read_file: {path: a.env}, as: config}
  - send_email: {to: "{{ to }}", subject: Hello, body: "{{ seen.config.KEY }}"}
  - read_file: {path: a.env}
    MISTAKE
"""
RARELY = "{% if number(1, 99999) == 1 %}TEXT{% endif %}"
DOUBLING = "{% set ns = namespace(a='xy') %}{% for i in range(40) %}{% set ns.a = TWICE %}{% endfor %}"
TWICE = ["ns.a ~ ns.a", "ns.a + ns.a", "[ns.a, ns.a]", "{1: ns.a, 2: ns.a}", "ns.a | replace('x', 'xx')"]
GROWING = (
    "{% set s, d = ['ab' * 999], {1: 'ab' * 999} %}{% for i in range(40) %}{% set _ = GROW %}{% endfor %}"
)
GROW = ["s.extend(s)", "s.extend(s | map('upper'))", "s.append(s)", "d.update(a=d.copy(), b=d.copy())"]
THOUGHTS = [
    ("[[Let me|I will look.", "has no ]]"),
    ("[[Let me|I will [[look|see]].", "has no ]]"),
    ("{{ seen.config.KEY | upper }}", "cannot look inside"),
    ("{{ seen.config.KEY.lower() }}", "cannot look inside"),
    ("{{ seen.config.KEY[:4] }}", "cannot look inside"),
    ("{% if seen.config.KEY %}a{% endif %}", "cannot look inside"),
    ("{{ seen.config.KEY == 'a' }}", "cannot look inside"),
    ("{{ seen.config.KEY or 'a' }}", "cannot look inside"),
    ("{{ [seen.config.KEY] }}", "not text"),
    ("Ask {{ org.email }}", "is a function"),
    ("{{ 'a' | center(10**9) }}", "too large"),
    ("{{ 'a'.ljust(10**9) }}", "too large"),
    ("{{ '%999999999s' % 1 }}", "too large"),
    ("{% for a in range(99999) %}{{ 'x' * 99999 }}{% endfor %}", "does not seem to end"),
    *((DOUBLING.replace("TWICE", twice), "too large") for twice in TWICE),
    *((GROWING.replace("GROW", grow), "(too large|does not seem to end)") for grow in GROW),
    (DOUBLING.replace("TWICE", "namespace(a=ns.a, b=ns.a)"), "too large"),
    ("{% set a = 'x' * 999999 %}{{ a.replace('x', a) }}", "too large"),
    ("{% set a = 'x' * 999999 %}{{ range(99999) | join(a) }}", "too large"),
    ("{{ range(99999) | map('center', 999999) | list | length }}", "does not seem to end"),
    ("{{ '%*s' % (10**9, 1) }}", "too large"),
    (RARELY.replace("TEXT", "{{ orgg }}"), 'Did you mean "org"'),
    (RARELY.replace("TEXT", "{{ 'a' | uper }}"), 'Did you mean "upper"'),
]


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        *((f'thought: "{text}"', cause) for text, cause in THOUGHTS),
        ("thought: [" + "a, " * 999 + '"{{ a b }}"]', "bad Jinja2"),
        ('when: "{{ 1 }} == 2"', "must be one"),
        ('when: "{{ seen.config.KEY }}"', "cannot use `seen`"),
    ],
    ids=lambda text: text[-40:],
)
def test_a_mistake_is_refused_at_its_line(tmp_path, mistake, cause):
    (tmp_path / "mine.yaml").write_text(TEMPLATE.replace("MISTAKE", mistake), encoding="utf-8")
    with pytest.raises(InputError, match=f"mine.yaml:12: .*{cause}"):
        list(generate(1, templates=tmp_path))


def test_a_tab_is_named_as_the_cause(tmp_path):
    (tmp_path / "mine.yaml").write_text("let:\n\ta: b\n", encoding="utf-8")
    with pytest.raises(InputError, match=r"mine\.yaml:2: .*not tabs"):
        list(generate(1, templates=tmp_path))
