import io
from decimal import Decimal

import pypdfium2
import pytest

from integrations.llm.endpoints import default_endpoint, endpoint_save
from integrations.llm.limits import OPEN_FOR
from integrations.llm.models import Call
from integrations.llm.session import Session, Shape, session_for
from integrations.llm.wire import ModelFailed, Nonsense, NotAsked, TimedOut, Tool, Turn
from memory.documents.errors import Unreadable
from memory.documents.services import document_add
from memory.errors import InvalidInput, NotAllowed
from memory.models import Embedding
from memory.models.exposure import Exposure
from memory.pipeline import catch_up
from memory.search.messages import search_messages
from tests.cast import actor
from tests.files import png
from tests.helpers import tables_holding
from tests.scripted import HANGS, TRICKLES, Fails, Says

LOOK_UP = Tool("look_up", "Look something up.", {"type": "object", "properties": {"word": {"type": "string"}}})


class Price(Shape):
    price: int


def chat(cast, text="Hello", exposure=Exposure.PUBLIC, session=None, **more):
    more = {"turns": [Turn("user", text)]} | more
    return (session or session_for(cast.workspace)).chat(purpose="test", exposure=exposure, system="Be brief.", **more)


def price(cast):
    session = session_for(cast.workspace)
    return session.structured(Price, purpose="test", exposure=Exposure.PUBLIC, system="Price?", prompt="Pro").price


def test_there_is_no_model_until_one_is_set(cast):
    assert session_for(cast.workspace) is None


def test_a_call_is_masked_and_its_cost_recorded_with_no_text(cast, model, monkeypatch):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(name, "somebody-elses")
    model.configure(model_input_price=Decimal(10), model_output_price=Decimal(50))
    model.will(Says("Hi there", thinking="secret thoughts"))
    assert chat(cast, "Write to ana@example.com or +44 20 7946 0958 about the axolotl").text == "Hi there"
    assert "[email] or [phone]" in model.heard
    assert model.keys == ["none"]
    assert Call.objects.values_list("input_tokens", "output_tokens", "cost").get() == (100, 20, Decimal("0.002"))
    assert tables_holding("axolotl") == []


@pytest.mark.parametrize("streams", [False, True])
def test_a_tool_is_called_and_its_result_sent_back(cast, model, streams):
    model.will(Says(tool=("look_up", {"word": "QBR"})), "A review.", Says(tool=("delete_everything", {})))
    options = {"tools": [LOOK_UP], "on_text": (lambda text: None) if streams else None}
    (call,) = (reply := chat(cast, "QBR?", **options)).tool_calls
    assert (call.name, call.arguments) == ("look_up", {"word": "QBR"})
    turns = [Turn("user", "QBR?"), reply.turn(), Turn("tool", "quarterly", answers=call.id)]
    assert chat(cast, turns=turns, **options).text == "A review."
    assert "quarterly" in str(model.requests[1])
    with pytest.raises(Nonsense, match="not on offer"):
        chat(cast, **options)


def test_a_stream_shows_no_reasoning(cast, model):
    model.will("<think>maybe $99</think>It is $49.")
    heard = []
    assert chat(cast, on_text=heard.append).text == "It is $49."
    assert len(heard) > 5
    assert all("It is $49.".startswith(text) for text in heard)


@pytest.mark.parametrize(
    "reply",
    [
        'Sure! Here it is:\n```json\n{"price": 49}\n```\nAnything {else}?',
        '<think>{"price": 29}</think>{"price": 49}',
        'the template opened this {"price": 29}</think>\n{"price": 49}',
    ],
)
def test_only_the_final_json_counts(cast, server, reply):
    server.configure(model_provider="openai_compat")
    server.will(reply)
    assert price(cast) == 49


@pytest.mark.parametrize(
    "reply",
    [
        '{"price": 4',
        '{"wrapper": {"price": 29}, "pri',
        '<think>{"price": 29}',
        '<think>{"price": 29}</think>',
        '{"price": "cheap"}',
        Says(thinking='{"price": 29}'),
    ],
)
def test_anything_else_is_a_visible_failure_and_a_retry(cast, server, reply):
    server.configure(model_provider="openai_compat")
    server.will(reply, {"price": 49}, reply)
    assert price(cast) == 49
    with pytest.raises(Nonsense):
        price(cast)
    assert Call.objects.filter(outcome="nonsense").exclude(error="").count() == 3


