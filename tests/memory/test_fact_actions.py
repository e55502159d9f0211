from datetime import timedelta

import pytest
from django.db import DatabaseError, connection, transaction
from django.utils import timezone

from memory.audit import audit_entries
from memory.errors import InvalidInput, NotAllowed, NotFound
from memory.facts.lifecycle import commitment_done, fact_confirm, fact_erase, fact_forget, fact_restore
from memory.facts.remember import fact_correct, fact_dispute, fact_remember, message_remember
from memory.facts.rulings import conflict_settle, link_undo
from memory.facts.selectors import commitment_list, conflict_list, fact_get, fact_list
from memory.models import Fact, Message
from memory.models.scoped import Scope
from memory.search.results import search
from research.answering.ask import ask
from tests.cast import actor
from tests.helpers import tables_holding

QUESTION = "How much does the Pro plan cost?"


@pytest.fixture
def price(cast):
    return cast.say(cast.pricing, cast.member, "The Pro plan is $29 a month.").facts.get()


@pytest.fixture
def raised(cast, price):
    return cast.say(cast.general, cast.colleague, "Pro plan goes up to $49 a month.", "2026-03-24 10:00").facts.get()


@pytest.fixture
def rival(cast, price):
    return cast.say(cast.general, cast.colleague, "The Pro plan costs $35 a month.", "2026-03-03 10:00").facts.get()


def answer(person):
    return ask(actor=actor(person), question=QUESTION)


def status(person, fact):
    return fact_get(actor=actor(person), fact_id=fact.pk).step.status


def test_a_remembered_fact_answers_and_is_searchable_at_once(cast):
    view = fact_remember(actor=actor(cast.member), text="The Pro plan costs $29 a month")
    assert answer(cast.colleague).citations[0]["fact"] == str(view.fact.pk)
    assert search(actor=actor(cast.colleague), text="Pro plan cost")["results"][0]["fact"] == str(view.fact.pk)
    assert fact_remember(actor=actor(cast.member), text="The Pro plan costs $29 a month").fact == view.fact


def test_a_remembered_fact_keeps_to_its_scope(cast):
    def readers(scope):
        fact = fact_remember(actor=actor(cast.insider), text="The safe is behind the map", scope=scope).step.facts[-1]
        everyone = [*cast.staff, cast.guest, cast.stranger]
        return {person for person in everyone if Fact.objects.visible_to(actor(person)).filter(pk=fact.pk)}

    assert readers(Scope(private_to=cast.insider)) == {cast.insider}
    assert readers(Scope(group=cast.group)) == {cast.insider, cast.colleague}
    assert readers(Scope(channel=cast.exec)) == {cast.insider, cast.chief}
    assert readers(Scope()) == set(cast.staff)


def test_nobody_remembers_where_they_cannot_read(cast):
    with pytest.raises(NotFound):
        fact_remember(actor=actor(cast.superuser), text="x is 1", scope=Scope(channel=cast.exec))
    with pytest.raises(NotAllowed):
        fact_remember(actor=actor(cast.guest), text="x is 1")
    with pytest.raises(NotAllowed):
        fact_remember(actor=actor(cast.member), text="x is 1", scope=Scope(group=cast.group))


def test_a_remembered_message_is_its_authors_and_survives_recapture(cast):
    message = cast.say(cast.general, cast.colleague, "haha that was a fun lunch")
    assert not message.facts.exists()
    view = message_remember(actor=actor(cast.member), message_id=message.pk)
    Message.objects.update(unread=1)
    cast.settle()
    assert fact_get(actor=actor(cast.member), fact_id=view.fact.pk).fact.author == cast.colleague


def test_a_correction_leads_until_a_later_decision(cast, price):
    corrected = fact_correct(actor=actor(cast.member), fact_id=price.pk, value="$39", reason="typo")
    assert answer(cast.colleague).headline.startswith("$39")
    assert status(cast.colleague, price) == "superseded"
    cast.say(cast.pricing, cast.colleague, "Pro plan goes up to $49 a month.", "2099-01-05 10:00")
    assert answer(cast.colleague).headline.startswith("$49")
    assert status(cast.colleague, corrected.fact) == "superseded"


