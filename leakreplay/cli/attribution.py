"""The subcommands of `python -m attribution`. A new one is a module, and a name in `COMMANDS`."""

from leakreplay.cli.audit import audit
from leakreplay.cli.benchmark import benchmark
from leakreplay.cli.compare import compare
from leakreplay.cli.export import export
from leakreplay.cli.frame import make_app
from leakreplay.cli.repair import repair
from leakreplay.cli.stress import stress

COMMANDS = (compare, stress, audit, repair, benchmark, export)

app = make_app(
    *COMMANDS, description="Choose which steps of an agent's run to erase, and see whether the leak is gone."
)
