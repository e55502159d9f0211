import pytest

from memory.workspaces.settings import policy_change
from tests.cast import actor
from tests.harness.office import office_suite
from tests.scripted import ScriptedModel


@pytest.fixture
def model(settings):
    with ScriptedModel(settings) as scripted:
        scripted.configure(model_provider="openai_compat", model_reads_private=True, model_input_price=10)
        scripted.configure(model_timeout=300)  # on a busy machine, a timeout would pass for a good local answer
        yield scripted


@pytest.fixture
def operator(cast):
    return actor(cast.operator)


@pytest.fixture
def office(cast, operator):
    """A narrow search keeps these many replays cheap."""
    policy_change(actor=operator, values={"search_breadth": 0.1})
    suite = office_suite(cast)
    cast.settle()
    return suite
