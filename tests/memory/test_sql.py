"""The prepared statements must read what the ORM reads."""

from dataclasses import replace

import pytest
from django.db.models import Q

from memory.access import Door
from memory.facts.remember import fact_remember
from memory.models import Fact, Message, Person
from memory.models.directory import visible_people
from memory.models.facts import visible_facts
from memory.models.messages import visible_messages
from memory.search.messages import load_messages
from memory.sql.conditions import rows_in, rows_where
from memory.sql.statements import fetch_rows
from memory.timeline.selectors import chains_of
from tests.cast import actor


def ids_of(rows):
    return {pk for (pk,) in fetch_rows(f"SELECT id FROM {rows.sql} found", rows.parameters)}


def columns_of(row, *deferred):
    return {field.name: getattr(row, field.attname) for field in row._meta.fields if field.name not in deferred}


@pytest.mark.parametrize(
    ("model", "visible"), [(Message, visible_messages), (Fact, visible_facts), (Person, visible_people)]
)
def test_a_compiled_filter_reads_what_the_queryset_reads(cast, model, visible):
    for channel in (cast.general, cast.partners, cast.exec):
        message = cast.post(channel, cast.insider, "Hello")
        Fact.objects.create(workspace=cast.workspace, channel=channel, anchor=message.ts, said_at=message.at)
    cast.colleague.is_active = False
    readers = [actor(each) for each in (cast.member, cast.insider, cast.guest, cast.stranger, cast.colleague)]
    readers += [readers[1].speaking_in(cast.partners), replace(readers[1], public_only=True)]
    seen = [ids_of(rows_where(model, visible(reader))) for reader in readers]
    assert seen == [set(model.objects.visible_to(reader).values_list("pk", flat=True)) for reader in readers]
    assert len(set(map(frozenset, seen))) > 3


def test_a_change_of_access_shows_at_once_to_the_same_actor(cast):
    secret, public = (cast.post(channel, cast.chief, "Hello").pk for channel in (cast.exec, cast.general))
    reader = actor(cast.insider, Door.REST)

    def readable():
        return set(load_messages(reader, [secret, public]))

    assert readable() == {secret, public}
    cast.exec.members.remove(cast.insider)
    assert readable() == {public}
    cast.insider.is_active = False
    assert readable() == set()


def test_loaded_objects_equal_the_orms(cast, django_assert_num_queries):
    posted = cast.post(cast.general, cast.member, "See https://example.com, 100% of it", reactions={"eyes": 2})
    fact = fact_remember(actor=actor(cast.member), text="The Pro plan is $49 a month.").fact
    Fact.objects.filter(pk=fact.pk).update(message=posted)
    (chain,) = chains_of(actor(cast.member), [fact.pk])
    with django_assert_num_queries(0):
        (loaded,) = chain.facts
        assert loaded.message.permalink.startswith("https://acme.slack.com/")
        assert (loaded.author, loaded.message.author, loaded.owner) == (cast.member, cast.member, None)
    assert columns_of(loaded, "vector") == columns_of(Fact.objects.get(pk=fact.pk), "vector")
    assert columns_of(loaded.message) == columns_of(posted)


def test_a_percent_sign_in_a_condition_stays_text(cast):
    wanted = cast.post(cast.general, cast.member, "up 5%s")
    cast.post(cast.general, cast.member, "up 5 s")
    assert ids_of(rows_in(Message.objects.filter(Q(text__contains="5%s")))) == {wanted.pk}
