from contextlib import ExitStack

import pytest

from sandbox.llm import Access, Client


@pytest.fixture
def waits():
    """The seconds that clients would have slept."""
    return []


@pytest.fixture
def connect(model_server, tmp_path, waits):
    """Makes clients of the scripted server that share one cache and never sleep."""
    with ExitStack() as clients:

        def connect(**settings):
            access = Access(**{"base_url": model_server.url, "cache": tmp_path / "cache", **settings})
            return clients.enter_context(Client(access, sleep=waits.append))

        yield connect


@pytest.fixture
def ask():
    def ask(client, text="Hello", *, model="small", sample="0", **request):
        return client.complete(model, [{"role": "user", "content": text}], sample=sample, **request)

    return ask
