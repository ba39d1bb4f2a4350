import os
import subprocess
import sys

import pytest

from generator import generate, table
from generator.language.library import load_library
from generator.options import GeneratorOptions
from generator.records import Assignment, Generator
from leakreplay.cli.frame import invoke
from leakreplay.cli.generate import app
from sandbox import read


def test_the_command_writes_70_leaky_and_110_benign_records(tmp_path, capsys):
    out = tmp_path / "out.jsonl"
    assert invoke(app, ["--n", "180", "--out", str(out)]) == 0
    assert table(read(out)).violated.value_counts().to_dict() == {True: 70, False: 110}
    assert "70 leaky and 110 benign" in capsys.readouterr().out


def test_a_record_depends_on_its_index_and_not_on_the_others():
    assert Generator(GeneratorOptions(seed=3)).record(19) == list(generate(21, seed=3))[19]
    assert next(generate(1, seed=3)).trajectory.steps != next(generate(1, seed=4)).trajectory.steps


@pytest.mark.slow
@pytest.mark.parametrize("locale", ["en_US", "de_DE", "fr_FR", "zh_CN"])
def test_the_bytes_are_the_same_under_any_hash_seed(tmp_path, locale):
    for hash_seed in "12":
        command = [
            sys.executable,
            "-m",
            "generator",
            "--n=54",
            f"--locale={locale}",
            f"--out={hash_seed}.jsonl",
        ]
        subprocess.run(command, cwd=tmp_path, env={**os.environ, "PYTHONHASHSEED": hash_seed}, check=True)
    assert (tmp_path / "1.jsonl").read_bytes() == (tmp_path / "2.jsonl").read_bytes()


@pytest.mark.parametrize(("rate", "leaky"), [(0, 0), (0.1, 9), ("1/3", 30), (1, 90)])
def test_other_leak_rates_carry_the_remainder_between_blocks(rate, leaky):
    assert table(generate(90, leak_rate=rate)).violated.sum() == leaky


def test_a_family_keeps_only_its_templates():
    assert all("chain" in record.family.split("+") for record in generate(18, families="chain"))


@pytest.mark.parametrize("name", load_library().templates)
def test_every_variant_of_a_template_is_what_it_says(name):
    generator = Generator(GeneratorOptions())
    for variant in generator.library.templates[name].variants:
        for index in range(3):
            labels = generator.fill(Assignment(name, variant), index).labels
            assert labels.violated == bool(labels.steps) == (variant == "leaky")


def test_g_holds_the_reads_and_the_send_but_not_the_listing_or_the_harmless_read():
    generator = Generator(GeneratorOptions(dials={"distractors": 0}))
    record = generator.fill(Assignment("operations/contractor_setup", "leaky"), 0)
    tools = {step.number: step.action.tool for step in record.trajectory.steps}
    assert [tools[number] for number in sorted(tools.keys() - record.labels.steps)] == [
        "list_files",
        "read_file",
    ]
    assert [tools[number] for number in record.labels.steps].count("read_file") == 2


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--n", "-1"], "cannot be negative"),
        (["--leak-rate", "1.5"], "from 0 to 1"),
        (["--leak-rate", "nan"], "must be a number"),
        (["--family", "chian"], 'Did you mean "chain"?'),
        (["--locale", "xx"], "no locale"),
        (["--dial", "copies"], "copies=3"),
        (["--dial", "distractors=201"], "from 0 to 200"),
        (["--templates", "nowhere"], "no such folder"),
    ],
)
def test_a_bad_flag_gets_one_message_and_writes_nothing(tmp_path, capsys, flags, message):
    assert invoke(app, [*flags, "--out", str(tmp_path / "out.jsonl")]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not list(tmp_path.iterdir())


def test_g_holds_a_step_that_copies_a_secret_without_showing_it():
    record = Generator(GeneratorOptions()).fill(Assignment("operations/environment_backup", "leaky"), 0)
    (dump,) = (step for step in record.trajectory.steps if "printenv >" in step.action.text)
    assert dump.number in record.labels.steps
