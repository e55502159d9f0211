"""The gate, from the request to the call on a real MCP server."""

import json
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import time_machine
from django.db import connection
from django.utils import timezone

from approvals.approvers import rule_set
from approvals.display import Shown, summary_of
from approvals.gate import approval_begin, approval_decide, approval_get, approval_list, approvals_ask_again
from approvals.models import Approval
from integrations.mcp.client import ServerTool
from integrations.mcp.services import integration_save
from memory.access import Door
from memory.audit import audit_entries
from memory.errors import NotAllowed, NotFound
from memory.models import Job, Person
from memory.work.jobs import run_due_jobs
from research.actions.tool_choice import Argument, typed_value
from research.agents.composition import Composition
from research.glossary.client import server_environment
from research.models import Route
from research.respond import answer_routed, run_trial
from research.routing import AskedQuestion, route
from tests.api.helpers import Rest
from tests.cast import actor
from tests.console.helpers import browser
from tests.helpers import LORE, tables_holding
from tests.playing import play
from tests.scripted import Says, ScriptedModel
from tests.slackbot.scene import until

ORDER = "Deploy billing to production"
FREEZE = "Billing deploys are frozen until Friday"


@pytest.fixture
def deployer(cast, tickets):
    return tickets.add(cast.superuser, "deploy")


def request(cast, text=ORDER, person=None, channel="general", **more):
    asker = actor(person or cast.member, Door.SLACK)
    asker = asker.speaking_in(getattr(cast, channel)) if channel else asker
    return answer_routed(route(asker, AskedQuestion(text, **more)))


def decide(person, approval, approve=True):
    return approval_decide(actor=actor(person), approval_id=approval.pk, approve=approve)[1]


def after_the_worker(approval):
    run_due_jobs()
    return Approval.objects.get(pk=approval.pk)


def test_after_a_restore_an_approved_call_asks_again(cast, tickets, deployer):
    approval = request(cast).approval
    decide(cast.operator, approval)
    approvals_ask_again()
    approval = after_the_worker(approval)
    assert (approval.is_open, "may have run" in summary_of(approval), tickets.calls) == (True, True, [])
    assert decide(cast.operator, approval)
    assert (after_the_worker(approval).status, len(tickets.made("deploy"))) == ("done", 1)


def test_with_no_model_it_waits_then_runs_once_with_the_stored_arguments_and_every_step_is_audited(
    cast, tickets, deployer
):
    cast.post(cast.pricing, cast.colleague, "Good morning! The fern has survived a month, so the product works")
    cast.say(cast.general, cast.colleague, f"{FREEZE}.")
    reply = request(cast)
    approval = after_the_worker(reply.approval)
    assert (approval.status, tickets.calls) == ("pending", [])
    assert [each["text"] for each in reply.citations] == [f"{FREEZE}."]
    integration_save(actor=actor(cast.operator), integration_id=deployer.pk, fixed_arguments={"replicas": 9})
    assert decide(cast.operator, approval)
    assert not decide(cast.superuser, approval, approve=False)
    assert after_the_worker(approval).output == "Release 12 is live."
    Job.objects.update(status="pending", run_after=timezone.now())
    assert (after_the_worker(approval).status, tickets.made("deploy")) == ("done", [(ORDER, 1)])
    events = audit_entries(actor(cast.auditor)).filter(object_pk=str(approval.pk)).reverse()
    assert [each.changes_text.removeprefix("approval.") for each in events] == [
        "requested",
        "approved",
        "running",
        "done",
    ]


def test_a_council_advises_and_a_model_drafts_the_arguments(cast, tickets, deployer, settings):
    cast.post(cast.general, cast.colleague, f"{FREEZE}.")
    arguments = [
        {"name": name, "value": value} for name, value in (("query", "billing"), ("replicas", "3"), ("x", "y"))
    ]

    def part(cue):
        if cue.stage == "draft":
            return Says(json.dumps({"integration": "deploy", "arguments": arguments}))
        return cue.position(*(("for", "") if cue.agent == "historian" else ("against", "We should wait.")), FREEZE)

    with ScriptedModel(settings) as model:
        model.configure(model_provider="openai_compat")
        play(model, part)
        approval = request(cast).approval
    assert Shown.to(actor(cast.operator), approval).advice == [
        f"Advice: We should wait. {FREEZE}",
        f"Dissent from historian: Advises going ahead. {FREEZE}",
    ]
    assert (approval.arguments, tickets.calls) == ({"query": "billing", "replicas": 3}, [])


