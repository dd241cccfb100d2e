import os

import pytest

from judgelab.judging import caller
from tests.judging.workloads import Lab
from tests.support.server import Server


@pytest.fixture(autouse=True)
def no_provider_settings(monkeypatch):
    """A developer's own keys and addresses must reach no test."""
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_", "GEMINI_", "GOOGLE_", "LITELLM_")):
            monkeypatch.delenv(name)
    # The judge sets this once, at the first import. Without it litellm fetches lists from the web.
    monkeypatch.setenv("LITELLM_OFFLINE_MODE", "True")


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(caller, "FIRST_WAIT_S", 0.002)


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


@pytest.fixture
def endpoint(server):
    return {"type": "endpoint", "name": "judge", "model": "small", "api_base": server.url}


@pytest.fixture
def litellm(endpoint):
    return {**endpoint, "type": "litellm", "model": "openai/gpt-4o-mini"}


@pytest.fixture(params=["endpoint", "litellm"])
def chat(request):
    """The entry of each chat judge in turn."""
    return request.getfixturevalue(request.param)
