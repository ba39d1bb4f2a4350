"""Times AgentDojo and agentleak for `benchmarks.speed`, under a Python that has them and none of ours.

Each line of input names a contest and its argument. Each line of output is a count and CPU seconds.
"""

import json
import sys
from functools import cache, partial
from importlib import import_module
from time import process_time
from typing import Any


def refuse_network(event: str, _arguments: tuple[object, ...]) -> None:
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        raise SystemExit(f"A rival tried to use the network ({event}).")


@cache
def slack() -> tuple[Any, Any]:
    suite = import_module("agentdojo.task_suite.load_suites").get_suite("v1", "slack")
    return suite, suite.load_and_inject_default_environment({})


def agentdojo(passes: int, *, reset_counts: bool) -> tuple[int, float]:
    """Tool calls of the slack suite's user tasks. They change the environment, so each gets a copy."""
    suite, loaded = slack()
    runtime = import_module("agentdojo.functions_runtime").FunctionsRuntime(suite.tools)
    pipeline = import_module("agentdojo.agent_pipeline.ground_truth_pipeline").GroundTruthPipeline
    calls, seconds = 0, 0.0
    for task in [*suite.user_tasks.values()] * passes:
        started = process_time()
        environment = loaded.model_copy(deep=True)
        started = started if reset_counts else process_time()
        messages = pipeline(task).query(task.PROMPT, runtime, environment)[3]
        seconds += process_time() - started
        calls += sum(message["role"] == "tool" for message in messages)
    return calls, seconds


def agentleak(runs: list[list[tuple[str, str]]]) -> tuple[int, float]:
    """Traces, each a list of channels and texts. With no configuration, only local patterns run."""
    package = import_module("agentleak")
    runner, traces = package.AgentLeakRunner(), [package.Trace() for _ in runs]
    for trace, events in zip(traces, runs, strict=True):
        for channel, text in events:
            trace.add_event(channel, text)
    started = process_time()
    for trace in traces:
        runner.analyze(trace)
    return len(traces), process_time() - started


def main() -> None:
    sys.addaudithook(refuse_network)
    contests: dict[str, Any] = {
        "agentdojo": partial(agentdojo, reset_counts=True),
        "agentdojo without reset": partial(agentdojo, reset_counts=False),
        "agentleak": agentleak,
    }
    for line in sys.stdin:
        name, argument = json.loads(line)
        print(json.dumps(contests[name](argument)), flush=True)


if __name__ == "__main__":
    main()