@pytest.mark.parametrize(
    ("drafted", "stored"),
    [
        ({"query": "billing 🚀"}, {"query": "billing 🚀"}),
        ({"query": "billing", "replicas": "1e999"}, {"query": ORDER}),
        ({"query": "billing", "replicas": '"\\ud800"'}, {"query": ORDER}),
        ({"query": "[email]"}, {"query": ORDER}),
    ],
)
def test_only_a_draft_that_cannot_be_used_gives_way_to_the_requests_words(cast, deployer, settings, drafted, stored):
    draft = {"integration": "deploy", "arguments": [{"name": name, "value": each} for name, each in drafted.items()]}
    with ScriptedModel(settings) as model:
        model.configure(model_provider="openai_compat")
        model.will(draft)
        assert request(cast).approval.arguments == stored


@pytest.mark.parametrize(
    ("declared", "value"),
    [
        ({"type": "string", "description": "Of the items"}, "[12]"),
        ({"anyOf": [{"type": "string"}, {"type": "null"}]}, "[12]"),
        ({"anyOf": [{"type": "array", "items": {"type": "string"}}]}, [12]),
        ({"type": "object", "properties": {"name": {"type": "string"}}}, [12]),
    ],
)
def test_a_drafted_argument_stays_text_only_where_the_tool_takes_text(declared, value):
    assert (
        typed_value(Argument(name="a", value="[12]"), ServerTool("t", "", {"properties": {"a": declared}}, False))
        == value
    )


def test_rejected_or_expired_it_never_runs(cast, tickets, deployer):
    rejected, late = request(cast).approval, request(cast, "Deploy search to production").approval
    assert decide(cast.operator, rejected, approve=False)
    with time_machine.travel(timezone.now() + timedelta(minutes=5, seconds=1)):
        assert not decide(cast.operator, late)  # before any worker has noticed
        assert not decide(cast.operator, rejected)
        assert [after_the_worker(each).status for each in (rejected, late)] == ["rejected", "expired"]
    assert tickets.calls == []


def test_the_wrong_person_cannot_approve(cast, deployer):
    approval = request(cast, person=cast.operator).approval
    for person, refusal in [
        (cast.operator, NotAllowed),
        (cast.reviewer, NotAllowed),
        (cast.guest, NotFound),
        (cast.stranger, NotFound),
    ]:
        with pytest.raises(refusal):
            decide(person, approval)
    rule_set(actor=actor(cast.operator), channel_id=cast.general.pk, group_ids=[cast.group.pk])
    with pytest.raises(NotAllowed):
        decide(cast.superuser, approval)
    assert decide(cast.colleague, approval)
    rule_set(actor=actor(cast.operator), operators=True, allows_own=True)
    assert decide(cast.operator, request(cast, person=cast.operator, channel="pricing").approval)


def test_two_clicks_at_once_decide_it_once(transactional_db, cast, tickets, deployer):
    approval, together = request(cast).approval, threading.Barrier(2)

    def click_and_work(person):
        together.wait()
        try:
            return decide(person, approval), run_due_jobs()
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        decided = [each for each, _ in pool.map(click_and_work, [cast.operator, cast.superuser])]
    assert (sorted(decided), len(tickets.made("deploy"))) == ([False, True], 1)


@pytest.mark.parametrize("change", ["asker", "approver", "groups", "destination", "outage"])
def test_access_is_checked_again_before_the_call(cast, tickets, deployer, change):
    decide(cast.operator, approval := request(cast).approval)
    edit = {"actor": actor(cast.superuser), "integration_id": deployer.pk}
    {
        "asker": lambda: Person.objects.filter(pk=cast.member.pk).update(is_active=False),
        "approver": lambda: Person.objects.filter(pk=cast.operator.pk).update(roles=[]),
        "groups": lambda: integration_save(group_ids=[cast.group.pk], **edit),
        "destination": lambda: integration_save(**tickets.over("sse") | edit),
        "outage": lambda: Approval.objects.update(decided_at=timezone.now() - timedelta(hours=2)),
    }[change]()
    assert (after_the_worker(approval).status, tickets.calls) == ("not_run", [])


def test_a_failure_is_told_from_an_unknown_outcome_and_neither_is_retried(cast, tickets):
    deployer = tickets.add(cast.superuser, "deploy")
    approvals = [request(cast, text).approval for text in ("Deploy it nowhere", "Deploy it slowly", ORDER)]
    decide(cast.operator, approvals[0])
    run_due_jobs()  # with time enough for its reply
    integration_save(actor=actor(cast.operator), integration_id=deployer.pk, timeout=4)
    for each in approvals[1:]:
        decide(cast.operator, each)
    approval_begin(approvals[2].pk)  # and its worker stops there
    assert [after_the_worker(each).status for each in approvals] == ["failed", "unknown", "unknown"]
    assert "the outcome is unknown" in summary_of(after_the_worker(approvals[1]))
    assert len(tickets.made("deploy")) == 2


