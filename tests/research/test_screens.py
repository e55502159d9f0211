from integrations.llm.models import Endpoint
from research.models import GlossaryEntry
from research.respond import respond
from tests.cast import actor
from tests.console.helpers import browser
from tests.scripted import Fails, ScriptedModel, capable


def test_a_run_is_listed_and_opened_only_by_its_audience(cast):
    cast.say(cast.exec, cast.chief, "The Pro plan is $79 a month. <b>Bold</b>")
    reply = respond(actor=actor(cast.chief), question="How much is the Pro plan?", deep=True)
    own, page = browser(cast.chief), f"/console/runs/{reply.run_id}/"
    assert page in own.get("/console/runs/?route=research").text
    assert page not in own.get("/console/runs/?outcome=failed").text
    for shown in (
        own.get(page).text,
        own.post("/console/ask/", {"question": "Pro plan price?", "deep": "1"}, follow=True).text,
    ):
        assert "Decision timeline" in shown
        assert "<b>Bold" not in shown
    for person in (cast.insider, cast.superuser, cast.stranger):
        other = browser(person)
        assert "Pro plan" not in other.get("/console/runs/").text
        assert other.get(page).status_code == 404


def test_a_member_writes_and_removes_a_term(cast):
    client = browser(cast.member)
    assert (
        "quarterly review"
        in client.post("/console/glossary/", {"term": "QBR", "meaning": "quarterly review"}, follow=True).text
    )
    assert client.post("/console/glossary/", {"term": "RIF", "meaning": "x", "channel": "CEXEC"}).status_code == 404
    assert client.post("/console/glossary/", {"term": "", "meaning": "kept"}).status_code == 400
    client.post("/console/glossary/", {"remove": GlossaryEntry.objects.get().pk})
    assert browser(cast.colleague).get("/console/glossary/").context["rows"] == []
    erase = {"erase": GlossaryEntry.objects.get().pk}
    assert client.post("/console/glossary/", erase).status_code == 409
    client.post("/console/glossary/", erase | {"confirmed": 1})
    assert not GlossaryEntry.objects.exists()


def test_a_superuser_adds_an_endpoint_and_an_operator_tests_it(cast, settings):
    with ScriptedModel(settings) as model:
        model.will(capable)
        form = {
            "name": "local",
            "provider": "openai_compat",
            "base_url": model.url,
            "model": "tiny",
            "key": "swordfish",
        }
        form |= {"input_price": 0, "output_price": 0, "is_default": "on"}
        admin, operator = browser(cast.superuser), browser(cast.operator)
        assert browser(cast.member).get("/console/models/").status_code == 403
        assert operator.post("/console/models/0/", form).status_code == 403
        assert admin.post("/console/models/0/", form | {"base_url": "ftp://x"}).status_code == 400
        assert "in use" in admin.post("/console/models/0/", form, follow=True).text
        page = f"/console/models/{Endpoint.objects.get().pk}/"
        assert admin.post(page, form | {"key": "", "model": "small"}).status_code == 302
        assert "swordfish" not in admin.get(page).text
        assert "small answered in" in operator.post("/console/models/", {"test": "local"}, follow=True).text
        model.will(Fails(401))
        assert "refused the API key" in operator.post("/console/models/", {"test": "local"}, follow=True).text
        assert set(model.keys) == {"swordfish"}
        admin.post(page, {"delete": 1, "confirmed": 1})
        assert not Endpoint.objects.exists()
