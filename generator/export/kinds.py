"""How the files of an earlier dataset are told from a user's own."""

from pathlib import Path

from sandbox.files.outputs import OutputKind
from sandbox.traces.native import RECORD_START

# The id tells generated records from a user's own traces in the same format.
_ID = r"s-?\d+-\d{6}"
_LINES = OutputKind.of_lines(
    "dataset", RECORD_START + _ID + r'|\{"messages": .*, "metadata": \{"trajectory_id": "' + _ID
)
_PARQUET = OutputKind.matching("dataset", "PAR1")


def _is_dataset(path: Path) -> bool:
    if not _PARQUET.describes(path):
        return _LINES.describes(path)
    from generator.export.parquet import holds_ids

    return holds_ids(path, _ID)


DATASET = OutputKind("generated dataset", _is_dataset)
CARD = OutputKind.matching("data card", r"# LeakReplay trajectories\r?\n.*\n## How to make it again")
