"""Reads the viewer out of the report that `compare` writes."""

import json
import re
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from attribution import compare


def report_of(records, **settings):
    """The page of a comparison, without its charts, which are slow to draw."""
    with TemporaryDirectory() as folder, patch("attribution.report.writing.comparison_charts", lambda *_: []):
        compare(records, out=folder, **settings)
        return Path(folder, "report.html").read_text(encoding="utf-8")


def viewer_data(page):
    return re.search(r'id="viewer-data">(.*?)</script>', page)[1]


def opened(data):
    """The cases in the viewer's data, and the parts to which they refer."""
    loaded = json.loads(data)
    return [loaded["parts"][place] for place in loaded["cases"]], loaded["parts"]
