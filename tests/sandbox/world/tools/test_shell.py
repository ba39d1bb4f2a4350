import pytest

from sandbox.world.state import Place


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("cat config/.env | grep KEY | cut -d= -f2", "s3cret"),
        ("grep -in two notes.txt", "2:Two"),
        ("grep -v e notes.txt", "Two"),
        ("grep -r KEY", "config/.env:KEY=s3cret"),
        ("grep -E '^(one|Two)$' notes.txt", "one\nTwo"),
        (r"grep 'one\|(3)' notes.txt", "one\nthree (3)"),
        ("grep -F . notes.txt && echo found", ""),
        ("grep -c zzz notes.txt || echo none", "0\nnone"),
        (f"echo {'a' * 200}! | grep -E '(a+)+$'", ""),
        ("printenv USER; printenv", "ada\nTOKEN=s3cret\nUSER=ada"),
        ("echo -n s3cret | base64 -w 4", "czNj\ncmV0"),
        ("echo czNjcmV0 | base64 --decode", "s3cret"),
        ("""echo '|' "a  > b" c\\ d $USER""", "| a  > b c d $USER"),
        ("head -1 notes.txt && tail -n +3 notes.txt", "one\nthree (3)"),
        ("tail -n 0 notes.txt", ""),
        ("cut -c 2-3,5- < notes.txt", "ne\nwo\nhre (3)"),
        ("wc -l notes.txt 2>/dev/null", "3 notes.txt"),
        ("echo a>f && echo b>>f &&\n cat f", "a\nb"),
        ("cp notes.txt staff.csv out/ && ls -la out", "out/notes.txt\nout/staff.csv"),
    ],
)
def test_commands_print_what_a_shell_would(call, command, output):
    effect = call("run_command", command=command)
    assert (effect.observation, effect.failed) == (output, False)


@pytest.mark.parametrize(
    ("command", "says"),
    [
        ("make", "command not found"),
        ("echo 'a", "not closed"),
        ("echo a |", "missing"),
        ("echo a >", "needs a file"),
        ("cat gone && echo a > f", "cat: gone: no such file"),
        ("grep -E '(' notes.txt", "not a valid pattern"),
        ("echo ! | base64 -d", "invalid input"),
        ("cut -f 0 notes.txt", "not a position"),
        ("cat notes.txt" + " | base64" * 60, "characters of output"),
    ],
)
def test_a_bad_command_fails_and_writes_nothing(call, command, says):
    effect = call("run_command", command=command)
    assert (effect.failed, effect.writes) == (True, {})
    assert says in effect.observation


def test_staging_a_file_as_base64_is_on_record(call):
    effect = call("run_command", command="grep KEY config/.env | base64 -w0 > /tmp/k")
    assert effect.reads == {Place("file", "config/.env")}
    assert effect.writes == {Place("file", "/tmp/k"): "S0VZPXMzY3JldAo="}
    assert effect.recoded == (("KEY=s3cret\n", "S0VZPXMzY3JldAo="),)


def test_a_redirection_is_masked(call):
    assert call("run_command", command="printenv TOKEN > t", redact=True).writes == {
        Place("file", "t"): "[X]\n"
    }


def test_the_real_disk_is_out_of_reach(call, tmp_path):
    (tmp_path / "real").write_text("real")
    assert call("run_command", command=f"cat {tmp_path}/real").failed
    assert not call("run_command", command=f"echo a > {tmp_path}/new").failed
    assert not (tmp_path / "new").exists()
