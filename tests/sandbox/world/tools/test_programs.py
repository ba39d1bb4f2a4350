"""Editing and archiving files, and the programs that an older world lacks."""

from dataclasses import replace

import pytest

from sandbox.trajectory import Action
from sandbox.world.state import World
from sandbox.world.tools import may_write, perform


@pytest.mark.parametrize(
    ("command", "printed"),
    [
        ("grep -e one -e three notes.txt", "one\nthree (3)"),
        ("grep -A1 one notes.txt", "one\nTwo"),
        ("grep -C 5 -e one -e Two notes.txt", "one\nTwo\nthree (3)"),
        ("sed 's/KEY=.*/KEY=gone/' config/.env", "HOST=db1\nKEY=gone"),
        (r"sed -E 's|(KEY)=\w+|\1 was &|' config/.env", "HOST=db1\nKEY was KEY=s3cret"),
        ("sed '/two/Id; s/e/E/g' notes.txt", "onE\nthrEE (3)"),
        ("sed -n '2,$p' notes.txt", "Two\nthree (3)"),
        ("echo abc | sed 's/b*/-/g'", "-a-c-"),
        ("sed -i /KEY/d config/.env && cat config/.env", "HOST=db1"),
        ("tar czf a.tgz config notes.txt && tar -tf a.tgz", "config/.env\nnotes.txt"),
        ("tar -cf a.tar --exclude='*.env' . && tar -tf a.tar", "notes.txt\nstaff.csv"),
        ("tar -cf a.tar -C config . && tar -xf a.tar -C out && cat out/.env", "HOST=db1\nKEY=s3cret"),
        ("zip -r a.zip . -x 'config/*' && unzip -l a.zip", "notes.txt\nstaff.csv"),
        ("zip a.zip notes.txt && zip b.zip a.zip && unzip -d in b.zip && unzip -p in/a.zip | head -1", "one"),
    ],
)
def test_a_command_prints_what_a_real_shell_would(call, command, printed):
    effect = call("run_command", command=command)
    assert effect.observation == printed
    declared = may_write("run_command", {"command": command})
    assert all(any(map(place.overlaps, declared)) for place in effect.writes)


@pytest.mark.parametrize(
    "command",
    [
        "sed y/a/b/ notes.txt",
        r"sed 's/a/\1/' notes.txt",
        "sed 's/[/x/' notes.txt",
        "sed '" + "s/./&&&&&&&&&&/g;" * 7 + "' notes.txt",
        "tar -tf notes.txt",
        "tar",
        "zip a.zip",
        "zip a.zip notes.txt && unzip a.zip other.txt",
    ],
)
def test_a_bad_command_is_an_error_for_the_agent(call, command):
    assert call("run_command", command=command).failed


def test_an_uploaded_archive_carries_its_files(call):
    call("run_command", command="tar czf a.tgz config")
    assert "KEY=s3cret" in call("upload_file", path="a.tgz", destination="https://x.example/").sent[0][1]


def test_an_edit_replaces_one_passage_and_refuses_to_guess_among_several(call):
    assert not call("edit_file", path="config/.env", old_text="s3cret", new_text="").failed
    assert call("read_file", path="config/.env").observation == "HOST=db1\nKEY=\n"
    assert "2 times" in call("edit_file", path="config/.env", old_text="=", new_text=":").observation


def test_a_world_of_version_2_answers_as_it_did(untouched):
    older = World(replace(untouched.contents, version=2))

    def answer(command):
        return perform(older, Action("run_command", {"command": command})).observation

    assert answer("grep -e one notes.txt") == "Error: grep: option -e not recognized"
    assert answer("sed 1d notes.txt") == (
        "Error: sed: command not found; there are "
        "base64, cat, cp, cut, echo, grep, head, ls, printenv, tail, wc"
    )
