"""What every test shares: outside data, a scripted model, and property tests that repeat exactly."""

import os
from collections.abc import Iterator
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.scripted_server import ScriptedServer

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


@pytest.fixture
def model_server(
    monkeypatch: pytest.MonkeyPatch, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[ScriptedServer]:
    """A scripted model on 127.0.0.1, in place of the developer's own server, key and cache."""
    server = ScriptedServer()
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
    yield server
    server.close()
