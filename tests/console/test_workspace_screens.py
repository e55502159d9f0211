from datetime import timedelta

from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone
from django_celery_beat.models import PeriodicTask

from integrations.llm.limits import cooldown_seconds
from integrations.llm.models import Endpoint
from lore_project.console.uploads import upload_path
from lore_project.demo.sample import write_export
from lore_project.serving.schedules import create_missing_schedules
from memory.facts.remember import fact_correct, fact_dispute
from memory.models import Fact, Group, Job, Workspace
from memory.work.jobs import run_due_jobs
from research.agents.services import agent_list
from tests.cast import actor
from tests.console.helpers import browser, screens, stated
from tests.scripted import Fails, ScriptedModel, capable

SCRIPT = "<script>alert(1)</script>"
ROLE_SCREENS = {"Audit": "auditor", "Failed work": "operator", "Sources": "operator", "Settings": "operator"}


def test_each_role_opens_its_own_screens_and_no_other(cast):
    every = screens(browser(cast.stranger))
    for person in (cast.guest, cast.reviewer, cast.auditor, cast.operator):
        client = browser(person)
        own = screens(client)
        assert {"Overview", "Ask", "Search", "Facts", "Conflicts", "Channels", "People"} <= own.keys()
        for title, role in ROLE_SCREENS.items():
            assert (title in own) == (role in person.roles)
        for title in every.keys() - own.keys():
            assert client.get(every[title]).status_code == client.post(every[title]).status_code == 403, title


def test_no_screen_shows_a_superuser_anything_private_or_runs_peoples_text(cast, client):
    secret = stated(cast.exec, cast.insider, "The codename is Heron.")
    fact_dispute(actor=actor(cast.chief), fact_id=secret.pk, value="The codename is Egret.")
    cast.post(cast.exec, cast.insider, "Heron script")
    author = cast.person(SCRIPT)
    cast.post(cast.channel(SCRIPT, [author]), author, SCRIPT)
    fact_dispute(
        actor=actor(cast.member), fact_id=stated(cast.general, author, SCRIPT, subject=SCRIPT).pk, value=SCRIPT
    )
    everything = browser(cast.person("Eve All", roles=["superuser", "auditor", "reviewer"]))
    urls = [*screens(everything).values(), "/console/search/?q=script", "/console/memory/fact/add/"]
    for url in [*urls, f"/console/memory/person/{cast.insider.pk}/change/"]:
        page = everything.get(url)
        assert page.status_code == 200, url
        assert not [word for word in ("Heron", "Egret", "#exec", SCRIPT) if word in page.text], url
        assert "script-src 'self' 'unsafe-eval';" in page["Content-Security-Policy"]
        assert client.get(url).url.startswith("/console/login/")


def test_ask_gives_each_reader_their_own_answer(cast):
    public = cast.say(cast.pricing, cast.member, "The Pro plan is $29 a month.")
    private = cast.say(cast.exec, cast.insider, "The Pro plan is now $49 a month.", at="2026-03-24 10:00")
    asked = {"question": "How much is the Pro plan?"}
    outside, inside = browser(cast.superuser), browser(cast.chief)
    page = outside.post("/console/ask/", asked, follow=True).text
    assert (public.permalink in page, "$49" in page) == (True, False)
    assert (
        inside.post("/console/ask/", asked, follow=True).context["answer"]["citations"][0]["permalink"]
        == private.permalink
    )
    assert outside.get(inside.post("/console/ask/", asked).url).status_code == 404
    assert "$49" not in inside.post("/console/ask/", asked | {"as_of": "2026-03-10"}, follow=True).text
    assert "The question is empty" in inside.post("/console/ask/", {"question": " "}).text
    assert "superseded" in inside.get("/console/search/", {"q": "Pro plan"}).text
    assert "superseded" not in outside.get("/console/search/", {"q": "Pro plan"}).text
    assert "needs a date" in outside.get("/console/search/", {"q": "plan before:soon"}).text


