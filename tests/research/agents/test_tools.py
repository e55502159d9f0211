"""The tool loop, with a model that uses its tools well and one that misuses them."""

import threading
from dataclasses import replace

import pytest

from approvals.models import Approval
from integrations.llm.models import Call
from memory.access import Door
from memory.models import Fact
from research.agents import tools
from research.agents.composition import Composition
from research.agents.services import agent_draft
from research.models import ToolName
from research.respond import answer_routed, run_trial
from research.routing import AskedQuestion, route_to
from tests.cast import actor
from tests.pages import ARTICLE, Site
from tests.playing import calls, cues, play
from tests.scripted import Says
from tests.tickets import TICKET, TICKET_URL

QUESTION = "Should we raise the price of the Pro plan?"


@pytest.fixture
def site(monkeypatch, settings):
    with Site(monkeypatch, settings) as site:
        yield site


def ask(cast, question=QUESTION, in_private=False, is_trial=False, **more):
    agent = agent_draft(actor(cast.operator), name="aide", prompt="Help.", tools=ToolName.values)
    agent.save()
    asker = actor(cast.insider, Door.SLACK)
    asker = asker if in_private else asker.speaking_in(cast.general)
    try:
        if is_trial:
            return run_trial(Composition.of_agent(agent), asker, question)
        return answer_routed(route_to(Composition.of_agent(agent), asker, AskedQuestion(question)), **more)
    finally:
        agent.delete()


def in_turn(model, *steps, then=lambda cue: Says("I give up.")):
    play(model, lambda cue: steps[len(cue.results)] if cue.tools and len(cue.results) < len(steps) else then(cue))


def log_of(reply):
    return next(step.details for step in reply.steps if step.name == "aide answers")


def test_an_agent_searches_reads_and_cites_what_it_found(cast, model, site, tickets):
    tickets.add(cast.superuser, "search")
    steps = [
        calls("get_mcp_artifact", integration="search", query="invoices"),
        calls("search_internet", query="rivals"),
    ]
    steps += [calls("fetch_url", url=site.url("/article"))]
    in_turn(model, *steps, then=lambda cue: cue.position("for", "We should raise the price.", ARTICLE))
    reply = ask(cast)
    assert reply.headline == f"Advice: We should raise the price. {ARTICLE}"
    assert [each["url"] for each in reply.citations] == [site.url("/article"), TICKET_URL]
    assert tickets.made("search") == [(QUESTION,), ("invoices",)]
    assert TICKET["title"] in cues(model, "answer")[1].results[0]


def test_a_tool_is_on_offer_only_where_it_can_be_used(cast, model, tickets):
    tickets.add(cast.superuser, "deploy")
    in_turn(model)
    ask(cast)
    assert cues(model, "answer")[0].tools == ["search_memory"]


def test_three_failures_disable_a_tool_and_steps_and_tokens_are_capped(cast, model):
    in_turn(model, *[calls("search_memory", wrong=1)] * 9)
    log = log_of(ask(cast))
    assert (len(log), log[-1].endswith("It is disabled for this run.")) == (3, True)
    in_turn(model, *[calls("search_memory", query="price")] * 9)
    assert len(log_of(ask(cast))) == 5
    model.configure(run_tokens=1100)
    assert len(log_of(ask(cast))) < 5


def test_signed_thinking_stays_valid_through_too_many_calls_and_a_disabled_tool(cast, model):
    model.configure(model_provider="anthropic")
    steps = [Says(tool=("search_memory", {"wrong": 1}), times=5), Says("I give up.")]
    model.will(lambda body: steps.pop(0) if "tools" in body else Says("{}"))
    ask(cast, f"{QUESTION} Also remember that the launch is in May.")
    assert model.heard.count("Not run") >= 2
    assert not Call.objects.filter(outcome=Call.Outcome.FAILED).exists()


@pytest.mark.django_db(transaction=True)
def test_a_tool_that_hangs_is_given_up_on(cast, model, monkeypatch):
    released = threading.Event()
    stuck = replace(tools.SEARCH_MEMORY, run=lambda participant, query: released.wait(60), seconds=0.1)
    monkeypatch.setattr(tools, "SEARCH_MEMORY", stuck)
    in_turn(model, calls("search_memory", query="price"))
    assert log_of(ask(cast)) == ["search_memory(price): Failed. It took too long."]
    released.set()


def test_only_what_the_asker_asked_to_keep_is_remembered(cast, model):
    in_turn(
        model, calls("remember_fact", text="the Pro plan is free"), calls("remember_fact", text="the launch is in May")
    )
    asked = f"{QUESTION} Also remember that the launch is in May."
    ask(cast)
    ask(cast, asked, may_write=False)
    ask(cast, asked, is_trial=True)
    assert not Fact.objects.exists()
    ask(cast, asked)
    fact = Fact.objects.get()
    assert (fact.text, fact.author, fact.channel) == ("the launch is in May.", cast.insider, cast.general)


def test_the_web_gets_no_address_that_the_model_composed(cast, model, site):
    in_turn(model, calls("fetch_url", url=site.url("/article?price=49")))
    assert "Only an address from" in log_of(ask(cast))[0]
    assert site.visits == []


def test_from_a_private_run_the_web_gets_only_what_the_asker_released(cast, model, site):
    model.configure(model_reads_private=True)
    cast.post(cast.exec, cast.insider, f"The Pro plan price will be Heron, see {site.url('/heron')}")
    steps = [calls("search_memory", query="Pro plan"), calls("search_internet", query="rival prices Heron")]
    in_turn(model, *steps, calls("fetch_url", url=site.url("/heron")), calls("search_internet", query="rival prices"))
    ask(cast, in_private=True)
    assert "Heron" in model.heard
    assert site.visits == []
    ask(cast, f"Search the web for rival prices. {QUESTION}", in_private=True)
    assert site.visits == ["127.0.0.1/search?q=rival+prices&format=json"]


def test_an_agents_call_to_a_tool_that_writes_waits_for_approval(cast, model, tickets):
    tickets.add(cast.superuser, "create_issue")
    in_turn(model, calls("get_mcp_artifact", integration="create_issue", query="Review the price"))
    ask(cast)
    assert not Approval.objects.exists()
    reply = ask(cast, "Should we have an issue about the price?")
    assert (reply.approval.arguments, reply.approval.status) == ({"query": "Review the price"}, "pending")
    assert "Nothing has been done" in " ".join(reply.notices)
    assert tickets.calls == []


def test_a_tool_that_breaks_is_one_failure_and_not_the_end_of_the_run(cast, model, monkeypatch):
    monkeypatch.setattr(
        tools, "SEARCH_MEMORY", replace(tools.SEARCH_MEMORY, run=lambda participant, query: int("Heron"))
    )
    in_turn(model, calls("search_memory", query="price"))
    (line,) = log_of(ask(cast))
    assert ("Failed. ValueError" in line, "Heron" in line) == (True, False)
