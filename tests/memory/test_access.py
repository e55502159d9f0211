from dataclasses import replace

import pytest

from memory.access import Actor, Door
from memory.errors import NotAllowed
from memory.models import Channel, Message, Person
from memory.search.results import search
from memory.workspaces.channels import channel_configure
from memory.workspaces.groups import group_save
from memory.workspaces.people import person_set_roles
from tests.cast import actor

PUBLIC = {"general", "pricing", "partners"}


def readable(reader):
    return set(Message.objects.visible_to(reader).values_list("channel__name", flat=True))


@pytest.fixture(autouse=True)
def a_message_everywhere(cast):
    for channel in Channel.objects.all():
        cast.post(channel, channel.members.first(), f"hello from {channel.name}")


@pytest.mark.parametrize(
    ("who", "channels"),
    [
        ("member", PUBLIC),
        ("insider", PUBLIC | {"exec"}),
        ("guest", {"partners"}),
        ("reviewer", PUBLIC),
        ("auditor", PUBLIC),
        ("operator", PUBLIC),
        ("superuser", PUBLIC),
        ("stranger", {"lobby"}),
    ],
)
def test_what_each_person_reads(cast, who, channels):
    reader = actor(getattr(cast, who))
    assert readable(reader) == channels
    assert {source["channel"] for source in search(actor=reader, text="hello")["results"]} == channels


def test_the_default_reader_is_a_member_of_no_private_channel(cast):
    assert readable(Actor(cast.workspace, None, Door.CLI)) == PUBLIC


def test_an_outsider_reads_like_a_guest(cast):
    cast.member.is_outsider = True
    cast.pricing.members.remove(cast.member)
    assert readable(actor(cast.member)) == {"general", "partners"}


def test_the_deactivated_and_people_of_other_workspaces_read_nothing(cast):
    assert readable(Actor(cast.workspace, cast.stranger, Door.REST)) == set()
    cast.insider.is_active = False
    assert readable(actor(cast.insider)) == set()


def test_a_reply_uses_only_what_its_whole_audience_may_see(cast):
    insider = actor(cast.insider)
    assert readable(insider.speaking_in(cast.general)) == PUBLIC
    assert readable(insider.speaking_in(cast.exec)) == PUBLIC | {"exec"}
    assert readable(insider.speaking_in(cast.partners)) == {"partners"}
    assert readable(actor(cast.member).speaking_in(cast.exec)) == PUBLIC
    cast.general.is_shared = True
    assert readable(insider.speaking_in(cast.general)) == {"general"}


def test_a_slack_only_channel_is_kept_from_rest_and_mcp(cast):
    channel_configure(actor=actor(cast.operator), channel_id=cast.pricing.pk, slack_only=True, captures=True)
    for door in Door:
        assert ("pricing" in readable(replace(actor(cast.member), door=door))) == (door not in (Door.REST, Door.MCP))


def test_a_guest_sees_only_the_people_in_their_channels(cast):
    assert set(Person.objects.visible_to(actor(cast.guest))) == {cast.guest, cast.member, cast.insider}


def test_operators_set_roles_and_groups_but_make_no_superuser(cast):
    assert person_set_roles(actor=actor(cast.operator), person_id=cast.member.pk, roles=["reviewer"]).roles == [
        "reviewer"
    ]
    group = group_save(actor=actor(cast.operator), name="design", member_ids=[cast.member.pk, cast.stranger.pk])
    assert list(group.members.all()) == [cast.member]
    with pytest.raises(NotAllowed):
        person_set_roles(actor=actor(cast.operator), person_id=cast.operator.pk, roles=["superuser"])
    with pytest.raises(NotAllowed):
        person_set_roles(actor=actor(cast.reviewer), person_id=cast.member.pk, roles=[])