def test_an_operator_configures_only_the_channels_that_they_see(cast):
    def save(person, channel):
        status = browser(person).post(f"/console/memory/channel/{channel.pk}/change/", {"slack_only": "on"}).status_code
        channel.refresh_from_db()
        return status, channel.slack_only

    assert save(cast.member, cast.general) == (403, False)
    assert save(cast.operator, cast.exec) == save(cast.operator, cast.lobby) == (404, False)
    assert save(cast.operator, cast.general) == (302, True)
    assert browser(cast.operator).get("/console/memory/channel/").context["cl"].full_result_count == 3


def test_only_a_superuser_makes_a_superuser(cast):
    def grant(person, role):
        browser(person).post(f"/console/memory/person/{cast.member.pk}/change/", {"roles": [role], "name": "X"})
        cast.member.refresh_from_db()
        return cast.member.roles

    assert grant(cast.member, "reviewer") == []
    assert grant(cast.operator, "reviewer") == grant(cast.operator, "superuser") == ["reviewer"]
    assert grant(cast.superuser, "superuser") == ["superuser"]
    assert cast.member.name == "Mina Park"


def test_a_guest_finds_only_the_people_in_their_channels(cast):
    client = browser(cast.guest)
    assert {each.handle for each in client.get("/console/memory/person/").context["cl"].result_list} == {
        "mina",
        "ines",
        "gail",
    }
    found = client.get("/console/autocomplete/?app_label=memory&model_name=group&field_name=members").json()
    assert {each["text"] for each in found["results"]} == {"Mina Park", "Ines Duarte", "Gail Moss"}
    assert client.get("/console/memory/person/", {"channels__name": "exec"}).status_code == 400


def test_groups_hold_only_this_workspaces_people(cast):
    client = browser(cast.operator)
    assert (
        client.post("/console/memory/group/add/", {"name": "legal", "members": [cast.stranger.pk]}).status_code == 400
    )
    client.post("/console/memory/group/add/", {"name": "legal", "members": [cast.member.pk]})
    assert list(Group.objects.get(name="legal").members.all()) == [cast.member]
    assert "a name of its own" in client.post("/console/memory/group/add/", {"name": "Legal"}, follow=True).text


def test_an_operator_retries_their_own_workspaces_parked_jobs(cast):
    own, foreign = (
        Job.objects.create(workspace=each, kind="memory.decay", key="CEXEC", status="parked", error=f"{each} broke")
        for each in (cast.workspace, cast.elsewhere)
    )
    client = browser(cast.operator)
    page = client.get("/console/jobs/").text
    assert ("Acme broke" in page, "Globex" in page, "CEXEC" in page) == (True, False, False)
    assert client.post("/console/jobs/", {"job": foreign.pk}).status_code == 404
    client.post("/console/jobs/", {"job": "all"})
    assert list(Job.objects.filter(status="pending")) == [own]


def test_a_changed_schedule_outlives_a_restart(cast):
    create_missing_schedules()
    change = {"name": "memory.start_upkeep", "every": 1, "unit": "hours"}
    assert browser(cast.operator).post("/console/settings/", change).status_code == 403  # Globex shares it
    browser(cast.superuser).post("/console/settings/", change)
    PeriodicTask.objects.get(name="memory.run_jobs").delete()
    create_missing_schedules()
    upkeep = PeriodicTask.objects.get(name="memory.start_upkeep")
    assert (upkeep.enabled, upkeep.schedule.run_every) == (False, timedelta(hours=1))
    assert PeriodicTask.objects.get(name="memory.run_jobs").enabled


def upload(person, content):
    client = browser(person)
    response = client.post("/console/sources/", {"export": SimpleUploadedFile("export.zip", content)})
    run_due_jobs()
    return client.get("/console/sources/") if response.status_code == 302 else response


