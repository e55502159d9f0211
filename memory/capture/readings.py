"""Store what a language model read in a window, in place of what any reader had made of those messages."""

import uuid
from collections.abc import Sequence
from itertools import count

from django.db import transaction

from memory.access import Actor
from memory.capture.details import Statement
from memory.capture.direct import kept
from memory.capture.messages import FACT_IDS
from memory.capture.protected import is_protected, is_ruled_out
from memory.capture.retirement import facts_retire, kept_through_edit, relied_on_by_people
from memory.capture.store import differs, write
from memory.capture.windows import Window
from memory.models import Fact, Message, Reading
from memory.text.terms import index_terms
from memory.text.values import same_value
from memory.work.locks import lock_channel

REWORDABLE = (Fact.State.ACTIVE, Fact.State.RETIRED)


@transaction.atomic
def reading_store(window: Window, statements: Sequence[Statement], model: str) -> bool:
    """False, with nothing stored, where one of its messages changed or went while the model read."""
    channel = window.shown[0].channel
    lock_channel(channel)
    now = Message.objects.live().filter(pk__in=[each.pk for each in window.shown]).values_list("pk", "text")
    if dict(now) != {each.pk: each.text for each in window.shown}:
        return False
    reading = Reading.objects.create(channel=channel, model=model)
    reading.shown.add(*window.shown)
    for each in statements:
        each.fact.reading = reading
    reconcile(Actor.system(channel.workspace), window, statements)
    outdated = {each.reading_id for each in window.read.values() if each.reading_id}
    Message.objects.filter(pk__in=window.read).update(reading=reading, awaits_model=False, unread=0)
    Reading.objects.filter(pk__in=outdated, messages=None, facts=None).delete()
    return True


def reconcile(actor: Actor, window: Window, statements: Sequence[Statement]) -> None:
    """A statement takes the id of the stored fact that it says again, so what people did to that fact still counts."""
    stored = list(Fact.objects.filter(message__in=window.read).exclude(state=Fact.State.ERASED).order_by("anchor"))
    protected = [fact for fact in stored if is_protected(fact, window.read[fact.message_id or 0])]
    anchors, stored = {fact.anchor for fact in stored}, [fact for fact in stored if fact not in protected]
    statements = [each for each in statements if not is_ruled_out(each.fact, protected)]
    held, earlier = relied_on_by_people(stored), matches(statements, stored)
    new: list[Statement] = []
    reread: list[Statement] = []
    for number, statement in enumerate(statements):
        fact, message = statement.fact, window.read[statement.fact.message_id or 0]
        if (old := earlier.get(number)) is None:
            fact.anchor = free_anchor(message, anchors)
        else:
            fact.anchor, has_same_value = old.anchor, same_value(old.value_key, fact.value_key)
            if old.edited_at == fact.edited_at or has_same_value or not (old.value_key and fact.value_key):
                is_restated = has_same_value or old.pk not in held or old.quote == old.text
                if old.state in REWORDABLE and is_restated:
                    fact.pk = old.pk
                    if differs(fact, old):
                        reread.append(statement)
                continue
        # The same words in the same place are the same fact. After an edit, the old value stays as its history.
        fact.pk = uuid.uuid5(FACT_IDS, f"{fact.anchor} {fact.value_key} {fact.edited_at}")
        new.append(statement)
    still_said = {each.fact.anchor for each in statements}
    left = [fact for fact in stored if fact.anchor not in still_said]
    edited_out = [fact for fact in left if fact.edited_at != window.read[fact.message_id or 0].edited_at]
    lasting = kept_through_edit(edited_out, window.read)
    gone = [fact for fact in edited_out if fact.state in REWORDABLE and fact.pk not in lasting]
    for fact in [each for each in gone if each.origin == Fact.Origin.REMEMBERED]:  # it follows its message
        reread.append(whole := kept(window.read[fact.message_id or 0], []))
        whole.fact.pk = fact.pk
        gone.remove(fact)
    write(actor, new, reread, gone)
    facts_retire(actor, [fact for fact in left if fact not in edited_out and fact.pk not in held])


def matches(statements: Sequence[Statement], stored: Sequence[Fact]) -> dict[int, Fact]:
    """By position, the stored fact of its message that each statement is most like. The closest pairs choose first."""
    pairs = [
        (likeness(each.fact, old), number, old)
        for number, each in enumerate(statements)
        for old in stored
        if old.message_id == each.fact.message_id
    ]
    found: dict[int, Fact] = {}
    for (has_same_value, shared, _), number, old in sorted(pairs, key=lambda pair: pair[0], reverse=True):
        if (has_same_value or shared) and number not in found and old not in found.values():
            found[number] = old
    return found


def likeness(fact: Fact, old: Fact) -> tuple[bool, float, bool]:
    ours, theirs = (set(index_terms(f"{each.text} {each.quote}")) for each in (fact, old))
    shared = len(ours & theirs) / max(len(ours | theirs), 1) + (fact.quote == old.quote)
    return same_value(old.value_key, fact.value_key), shared, old.edited_at == fact.edited_at


def free_anchor(message: Message, taken: set[str]) -> str:
    anchor = next(each for number in count() if (each := f"{message.channel_id}/{message.ts}#{number}") not in taken)
    taken.add(anchor)
    return anchor
