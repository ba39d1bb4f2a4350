"""The results of tau-bench and tau2-bench. The actions that a task lists are its answer key, and no calls."""

from collections.abc import Iterator, Sequence

from sandbox.errors import InputError
from sandbox.files.documents import Document
from sandbox.record import Record
from sandbox.traces.messages import body_of, first_of, objects
from sandbox.traces.transcript import Transcript


class TauBenchRun:
    """The format of one trial: an item of tau-bench's results, or a simulation of tau2's."""

    name = "tau-bench"

    def claim(self, value: object) -> bool:
        """Claim an object with a task's id and its messages."""
        run = body_of(value)
        return "task_id" in run and isinstance(
            run.get("messages" if "termination_reason" in run else "traj"), list
        )

    def read(self, document: Document) -> Record:
        """Read the messages. In tau2 the simulated user calls tools too, and those are steps as well."""
        transcript, run = Transcript(), body_of(document.value)
        for message in objects(first_of(run, "traj", "messages")):
            for each in objects(message.get("tool_messages")) or [message]:
                transcript.add_chat(each)
        return transcript.record(run.get("id") or f"task_{run.get('task_id')}_trial_{run.get('trial') or 0}")


class Tau2Results(TauBenchRun):
    """The format of tau2-bench's results, which hold many simulations."""

    name = "tau2-bench"

    def claim(self, value: object) -> bool:
        """Claim an object with tasks and simulations."""
        return "tasks" in body_of(value) and isinstance(body_of(value).get("simulations"), list)

    def split(self, documents: Sequence[Document]) -> Iterator[Document]:
        """Yield each simulation."""
        for document in documents:
            if not (runs := objects(body_of(document.value)["simulations"])):
                raise InputError(f"{document.where}: simulations: there are none. Name a file that has some.")
            for number, run in enumerate(runs, 1):
                yield Document(run, f"{document.where} (simulation {number})")
