from datetime import timedelta
from io import StringIO

import pytest
import time_machine
from django.core.management import call_command
from django.db import connection
from django.test import Client
from django.utils import timezone

from memory.auth.signin import SETUP_MINUTES, sign_in_link
from memory.errors import NotAllowed
from memory.ingest.directory import workspace_create
from memory.models import Person, SignInLink
from tests.cast import actor
from tests.console.helpers import browser, link_for
from tests.helpers import tables_holding


def test_a_link_survives_previews_and_works_once(cast, client):
    link = link_for(cast.member)
    assert "Continue as Mina Park" in Client().get(link).text
    assert Client().head(link).status_code == 200
    assert tables_holding(link.split("/")[-2]) == []
    assert "Mina Park" in client.post(link, follow=True).text
    assert Client().post(link).status_code == 404


def test_an_old_link_is_refused(cast, client):
    link = link_for(cast.member)
    SignInLink.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert "has expired" in client.post(link).text
    assert client.get("/console/").status_code == 302


def test_signing_in_takes_the_form_token(cast):
    assert Client(enforce_csrf_checks=True).post(link_for(cast.member)).status_code == 403


@pytest.mark.parametrize(
    ("wanted", "opened"),
    [("/console/ask/?q=a", "/console/ask/?q=a"), ("//other.invalid/", "/console/"), ("x", "/console/")],
)
def test_next_stays_on_this_site(cast, client, wanted, opened):
    assert client.post(link_for(cast.member, wanted)).url == opened


def test_the_page_that_asked_for_a_sign_in_opens_after_it(cast, client):
    assert "/lore console" in client.get("/console/?from=slack", follow=True).text
    assert client.post(link_for(cast.member)).url == "/console/?from=slack"


def test_nobody_gets_another_persons_link(cast):
    with pytest.raises(NotAllowed):
        sign_in_link(actor=actor(cast.superuser), person=cast.insider)


def test_deactivation_ends_a_session(cast):
    client = browser(cast.member)
    Person.objects.filter(pk=cast.member.pk).update(is_active=False)
    assert client.get("/console/").status_code == 302


def test_signing_out_takes_a_post(cast):
    client = browser(cast.member)
    assert client.get("/console/logout/").status_code == 405
    client.post("/console/logout/")
    assert client.get("/console/").status_code == 302


def test_a_browser_switches_only_among_workspaces_that_it_signed_in_to(cast):
    client = browser(cast.member)
    assert "Switch to" not in client.get("/console/").text
    assert client.post("/console/switch/", {"workspace": "globex"}).status_code == 404
    assert "Switch to Acme" in client.post(link_for(cast.stranger), follow=True).text
    assert "Mina Park" in client.post("/console/switch/", {"workspace": "acme"}, follow=True).text


def test_the_command_grants_a_role_and_prints_a_link(cast, client):
    call_command("login", "--as", "mina", "--role", "auditor", "--workspace", "acme", stdout=(out := StringIO()))
    assert "auditor" in client.post(out.getvalue().strip(), follow=True).text


@pytest.mark.parametrize("path", ["auth/user/", "auditlog/logentry/", "password_change/", "r/1/1/"])
def test_stock_admin_pages_are_not_served(cast, path):
    assert browser(cast.superuser).get(f"/console/{path}").status_code == 404


def test_a_setup_link_works_once_in_time_and_only_on_an_empty_installation(db, client):
    def link():
        call_command("login", stdout=(out := StringIO()))
        return out.getvalue().strip()

    assert "set-up link" in client.get("/console/", follow=True).text
    used, late, spare = link(), link(), link()
    assert client.get("/console/setup/").status_code == 404
    assert (client.get(used).status_code, client.post(used).url) == (200, "/console/setup/")
    assert Client().post(used).status_code == Client().post(spare.replace("setup/link", "login")).status_code == 404
    with time_machine.travel(timezone.now() + timedelta(minutes=SETUP_MINUTES)):
        assert Client().post(late).status_code == 404
    owner = workspace_create(name="Acme").people.create(slack_id="UOLGA", handle="olga", name="Olga")
    assert Client().post(spare).status_code == 404
    assert client.get("/console/setup/person/").status_code == 200
    Person.objects.filter(pk=owner.pk).update(roles=["superuser"])
    assert client.post("/console/setup/person/", {"person": "UOLGA"}).status_code == 404


def test_healthz_tells_a_missing_broker_from_a_missing_database(db, client):
    assert client.get("/healthz").json() == {"status": "degraded", "database": True, "broker": False}


@pytest.mark.parametrize("limit", ["temp_file_limit = 0", "transaction_read_only = on"])
def test_healthz_is_down_when_the_database_cannot_write(db, client, limit):
    with connection.cursor() as cursor:
        cursor.execute(f"SET LOCAL {limit}")
    assert client.get("/healthz").status_code == 503
