import psutil
import pytest

from memory.access import Door
from memory.errors import InvalidInput, NotAllowed, NotFound
from memory.models.scoped import Scope
from research.glossary.client import glossary, look_up_terms, server_environment
from research.glossary.definitions import definitions_in
from research.glossary.entries import term_define, term_erase, term_remove
from research.glossary.lookup import define
from research.models import Run
from research.respond import respond
from tests.cast import Cast, actor
from tests.helpers import tables_holding


@pytest.mark.parametrize(
    ("text", "pair"),
    [
        ("FYI, QBR stands for quarterly business review.", ("QBR", "quarterly business review")),
        ("We track our cost of goods sold (COGS) monthly", ("COGS", "cost of goods sold")),
        ("The SLA (service level agreement) is signed", ("SLA", "service level agreement")),
        ("*NRR* = net revenue retention", ("NRR", "net revenue retention")),
        ("We're renaming the app Kestrel to Sky Desk today", ("Kestrel", "Sky Desk")),
        ("Let's change its name from 'billing_v2' to Ledger.", ("billing_v2", "Ledger")),
        ("Atlas, formerly known as Mapper, ships soon", ("Atlas", "Mapper")),
        ("Heron is our codename for the mobile rewrite.", ("Heron", "mobile rewrite")),
    ],
)
def test_a_definition_is_found(text, pair):
    assert list(definitions_in(text)) == [pair]


@pytest.mark.parametrize(
    "text", ["This means we are late.", "Ask Bo (CEO) first", "Move it from Monday to Friday", "API: down again today"]
)
def test_ordinary_talk_defines_nothing(text):
    assert list(definitions_in(text)) == []


def meanings(definitions):
    return [each.meaning for each in definitions]


def test_the_server_answers_over_mcp_as_the_reader_and_is_restarted_when_it_dies(transactional_db, monkeypatch):
    cast = Cast()
    cast.post(cast.general, cast.member, "QBR stands for quarterly business review.")
    cast.post(cast.exec, cast.chief, "RIF stands for reduction in force.")
    glossary.close()  # an earlier test may have left it warm
    question, before = "Is the RIF on the QBR agenda?", set(psutil.Process().children())
    try:
        found, way = look_up_terms(actor(cast.insider), question, None)
        assert (way, sorted(meanings(found))) == ("over MCP", ["quarterly business review", "reduction in force"])
        (server,) = set(psutil.Process().children()) - before
        for reader in (actor(cast.member), actor(cast.insider, Door.SLACK).speaking_in(cast.general)):
            found, way = look_up_terms(reader, question, None)
            assert (way, meanings(found)) == ("over MCP", ["quarterly business review"])
        assert set(psutil.Process().children()) - before == {server}
        server.kill()
        found, way = look_up_terms(actor(cast.member), question, None)
        assert (way, meanings(found)) == ("directly", ["quarterly business review"])
        assert look_up_terms(actor(cast.member), question, None)[1] == "over MCP"
        monkeypatch.setattr("research.glossary.client.KEPT_WARM_SECONDS", 0)
        glossary.keep_warm()
        glossary.idle_timer.join()
        assert set(psutil.Process().children()) == before
    finally:
        glossary.close()


def test_a_written_term_lets_research_answer_a_question_that_uses_it(cast):
    cast.say(cast.general, cast.member, "The launch date is 9 May.")
    entry = term_define(actor=actor(cast.member), term="ZQX", meaning="the launch date")
    reply = respond(actor=actor(cast.colleague), question="When is ZQX?", deep=True)
    assert "9 May" in reply.headline
    term_remove(actor=actor(cast.member), entry_id=entry.pk)
    assert not define(actor(cast.member), "When is ZQX?")
    assert Run.objects.visible_to(actor(cast.colleague)).get().pk == reply.run_id
    assert term_erase(actor=actor(cast.member), entry_id=entry.pk) == 1
    assert tables_holding("ZQX") == []


def test_an_entry_has_its_scopes_audience_and_only_its_author_or_a_reviewer_changes_it(cast):
    hidden = term_define(actor=actor(cast.chief), term="RIF", meaning="layoffs", scope=Scope(channel=cast.exec))
    assert meanings(define(actor(cast.insider), "the rif")) == ["layoffs"]
    assert not any(define(actor(person), "the RIF") for person in cast.outside_exec)
    with pytest.raises(NotFound):
        term_remove(actor=actor(cast.reviewer), entry_id=hidden.pk)
    term_define(actor=actor(cast.member), term="QBR", meaning="a review")
    with pytest.raises(NotAllowed):
        term_define(actor=actor(cast.colleague), term="qbr", meaning="a party")
    term_define(actor=actor(cast.reviewer), term="qbr", meaning="quarterly review")
    assert meanings(define(actor(cast.member), "QBR")) == ["quarterly review"]
    with pytest.raises(InvalidInput, match="from 1 to 80"):
        term_define(actor=actor(cast.member), term=" \x00", meaning="nothing")


def test_the_server_is_not_given_the_secret_key(settings):
    assert settings.SECRET_KEY not in server_environment().values()
