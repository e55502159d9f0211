"""Capture afterwards what capture missed. Only people's stored messages are read, never Lore's own prose."""

from collections.abc import Iterable

from django.db import transaction

from memory.access import Actor
from memory.armor import instructs
from memory.capture.details import Statement
from memory.capture.messages import read_messages
from memory.capture.store import is_worth_reading, write
from memory.models import Fact, Message, Workspace
from memory.pipeline import schedule_catch_up
from memory.work.jobs import job_add
from memory.work.locks import lock_channel

LEARN = "research.learn"
DOUBTFUL_FROM = 0.25
MAX_LEARNT = 20


def schedule_learning(workspace: Workspace, facts: Iterable[Fact]) -> int:
    """`facts` are what a report rests on. One that is not stored is a message that capture took nothing from."""
    missed = sorted({fact.message_id for fact in facts if not fact.is_saved and fact.message_id})[:MAX_LEARNT]
    if missed:
        job_add(workspace=workspace, kind=LEARN, key=",".join(map(str, missed)), payload={"messages": missed})
    return len(missed)


def doubtful_statements(workspace: Workspace, message_ids: list[int]) -> list[Statement]:
    """What the reader makes of those messages that capture has read and taken nothing from."""
    rows = Message.objects.live().filter(pk__in=message_ids, channel__workspace=workspace, channel__captures=True)
    rows = rows.filter(unread=0, facts=None).select_related("channel__workspace", "author").order_by("at")
    read = read_messages([each for each in rows if is_worth_reading(each) and not instructs(each.text)])
    return [each for found in read.values() for each in found if each.fact.confidence >= DOUBTFUL_FROM]


@transaction.atomic
def statement_keep(workspace: Workspace, statement: Statement) -> None:
    """Store a statement, unless its message or that message's context has changed since it was read."""
    message = statement.fact.message
    assert message is not None
    lock_channel(message.channel)
    if Message.objects.live().filter(pk=message.pk, text=message.text, unread=0, facts=None).exists():
        sources = [each.pk for each in statement.context]
        if Message.objects.live().filter(pk__in=sources).count() == len(set(sources)):
            write(Actor.system(workspace), [statement], [], [])
            schedule_catch_up(workspace)


def learn(workspace: Workspace, message_ids: list[int]) -> None:
    for statement in doubtful_statements(workspace, message_ids):
        statement_keep(workspace, statement)
