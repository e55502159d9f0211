import asyncio
import base64
import hashlib
from datetime import timedelta
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx2
import pytest
import time_machine
from django.test import Client
from django.utils import timezone
from mcp import Client as McpClient
from mcp.client.oauth import BrowserAuth
from oauth2_provider.models import AccessToken, Application

from integrations.credentials.authentication import caller_for
from integrations.credentials.grants import grant_revoke
from integrations.credentials.keys import digest
from integrations.credentials.models import Grant
from integrations.credentials.tasks import tidy
from memory.access import Door
from memory.auth.callers import NotSignedIn
from tests.api.helpers import Rest
from tests.cast import actor
from tests.console.helpers import browser, link_for
from tests.helpers import tables_holding

SITE, CALLBACK, VERIFIER = "http://testserver", "http://localhost/callback", "v" * 50
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode().rstrip("=")


def register(**metadata):
    wanted = {"redirect_uris": [CALLBACK], "token_endpoint_auth_method": "none", "client_name": "Editor"} | metadata
    return Client().post("/oauth/register", wanted, "application/json")


class App:
    def __init__(self, **metadata):
        registered = register(**metadata).json()
        self.identity = {name: registered[name] for name in ("client_id", "client_secret") if name in registered}

    def url(self, **changes):
        asked = {"response_type": "code", "redirect_uri": CALLBACK, "scope": "read propose write", "state": "s"}
        asked |= {"client_id": self.identity["client_id"], "code_challenge": CHALLENGE, "code_challenge_method": "S256"}
        return "/oauth/authorize?" + urlencode({name: x for name, x in (asked | changes).items() if x})

    def consent(self, person, ticked=("read",), **changes):
        response = browser(person).post(self.url(**changes), {"allow": 1, "granted": ticked})
        return dict(parse_qsl(urlsplit(response.get("Location", "")).query))

    def token(self, **form):
        return (
            Client().post("/oauth/token", urlencode(self.identity | form), "application/x-www-form-urlencoded").json()
        )

    def connect(self, person, ticked=("read",), redirect_uri=CALLBACK, **changes):
        code = self.consent(person, ticked, redirect_uri=redirect_uri, **changes)["code"]
        return self.token(grant_type="authorization_code", code=code, code_verifier=VERIFIER, redirect_uri=redirect_uri)

    def refresh(self, tokens, **more):
        return self.token(grant_type="refresh_token", refresh_token=tokens["refresh_token"], **more)


def may(tokens):
    try:
        return caller_for(tokens["access_token"], Door.MCP, f"{SITE}/mcp").capabilities
    except NotSignedIn:
        return None


@pytest.mark.parametrize(("mode", "host"), [("auto", "127.0.0.1"), ("legacy", "localhost")])
def test_the_official_client_signs_in_and_gets_fewer_scopes_than_it_asked_for(site, cast, mode, host):
    site, link = site.replace("127.0.0.1", host), urlsplit(link_for(cast.member)).path

    def person_at_the_browser(url):
        with httpx2.Client(follow_redirects=True, timeout=60) as tab:

            def submit(page, **form):
                return tab.post(page.url, data=form | {"csrfmiddlewaretoken": tab.cookies["lore_csrf"]})

            assert "/lore console" in tab.get(url).text
            consent = submit(tab.get(site + link))
            assert consent.url.params["scope"].split() == ["read", "propose", "write"]
            submit(consent, allow="1", granted=["read", "propose"])

    async def session():
        async with asyncio.TaskGroup() as tasks:

            async def open_url(url):
                tasks.create_task(asyncio.to_thread(person_at_the_browser, url))

            async with McpClient(f"{site}/mcp", auth=BrowserAuth("Editor", open_url=open_url), mode=mode) as client:
                return await client.call_tool("lore_whoami"), await client.call_tool(
                    "org_memory_remember", {"text": "x"}
                )

    whoami, remembered = asyncio.run(session())
    assert whoami.structured_content["capabilities"] == ["read", "propose"]
    assert "needs the write scope" in remembered.content[0].text


@pytest.mark.parametrize("path", ["/mcp", "/mcp/"])
def test_no_token_gets_a_401_that_names_the_metadata(site, path):
    response = httpx2.post(site + path, json={}, timeout=60)
    metadata = f"{site}/.well-known/oauth-protected-resource/mcp"
    assert (response.status_code, f'resource_metadata="{metadata}"' in response.headers["WWW-Authenticate"]) == (
        401,
        True,
    )
    assert httpx2.get(metadata).json()["resource"] == f"{site}/mcp"


def test_a_loopback_callback_may_change_its_port_and_nothing_else(cast):
    app = App()
    assert may(app.connect(cast.member, redirect_uri="http://localhost:53111/callback")) == ["read"]
    for other in ("http://localhost:53111/other", "http://lore.example/callback"):
        for answer in ("allow", "deny"):
            assert (
                browser(cast.member).post(app.url(redirect_uri=other), {answer: 1, "granted": "read"}).status_code
                == 400
            )


def test_an_editors_own_scheme_works_beside_a_loopback_callback(cast):
    callbacks = ["cursor://anysphere.cursor-mcp/oauth/callback", "com.example.app:/callback", CALLBACK]
    app = App(redirect_uris=callbacks)
    assert [may(app.connect(cast.member, redirect_uri=each)) for each in callbacks] == [["read"]] * 3