def test_a_superuser_uploads_an_export_into_their_own_workspace(cast, tmp_path):
    write_export(tmp_path / "export.zip", timezone.localdate())
    export = (tmp_path / "export.zip").read_bytes()
    assert upload(cast.operator, export).status_code == 403
    assert "another Slack workspace" in upload(cast.superuser, export).text
    assert "The file is " in upload(cast.superuser, b"no zip").text
    owner = cast.person("Maya", Workspace.objects.create(slug="new", name="New"), roles=["superuser"])
    assert "Channels  6 (1 private)" in upload(owner, export).text
    assert not any(upload_path("any").parent.iterdir())


def test_documents_are_uploaded_for_their_audience_and_a_bad_one_is_named(cast):
    files = [SimpleUploadedFile("memo.md", b"Heron ships in May."), SimpleUploadedFile("broken.pdf", b"no PDF")]
    page = browser(cast.insider).post("/console/documents/", {"files": files, "channel": "CEXEC"}, follow=True)
    assert [(each.level_tag, "broken.pdf" in str(each)) for each in page.context["messages"]] == [
        ("success", False),
        ("error", True),
    ]
    assert "memo.md" in browser(cast.chief).get("/console/documents/").text
    outsider, again = browser(cast.superuser), SimpleUploadedFile("memo.md", b"Heron ships in May.")
    assert "memo.md" not in outsider.get("/console/documents/").text
    assert outsider.post("/console/documents/", {"files": again, "channel": "CEXEC"}).status_code == 404


def test_the_overview_tells_only_an_operator_what_is_down(cast):
    vitals = browser(cast.operator).get("/console/").context["vitals"]
    tones = {screen.entry.title: vital.tone for screen, vital in vitals}
    assert (tones["Health"], tones["Slack"], tones["Models"], tones["Agents"]) == ("bad", *["unused"] * 3)
    assert "Stopped" not in browser(cast.reviewer).get("/console/").text


def test_an_endpoint_is_tested_before_it_is_saved(cast, settings):
    with ScriptedModel(settings) as model:
        model.will(capable)
        client = browser(cast.superuser)
        form = {"name": "local", "provider": "openai_compat", "base_url": model.url, "model": "tiny", "key": "sesame"}
        form |= {"input_price": 0, "output_price": 0, "is_default": "on"}
        page = client.post("/console/models/0/", form | {"test": "1"})
        assert "tiny answered in" in page.text
        assert "sesame" not in page.text
        assert not Endpoint.objects.exists()

        client.post("/console/models/0/", form)
        stored = Endpoint.objects.get()
        url, kept_key = f"/console/models/{stored.pk}/", form | {"key": "", "test": "1"}
        assert "enter the API key again" in client.post(url, kept_key | {"base_url": f"{model.url}/other"}).text
        model.will(Fails(401))
        assert "refused the API key" in client.post(url, kept_key).text
        assert not cooldown_seconds(stored)

        ready = f"{len(agent_list(actor(cast.superuser)))} ready"
        assert ready in client.get("/console/").text


def test_a_page_below_a_screen_links_back_to_it(cast):
    client = browser(cast.operator)
    assert '<a href="/console/agents/">Agents</a>' in client.get("/console/agents/0/").text
    assert '<a href="/console/agents/">Agents</a>' not in client.get("/console/agents/").text


def test_an_answer_opens_its_own_fact_and_says_when_that_has_changed(cast):
    cast.say(cast.pricing, cast.member, "The Pro plan is $29 a month.")
    raised = cast.say(cast.pricing, cast.member, "The Pro plan is now $49 a month.", at="2026-03-24 10:00").facts.get()
    client = browser(cast.member)
    url = client.post("/console/ask/", {"question": "How much is the Pro plan?"}).url
    page = client.get(url)
    assert (page.context["fact"].fact, "Confirm or correct" in page.text) == (raised, True)
    fact_correct(actor=actor(cast.member), fact_id=raised.pk, value="$59 a month", reason="A slip")
    Fact.objects.filter(amends=raised).update(learned_at=timezone.now())  # the test's transaction began earlier
    assert "This has changed since it was asked" in client.get(url).text
