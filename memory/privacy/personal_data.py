"""What a person can do with their own data: see it, export it, erase it, and opt out of having more stored."""

from itertools import batched
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from memory.access import Actor
from memory.audit import audit
from memory.citations.sources import message_source
from memory.ingest.erasure import facts_erase, messages_erase
from memory.models import Channel, Document, Fact, Message, Person
from memory.pipeline import schedule_catch_up

BATCH = 500


def data_held_about(actor: Actor) -> dict[str, QuerySet[Any]]:
    """The actor's messages, files and facts that they may see. Forgotten ones count, as Lore still holds them."""
    person = actor.require_person()
    channels = Channel.objects.visible_to(actor)
    messages = person.messages.filter(channel__in=channels, document=None).exclude(state=Message.State.ERASED)
    return {
        "messages": messages.select_related("channel__workspace", "author").order_by("at"),
        "files": Document.objects.visible_to(actor).filter(author=person),
        "facts": Fact.objects.within_reach_of(actor).filter(author=person).exclude(state=Fact.State.ERASED),
    }


def person_export(*, actor: Actor) -> dict[str, Any]:
    person = actor.require_person()
    held = data_held_about(actor)
    audit(actor=actor, event="person.exported", target=person)
    profile = ("slack_id", "handle", "name", "display_name", "title", "time_zone", "roles", "is_opted_out")
    return {
        "person": {name: getattr(person, name) for name in profile},
        "messages": [message_source(each) | {"earlier": each.revisions} for each in held["messages"].iterator()],
        "files": list(held["files"].values("name", "at", "pages", "link")),
        "facts": list(held["facts"].order_by("said_at").values("id", "kind", "text", "value", "state", "said_at")),
    }


def person_erase(*, actor: Actor) -> None:
    """Everything that they said or shared, also in channels that they have left. Safe to run again if it is cut off."""
    person = actor.require_person()
    said = person.messages.exclude(state=Message.State.ERASED)
    for channel in Channel.objects.filter(pk__in=said.values("channel")):
        for stamps in batched(list(said.filter(channel=channel).order_by("-at").values_list("ts", flat=True)), BATCH):
            messages_erase(actor=actor, channel=channel, stamps=stamps)
    with transaction.atomic():
        told = person.facts.exclude(state=Fact.State.ERASED)
        facts_erase(actor=actor, fact_ids=list(told.values_list("pk", flat=True)))
        schedule_catch_up(actor.workspace)


@transaction.atomic
def person_opt_out(*, actor: Actor, is_opted_out: bool) -> None:
    person = actor.require_person()
    person.is_opted_out = is_opted_out
    if Person.objects.filter(pk=person.pk).exclude(is_opted_out=is_opted_out).update(is_opted_out=is_opted_out):
        audit(actor=actor, event="person.opted_out" if is_opted_out else "person.opted_in", target=person)