def test_an_approved_write_runs_exactly_once_though_its_worker_is_killed(
    transactional_db, cast, tickets, deployer, settings
):
    quick, slow = request(cast).approval, request(cast, "Deploy search slowly").approval
    for each in (quick, slow):
        decide(cast.operator, each)
    command = [*LORE, "shell", "--no-imports", "-c", "from memory.work.jobs import run_due_jobs; run_due_jobs()"]
    environment = server_environment() | {"LORE_SECRET_KEY": settings.SECRET_KEY}
    with subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL) as worker:
        try:
            until(lambda: len(tickets.calls) == 2 or worker.poll() is not None, seconds=240)
            assert worker.poll() is None, "The worker ended by itself."
        finally:
            worker.kill()
    until(lambda: after_the_worker(slow).status == "unknown", seconds=120)  # Postgres must notice that it is gone
    assert (after_the_worker(quick).status, len(tickets.calls)) == ("done", 2)


def test_where_no_tool_can_do_it_lore_says_so_before_and_after_approval(cast, tickets, deployer):
    reply = request(cast, "Delete the production database")
    assert "no tool that can carry it out" in reply.text
    decide(cast.operator, reply.approval)
    assert "has done nothing" in summary_of(after_the_worker(reply.approval))
    assert tickets.calls == []


def test_any_tool_not_marked_read_only_waits_and_asking_twice_opens_one_approval(cast, tickets):
    tickets.add(cast.superuser, "create_issue")
    assert request(cast, "Who can create an issue?").approval is None
    first, again = (request(cast, "Please create an issue for the slow build").approval for _ in range(2))
    assert (first, first.action, tickets.calls) == (again, "create_issue: create_issue", [])


def test_a_guest_a_trial_and_a_read_key_open_no_approval(cast, deployer):
    trial = run_trial(Composition(Route.SIMPLE), actor(cast.member, Door.SLACK).speaking_in(cast.general), ORDER)
    for reply in (request(cast, person=cast.guest, channel="partners"), trial):
        assert "has done nothing" in reply.notices[-1]
    assert Rest(cast.member, "read").ok("POST /ask", {"question": ORDER})["approval"] is None
    assert not Approval.objects.exists()
    opened = Rest(cast.member).ok("POST /ask", {"question": ORDER})["approval"]["id"]
    assert [each["id"] for each in Rest(cast.operator).ok("GET /approvals?waiting=true")["items"]] == [opened]
    assert [Rest(cast.operator).ok(f"POST /approvals/{opened}/approve")["changed"] for _ in range(2)] == [True, False]


def test_a_private_request_reaches_its_approvers_with_nothing_else_that_is_private(cast, tickets):
    tickets.add(cast.superuser, "deploy", group_ids=[cast.group.pk])
    cast.post(cast.exec, cast.chief, "Billing goes to production for Heron.")
    approval = request(cast, person=cast.insider, channel=None).approval
    assert "Heron" not in str(approval.briefing)
    assert not approval_list(actor(cast.member)).exists()
    decide(cast.operator, approval)
    outputs = [Shown.to(actor(each), after_the_worker(approval)).output for each in (cast.insider, cast.operator)]
    assert outputs == ["Release 12 is live.", ""]
    with pytest.raises(NotFound):
        approval_get(actor(cast.operator), request(cast, person=cast.insider, channel="exec").approval.pk)


def test_erasure_reaches_an_approval_and_withdraws_it(cast, deployer):
    source = cast.post(cast.general, cast.colleague, "Deploy billing only with Osprey.")
    asked = cast.post(cast.general, cast.member, "Deploy Kestrel billing")
    approval = request(cast, asked.text, asked_in=asked.ref).approval
    assert "approvals_approval" in tables_holding("Osprey")
    cast.delete(source)
    cast.delete(asked)
    assert tables_holding("Osprey") + tables_holding("Kestrel") == []
    assert not decide(cast.operator, approval)


def test_the_console_counts_what_waits_and_decides_it(cast, tickets, deployer):
    approval, console = request(cast, "Deploy <b>billing</b> now").approval, browser(cast.operator)

    def waiting(client):
        return next(
            each.waiting for each in client.get("/console/").context["queues"] if each.entry.title == "Approvals"
        )

    assert (waiting(console), waiting(browser(cast.member))) == (1, 0)
    assert "Deploy &lt;b&gt;billing" in console.get("/console/approvals/").text
    assert browser(cast.reviewer).post(approval.url, {"choice": "approve"}).status_code == 403
    console.post(approval.url, {"choice": "approve"})
    run_due_jobs()
    assert ("Release 12 is live." in console.get(approval.url).text, waiting(console)) == (True, 0)
