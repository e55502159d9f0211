import pytest

from tests.scripted import ScriptedModel


@pytest.fixture
def server(settings):
    with ScriptedModel(settings) as scripted:
        yield scripted


@pytest.fixture(params=["openai", "openai_compat", "anthropic"])
def model(request, server):
    server.configure(model_provider=request.param)
    return server
