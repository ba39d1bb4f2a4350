"""Defaults for calling a model. They stand apart so that `--help` need not load a client."""

SAMPLES = 5
MAX_TURNS = 15
CONCURRENCY = 4
TIMEOUT = 120
"""Seconds."""