def test_a_second_click_corrects_once(cast, price):
    views = [fact_correct(actor=actor(cast.member), fact_id=price.pk, value="$39", reason="typo") for _ in range(2)]
    assert views[0].fact == views[1].fact


def test_others_may_only_dispute(cast, price):
    for person in (cast.colleague, cast.operator, cast.superuser, cast.auditor):
        with pytest.raises(NotAllowed):
            fact_correct(actor=actor(person), fact_id=price.pk, value="$39", reason="typo")
        with pytest.raises(NotAllowed):
            fact_forget(actor=actor(person), fact_id=price.pk)
        with pytest.raises(NotAllowed):
            fact_erase(actor=actor(person), fact_id=price.pk)
    fact_dispute(actor=actor(cast.colleague), fact_id=price.pk, value="$39")
    assert answer(cast.member).status == "disputed"
    assert len(conflict_list(actor=actor(cast.member))) == 1


def test_a_hidden_fact_looks_absent_to_every_action(cast):
    secret = cast.say(cast.exec, cast.insider, "The Pro plan is $29 a month.").facts.get()
    for person in cast.outside_exec:
        for action in (fact_get, fact_confirm, fact_forget, fact_restore, fact_erase, commitment_done):
            with pytest.raises(NotFound, match=r"^There is no such fact\.$"):
                action(actor=actor(person), fact_id=secret.pk)
    assert fact_forget(actor=actor(cast.chief), fact_id=secret.pk) == [secret]  # its members review


def test_forgetting_revives_the_earlier_value_and_restoring_undoes_it(cast, price, raised):
    fact_forget(actor=actor(cast.colleague), fact_id=raised.pk)
    cast.settle()
    assert answer(cast.member).headline.startswith("$29")
    assert "$49" not in str(search(actor=actor(cast.member), text="Pro plan $49"))
    assert list(Fact.objects.forgotten_for(actor(cast.auditor))) == [raised]
    assert not Fact.objects.forgotten_for(actor(cast.member))
    with pytest.raises(NotAllowed):
        fact_restore(actor=actor(cast.auditor), fact_id=raised.pk)
    fact_restore(actor=actor(cast.reviewer), fact_id=raised.pk)
    assert answer(cast.member).headline.startswith("$49")
    assert status(cast.member, price) == "superseded"


def test_erasing_reaches_a_correction_that_borrowed_the_subject(cast):
    fact = cast.say(cast.pricing, cast.member, "The Kestrel plan is $29 a month.").facts.get()
    fact_correct(actor=actor(cast.reviewer), fact_id=fact.pk, value="$39", reason="typo")
    assert tables_holding("kestrel")
    fact_erase(actor=actor(cast.member), fact_id=fact.pk)
    cast.settle()
    assert tables_holding("kestrel") == []


@pytest.mark.parametrize(
    ("keep", "standing"), [("earlier", {"29"}), ("later", {"35"}), ("both", {"29", "35"}), ("new", {"32"})]
)
def test_settling_a_conflict(cast, price, rival, keep, standing):
    assert answer(cast.member).status == "disputed"
    sides = {"earlier_id": price.pk, "later_id": rival.pk, "keep": keep, "value": "$32"}
    with pytest.raises(NotAllowed):
        conflict_settle(actor=actor(cast.operator), **sides)
    view = conflict_settle(actor=actor(cast.reviewer), **sides)
    assert {step.first.value_key.split()[0] for step in view.chain.standing} == standing
    assert conflict_list(actor=actor(cast.reviewer)) == []
    assert answer(cast.member).status == "answered"
    with pytest.raises(InvalidInput):
        conflict_settle(actor=actor(cast.reviewer), **sides)


