"""The commands are tested on the same small runs as the libraries."""

from tests.attribution.conftest import benign, json_lines, leaky, runs_file
from tests.sandbox.conftest import mailed_key

__all__ = ["benign", "json_lines", "leaky", "mailed_key", "runs_file"]
