from dataclasses import dataclass, fields
from typing import Annotated

import pytest
from typer import Option

from leakreplay.cli.frame import invoke, make_app
from leakreplay.cli.groups import OptionGroup, only, without
from leakreplay.cli.main import app
from leakreplay.cli.options import ReplayFlags


@dataclass(frozen=True)
class Paper(OptionGroup):
    title = "Paper"

    size: Annotated[str, Option()] = "A4"
    two_sided: Annotated[bool, Option()] = True


def test_a_command_gets_a_groups_flags_as_one_value():
    calls = []

    def command(file: str, paper: Paper):
        calls.append((file, paper))

    assert invoke(make_app(command), ["a.txt", "--no-two-sided"]) == 0
    assert calls == [("a.txt", Paper("A4", two_sided=False))]


@pytest.mark.parametrize("subset", [only("size"), without("two_sided")])
def test_a_flag_that_is_left_out_is_refused_and_keeps_its_default(subset):
    calls = []

    def command(paper: Annotated[Paper, subset]):
        calls.append(paper)

    assert invoke(make_app(command), ["--no-two-sided"]) == 2
    assert invoke(make_app(command), ["--size", "A3"]) == 0
    assert calls == [Paper("A3", two_sided=True)]


def test_a_subset_must_name_fields_of_its_group():
    def command(paper: Annotated[Paper, without("colour")]): ...

    with pytest.raises(TypeError, match="colour"):
        make_app(command)


@pytest.mark.parametrize(("command", "lacks"), [("replay", ()), ("compare", ()), ("stress", ("guard",))])
def test_help_shows_the_replay_flags_under_their_title(capsys, command, lacks):
    assert invoke(app, [command, "-h"]) == 0
    section = capsys.readouterr().out.split("\nReplay:\n")[1].split("\n\n")[0]
    shown = [line.split()[0] for line in section.splitlines() if line.startswith("  --")]
    assert shown == [f"--{field.name}" for field in fields(ReplayFlags) if field.name not in lacks]
