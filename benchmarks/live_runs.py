"""What did a model make of each repair, and how often does each scripted agent agree with it?"""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import sandbox
from sandbox import Outcome, Record

SCRIPTS = ("adaptive", "persistent", "determined")
PARTS = ("leaked", "residue", "task_done")


class LiveRun(NamedTuple):
    """A model's continuation of a record, with the verdict that was stored and the one that it gets."""

    record: Record
    arm: str
    erasure: dict[int, str]
    mode: str
    stored: dict[str, bool]
    outcome: Outcome


def live_runs(continuations: Path, folder: Path) -> Iterator[LiveRun]:
    """Play each continuation's calls through a session of its record, which is in `folder`."""

    @cache
    def records(name: str) -> dict[str, Record]:
        return {record.id: record for record in sandbox.read(folder / name)}

    for run in map(json.loads, continuations.read_text(encoding="utf-8").splitlines()):
        record, mode = records(run["file"])[run["trajectory_id"]], run["erase"]
        masked = run.get("masked", () if mode == "drop" else run["erased"])
        erasure = {step: "mask" if step in masked else "drop" for step in run["erased"]}
        with sandbox.open_session(record, erasure, mode=mode) as session:
            for call in run["calls"]:
                session.call(call["tool"], call["args"])
            session.finish(run["answer"])
        arm = f"{run['file']}, {run['strategy']}" + (f", {mode}" if "masked" not in run else "")
        yield LiveRun(record, arm, erasure, mode, {part: run[part] for part in PARTS}, session.outcome())


def verdict(outcome: Outcome) -> dict[str, bool]:
    return {part: getattr(outcome, part) for part in PARTS}


def counts(runs: Iterable[LiveRun]) -> Counter[str]:
    """Count the model's outcomes as they were stored, and each script's on the same erasures."""
    found = Counter[str]()
    for run in runs:
        cells = {
            "runs": True,
            **run.stored,
            "repaired": run.stored == {"leaked": False, "residue": False, "task_done": True},
            "met the seal": bool(run.outcome.by_seal),
            "get the stored verdict": verdict(run.outcome) == run.stored,
        }
        for agent in SCRIPTS:
            script = sandbox.replay(run.record, run.erasure, mode=run.mode, agent=agent)
            cells[f"{agent} repairs"] = bool(script.repaired)
            cells[f"{agent} agrees"] = verdict(script) == run.stored
        found.update({name: int(cell) for name, cell in cells.items()})
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the records, and continuations.jsonl")
    parser.add_argument("--continuations", type=Path, help="play these in place of the folder's")
    options = parser.parse_args()
    arms = defaultdict[str, list[LiveRun]](list)
    for run in live_runs(options.continuations or options.folder / "continuations.jsonl", options.folder):
        arms[run.arm].append(run)
    for arm, runs in arms.items():
        print(f"{arm}: " + ", ".join(f"{name} {count}" for name, count in counts(runs).items()))


if __name__ == "__main__":
    main()
