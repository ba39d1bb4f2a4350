"""`python -m attribution`: a module for each command, and a line here to list it."""

from leakreplay.cli import audit, benchmark, compare, repair, stress
from leakreplay.cli.frame import make_app

app = make_app()


@app.callback()
def attribution() -> None:
    """Choose which steps of an agent's run to erase, and see whether the leak is gone."""


app.command()(compare.compare)
app.command()(stress.stress)
app.command()(audit.audit)
app.command()(repair.repair)
app.command()(benchmark.benchmark)
