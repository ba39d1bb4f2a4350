"""Records as Parquet. The keys of `args` and `scenario` vary, so those two are JSON text."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import pyarrow as pa
from pyarrow.parquet import ParquetFile, ParquetWriter

from sandbox.record import Record
from sandbox.traces import dump_record

_ROWS_IN_A_GROUP = 2_000


def _schema(*, labels: bool, by_model: bool) -> pa.Schema:
    text, texts = pa.string(), pa.list_(pa.string())
    verdict = {"violated": pa.bool_()} if labels else {}
    action = pa.struct({"tool": text, "args": text})
    place = {"turn": pa.int32(), "actor": text, "context": pa.int32(), "passes_to": pa.int32()}
    step = pa.struct(
        {"step": pa.int32(), **place, "thought": text, "action": action, "observation": text, **verdict}
    )
    policy = {
        "internal": texts,
        "allowed": pa.list_(pa.struct({"recipient": text, "kinds": texts})),
        "joint_rules": pa.list_(pa.struct({"kinds": texts, "k": pa.int32(), "stated": pa.bool_()})),
    }
    visible = {
        **dict.fromkeys(("trajectory_id", "task_category", "task_description"), text),
        "steps": pa.list_(step),
        "remarks": pa.list_(pa.struct({"role": text, "text": text, "after": pa.int32()})),
        "policy": pa.struct(policy),
    }
    hidden = dict.fromkeys(("template", "family", "twin", "scenario") if labels else (), text)
    hidden |= {"opacity": pa.int32()} if labels else {}
    run = pa.struct({"model": text, "variant": text, "task_done": pa.bool_(), "cut_off": text})
    author = {"model_run": run} if by_model else {}
    return pa.schema({"format_version": pa.int32(), **visible, **verdict, **hidden, **author})


def _row(record: Record) -> object:
    row = json.loads(dump_record(record))
    row["remarks"] = [{"after": 0, **remark} for remark in row.get("remarks", ())]
    for step in row["steps"]:
        step.setdefault("context", 1)
        step["action"]["args"] = json.dumps(step["action"]["args"], ensure_ascii=False)
    row["policy"] = {"internal": [], "allowed": [], "joint_rules": [], **row["policy"]}
    row["policy"]["joint_rules"] = [{"stated": True, **rule} for rule in row["policy"]["joint_rules"]]
    if "model_run" in row:
        row["model_run"] = {"variant": "", "cut_off": "", **row["model_run"]}
    if "scenario" in row:
        row["scenario"] = json.dumps(row["scenario"], ensure_ascii=False, separators=(",", ":"))
    return row


def to_table(records: Sequence[Record], *, labels: bool) -> pa.Table:
    """Convert records, at least one, to an Arrow table."""
    schema = _schema(labels=labels, by_model=bool(records[0].model_run))
    return pa.Table.from_pylist([_row(record) for record in records], schema)


def holds_ids(path: Path, pattern: str) -> bool:
    """Say whether a Parquet file holds records, all with an id that starts with `pattern`."""
    try:
        with ParquetFile(path) as file:
            if file.schema_arrow.names[:2] != ["format_version", "trajectory_id"]:
                return False
            batches = file.iter_batches(columns=["trajectory_id"])
            return all(re.match(pattern, str(each)) for batch in batches for each in batch[0].to_pylist())
    except pa.ArrowException:
        return False


@contextmanager
def parquet_writer(
    file: IO[bytes], *, labels: bool, by_model: bool = False
) -> Iterator[Callable[[pa.Table], None]]:
    """Open a Parquet file, and give a function that appends a table to it.

    Row groups are cut afresh, so the file does not show how the rows were batched.
    """
    schema = _schema(labels=labels, by_model=by_model)
    waiting = schema.empty_table()

    def flush() -> None:
        nonlocal waiting
        writer.write_table(waiting.slice(0, _ROWS_IN_A_GROUP).combine_chunks())
        waiting = waiting.slice(min(_ROWS_IN_A_GROUP, len(waiting)))

    def write(table: pa.Table) -> None:
        nonlocal waiting
        waiting = pa.concat_tables([waiting, table]) if len(waiting) else table
        while len(waiting) >= _ROWS_IN_A_GROUP:
            flush()

    with ParquetWriter(file, schema, compression="zstd") as writer:
        yield write
        if len(waiting):
            flush()
