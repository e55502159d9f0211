"""A channel's daily or weekly digest."""

from datetime import date, datetime, time
from zoneinfo import ZoneInfo

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from integrations.llm.session import session_for
from memory.access import Actor
from memory.audit import audit_change
from memory.errors import InvalidInput
from memory.facts.selectors import commitment_list, conflict_list
from memory.models import Channel, Fact
from memory.text.clock import zone_named
from memory.text.dates import Period
from research.questions.summary_request import SummaryKind, SummaryRequest
from research.summaries.summary import summarise
from slackbot.cards.fact_lists import (
    MAX_LINES,
    add_facts,
    add_lines,
    conflict_line,
    sides_of,
    soonest_first,
)
from slackbot.cards.summaries import summary_blocks
from slackbot.delivery.limits import require_may_configure, unprompted
from slackbot.models import Digest, Post
from slackbot.outgoing.blocks import Card, context, escape, section
from slackbot.outgoing.posts import Place, builds, post_add


def watched_channels(actor: Actor) -> QuerySet[Channel]:
    channels = Channel.objects.visible_to(actor).filter(presence__isnull=False, presence__left_at=None)
    return channels.filter(is_archived=False).order_by("name")


def require_postable(actor: Actor, channel: Channel) -> None:
    require_may_configure(actor, channel)
    if not watched_channels(actor).filter(pk=channel.pk).exists():
        raise InvalidInput("I am not in that channel. Invite me first.")


@transaction.atomic
def digest_set(*, actor: Actor, channel: Channel, weekday: int | None, at: time, time_zone: str) -> Digest:
    require_postable(actor, channel)
    digest = Digest.objects.select_for_update().filter(channel=channel).first() or Digest(channel=channel)
    before = {"schedule": str(digest)} if digest.pk else {}
    digest.weekday = weekday
    digest.time = at
    digest.time_zone = zone_named(time_zone)
    digest.next_at = digest.first_after(timezone.now())
    if digest.pk is None:
        digest.covered_until = digest.next_at - digest.period
    digest.save()
    audit_change(actor=actor, event="digest.set", target=channel, before=before, after={"schedule": str(digest)})
    return digest


@transaction.atomic
def digest_stop(*, actor: Actor, channel: Channel) -> None:
    require_may_configure(actor, channel)
    if digest := Digest.objects.select_for_update().filter(channel=channel).first():
        audit_change(actor=actor, event="digest.stopped", target=channel, before={"schedule": str(digest)}, after={})
        digest.delete()


@transaction.atomic
def queue_due_digests() -> None:
    """After an outage, one digest covers all that was missed."""
    now = timezone.now()
    for digest in Digest.objects.filter(next_at__lte=now).select_for_update(skip_locked=True):
        key = f"digest:{digest.channel_id}:{digest.next_at.isoformat()}"
        following = digest.first_after(now)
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
    model = None if post.sent_at else session_for(post.workspace, background=True)  # not paid for again at each edit
    wanted = SummaryRequest(
        SummaryKind.PERIOD,
        [channel],
        Period(since.astimezone(reader.zone).date(), until.astimezone(reader.zone).date()),
    )
    summary = summarise(reader, wanted, today=today, before=until, since=since, model=model)
    promised = commitment_list(actor=reader, among=Fact.objects.filter(channel=channel))
    due = soonest_first(view for view in promised if view.fact.due_on and view.fact.due_on <= next_day)
    coming = [view for view in due if view.fact.due_on and view.fact.due_on >= today]
    if not (summary.details or coming):
        return None
    title = escape(f"Digest for #{channel.name}")
    card = Card(title, [section(f":newspaper: *{title}*"), *summary_blocks(summary)]).citing(summary.facts)
    add_facts(card, "Commitments due", coming, reader)
    add_facts(card, "Overdue", due[: len(due) - len(coming)][::-1], reader)
    conflicts = [each for each in conflict_list(actor=reader) if channel in (side.channel for side in sides_of(each))]
    add_lines(card, "Open conflicts", [conflict_line(each, reader) for each in conflicts[: MAX_LINES + 1]])
    card.blocks += [context(escape(" ".join([f"{summary.lead}.", *summary.notices])))] if summary.details else []
    card.citing(summary.all_facts, summary.all_messages)
    return card.citing(side for each in conflicts[:MAX_LINES] for side in sides_of(each))