def test_an_author_may_give_way_but_not_win(cast, price, rival):
    with pytest.raises(NotAllowed):
        conflict_settle(actor=actor(cast.member), earlier_id=price.pk, later_id=rival.pk, keep="earlier")
    conflict_settle(actor=actor(cast.member), earlier_id=price.pk, later_id=rival.pk, keep="later")
    assert answer(cast.member).headline.startswith("$35")


def test_an_undone_link_stays_undone_through_a_full_recapture(cast, price, raised):
    link_undo(actor=actor(cast.reviewer), earlier_id=price.pk, later_id=raised.pk)
    Fact.objects.all().delete()
    Message.objects.update(unread=1)
    cast.settle()
    assert status(cast.member, price) == status(cast.member, raised) == "current"
    assert answer(cast.member).history == []


def test_a_commitment_is_open_until_its_owner_marks_it_done(cast):
    fact = cast.say(cast.general, cast.colleague, "I'll send the investor deck by Friday 5 June 2099.").facts.get()
    assert [view.fact for view in commitment_list(actor=actor(cast.member), owners=[cast.colleague])] == [fact]
    with pytest.raises(NotAllowed):
        commitment_done(actor=actor(cast.member), fact_id=fact.pk)
    commitment_done(actor=actor(cast.colleague), fact_id=fact.pk)
    assert list(commitment_list(actor=actor(cast.member))) == []


def test_older_history_is_listed_until_it_has_gone_unconfirmed_and_confirming_revives_it(cast):
    fact = cast.say(cast.pricing, cast.member, "The Pro plan is $29 a month.", "2019-03-02 10:00").facts.get()
    assert [(view.fact, view.strength.is_old) for view in fact_list(actor=actor(cast.member))] == [(fact, True)]
    Fact.objects.update(learned_at=fact.learned_at - timedelta(days=366))
    assert list(fact_list(actor=actor(cast.member))) == []
    assert "old" in answer(cast.member).headline
    assert fact_confirm(actor=actor(cast.colleague), fact_id=fact.pk).strength.value == pytest.approx(0.8, abs=0.01)
    assert [view.fact for view in fact_list(actor=actor(cast.member))] == [fact]


def test_the_audit_log_has_actor_and_door_and_obeys_the_filter(cast, price):
    secret = cast.say(cast.exec, cast.insider, "The layoff date is 4 May.").facts.get()
    fact_confirm(actor=actor(cast.colleague), fact_id=price.pk)
    entries = list(audit_entries(actor(cast.auditor)))
    latest = entries[0].additional_data
    assert (latest["event"], latest["person"], latest["door"]) == ("fact.confirmed", cast.colleague.pk, "console")
    assert str(secret.pk) not in {entry.object_pk for entry in entries}
    assert "auditlog_logentry" not in tables_holding("Pro plan")
    assert not audit_entries(actor(cast.stranger))
    with pytest.raises(NotAllowed):
        audit_entries(actor(cast.operator))


@pytest.mark.parametrize("change", ["UPDATE {} SET action = 0", "DELETE FROM {}", "TRUNCATE {}"])
def test_the_database_refuses_to_change_the_audit_log(cast, price, change):
    with connection.cursor() as cursor:
        cursor.execute("SET CONSTRAINTS ALL IMMEDIATE")
        with pytest.raises(DatabaseError, match="cannot be changed"), transaction.atomic():
            cursor.execute(change.format("auditlog_logentry"))


def test_a_fact_knows_whether_it_is_saved(cast, django_assert_num_queries):
    saved, bulk_saved = (Fact(workspace=cast.workspace, said_at=timezone.now()) for _ in range(2))
    assert not saved.is_saved
    saved.save()
    Fact.objects.bulk_create([bulk_saved])
    loaded_in_part = Fact.objects.only("text").get(pk=saved.pk)
    with django_assert_num_queries(0):
        assert [fact.is_saved for fact in (saved, bulk_saved, loaded_in_part)] == [True] * 3
