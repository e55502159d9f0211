"""Keep Slack's posts and reactions in step with memory. Each receiver runs in the change's transaction."""

from collections.abc import Collection
from typing import Any
from uuid import UUID

from django.db.models import Q
from django.dispatch import receiver

from approvals.gate import moved
from approvals.models import Approval
from memory.models import Fact, Message, Workspace
from memory.signals import captured, changed, erasing
from slackbot.cards.approvals import follow_approval
from slackbot.cards.conflicts import schedule_conflicts
from slackbot.delivery.reactions import schedule_reaction, unmark
from slackbot.intake.inbox import was_heard_live
from slackbot.models import Event, Installation, Post, Question
from slackbot.outgoing.posts import posts_refresh


def is_live(workspace: Workspace) -> bool:
    return workspace.is_connected and Installation.objects.active().filter(workspace=workspace).exists()


@receiver(captured)
def mark_captured(*, workspace: Workspace, facts: Collection[Fact], **_: Any) -> None:
    if is_live(workspace):
        for message in {fact.message for fact in facts if fact.message}:
            if was_heard_live(message):
                schedule_reaction(message)


@receiver(changed)
def follow_changes(*, workspace: Workspace, fact_ids: Collection[UUID], **_: Any) -> None:
    """A card follows what people do to its facts. A later decision leaves it as it was, like any old message."""
    if not is_live(workspace):
        return
    facts = Fact.objects.filter(pk__in=fact_ids)
    forgotten = facts.filter(state=Fact.State.FORGOTTEN)
    posts = Post.objects.filter(workspace=workspace)
    posts_refresh(posts.filter(facts__in=facts, builder="conflict"))
    if retired := list(facts.filter(state=Fact.State.RETIRED).values_list("message", flat=True)):
        unmark(Message.objects.filter(pk__in=retired).exclude(facts__state=Fact.State.ACTIVE))
    posts_refresh(posts.filter(facts__in=facts.exclude(amends=None).values("amends"), builder="answer"))
    if sources := list(forgotten.values_list("pk", "message", "proposal")):
        posts_refresh(posts.filter(facts__in=[pk for pk, *_ in sources]))
        posts_refresh(posts.filter(messages__in=[pk for _, *messages in sources for pk in messages if pk]))
        unmark(Message.objects.filter(facts__in=forgotten))
    if dismissed := list(facts.filter(state=Fact.State.DISMISSED)):
        # Nothing is secret in a dismissed fact, so a list that cannot be made afresh stays as it was.
        remade = Q(builder="answer", arguments__has_key="fact") | ~Q(builder__in=["", "answer"])
        posts_refresh(posts.filter(remade, facts__in=dismissed))
        unmark(Message.objects.filter(facts__in=dismissed))
    schedule_conflicts(workspace, facts)


@receiver(erasing)
def follow_erasure(
    *, message_ids: Collection[int], fact_ids: Collection[UUID], is_reworded: bool = False, **_: Any
) -> None:
    posts_refresh(Post.objects.filter(messages__in=message_ids))
    posts_refresh(Post.objects.filter(facts__in=fact_ids))
    messages = Message.objects.filter(channel__workspace__is_connected=True).select_related("channel")
    if erased := list(messages.filter(pk__in=message_ids)):
        channel = erased[0].channel  # one erasure is of one channel's messages
        where = Q(workspace=channel.workspace_id, channel_slack_id=channel.slack_id, ts__in=[m.ts for m in erased])
        Event.objects.filter(where).update(payload=None)
        Question.objects.filter(where).update(text=None)
    if not is_reworded:
        unmark(messages.filter(facts__in=fact_ids))


@receiver(moved)
def follow_approvals(*, approval: Approval, **_: Any) -> None:
    if is_live(approval.workspace):
        follow_approval(approval)
