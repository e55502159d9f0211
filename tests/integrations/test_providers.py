"""What real providers demand, and how Lore finds out what an endpoint can do."""

import importlib
import io
import json
from typing import Literal

import pytest
from django.core.management import call_command
from pydantic import Field

from integrations.health import language_models, model_test
from integrations.llm.embeddings import RemoteEmbedder
from integrations.llm.endpoints import default_endpoint
from integrations.llm.models import Call, Endpoint
from integrations.llm.probe import probe
from integrations.llm.refusals import refusal
from integrations.llm.schemas import strict_schema
from integrations.llm.session import Shape, session_for
from integrations.llm.wire import ModelFailed, Nonsense, TooLong, Turn
from memory.errors import InvalidInput, ModelUnavailable
from memory.models.exposure import Exposure
from tests.helpers import tables_holding
from tests.model_formats import check_schema
from tests.scripted import Fails, Says, capable

TALK = "We talked about the plan for a while, and then we went to lunch. "


def chat(cast, text="Hello"):
    turns = [Turn("user", text)]
    return session_for(cast.workspace).chat(purpose="test", exposure=Exposure.PUBLIC, system="Be brief.", turns=turns)


@pytest.mark.parametrize(
    ("address", "speaks_responses"),
    [
        ("https://api.openai.com/v1", True),
        ("https://eu.api.openai.com/v1", True),
        ("https://acme.openai.azure.com/openai/v1/", True),
        ("https://acme.services.ai.azure.com/openai/v1", True),
        ("https://vllm.westeurope.cloudapp.azure.com/v1", False),
        ("http://localhost:11434/v1", False),
    ],
)
def test_openai_and_azure_get_the_responses_format(address, speaks_responses):
    assert Endpoint(provider="openai_compat", base_url=address).speaks_responses == speaks_responses


def test_openai_is_told_to_keep_no_prompt(cast, server):
    server.configure(model_provider="openai")
    chat(cast)
    assert server.requests[0]["store"] is False


class Source(Shape):
    number: int = Field(ge=1, description="Its place in the list")
    kind: Literal["message", "file"] = "message"


class Rich(Shape):
    title: str = Field("", max_length=20)
    main: Source = Field(description="The best one")
    others: list[Source] = Field(default=[], max_length=3)
    default: str | None = None


def test_a_shape_with_defaults_and_limits_is_sent_strict_and_described_once(cast, model):
    model.will({"main": {"number": 1}}, {"main": {"number": 0}})
    asked = {"purpose": "test", "exposure": Exposure.PUBLIC, "system": "Pick.", "prompt": "One"}
    assert session_for(cast.workspace).structured(Rich, **asked).main.number == 1
    assert model.heard.count("Its place in the list") == 1
    with pytest.raises(Nonsense):
        session_for(cast.workspace).structured(Rich, **asked)


def test_every_shape_is_one_that_providers_enforce():
    for module in ("lore_project.urls", "research.tasks", "harness.tasks", "slackbot.tasks"):
        importlib.import_module(module)
    shapes = Shape.__subclasses__()
    assert len(shapes) > 5
    for shape in shapes:
        check_schema(strict_schema(shape))


def test_a_model_has_room_to_think(cast, model):
    model.will(Says("OK", thinks_for=9000))
    assert chat(cast).text == "OK"
    assert Call.objects.get().output_tokens > 9000


@pytest.mark.parametrize("reply", [Says("O", thinks_for=50_000), Says("O", declines=True)])
def test_a_reply_that_would_end_the_same_way_is_not_paid_for_twice(cast, model, reply):
    model.will(reply)
    with pytest.raises(Nonsense, match=r"cut off|declined"):
        chat(cast)
    assert len(model.requests) == 1


def test_a_model_with_short_replies_is_refused_once_and_then_asked_for_less(cast, model):
    model.longest_reply = 4096
    assert chat(cast).text == chat(cast).text == "OK"
    assert len(model.requests) == 3


def test_a_server_that_counts_the_reply_against_its_context_is_asked_for_less(cast, server):
    server.configure(model_provider="openai_compat")
    server.context = 8192
    assert chat(cast, TALK * 200).text == chat(cast, TALK * 200).text == "OK"
    assert len(server.requests) == 3


@pytest.mark.parametrize("way", ["openai", "openai_compat", "anthropic", "ollama", "older ollama", "another cutter"])
def test_a_prompt_that_did_not_fit_is_noticed_and_the_next_one_fits(cast, server, way):
    server.configure(model_provider=way if way in Endpoint.Provider else "openai_compat")
    server.context = 4096
    server.cuts_to = {"ollama": 2050, "older ollama": 4096, "another cutter": 2000}.get(way)
    server.fingerprint = "fp_ollama" if "ollama" in way else None
    with pytest.raises(TooLong):
        chat(cast, TALK * 290)
    room = session_for(cast.workspace).prompt_room
    assert 1000 < room < 4096
    assert chat(cast, (TALK * 290)[: 4 * room]).text == "OK"


