"""Erasing a message on request, at each door."""

import io

import pytest
from django.core.management import call_command

from memory.access import Actor
from memory.audit import audit_entries
from memory.errors import InvalidInput, NotAllowed, NotFound
from memory.facts.lifecycle import fact_erase
from memory.ingest.messages import IncomingMessage, messages_store
from memory.ingest.missing import messages_hide
from memory.privacy.messages import message_erase
from tests.api.helpers import Rest
from tests.cast import actor
from tests.console.helpers import browser, stated
from tests.helpers import tables_holding


@pytest.fixture
def slip(cast):
    return cast.post(cast.general, cast.member, "oops, wrong window: Heron")


def test_the_command_takes_a_link_is_audited_and_no_import_undoes_it(cast, slip):
    for reference in (slip.permalink + "?thread_ts=1.1&cid=C1", slip.ref):
        call_command("erase", reference, "--workspace", "acme", stdout=(output := io.StringIO()))
        assert f"Erased {slip.ref}" in output.getvalue()
    messages_store(channel=cast.general, messages=[IncomingMessage(slip.ts, slip.text)])
    assert tables_holding("Heron") == []
    assert audit_entries(actor(cast.auditor)).get(changes_text="message.erased").additional_data["door"] == "cli"
    with pytest.raises(InvalidInput, match="CHANNEL_ID/ts"):
        call_command("erase", "the one about Heron", "--workspace", "acme")
    with pytest.raises(NotFound):
        call_command("erase", slip.ref, "--workspace", "globex")


@pytest.mark.parametrize("who", ["member", "reviewer"])
def test_over_rest_it_takes_the_author_or_a_reviewer(cast, slip, who):
    route = f"DELETE /messages/{slip.ref}"
    assert [Rest(each)(route).status_code for each in (cast.colleague, cast.superuser, cast.stranger)] == [
        403,
        403,
        404,
    ]
    assert Rest(getattr(cast, who))(route).json() == {"message": slip.ref}
    assert tables_holding("Heron") == []


def test_a_private_channel_gives_no_right_to_erase_others_and_a_role_opens_none(cast):
    message = cast.post(cast.exec, cast.insider, "Heron")
    for person, refusal in ((cast.chief, NotAllowed), (cast.reviewer, NotFound)):
        with pytest.raises(refusal):
            message_erase(actor=actor(person), reference=message.ref)


def test_a_hidden_message_can_be_erased_and_looks_absent_to_others(cast, slip):
    messages_hide(actor=Actor.system(cast.workspace), channel=cast.general, ids=[slip.pk])
    with pytest.raises(NotFound):
        message_erase(actor=actor(cast.colleague), reference=slip.ref)
    message_erase(actor=actor(cast.member), reference=slip.ref)
    assert tables_holding("Heron") == []


def test_a_search_result_offers_it_to_whoever_may(cast, slip):
    url, button = "/console/search/?q=window", f'name="erase" value="{slip.ref}"'
    author, other = browser(cast.member), browser(cast.colleague)
    assert (button in author.get(url).text, button in other.get(url).text) == (True, False)
    assert other.post(url, {"erase": slip.ref}).status_code == 403
    assert "Erased for good" in author.post(url, {"erase": slip.ref}, follow=True).text
    assert tables_holding("Heron") == []


def test_being_named_as_an_owner_gives_no_right_to_erase_the_message(cast):
    message = cast.post(cast.general, cast.member, "Bo owns the Norvik account. The refund window is 14 days.")
    owned = stated(cast.general, cast.member, "Bo owns the Norvik account.", message=message, owner=cast.colleague)
    with pytest.raises(NotAllowed):
        fact_erase(actor=actor(cast.colleague), fact_id=owned.pk)
    assert "memory_message" in tables_holding("14 days")
    fact_erase(actor=actor(cast.reviewer), fact_id=owned.pk)
    assert tables_holding("14 days") == []
