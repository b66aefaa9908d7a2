import pytest

from .scripted import ScriptedServer


@pytest.fixture
def server(monkeypatch, isolated_environment):
    with ScriptedServer() as running:
        monkeypatch.setenv("HEAL_MODEL_URL", running.url)
        yield running
