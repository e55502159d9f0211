"""A private nudge to a commitment's owner, on the morning before it is due."""

from collections.abc import Collection
from datetime import date, datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from memory.access import Actor, Door
from memory.audit import audit
from memory.citations.sources import statement_source
from memory.errors import NotAllowed
from memory.facts.completion import closed_by_messages
from memory.facts.lifecycle import commitment_done
from memory.facts.selectors import fact_get, fact_views
from memory.models import Fact, Workspace
from memory.text.dates import spelled
from memory.timeline.chain import Step
from slackbot.cards.answers import source_line
from slackbot.delivery.limits import DAY, unprompted, was_said_live
from slackbot.intake.handlers import Interaction, on_interaction
from slackbot.models import Nudge, Post
from slackbot.models.outreach import MORNING
from slackbot.outgoing.blocks import Card, actions, button, notice, section
from slackbot.outgoing.posts import Place, builds, post_add, posts_refresh


def note_commitments(fact_ids: Collection[UUID]) -> None:
    promised = Fact.objects.in_force().filter(pk__in=fact_ids, kind=Fact.Kind.COMMITMENT, nudge=None)
    for fact in promised.filter(due_on__gte=timezone.localdate() - DAY).select_related("message__channel", "owner"):
        if fact.owner and was_said_live(fact):
            Nudge.objects.get_or_create(fact=fact, defaults={"owner": fact.owner})


def open_step(nudge: Nudge) -> Step | None:
    """The commitment as its owner sees it now, unless it is done, called off, hidden or no longer theirs."""
    owner = Actor.of(nudge.owner, Door.SLACK)
    view = fact_views(actor=owner, fact_ids=[nudge.fact_id]).get(nudge.fact_id)
    if view is None or nudge.is_disowned:
        return None
    step = view.step.latest_successor or view.step
    is_over = step.is_done or step.first.signal == Fact.Signal.CANCELLATION or closed_by_messages(owner, [step.first])
    return None if is_over or step.first.owner not in (None, nudge.owner) else step


def morning_of(day: date, nudge: Nudge) -> datetime:
    return datetime.combine(day, MORNING, nudge.owner.zone)


def time_for(nudge: Nudge, fact: Fact) -> datetime | None:
    """Something promised for tomorrow gets its nudge on the day. What is overdue gets one only if it was snoozed."""
    if fact.due_on is None:
        return None
    times = [at for day in (fact.due_on - DAY, fact.due_on) if (at := morning_of(day, nudge)) > fact.said_at]
    if nudge.snoozed_until:
        return max([nudge.snoozed_until, *times[:1]])
    return times[0] if times and timezone.localdate(timezone=nudge.owner.zone) <= fact.due_on else None


@transaction.atomic
def review(nudge: Nudge) -> None:
    step = open_step(nudge)
    at = time_for(nudge, step.first) if step else None
    if step and at and at <= timezone.now():
        key = f"nudge:{step.first.pk}:{at.timestamp():.0f}"
        at = None
        post_add(key=key, place=Place.direct(nudge.owner), builder="nudge", arguments={"nudge": nudge.pk})
    Nudge.objects.filter(pk=nudge.pk, snoozed_until=nudge.snoozed_until).update(next_at=at)


def review_nudges(workspace: Workspace) -> None:
    """After facts have changed. A date can still move soon after it has passed."""
    lately = Q(next_at__isnull=False) | Q(fact__due_on__gte=timezone.localdate() - timedelta(days=14))
    for nudge in Nudge.objects.filter(lately, owner__workspace=workspace, is_disowned=False, fact__done_at=None):
        review(nudge)


def queue_due_nudges() -> None:
    for nudge in Nudge.objects.filter(next_at__lte=timezone.now()):
        review(nudge)


@builds("nudge")
@unprompted
def nudge_card(post: Post) -> Card | None:
    if (nudge := Nudge.objects.filter(pk=post.arguments["nudge"]).first()) is None:
        return None
    if (step := open_step(nudge)) is None or (due_on := step.first.due_on) is None:
        return notice("This commitment is no longer open for you.") if post.sent_at else None
    title = f"Your commitment is due on {due_on:%A} {spelled(due_on)}."
    facts = list(dict.fromkeys([step.first, nudge.fact]))
    lines = [f":alarm_clock: *{title}*", *(source_line(statement_source(each), nudge.owner.zone) for each in facts)]
    choices = {"done": "Done", "snooze": "Snooze", "disown": "Not mine"}
    buttons = [button(label, f"nudge:{choice}", f"{choice} {nudge.fact_id}") for choice, label in choices.items()]
    return Card(title, [section("\n".join(lines)), actions(*buttons)]).citing(facts)


@transaction.atomic
def nudge_answer(*, actor: Actor, fact_id: str, choice: str) -> None:
    """`done`, `snooze` until tomorrow morning, or `disown`."""
    view = fact_get(actor=actor, fact_id=fact_id)
    nudges = Nudge.objects.filter(fact__in=view.chain.facts, owner=actor.require_person())
    if (nudge := nudges.first()) is None:
        raise NotAllowed("That commitment is not yours.")
    if choice == "snooze":
        until = morning_of(timezone.localdate(timezone=actor.zone) + DAY, nudge)
        nudges.update(snoozed_until=until, next_at=until)
    elif choice == "disown":
        nudges.update(is_disowned=True, next_at=None)
    else:
        commitment_done(actor=actor, fact_id=(view.step.latest_successor or view.step).first.pk)
    audit(actor=actor, event="nudge.answered", target=view.fact, choice=choice)
    posts_refresh(Post.objects.filter(builder="nudge", person=actor.person, facts__in=view.chain.facts))


@on_interaction("nudge")
def nudge_clicked(click: Interaction) -> Card:
    choice, fact_id = click.value.split(" ")
    nudge_answer(actor=click.actor, fact_id=fact_id, choice=choice)
    replies = {"snooze": "I will nudge you again tomorrow morning.", "disown": "Sorry. I won't bring it up again."}
    return notice(replies.get(choice, "Marked done."))
