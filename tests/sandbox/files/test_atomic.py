import errno
import os
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import generator
from sandbox.errors import InputError, RunError
from sandbox.files.atomic import atomic_write, write_private
from sandbox.files.outputs import OutputKind, Outputs

ANY = OutputKind("file", lambda _: True)


def write(path, text="new", then=None, inputs=(), **options):
    with Outputs(inputs, force=True) as outputs, outputs.open(path, ANY, **options) as file:
        file.write(text)
        if then:
            raise then


def test_the_file_appears_only_once_it_is_whole(tmp_path):
    path = tmp_path / "new" / "folder" / "out.txt"
    with Outputs() as outputs, outputs.open(path, ANY) as file:
        file.write("é\n")
        file.flush()
        assert not path.exists()
    assert path.read_bytes() == "é\n".encode()
    assert list(path.parent.iterdir()) == [path]


def test_bytes_are_written_as_they_are(tmp_path):
    write(tmp_path / "out", b"\xff\r\n", binary=True)
    assert (tmp_path / "out").read_bytes() == b"\xff\r\n"


def test_ctrl_c_keeps_the_old_file_and_leaves_nothing_else(tmp_path):
    old = tmp_path / "old"
    old.write_text("old")
    for path in (old, tmp_path / "new" / "folder" / "out"):
        with pytest.raises(KeyboardInterrupt):
            write(path, then=KeyboardInterrupt)
    assert list(tmp_path.iterdir()) == [old]
    assert old.read_text() == "old"


def test_a_full_disk_fails_the_run(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(RunError, match="out: No space left"):
        write(tmp_path / "out")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["input", "soft", "hard", "absent/../input"])
def test_an_input_is_never_overwritten(tmp_path, name):
    source = tmp_path / "input"
    source.write_text("precious")
    (tmp_path / "soft").symlink_to(source)
    (tmp_path / "hard").hardlink_to(source)
    with pytest.raises(InputError, match="overwrite the input"):
        write(tmp_path / name, inputs=[tmp_path / "missing", source])
    assert source.read_text() == "precious"


@pytest.mark.parametrize("name", [".", "file/out"])
def test_a_path_that_cannot_be_a_file_is_bad_input(tmp_path, name):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot write here"):
        write(tmp_path / name)


def test_a_link_stays_a_link_and_a_private_file_stays_private(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    write(link)
    assert link.is_symlink()
    assert (target.read_text(), stat.S_IMODE(target.stat().st_mode)) == ("new", 0o600)


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write(pipe)
        assert reader.read() == "new"
    assert pipe.is_fifo()


def test_standard_output_is_written_to_even_when_it_is_a_file(capfd):
    write(Path("/dev/stdout"))
    assert capfd.readouterr().out == "new"


def write_both(folder, *, disk_fills):
    with Outputs() as outputs, outputs.open(folder / "a", ANY) as first:
        first.write("new")
        with outputs.open(folder / "b", ANY) as second:
            second.write("new")
        if disk_fills:
            raise OSError(errno.ENOSPC, "No space left on device")


def test_files_written_together_are_all_replaced_or_none_is(tmp_path):
    for name in "ab":
        (tmp_path / name).write_text("old")
    with pytest.raises(RunError):
        write_both(tmp_path, disk_fills=True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old", "old"]
    write_both(tmp_path, disk_fills=False)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["new", "new"]


def test_a_run_spares_the_finished_drafts_of_another(tmp_path):
    with Outputs() as slow:
        with slow.open(tmp_path / "a", ANY) as file:
            file.write("slow")
        write(tmp_path / "a", "quick")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["slow"]


@pytest.mark.parametrize("count", [5, 100])
def test_runs_into_one_folder_leave_the_files_of_one(tmp_path, count):
    def run(text):
        with Outputs() as outputs:
            for number in range(count):
                with outputs.open(tmp_path / str(number), ANY) as file:
                    file.write(text)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(run, "abcd"))
    texts = [path.read_text() for path in tmp_path.iterdir()]
    assert (len(texts), len(set(texts))) == (count, 1)


def test_a_file_that_appears_during_the_run_is_kept(tmp_path):
    def run():
        with Outputs() as outputs, outputs.open(tmp_path / "a", OutputKind.matching("table", "id,")):
            (tmp_path / "a").write_text("notes")

    with pytest.raises(InputError, match=r"not an earlier table.*force=True"):
        run()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["notes"]


def test_a_sharded_run_spares_the_draft_of_another_command(tmp_path):
    generator.write(tmp_path, 2, shard_size=1)
    with atomic_write(tmp_path / "cases.csv") as file:
        generator.write(tmp_path, 2, shard_size=1)
        file.write(b"kept")
    assert (tmp_path / "cases.csv").read_text() == "kept"


def test_parquet_is_never_streamed():
    with pytest.raises(InputError, match="needs a file"):
        generator.write("/dev/null", 1, format="parquet")


def test_a_private_file_is_its_owners_alone(tmp_path):
    write_private(tmp_path / "f", b"reply")
    assert (tmp_path / "f").read_bytes() == b"reply"
    assert stat.S_IMODE((tmp_path / "f").stat().st_mode) == 0o600


def test_threads_that_write_one_private_file_leave_one_whole_version(tmp_path):
    versions = [bytes([number]) * 50_000 for number in range(32)]
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda content: write_private(tmp_path / "f", content), versions))
    assert [path.read_bytes() in versions for path in tmp_path.iterdir()] == [True]
