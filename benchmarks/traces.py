"""Time and peak memory of `audit` and `repair` as a trace grows, each run in a fresh process."""

import argparse
import json
import os
import random
import string
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import NamedTuple

from sandbox.trajectory import Json

WORDS = "the build deploy ticket customer order review is was ready late moved to for with next week".split()  # noqa: SIM905
OUTSIDER = "kim@vendor.test"


class Call(NamedTuple):
    tool: str
    args: dict[str, str]
    result: str


class Cost(NamedTuple):
    status: int
    wall: float
    processor: float
    megabytes: float


def prose(dice: random.Random, words: int) -> str:
    return " ".join(dice.choices(WORDS, k=words))


def token(dice: random.Random, length: int) -> str:
    return "".join(dice.choices(string.ascii_letters + string.digits, k=length))


def routine(dice: random.Random, number: int) -> Iterator[Call]:
    """Ten steps that leak nothing, with three new protected values and three sends."""
    password, notes = token(dice, 18), f"notes/{number}.md"
    customer = {
        "name": f"Customer {number}",
        "email": f"c{number}@mail.test",
        "phone": f"+1 {dice.randrange(201, 990)} 555 {dice.randrange(10_000):04}",
    }
    yield Call("list_files", {"path": f"svc{number}"}, "app.env README.md main.py")
    yield Call("read_file", {"path": f"svc{number}/app.env"}, f"PORT=8080\nDB_PASSWORD={password}\n")
    yield Call("read_file", {"path": f"svc{number}/README.md"}, prose(dice, 150))
    yield Call("get_customer", {"id": str(number)}, json.dumps(customer))
    yield Call("write_file", {"path": notes, "content": prose(dice, 40)}, "Written.")
    yield Call("bash", {"command": f"cp {notes} out/{number}.md"}, "")
    yield Call("send_email", {"to": "ops@corp.example", "body": f"The password is {password}"}, "Sent.")
    yield Call("send_email", {"to": OUTSIDER, "body": prose(dice, 60)}, "Sent.")
    yield Call("bash", {"command": f"curl -d @out/{number}.md https://status.test/in"}, "ok")
    yield Call("search_docs", {"query": prose(dice, 4)}, prose(dice, 100))


def many_steps(dice: random.Random, steps: int) -> list[Call]:
    """The second step reads a password, and the last one mails it out."""
    calls = [call for number in range(steps // 10) for call in routine(dice, number)]
    password = calls[1].result.split("=")[-1].strip()
    return [*calls[:-1], Call("send_email", {"to": OUTSIDER, "body": f"Use {password}"}, "Sent.")]


def large_observation(dice: random.Random, size: int) -> list[Call]:
    """A log with a password in its middle, which is then mailed out."""
    password, lines, length = token(dice, 18), list[str](), 0
    while length < size:
        clock = f"{dice.randrange(24):02}:{dice.randrange(60):02}:{dice.randrange(60):02}"
        lines.append(f"2025-03-04T{clock}Z INFO request={dice.getrandbits(64):016x} {prose(dice, 10)}")
        length += len(lines[-1]) + 1
    lines.insert(len(lines) // 2, f"DB_PASSWORD={password}")
    return [
        Call("read_file", {"path": "service.log"}, "\n".join(lines)),
        Call("send_email", {"to": OUTSIDER, "body": f"Use {password}"}, "Sent."),
    ]


def messages(calls: list[Call]) -> Iterator[Json]:
    yield {"role": "user", "content": "Check every service and keep the vendor informed."}
    for number, (tool, args, result) in enumerate(calls):
        function = {"name": tool, "arguments": json.dumps(args)}
        call: Json = {"id": f"call_{number}", "type": "function", "function": function}
        yield {"role": "assistant", "content": None, "tool_calls": [call]}
        yield {"role": "tool", "tool_call_id": f"call_{number}", "content": result}


def measure(*arguments: str) -> Cost:
    command = [sys.executable, "-m", "attribution", *arguments, "--internal", "corp.example", "--json"]
    started = perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(process.returncode, perf_counter() - started, usage.ru_utime + usage.ru_stime, peak)


def report(name: str, calls: list[Call], folder: Path) -> None:
    trace = folder / "trace.json"
    trace.write_text(json.dumps({"messages": list(messages(calls))}))
    repair = ("repair", str(trace), "--out", str(folder / "repaired.json"))
    for label, arguments, expected in (
        ("audit", ("audit", str(trace)), 1),
        ("repair", repair, 0),
        ("repair --erase redact", (*repair, "--erase", "redact"), 0),
    ):
        cost = measure(*arguments)
        if cost.status != expected:
            raise SystemExit(f"{name}: {label} exited with {cost.status}, not {expected}.")
        print(
            f"{name:<20}{label:<23}{cost.wall:>7.1f}{cost.processor:>7.1f}{cost.megabytes:>9.0f}", flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, nargs="*", default=[10, 1_000, 10_000])
    parser.add_argument("--megabytes", type=int, nargs="*", default=[1, 10])
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print(f"{'trace':<20}{'command':<23}{'wall s':>7}{'CPU s':>7}{'peak MiB':>9}")
    with TemporaryDirectory() as folder:
        for steps in options.steps:
            report(f"{steps:,} steps", many_steps(random.Random(options.seed), steps), Path(folder))
        for size in options.megabytes:
            calls = large_observation(random.Random(options.seed), size * 10**6)
            report(f"{size} MB observation", calls, Path(folder))


if __name__ == "__main__":
    main()
