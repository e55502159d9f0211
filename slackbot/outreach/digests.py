"""A channel's daily or weekly digest."""

from datetime import date, datetime, time
from zoneinfo import ZoneInfo

from django.db import transaction
from django.db.models import Count, QuerySet
from django.utils import timezone

from memory.access import Actor
from memory.audit import audit_change
from memory.clock import zone_named
from memory.errors import InvalidInput
from memory.facts.selectors import commitment_list, conflict_list, fact_list
from memory.models import Channel, Fact, Message
from slackbot.models import Digest, Post
from slackbot.outgoing.blocks import Card, escape, link, section
from slackbot.outgoing.posts import Place, builds, post_add
from slackbot.outreach.limits import require_voice_in, unprompted
from slackbot.outreach.listing import (
    MOST_LINES,
    add_commitments,
    add_facts,
    add_lines,
    conflict_line,
    sides_of,
    soonest_first,
)

BUSIEST_THREADS = 3


def watched_channels(actor: Actor) -> QuerySet[Channel]:
    channels = Channel.objects.visible_to(actor).filter(presence__isnull=False, presence__left_at=None)
    return channels.filter(is_archived=False).order_by("name")


def require_postable(actor: Actor, channel: Channel) -> None:
    require_voice_in(actor, channel)
    if not watched_channels(actor).filter(pk=channel.pk).exists():
        raise InvalidInput("I am not in that channel. Invite me first.")


@transaction.atomic
def digest_set(*, actor: Actor, channel: Channel, weekday: int | None, at: time, time_zone: str) -> Digest:
    require_postable(actor, channel)
    digest = Digest.objects.select_for_update().filter(channel=channel).first() or Digest(channel=channel)
    before = {"schedule": str(digest)} if digest.pk else {}
    digest.weekday, digest.time, digest.time_zone = weekday, at, zone_named(time_zone)
    digest.next_at = digest.first_after(timezone.now())
    if digest.pk is None:
        digest.covered_until = digest.next_at - digest.period
    digest.save()
    audit_change(actor=actor, event="digest.set", target=channel, before=before, after={"schedule": str(digest)})
    return digest


@transaction.atomic
def digest_stop(*, actor: Actor, channel: Channel) -> None:
    require_voice_in(actor, channel)
    if digest := Digest.objects.select_for_update().filter(channel=channel).first():
        audit_change(actor=actor, event="digest.stopped", target=channel, before={"schedule": str(digest)}, after={})
        digest.delete()


@transaction.atomic
def queue_due_digests() -> None:
    """After an outage, one digest covers all that was missed."""
    now = timezone.now()
    for digest in Digest.objects.filter(next_at__lte=now).select_for_update(skip_locked=True):
        key, following = f"digest:{digest.channel_id}:{digest.next_at.isoformat()}", digest.first_after(now)
        today, next_day = (each.astimezone(ZoneInfo(digest.time_zone)).date() for each in (now, following))
        stretch: dict[str, date] = {"since": digest.covered_until, "until": now, "today": today, "next_day": next_day}
        arguments = {name: moment.isoformat() for name, moment in stretch.items()}
        post_add(key=key, place=Place.in_channel(digest.channel), builder="digest", arguments=arguments)
        Digest.objects.filter(pk=digest.pk).update(covered_until=now, next_at=following)


@builds("digest")
@unprompted
def digest_card(post: Post) -> Card | None:
    """What is merely still open, an overdue commitment or a conflict, is listed but is no reason to post."""
    reader, channel = post.reader, post.audience
    since, until = (datetime.fromisoformat(post.arguments[name]) for name in ("since", "until"))
    today, next_day = (date.fromisoformat(post.arguments[name]) for name in ("today", "next_day"))
    if channel is None or not (post.sent_at or Digest.objects.filter(channel=channel).exists()):
        return None
    said = Fact.objects.filter(channel=channel, said_at__gte=since, said_at__lt=until)
    stated = fact_list(actor=reader, among=said.exclude(message__document__is_imported=True))
    views = [view for view in stated if view.fact.said_at >= since]
    promised = (view for view in commitment_list(actor=reader) if view.chain.facts[0].channel == channel)
    due = soonest_first(view for view in promised if view.fact.due_on and view.fact.due_on <= next_day)
    coming = [view for view in due if view.fact.due_on and view.fact.due_on >= today]
    talk = Message.objects.visible_to(reader).filter(channel=channel, document=None, bot_name="")
    card = Card(title := escape(f"Digest for #{channel.name}"), [section(f":newspaper: *{title}*")])
    activity = activity_lines(card, talk, talk.filter(at__gte=since, at__lt=until))
    if not (views or coming or activity):
        return None
    add_facts(card, "Changed", [view for view in views if view.replaces], reader)
    add_facts(card, "New", [view for view in views if not view.replaces], reader)
    add_commitments(card, "Commitments due", coming, reader)
    add_commitments(card, "Overdue", due[: len(due) - len(coming)][::-1], reader)
    conflicts = [each for each in conflict_list(actor=reader) if channel in (side.channel for side in sides_of(each))]
    add_lines(card, "Open conflicts", [conflict_line(each, reader) for each in conflicts[: MOST_LINES + 1]])
    add_lines(card, "Activity", activity)
    return card.citing(side for each in conflicts[:MOST_LINES] for side in sides_of(each))


def counted(number: int, one: str, many: str) -> str:
    return f"{number:,} {one if number == 1 else many}"


def activity_lines(card: Card, talk: QuerySet[Message], recent: QuerySet[Message]) -> list[str]:
    if (first := recent.order_by("at").first()) is None:
        return []
    people = counted(recent.values("author").distinct().count(), "person", "people")
    lines = [f"{link(first.permalink, counted(recent.count(), 'message', 'messages'))} from {people}."]
    threads = recent.exclude(thread_ts="").values_list("thread_ts").annotate(replies=Count("pk"))
    for ts, replies in threads.order_by("-replies", "thread_ts")[:BUSIEST_THREADS]:
        if parent := talk.filter(ts=ts).first():
            lines.append(
                f"• {escape(parent.text, 90)} ({link(parent.permalink, counted(replies, 'reply', 'replies'))})"
            )
            card.citing(messages=[parent])
    return lines
