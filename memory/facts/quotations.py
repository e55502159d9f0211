"""Find or store the fact behind an answer that rests on a message's words, so that people can correct it."""

from django.db import transaction

from memory.access import Actor
from memory.capture.details import clipped_quote
from memory.capture.direct import fact_from_quotation
from memory.capture.passages import collapse_spaces
from memory.capture.protected import is_about_quote
from memory.errors import NotFound
from memory.facts.remember import store
from memory.facts.selectors import fact_get
from memory.models import Fact, Message
from memory.timeline.chain import when_said
from memory.timeline.selectors import FactView
from memory.work.locks import lock_channel


def stored_fact(actor: Actor, message: Message, quote: str) -> Fact | None:
    """The message's fact that holds the quotation."""
    facts = Fact.objects.visible_to(actor).filter(message=message)
    facts = facts or Fact.objects.visible_to(actor).filter(proposal=message)
    return max((fact for fact in facts if is_about_quote(fact, message, quote)), key=when_said, default=None)


@transaction.atomic
def quotation_remember(*, actor: Actor, message: Message, quote: str) -> FactView:
    """Keep words of a message that the actor may see as a fact, in its author's name. With no words, all of it."""
    actor.require_person()
    lock_channel(message.channel)
    if fact := stored_fact(actor, message, quote):
        return fact_get(actor=actor, fact_id=fact.pk)
    if (live := Message.objects.visible_to(actor).filter(pk=message.pk).first()) is None:
        raise NotFound("There is no such message.")
    words = collapse_spaces(quote)
    whole = collapse_spaces(live.text)
    fact = fact_from_quotation(live, clipped_quote(words if words and words in whole else whole).removesuffix("…"))
    return store(actor, fact, "fact.remembered")
