"""Erase one message because someone asks, whether or not it states a fact."""

from django.db import transaction

from memory.access import Actor, any_of
from memory.citations.references import message_named
from memory.errors import InvalidInput, NotAllowed, NotFound
from memory.facts.permissions import may_erase_words_of
from memory.ingest.erasure import messages_erase
from memory.models import Channel, Message
from memory.pipeline import schedule_catch_up


def erasable_among(actor: Actor, references: list[str]) -> set[str]:
    named = any_of(filter(None, map(message_named, references)))
    found = Message.objects.visible_to(actor).filter(named).select_related("channel")
    return {each.ref for each in found if may_erase_words_of(actor, each.author_id)}


@transaction.atomic
def message_erase(*, actor: Actor, reference: str) -> Message:
    """One that was forgotten, or is missing from a later export, can be erased too. Erasing again changes nothing."""
    if (named := message_named(reference)) is None:
        raise InvalidInput("Name the message by its link in Slack, or as CHANNEL_ID/ts.")
    message = Message.objects.filter(named, channel__in=Channel.objects.visible_to(actor)).first()
    is_allowed = message is not None and may_erase_words_of(actor, message.author_id)
    if message is None or (not is_allowed and message.state != Message.State.LIVE):
        raise NotFound("There is no such message.")
    if not is_allowed:
        raise NotAllowed("Only its author or a reviewer can erase this message.")
    messages_erase(actor=actor, channel=message.channel, stamps=[message.ts])
    schedule_catch_up(actor.workspace)
    return message
