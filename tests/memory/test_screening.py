import random
from unittest.mock import patch

import pytest

from memory.facts.remember import fact_remember
from memory.ingest.messages import IncomingMessage, messages_store
from memory.ingest.rescreen import KIND, screen_if_due
from memory.models import Fact
from memory.models.scoped import Scope
from memory.screening.redact import screen
from memory.work.jobs import job_add
from memory.work.progress import no_progress
from research.models import Run
from tests.cast import actor
from tests.helpers import tables_holding
from tests.memory.screening.samples import lines_of, try_out


@pytest.mark.parametrize("template", lines_of("secrets.txt"))
def test_a_credential_is_redacted_and_the_rest_is_kept(template):
    _, screened, is_gone = try_out(f"Before.\n{template}\nAnd after.", random.Random(template))
    assert is_gone, screened
    assert screened.startswith("Before.\n")
    assert screened.endswith("\nAnd after.")
    assert screen(screened) == screened


@pytest.mark.parametrize("name", ["secrets.txt", "secrets-second.txt", "secrets-third.txt"])
def test_nineteen_in_twenty_secrets_are_caught(name):
    chance = random.Random(1)
    caught = [try_out(template, chance)[2] for template in lines_of(name) * 5]
    assert sum(caught) >= 0.95 * len(caught)


@pytest.mark.parametrize("text", lines_of("ordinary.txt") + lines_of("ordinary-third.txt"))
def test_ordinary_talk_is_left_alone(text):
    assert screen(text) == text


def test_what_was_stored_under_older_rules_is_screened(cast):
    with patch("memory.screening.redact.credentials_in", lambda text: []):
        message = cast.post(cast.general, cast.member, "The staging password is now Heron2026. Ask Bo.")
        cast.edit(message, "The staging password is now Egret2027. Ask Bo.")
        told = fact_remember(actor=actor(cast.member), text="The wifi pw is Ibis4life", scope=Scope()).fact
    run = Run.objects.create(workspace=cast.workspace, question="staging?", answer={"headline": "Egret2027"})
    run.messages.add(message)
    Run.objects.create(workspace=cast.workspace, question="is the password: Stork1999 right?")
    job_add(workspace=cast.workspace, kind=KIND, wake=False)

    screen_if_due(no_progress)
    assert [table for word in ("Heron", "Egret", "Ibis", "Stork") for table in tables_holding(word)] == []
    message.refresh_from_db()
    assert message.text == "The staging password is now [redacted]. Ask Bo."
    assert (Fact.objects.in_force().get(pk=told.pk).text, Run.objects.count()) == ("The wifi pw is [redacted]", 2)


def test_a_message_that_comes_again_gets_back_what_older_rules_took(cast):
    message = cast.post(cast.general, cast.member, "design token is [redacted]")
    messages_store(channel=cast.general, messages=[IncomingMessage(message.ts, "design token is blue-500")])
    assert cast.general.messages.get().text == "design token is blue-500"


def test_unstorable_characters_and_terminal_controls_go():
    assert screen("a\x00b\ud83dc\x1b[31m\r\nd 😀") == "abc[31m\nd 😀"
