"""What a language model wrote depends on all that it was shown. When any of that goes, so do its words."""

from collections.abc import Collection
from uuid import UUID

from django.db.models import F, Q

from memory.models import Fact, Message, Reading
from memory.signals import erasing


def readings_withdraw(message_ids: Collection[int]) -> list[UUID]:
    """Each fact that was written with one of these in view keeps its id and only its own message's words.

    Its conversation is then read again. Returns the facts, whose subjects the caller clears.
    """
    readings = list(Reading.objects.filter(shown__in=message_ids).values_list("pk", flat=True))
    facts = Fact.objects.filter(reading__in=readings).exclude(state=Fact.State.ERASED)
    fact_ids = list(facts.values_list("pk", flat=True))
    if fact_ids:
        erasing.send(sender=Fact, message_ids=[], fact_ids=fact_ids, is_reworded=True)
    facts.exclude(quote__icontains=F("value")).update(value="", value_key="", value_type="")
    facts.exclude(owner=F("author")).update(owner=None)
    facts.update(text=F("quote"), reason="", reading=None, due_on=None, holds_from=None, holds_until=None)
    read_again(Q(reading__in=readings))
    Reading.objects.filter(pk__in=readings).delete()
    return fact_ids


def read_again(which: Q, *, by_model: bool = True) -> None:
    """By the model where it may, and meanwhile by the local reader. One that is hidden is read when it comes back."""
    messages = Message.objects.filter(which).exclude(state=Message.State.ERASED)
    messages.update(reading=None, awaits_model=by_model, unread=F("unread") + 1)


def follow_edits(message_ids: Collection[int], *, by_model: bool) -> None:
    drawing_on = Fact.objects.filter(Q(context__in=message_ids) | Q(proposal__in=message_ids)).exclude(reading=None)
    read_again(Q(pk__in=[*message_ids, *drawing_on.values_list("message", flat=True)]), by_model=by_model)
