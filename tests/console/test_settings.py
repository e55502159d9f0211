from datetime import timedelta

import pytest
from django.utils import timezone

from integrations.llm.models import Call
from memory.audit import audit_entries
from memory.facts.decay import apply_retention
from memory.facts.selectors import fact_get
from memory.work.jobs import run_due_jobs
from memory.workspaces.settings import policy_change
from research.respond import answer_routed, respond
from research.routing import AskedQuestion, route
from tests.api.helpers import Rest
from tests.cast import actor
from tests.console.helpers import browser, stated
from tests.scripted import ScriptedModel

ASKED = {"question": "How much is the Pro plan?"}


def save(person, part, **values):
    response = browser(person).post("/console/settings/", {"part": part, **values})
    person.workspace.refresh_from_db()
    return response


def test_decay_and_retention_are_each_workspaces_own(cast):
    then = timezone.now() - timedelta(days=60)
    own = stated(cast.general, cast.member, "The office is in Oslo.", said_at=then)
    foreign = stated(cast.lobby, cast.stranger, "The office is in Rome.", said_at=then)
    save(cast.operator, "decay", half_life_days="10")
    run_due_jobs()
    assert fact_get(actor=actor(cast.member), fact_id=own.pk).status == "faded"
    assert fact_get(actor=actor(cast.stranger), fact_id=foreign.pk).status == "current"
    assert "Oslo" not in browser(cast.member).get("/console/memory/fact/").text
    save(cast.operator, "decay", half_life_days="")
    run_due_jobs()
    assert (cast.workspace.choices, "Oslo" in browser(cast.member).get("/console/memory/fact/").text) == ({}, True)
    save(cast.operator, "retention", retention_days="30", confirmed="1")
    assert [apply_retention(each) for each in (cast.workspace, cast.elsewhere)] == [1, 0]
    changes = audit_entries(actor(cast.auditor)).filter(changes_text="settings.changed")
    assert changes[0].additional_data["details"] == {"retention_days": 30}


@pytest.mark.parametrize(
    ("values", "words"),
    [({"half_life_days": "0"}, "Half-life"), ({"fading_below": "nan"}, "Fading"), ({"faded_below": "0.9"}, "greater")],
)
def test_a_bad_value_is_named_and_changes_nothing(cast, values, words):
    response = save(cast.operator, "decay", **values)
    assert (response.status_code, cast.workspace.choices) == (400, {})
    assert words in response.text


def test_a_superuser_limits_questions_at_every_door_and_sees_their_use(cast):
    assert save(cast.operator, "plan", questions_per_day="2").status_code == 403
    save(cast.superuser, "plan", questions_per_day="2")
    rest = Rest(cast.member)
    rest.ok("POST /ask", ASKED)
    for _ in range(2):  # a question in a channel, and the private second look at it
        answer_routed(route(actor(cast.member), AskedQuestion(ASKED["question"], asked_in="CGENERAL/1.0")))
    refused = rest("POST /ask", ASKED)
    assert (refused.status_code, refused.json()["error"]["code"]) == (429, "over_limit")
    assert "has had its 2 questions" in browser(cast.member).post("/console/ask/", ASKED).text
    assert Rest(cast.operator).ok("GET /settings/usage")["questions_per_day"] == 2
    assert "2 in the last 24 hours" in browser(cast.operator).get("/console/settings/").text
    Rest(cast.stranger).ok("POST /ask", ASKED)


@pytest.mark.parametrize("values", [{"language_models": False}, {"tokens_per_day": 0}])
def test_a_switch_or_a_spent_plan_keeps_a_model_out(cast, settings, values):
    cast.say(cast.pricing, cast.member, "The Pro plan is $29 a month.")
    in_public = actor(cast.member).speaking_in(cast.general)
    with ScriptedModel(settings) as model:
        model.configure(model_provider="openai_compat")
        policy_change(actor=actor(cast.superuser), values=values)
        assert "$29" in respond(actor=in_public, **ASKED).text
        assert not Call.objects.exists()
        policy_change(actor=actor(cast.superuser), values=dict.fromkeys(values))
        respond(actor=in_public, **ASKED)
        assert Call.objects.exists()


def test_research_and_keys_can_be_switched_off(cast):
    rest = Rest(cast.operator)
    assert rest.ok("PATCH /settings", {"research": False})["research"] is False
    answer = rest.ok("POST /ask", ASKED | {"deep": True})
    assert (answer["route"], "switched off" in answer["notices"][-1]) == ("simple", True)
    save(cast.operator, "features", research="on")
    assert "switched off keys" in rest("GET /whoami").json()["error"]["message"]
    save(cast.operator, "features", research="on", ai_tools="on")
    assert rest.ok("POST /ask", ASKED | {"deep": True})["route"] == "research"