@pytest.mark.parametrize(
    "uri",
    [
        "javascript:alert(1)",
        "JavaScript://x/%0Aalert(1)",
        "data:/x",
        "http://lore.example/",
        "https://a/#b",
        "https://a/ b:/c",
    ],
)
def test_an_unsafe_callback_is_refused(db, uri):
    assert register(redirect_uris=[CALLBACK, uri]).json()["error"] == "invalid_redirect_uri"


def test_there_is_no_token_without_a_person(cast):
    assert register(grant_types=["client_credentials"]).status_code == 400
    app = App(grant_types=["authorization_code", "client_credentials"], token_endpoint_auth_method="client_secret_post")
    assert app.token(grant_type="client_credentials")["error"] == "unsupported_grant_type"
    assert may(app.connect(cast.member)) == ["read"]
    expires, client = timezone.now() + timedelta(hours=1), Application.objects.get()
    AccessToken.objects.create(
        token="nobody", scope="read", expires=expires, application=client, resource=[f"{SITE}/mcp"]
    )
    assert AccessToken.objects.filter(token_checksum=digest("nobody")).exists()
    assert may({"access_token": "nobody"}) is None


def test_a_malformed_request_is_a_400(cast):
    app = App()
    assert Client().get(app.url(client_id="\x00")).status_code == 400
    assert Client().get(app.url() + "&x=%zz").status_code == 400
    assert (
        browser(cast.member).post(app.url(code_challenge="x" * 500), {"allow": 1, "granted": "read"}).status_code == 400
    )
    assert "error" in app.token(grant_type="authorization_code", code="\x00", code_verifier=VERIFIER)


def test_pkce_is_required(cast):
    app = App()
    assert "code" not in app.consent(cast.member, code_challenge=None)
    assert "code" not in app.consent(cast.member, code_challenge_method="plain")
    code = app.consent(cast.member)["code"]
    assert "error" in app.token(
        grant_type="authorization_code", code=code, code_verifier="w" * 50, redirect_uri=CALLBACK
    )


def test_a_token_gets_what_is_asked_and_ticked_and_allowed(cast):
    app, everything = App(), ["read", "propose", "write"]
    assert app.connect(cast.member, everything)["scope"] == "read propose write"
    assert app.connect(cast.guest, everything)["scope"] == "read propose"
    narrow = app.connect(cast.colleague, everything, scope="read")
    assert narrow["scope"] == "read"
    assert "error" in app.refresh(narrow, scope="read write")
    assert app.consent(cast.insider, ticked=()) == {}
    assert "error=access_denied" in browser(cast.insider).post(app.url(), {"deny": 1, "granted": "read"})["Location"]
    assert not Grant.objects.filter(person=cast.insider).exists()


def test_consent_needs_the_csrf_token(cast):
    forged = Client(enforce_csrf_checks=True)
    forged.cookies = browser(cast.member).cookies
    assert forged.post(App().url(), {"allow": 1, "granted": "read"}).status_code == 403


def test_a_token_works_only_at_its_audience(cast):
    app = App()
    for_mcp, for_rest = app.connect(cast.member), app.connect(cast.member, resource=f"{SITE}/api/v1")
    assert (may(for_mcp), may(for_rest)) == (["read"], None)
    assert [Rest(token=each["access_token"])("GET /whoami").status_code for each in (for_mcp, for_rest)] == [401, 200]
    assert app.consent(cast.member, resource="https://lore.example/mcp")["error"] == "invalid_target"


def test_refresh_tokens_rotate_and_reuse_ends_the_family(cast):
    app = App()
    first = app.connect(cast.member)
    second = app.refresh(first)
    assert (may(first), may(second)) == (None, ["read"])
    assert tables_holding(second["access_token"]) == tables_holding(second["refresh_token"]) == []
    assert "error" in app.refresh(first)
    assert may(second) is None


def test_sessions_that_share_a_token_need_no_refresh_for_weeks_and_it_can_still_be_revoked(cast):
    app = App()
    shared = app.connect(cast.member)
    with time_machine.travel(timezone.now() + timedelta(weeks=4)):
        assert may(shared) == ["read"]
        form = urlencode(app.identity | {"token": shared["refresh_token"]})
        Client().post("/oauth/revoke", form, "application/x-www-form-urlencoded")
        assert may(shared) is None


def test_revoking_or_deactivating_counts_at_once(cast):
    app = App()
    mine, theirs = app.connect(cast.member), app.connect(cast.colleague)
    grant_revoke(actor=actor(cast.member), grant_id=Grant.objects.get(person=cast.member).pk)
    assert may(app.connect(cast.member)) == may(theirs) == ["read"]
    assert (may(mine), "error" in app.refresh(mine)) == (None, True)
    cast.workspace.people.update(is_active=False)
    assert may(theirs) is None


def test_registration_is_limited_and_unused_clients_are_tidied(cast, monkeypatch):
    monkeypatch.setattr("integrations.credentials.oauth.registration.MAX_PER_HOUR", 2)
    tokens, _ = App().connect(cast.member), App()
    assert register().status_code == 429
    Application.objects.update(created=timezone.now() - timedelta(days=8))
    tidy()
    assert (Application.objects.count(), may(tokens)) == (1, ["read"])
