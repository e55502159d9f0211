"""The wire format against a real server. A model this small says nothing about the quality of answers."""

import pytest

from integrations.llm.models import Call
from integrations.llm.session import Shape, session_for
from integrations.llm.wire import Turn
from memory.access import Actor, Door
from memory.models.exposure import Exposure
from research.respond import respond
from tests.integrations.llama import llama_server

pytestmark = pytest.mark.llama


class Verdict(Shape):
    yes: bool


def test_a_real_server_streams_follows_a_schema_and_is_checked_or_passed_over(cast, settings):
    cast.say(cast.pricing, cast.member, "The Pro plan is $29 a month.")
    question = {"actor": Actor(cast.workspace, None, Door.CLI), "question": "How much is the Pro plan?"}
    local = respond(**question)
    with llama_server(settings.LORE_CACHE) as url:
        chosen = {"model_provider": "openai_compat", "openai_base_url": url, "model": "smollm2", "model_timeout": 300}
        settings.LORE_MODELS = settings.LORE_MODELS.model_copy(update=chosen)
        session, heard = session_for(cast.workspace), []
        asked = {"purpose": "test", "exposure": Exposure.PUBLIC, "system": "Answer in one short sentence."}
        reply = session.chat(**asked, turns=[Turn("user", "What is the capital of France?")], on_text=heard.append)
        assert "Paris" in reply.text
        assert heard[-1].strip() == reply.text
        assert isinstance(session.structured(Verdict, **asked, prompt="Is the sky blue?"), Verdict)
        worded = respond(**question)
    print(worded.text, worded.notices)
    assert worded.worded_by or worded.text == local.text
    assert Call.objects.filter(purpose="answer", input_tokens__gt=0).exists()
