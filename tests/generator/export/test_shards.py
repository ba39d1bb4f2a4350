import shutil
from importlib.resources import files

import pyarrow.parquet as pq
import pytest

from generator import generate, write
from generator.export import dataset, layout, parquet
from leakreplay.cli.frame import invoke
from leakreplay.cli.generate import app
from sandbox import InputError
from sandbox.errors import RunError
from sandbox.traces import read_records

SECOND = "shard-00001-of-00003.jsonl"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def runs(tmp_path):
    write(tmp_path / "runs", 10, shard_size=4)
    return tmp_path / "runs"


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [{}, {"format": "chat", "labels": False}, {"format": "parquet", "split": True, "shard_size": 55}],
)
def test_workers_change_no_byte(options, tmp_path):
    for workers in (1, 2):
        write(tmp_path / str(workers) / "runs", 60, workers=workers, **options)
    inner = "runs" if "shard_size" in options else ""
    assert contents(tmp_path / "1" / inner) == contents(tmp_path / "2" / inner)


def test_parquet_does_not_show_how_it_was_batched(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "_ROWS_IN_A_GROUP", 7)
    for size in (3, 50):
        monkeypatch.setattr(dataset, "BATCH_SIZE", size)
        write(tmp_path / f"{size}.parquet", 20)
    assert (tmp_path / "3.parquet").read_bytes() == (tmp_path / "50.parquet").read_bytes()
    assert pq.read_metadata(tmp_path / "3.parquet").num_row_groups == 3


def test_shards_are_the_one_file_in_pieces(runs, tmp_path):
    write(tmp_path / "one.jsonl", 10)
    assert (
        b"".join(shard.read_bytes() for shard in sorted(runs.glob("shard-*")))
        == (tmp_path / "one.jsonl").read_bytes()
    )
    assert list(read_records(runs)) == list(generate(10))


def test_split_shards_are_read_though_some_are_empty(tmp_path):
    write(tmp_path, 4, shard_size=2, split=True)
    assert sorted(record.id for record in read_records(tmp_path)) == [record.id for record in generate(4)]


def test_a_large_run_is_sharded_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(layout, "MOST_IN_ONE_FILE", 3)
    with pytest.warns(UserWarning, match=r"is a folder.*give shard_size=0"):
        write(tmp_path / "runs", 4)
    write(tmp_path / "one", 4, shard_size=0)
    assert (tmp_path / "runs" / "shard-00000-of-00001.jsonl").read_bytes() == (tmp_path / "one").read_bytes()


def test_the_command_says_so_with_its_flag(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(layout, "MOST_IN_ONE_FILE", 3)
    assert invoke(app, ["--n=4", f"--out={tmp_path / 'runs'}"]) == 0
    assert "For one file, give --shard-size 0." in capsys.readouterr().err


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda shard: shard.unlink(), "is missing"),
        (lambda shard: shard.write_bytes(shard.read_bytes().replace(b"s0-", b"s1-")), "has changed"),
    ],
)
def test_a_damaged_shard_is_refused_and_then_remade_alone(damage, message, runs):
    whole = contents(runs)
    damage(runs / SECOND)
    with pytest.raises(InputError, match=f"{SECOND}: this shard {message}"):
        next(read_records(runs))
    census = write(runs, 10, shard_size=4)
    assert (census.kept, census.total.records) == (6, 10)
    assert contents(runs) == whole


def test_shards_without_their_manifest_are_neither_read_nor_replaced(runs):
    (runs / "manifest.json").unlink()
    with pytest.raises(InputError, match="no readable manifest"):
        next(read_records(runs))
    with pytest.raises(InputError, match="new or empty folder"):
        write(runs, 10, shard_size=4)


def test_an_unlisted_file_is_not_passed_over(runs):
    shutil.copy(runs / SECOND, runs / "more.jsonl")
    with pytest.raises(InputError, match="does not list"):
        next(read_records(runs))


@pytest.mark.parametrize("change", [{"seed": 1}, {"n": 12}, {"shard_size": 5}, {"dials": {"hops": 2}}])
def test_other_options_do_not_resume_a_folder(change, runs):
    before = contents(runs)
    with pytest.raises(InputError, match=f"were made with {next(iter(change))} ") as refusal:
        write(runs, **{"n": 10, "shard_size": 4, **change})
    assert "were made with --" in refusal.value.command_message
    assert contents(runs) == before


def test_templates_may_move_but_not_change(tmp_path):
    shutil.copytree(files("leakreplay_templates") / "scenarios" / "finance", tmp_path / "old")
    write(tmp_path / "runs", 2, shard_size=1, templates=tmp_path / "old")
    moved = (tmp_path / "old").rename(tmp_path / "new")
    assert write(tmp_path / "runs", 2, shard_size=1, templates=moved).kept == 2
    with next(moved.iterdir()).open("a") as template:
        template.write("# edited\n")
    with pytest.raises(InputError, match="were made with templates"):
        write(tmp_path / "runs", 2, shard_size=1, templates=moved)


def test_two_runs_cannot_share_a_folder(tmp_path):
    with pytest.raises(RunError, match="another run is writing"):
        write(tmp_path, 2, shard_size=1, progress=lambda _: write(tmp_path, 2, shard_size=1))