@pytest.mark.parametrize(
    ("body", "context"),
    [
        (
            {"message": "request (9000 tokens) exceeds the available context size (4096 tokens), try increasing it"},
            4096,
        ),
        ("'max_tokens' is too large: 16000. This model's maximum context length is 8192 tokens and", 8192),
        (
            [
                {
                    "error": {
                        "message": "The input token count (9000) exceeds the maximum number of tokens allowed (8192)"
                    }
                }
            ],
            8192,
        ),
        ({"error": "the model is loaded with context length of only 4096 tokens, which is not enough"}, 4096),
    ],
)
def test_each_servers_way_of_stating_its_context_is_read(body, context):
    assert refusal(400, {}, body, 16_000).context_tokens == context


def test_the_test_tries_a_schema_a_tool_and_a_full_sized_prompt(cast, model):
    model.will(capable)
    found = probe(default_endpoint(cast.workspace))
    assert (found.faults, len(found.passed), len(model.requests)) == ([], 3, 4)
    assert len(json.dumps(model.requests[-1])) > 40_000


def test_only_the_test_shows_the_providers_own_reason_and_never_the_key(cast, model):
    model.configure(openai_api_key="swordfish", anthropic_api_key="swordfish")
    refused = Fails(400, body='{"error": {"message": "This model takes no axolotl tools, swordfish."}}')
    model.will(lambda body: refused if "tools" in body else capable(body))
    (finding,) = model_test()
    assert finding.level == "warning"
    assert "This model takes no axolotl tools, ***." in finding.detail
    assert "It read a prompt" in finding.detail
    model.will(refused)
    with pytest.raises(ModelFailed) as failure:
        chat(cast)
    assert "axolotl" not in str(failure.value)
    assert tables_holding("axolotl") == []
    asked = len(model.requests)
    assert "warning" in [each.level for each in language_models()]
    assert len(model.requests) == asked


def test_the_test_finds_ollamas_small_context_and_then_that_it_was_raised(cast, server):
    server.configure(model_provider="openai_compat")
    server.will(capable)
    server.context, server.cuts_to, server.fingerprint = 4096, 2050, "fp_ollama"
    found = probe(default_endpoint(cast.workspace))
    assert (found.is_usable, found.ok) == (True, False)
    assert "4,096 tokens" in found.output
    assert "OLLAMA_CONTEXT_LENGTH" in found.output
    server.context = 32_768
    assert probe(default_endpoint(cast.workspace)).ok
    assert session_for(cast.workspace).prompt_room > 10_000


@pytest.mark.parametrize(
    "refused", [Fails(400), Fails(413), Fails(500, body='{"error": {"message": "input is too large to process"}}')]
)
def test_an_over_long_text_is_shortened_and_its_batch_is_embedded_whole(server, refused):
    embedder, texts = RemoteEmbedder(server.url, "", "hash-64", False), [f"note {n}" for n in range(9)]
    expected = [vector.tolist() for vector in embedder.embed([*texts, "heron"])]
    server.will(lambda body: refused if max(map(len, body["input"])) > 300 else Says())
    vectors = [vector.tolist() for vector in embedder.embed([*texts[:4], "heron " * 300, *texts[4:]])]
    assert vectors[:4] + vectors[5:] == expected[:9]
    assert len(server.requests) < 14
    server.will(refused)
    with pytest.raises(ModelUnavailable):
        embedder.embed(texts * 7)
    assert len(server.requests) < 30


def set_up(cast, monkeypatch, *answers):
    monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{each}\n" for each in answers)))
    call_command("setup", "--model", "--workspace", cast.workspace.slug, stdout=(output := io.StringIO()))
    return output.getvalue()


def test_setup_asks_about_private_text_and_saves_only_a_model_that_answers(cast, server, monkeypatch):
    server.will(Fails(404, body='{"error": {"message": "There is no model tinny."}}'), capable)
    with pytest.raises(InvalidInput, match="ended early"):
        set_up(cast, monkeypatch, 3, server.url, "tiny", "", "")
    assert "There is no model tinny." in set_up(cast, monkeypatch, 3, server.url, "tinny", "", "no", 4)
    assert default_endpoint(cast.workspace) is None
    output = set_up(cast, monkeypatch, 3, "nowhere", "tiny", "", "no", 3, server.url, "tiny", "swordfish", "no")
    assert "private channels, and questions asked in private" in output
    assert (Endpoint.objects.get().reads_private, tables_holding("swordfish")) == (False, [])
    set_up(cast, monkeypatch, 2, "large", "", "Yes")
    assert Endpoint.objects.values_list("provider", "model", "reads_private").get() == ("anthropic", "large", True)
    assert default_endpoint(cast.workspace).model == "large"
