"""Capture: keep each message's stored facts equal to what it says now."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet

from memory.access import Actor
from memory.audit import audit_each
from memory.capture.details import Statement
from memory.capture.direct import kept
from memory.capture.linking import unlink
from memory.capture.messages import read_messages
from memory.capture.passages import spoken
from memory.capture.protected import is_protected, is_ruled_out
from memory.capture.retirement import facts_retire, kept_through_edit, relied_on_by_people
from memory.capture.utterances import is_english_script
from memory.models import Fact, Message, Workspace
from memory.signals import captured, erasing
from memory.text.terms import index_terms
from memory.work.locks import lock_channel

BATCH = 128
READ_FIELDS = ["kind", "signal", "text", "subject", "value", "value_type", "links", "confidence", "owner_id"]
READ_FIELDS += ["proposal_id", "edited_at", "due_on", "holds_from", "holds_until", "passage", "terms"]
READ_FIELDS += ["value_key", "quote", "reason", "reading_id", "state"]


def unread(workspace: Workspace) -> QuerySet[Message]:
    return Message.objects.live().filter(channel__workspace=workspace, unread__gt=0)


def is_worth_reading(message: Message) -> bool:
    return message.is_statement and is_english_script(spoken(message.text))


def capture_batch(workspace: Workspace, waiting: QuerySet[Message], *, has_model: bool = False) -> int:
    """Read some unread messages, and return how many there were. With `has_model`, this only stands in for that."""
    own = Fact.objects.filter(message=OuterRef("pk"))
    waiting = waiting.select_related("channel", "author").defer("terms").order_by("channel", "at")
    messages = list(waiting.annotate(has_facts=Exists(own))[:BATCH])
    readable = [message for message in messages if message.reading_id is None and is_worth_reading(message)]
    statements = read_messages([m for m in readable if m.channel.captures and not m.has_facts], skip_unlikely=True)
    # Facts that exist follow their messages, even where passive capture is off or a person had them remembered.
    statements |= read_messages([m for m in readable if m.has_facts])
    for channel, its in groupby(messages, key=lambda message: message.channel):
        with transaction.atomic():
            lock_channel(channel)
            read = {message.pk: message for message in its}
            # One that changed while it was being read stays unread, and comes round again.
            now = unread(workspace).filter(pk__in=read).values_list("pk", "unread")
            unchanged = [read[pk] for pk, count in now if count == read[pk].unread]
            # What a model has read stays as it read it, until the message changes or the model reads it again.
            reconcile(workspace, [each for each in unchanged if each.reading_id is None], statements)
            done = Message.objects.filter(pk__in=[message.pk for message in unchanged])
            done.update(unread=0, awaits_model=F("awaits_model") if has_model and channel.captures else False)
    return len(messages)


def reconcile(workspace: Workspace, messages: Sequence[Message], statements: dict[int, list[Statement]]) -> None:
    stored = Fact.objects.filter(message__in=messages).defer("vector").in_bulk()
    sources: dict[int | None, Message] = {message.pk: message for message in messages}
    protected = [stored.pop(fact.pk) for fact in list(stored.values()) if is_protected(fact, sources[fact.message_id])]
    origins: dict[int | None, set[str]] = defaultdict(set)
    for fact in stored.values():
        origins[fact.message_id].add(fact.origin)
    wanted: list[Statement] = []
    for message in messages:
        settled = [each for each in statements.get(message.pk, []) if each.is_settled]
        if Fact.Origin.REMEMBERED in origins[message.pk]:
            settled = [kept(message, [each]) for each in settled] or [kept(message, statements.get(message.pk, []))]
        wanted += settled
    # A fact keeps its id when the way to make keys changes.
    ids = {(fact.anchor, fact.value_key): pk for pk, fact in stored.items()}
    for each in wanted:
        each.fact.pk = ids.get((each.fact.anchor, each.fact.value_key), each.fact.pk)
    wanted = [each for each in wanted if each.fact.pk in stored or not is_ruled_out(each.fact, protected)]
    new = [each for each in wanted if each.fact.pk not in stored]
    reread = [each for each in wanted if each.fact.pk in stored and differs(each.fact, stored[each.fact.pk])]
    left = [fact for pk, fact in stored.items() if pk not in {each.fact.pk for each in wanted}]
    outvoted = [fact for fact in left if is_from_another_reader(fact, sources[fact.message_id])]
    held = relied_on_by_people(outvoted)
    gone = [fact for fact in left if fact not in outvoted]
    lasting = kept_through_edit([fact for fact in gone if fact.quote], {message.pk: message for message in messages})
    write(Actor.system(workspace), new, reread, [fact for fact in gone if fact.pk not in lasting])
    facts_retire(Actor.system(workspace), [fact for fact in outvoted if fact.pk not in held])


def is_from_another_reader(fact: Fact, message: Message) -> bool:
    """Whether a model, or the reader before a recapture, found it in the words that the message still has."""
    recaptured_at = message.channel.recaptured_at
    return fact.edited_at == message.edited_at and bool(
        fact.quote or (recaptured_at and fact.learned_at < recaptured_at)
    )


def differs(a: Fact, b: Fact) -> bool:
    return any(getattr(a, name) != getattr(b, name) for name in READ_FIELDS)


def copy_subjects_to_corrections(subjects: dict[UUID, str]) -> None:
    """A correction borrows its subject, and lost it when the fact that it amends was withdrawn."""
    while subjects:
        amendments = list(Fact.objects.filter(amends__in=subjects, subject="").exclude(state=Fact.State.ERASED))
        for fact in amendments:
            fact.subject = subjects[fact.amends_id or fact.pk]
            fact.passage, fact.vector, fact.is_linked = f"{fact.subject}: {fact.text}", None, False
            fact.terms = index_terms(fact.passage)
        Fact.objects.bulk_update(amendments, ["subject", "passage", "terms", "vector", "is_linked"])
        subjects = {fact.pk: fact.subject for fact in amendments}


def write(actor: Actor, new: list[Statement], reread: list[Statement], gone: list[Fact]) -> None:
    if outdated := [fact.pk for fact in gone] + [each.fact.pk for each in reread]:
        unlink(actor.workspace, outdated)
        Fact.context.through.objects.filter(fact__in=outdated).delete()
    if gone:
        erasing.send(sender=Fact, message_ids=[], fact_ids=[fact.pk for fact in gone])
        audit_each(actor=actor, event="fact.withdrawn", targets=gone)
        Fact.objects.filter(pk__in=[fact.pk for fact in gone]).delete()
    Fact.objects.bulk_update([each.fact for each in reread], [*READ_FIELDS, "vector"])
    copy_subjects_to_corrections({each.fact.pk: each.fact.subject for each in reread if each.fact.subject})
    for fact in (each.fact for each in new):
        fact.is_unwitnessed = bool(fact.message and fact.message.document and fact.message.document.is_unwitnessed)
    Fact.objects.bulk_create(each.fact for each in new)
    Fact.context.through.objects.bulk_create(
        Fact.context.through(fact_id=each.fact.pk, message_id=message.pk)
        for each in new + reread
        for message in each.context
    )
    audit_each(actor=actor, event="fact.reread", targets=[each.fact for each in reread])
    audit_each(actor=actor, event="fact.captured", targets=[each.fact for each in new])
    if new:
        captured.send(sender=Fact, workspace=actor.workspace, facts=[each.fact for each in new])