def test_retry_after_is_waited_for_and_a_long_one_rests_the_endpoint(cast, model):
    model.will(Fails(429, {"Retry-After": "0.6"}), "OK", Fails(429, {"Retry-After": "120"}), "OK")
    assert chat(cast).text == "OK"
    first, second = Call.objects.order_by("at")
    assert (second.at - first.at).total_seconds() >= 0.6
    with pytest.raises(ModelFailed, match="rate-limited"):
        chat(cast)
    with pytest.raises(NotAsked):
        chat(cast)
    assert len(model.requests) == 3


def test_a_dead_endpoint_opens_the_breaker_and_one_call_later_closes_it(cast, model):
    model.will(Fails(500), Fails(200, body="<html>"), Fails(503), "OK")
    with pytest.raises(ModelFailed, match=r"^The language model failed \(HTTP 503\)\.$"):
        chat(cast)
    with pytest.raises(NotAsked):
        chat(cast)
    assert len(model.requests) == 3
    for call in Call.objects.all():
        Call.objects.filter(pk=call.pk).update(at=call.at - OPEN_FOR)
    assert chat(cast).text == chat(cast).text == "OK"


@pytest.mark.parametrize("failure", [Fails(401), Fails(307, {"Location": "/elsewhere"})])
def test_a_refusal_or_a_redirect_is_not_tried_again(cast, model, failure):
    model.will(failure)
    with pytest.raises(ModelFailed, match=str(failure.status)):
        chat(cast)
    assert len(model.requests) == 1


@pytest.mark.parametrize("stall", [HANGS, TRICKLES])
def test_an_endpoint_that_stalls_is_given_up_on_and_rested(cast, model, stall):
    model.configure(model_timeout=0.4)
    model.will(stall)
    with pytest.raises(TimedOut):
        chat(cast)
    with pytest.raises(NotAsked):
        chat(cast)


def test_budgets_stop_a_run_and_a_workspace(cast, model):
    model.configure(run_tokens=122, workspace_daily_tokens=241)
    session = session_for(cast.workspace)
    chat(cast, session=session)
    assert model.requests[0].get("max_tokens", model.requests[0].get("max_output_tokens")) < 122
    with pytest.raises(NotAsked, match="this run"):
        chat(cast, session=session)
    chat(cast)
    with pytest.raises(NotAsked, match="this workspace"):
        chat(cast)
    assert chat(cast, session=session_for(cast.elsewhere)).text == "OK"


def test_one_person_spends_only_a_share_of_the_day(cast, model):
    model.configure(workspace_daily_tokens=480)
    endpoint = default_endpoint(cast.workspace)
    chat(cast, session=Session(endpoint, person=cast.member))
    with pytest.raises(NotAsked, match="your share"):
        chat(cast, session=Session(endpoint, person=cast.member))
    assert chat(cast, session=Session(endpoint, person=cast.chief)).text == "OK"


def test_background_work_outlasts_a_run_and_leaves_room_for_questions(cast, model):
    model.configure(run_tokens=122, workspace_daily_tokens=720)
    session = session_for(cast.workspace, background=True)
    for _ in range(3):
        chat(cast, session=session)
    with pytest.raises(NotAsked, match="kept for questions") as refused:
        chat(cast, session=session)
    assert refused.value.retry_after
    assert chat(cast).text == "OK"


def test_the_room_for_a_prompt_follows_the_context_and_the_run(cast, model):
    model.configure(model_input_price=Decimal(5), model_output_price=Decimal(25))
    session = session_for(cast.workspace)
    session.calls += [Call(input_tokens=10_000, output_tokens=16_000, cost=session.price_of(10_000, 16_000))] * 2
    assert session.prompt_room >= 10_000
    model.configure(run_tokens=56_000)
    assert session.prompt_room == 3000
    model.configure(model_context=4096)
    assert 2000 < session_for(cast.workspace).prompt_room < 3072


def test_private_text_needs_leave_and_slack_only_text_never_goes(cast, model):
    with pytest.raises(NotAsked):
        chat(cast, exposure=Exposure.PRIVATE)
    model.configure(model_reads_private=True)
    with pytest.raises(NotAsked):
        chat(cast, exposure=Exposure.SLACK_ONLY)
    assert model.requests == []
    assert chat(cast, exposure=Exposure.PRIVATE).text == "OK"


