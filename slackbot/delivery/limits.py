"""The cap and the mute on everything that Lore sends unprompted. Both are applied at the moment of sending."""

from datetime import timedelta
from functools import wraps

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from memory.access import Actor
from memory.audit import audit
from memory.errors import NotAllowed
from memory.models import Channel, Fact, Role
from memory.work.jobs import RetryLater
from memory.work.locks import lock_until_commit
from slackbot.intake.inbox import was_heard_live
from slackbot.models import Interruption, Mute, Post
from slackbot.outgoing.blocks import Card, context
from slackbot.outgoing.posts import Builder

DAY = timedelta(days=1)
STALE_AFTER = timedelta(days=3)


def was_said_live(fact: Fact) -> bool:
    """False for what came from an import, a backfill or a file."""
    return fact.message is None or was_heard_live(fact.message)


def unprompted(builder: Builder) -> Builder:
    """A muted recipient gets nothing. One who has had the day's share gets it later, if it is still fresh then."""

    @wraps(builder)
    def limited(post: Post) -> Card | None:
        recipient = {"channel": post.audience} if post.audience else {"person": post.person}
        is_stale = timezone.now() - post.created_at > STALE_AFTER
        is_off = not post.workspace.policy.unprompted_posts
        if not post.sent_at and (is_stale or is_off or Mute.objects.filter(**recipient).exists()):
            return None
        if card := builder(post):
            if not post.sent_at:
                count_against_cap(post)
            card.blocks.append(context(f"`/lore mute{' here' if post.audience else ''}` stops messages like this."))
        return card

    return limited


@transaction.atomic
def count_against_cap(post: Post) -> None:
    person = None if post.audience else post.person_id
    lock_until_commit(f"interruptions:{post.audience_id}:{person}")
    recent = Interruption.objects.filter(at__gt=timezone.now() - DAY, post__audience=post.audience).exclude(post=post)
    times = sorted((recent.filter(post__person=person) if person else recent).values_list("at", flat=True))
    if len(times) >= settings.LORE_UNPROMPTED_PER_DAY:
        raise RetryLater((times[0] + DAY - timezone.now()).total_seconds())
    Interruption.objects.update_or_create(post=post, defaults={"at": timezone.now()})


def require_may_configure(actor: Actor, channel: Channel) -> None:
    """Its own members decide what Lore posts in a channel, and so do operators who can see it."""
    person = actor.require_person()
    is_member_or_operator = channel.members.filter(pk=person.pk).exists() or actor.has_role(Role.OPERATOR)
    if not (is_member_or_operator and Channel.objects.visible_to(actor).filter(pk=channel.pk).exists()):
        raise NotAllowed("Only a channel's members can decide what I post there.")


@transaction.atomic
def mute_set(*, actor: Actor, channel: Channel | None, is_muted: bool) -> None:
    """With no channel, for the actor."""
    if channel:
        require_may_configure(actor, channel)
    target = channel or actor.require_person()
    person = None if channel else actor.person
    mute = Mute.objects.filter(channel=channel, person=person)
    if is_muted:
        _, has_changed = mute.get_or_create(channel=channel, person=person)
    else:
        has_changed = mute.delete()[0] > 0
    if has_changed:
        audit(actor=actor, event="slack.muted" if is_muted else "slack.unmuted", target=target)
