"""What every test shares: the outside data, and property tests that give the same result each time."""

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "repeatable", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("repeatable")


@pytest.fixture(scope="session")
def shared() -> Path:
    """The folder beside the checkout that holds the study's data and other people's traces."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "study").is_dir():
        reason = f"needs the study's data in {folder}"
        if os.environ.get("CI"):
            pytest.fail(f"{reason}, and CI may not skip it")
        pytest.skip(reason)
    return folder