def test_the_fake_follows_its_script(cast, server, tmp_path):
    (script := tmp_path / "script.json").write_text('[{"when": "Pro", "reply": {"price": 49}}]')
    server.configure(model_provider="fake", fake_script=script)
    assert (price(cast), chat(cast).text) == (49, "This reply is scripted.")
    assert set(Call.objects.values_list("model", flat=True)) == {"fake (scripted)"}


def test_only_a_superuser_registers_an_endpoint_and_its_key_stays_with_its_address(cast, server):
    values = {"name": "local", "base_url": server.url, "model": "m", "is_default": True, "api_key": "swordfish"}
    with pytest.raises(NotAllowed):
        endpoint_save(actor=actor(cast.operator), **values)
    endpoint = endpoint_save(actor=actor(cast.superuser), **values)
    chat(cast)
    assert (server.keys, tables_holding("swordfish"), default_endpoint(cast.elsewhere)) == (["swordfish"], [], None)
    with pytest.raises(InvalidInput, match="key again"):
        endpoint_save(actor=actor(cast.superuser), endpoint_id=endpoint.pk, base_url=f"{server.url}/other")


def test_a_remote_embedder_reads_only_what_it_may_and_search_goes_on_through_a_change(cast, server):
    def found(person, text, place=cast.general):
        return [hit.message for hit in search_messages(actor=actor(person).speaking_in(place), text=text).hits]

    server.configure(embeddings_base_url=server.url, embeddings_model="hash-64")
    cast.pricing.slack_only = True
    cast.pricing.save()
    public = cast.post(cast.general, cast.member, "Ask ana@example.com about lunch")
    private = cast.post(cast.exec, cast.chief, "Heron is the codename")
    cast.post(cast.pricing, cast.member, "Axolotl is the discount code")
    cast.settle()
    assert found(cast.chief, "Heron", cast.exec)[0] == private
    assert not [word for word in ("Heron", "Axolotl", "ana@") if word in server.heard]
    server.configure(embeddings_model="hash-32", embeddings_read_private=True)
    assert found(cast.member, "lunch") == [public]
    cast.settle()
    assert {(row.message, len(row.vector)) for row in Embedding.objects.all()} == {
        (public, 32),
        (private, 32),
    }
    assert "Axolotl" not in server.heard
    server.will(Fails(500))
    cast.post(cast.general, cast.member, "Anything new")
    assert "The embedding endpoint failed" in catch_up(cast.workspace)[0]
    assert found(cast.member, "lunch")[0] == public


def scanned_pdf():
    document, file = pypdfium2.PdfDocument.new(), io.BytesIO()
    page, image = document.new_page(200, 300), pypdfium2.PdfImage.new(document)
    image.set_bitmap(pypdfium2.PdfBitmap.new_native(8, 8, pypdfium2.raw.FPDFBitmap_Gray))
    page.insert_obj(image)
    page.gen_content()
    document.save(file)
    return file.getvalue()


@pytest.mark.parametrize("name", ["board.png", "scan.pdf"])
def test_vision_reads_images_and_scans_once_set_and_keeps_private_ones_back(cast, server, settings, name):
    def add(channel):
        content = scanned_pdf() if name.endswith("pdf") else png()
        return document_add(actor=actor(cast.chief), channel=channel, name=name, content=content)[0]

    with pytest.raises(Unreadable):
        add(cast.general)
    server.configure(vision_base_url=server.url, vision_model="eyes")
    settings.LORE_PICTURE_READER = "integrations.llm.vision.read_picture"
    server.will("The Pro plan is $29 a month.")
    with pytest.raises(Unreadable, match="may not read"):
        add(cast.exec)
    assert server.requests == []
    assert [row.text for row in add(cast.general).passages.all()] == ["The Pro plan is $29 a month."]
    assert "data:image/jpeg;base64,/9j/" in server.heard


@pytest.mark.parametrize("url", ["http://127.0.0.1:1/v1\n", "http://token@127.0.0.1:1/v1"])
def test_an_address_with_a_line_break_or_a_token_is_refused(cast, url):
    with pytest.raises(InvalidInput, match="base URL"):
        endpoint_save(actor=actor(cast.superuser), name="local", base_url=url, model="m")


def test_an_address_that_the_library_refuses_is_a_failure_like_any_other(cast, model):
    model.configure(openai_base_url=f"{model.url}\t/", anthropic_base_url=f"{model.url}\t/")
    with pytest.raises(ModelFailed, match="cannot be used"):
        chat(cast)
