"""The writes that set, move and cancel reminders. Each one's timer is a job in Postgres, so no restart loses it."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from memory.access import Actor
from memory.audit import audit
from memory.errors import InvalidInput, NotAllowed, NotFound
from memory.facts.remember import fact_remember
from memory.models import Channel, Fact, Job, Person, Role, Workspace
from memory.screening.redact import screen
from memory.text.dates import spelled
from memory.timeline.chain import Chain
from memory.work.jobs import handles, job_add
from slackbot import lanes
from slackbot.client import Slack
from slackbot.delivery.limits import was_said_live
from slackbot.models import Question, Reminder
from slackbot.outgoing.posts import Place, post_add
from slackbot.outreach.digests import require_postable
from slackbot.reminders.deadlines import (
    chain_about,
    chain_now,
    day_of_chain,
    day_of_fact,
    day_of_step,
    earliest_current_step,
)
from slackbot.reminders.repeats import next_day
from slackbot.reminders.times import Unclear, When, read_when, split_when

State = Reminder.State
MAX_CHARACTERS = 500
MAX_PENDING = 100
STATES_A_DATE = re.compile(r"when (?!I\b)(?P<statement>.+)", re.IGNORECASE | re.DOTALL)


def reminder_list(*, actor: Actor, state: str = State.PENDING) -> QuerySet[Reminder]:
    reminders = Reminder.objects.visible_to(actor).select_related("author", "channel", "private_to", "recipient")
    return reminders.filter(state=state).order_by("due_at", "pk")


def reminder_get(*, actor: Actor, reminder_id: int, lock: bool = False) -> Reminder:
    reminders = Reminder.objects.visible_to(actor).filter(pk=reminder_id)
    if reminder := (reminders.select_for_update() if lock else reminders).first():
        return reminder
    raise NotFound("There is no such reminder.")


def checked_text(text: str) -> str:
    if len(text) > MAX_CHARACTERS:
        raise InvalidInput(f"A reminder holds at most {MAX_CHARACTERS} characters.")
    return " ".join(screen(text).split())


@transaction.atomic
def reminder_add(
    *,
    actor: Actor,
    text: str,
    channel: Channel | None = None,
    recipient: Person | None = None,
    asked_in: str = "",
    link: str = "",
) -> tuple[Reminder, str]:
    """For the channel, a colleague or else the actor. Where the date is unclear, it comes with what to ask."""
    person = actor.require_person()
    text = checked_text(text)
    if not Slack.of(actor.workspace):
        raise InvalidInput("Reminders are sent in Slack, and this workspace is not connected to it.")
    if channel:
        require_postable(actor, channel)
    if recipient:
        require_reachable(actor, recipient)
    own = Reminder.objects.filter(author=person)
    if asked_in and (known := own.filter(asked_in=asked_in).first()):
        return known, "When?" if known.state == State.UNCLEAR else ""
    if own.filter(state=State.PENDING).count() >= MAX_PENDING:
        raise InvalidInput(f"You have {MAX_PENDING} reminders waiting. Cancel one first.")
    reminder = Reminder.objects.create(
        workspace=actor.workspace,
        channel=channel,
        private_to=None if channel else person,
        author=person,
        recipient=None if recipient == person else recipient,
        text=text,
        time_zone=person.zone.key,
        asked_in=asked_in,
        link=link,
    )
    audit(actor=actor, event="reminder.added", target=reminder)
    try:
        set_date_from_text(actor, reminder, text)
    except Unclear as question:
        return reminder, str(question)
    return reminder, ""


def require_reachable(actor: Actor, recipient: Person) -> None:
    colleagues = Person.objects.visible_to(actor).filter(is_active=True, is_bot=False, is_outsider=False)
    if not colleagues.filter(pk=recipient.pk).exists():
        raise InvalidInput("I can remind only people who are in this workspace.")


def reminder_to_change(actor: Actor, reminder_id: int) -> Reminder:
    reminder = reminder_get(actor=actor, reminder_id=reminder_id, lock=True)
    is_involved = actor.person in (reminder.author, reminder.recipient or reminder.author)
    if not (is_involved or actor.has_role(Role.REVIEWER)):
        raise NotAllowed("Only the person who set a reminder, or a reviewer, can change it.")
    return reminder


@transaction.atomic
def reminder_date(*, actor: Actor, reminder_id: int, words: str) -> Reminder:
    """Give a reminder a date of its own, which then follows no fact. Raises `Unclear`."""
    reminder = reminder_to_change(actor, reminder_id)
    if reminder.state not in (State.UNCLEAR, State.PENDING):
        raise InvalidInput("That reminder is over. Set a new one.")
    reminder.facts.clear()
    reminder.time_zone = actor.zone.key
    now = timezone.localtime(timezone=actor.zone)
    if reminder.state == State.UNCLEAR:
        reminder.text = split_when(reminder.text, now.date())[1]
    set_time(reminder, read_when(checked_text(words), now), None)
    audit(actor=actor, event="reminder.dated", target=reminder)
    return reminder


@transaction.atomic
def reminder_cancel(*, actor: Actor, reminder_id: int) -> None:
    reminder = reminder_to_change(actor, reminder_id)
    if reminder.state == State.SENT:
        raise InvalidInput("That reminder has gone out already.")
    if Reminder.objects.filter(pk=reminder.pk).exclude(state=State.CANCELLED).update(state=State.CANCELLED):
        audit(actor=actor, event="reminder.cancelled", target=reminder)


def set_date_from_text(actor: Actor, reminder: Reminder, text: str) -> None:
    now = timezone.localtime(timezone=actor.zone)
    when = read_when(text, now)
    reminder.text = split_when(text, now.date())[1]
    is_timed_today = when.instant or (when.time and not when.day and not when.days_before)
    reader = replace(reminder.reader, door=actor.door)
    chain = None if is_timed_today else chain_about(reader, when.topic, when.day)
    set_time(reminder, when, day_of_chain(chain) if chain else None)
    if reminder.recipient or reminder.repeats:  # a colleague may not be able to see the fact that would move it
        return
    if chain := chain or (stated_chain(actor, reminder, when.day) if when.day else None):
        reminder.facts.set(chain.facts)


def stated_chain(actor: Actor, reminder: Reminder, day: date) -> Chain | None:
    """In "when the trial ends June 24" the person states a fact. Kept as one, it lets a later change move the date."""
    if match := STATES_A_DATE.fullmatch(reminder.text):
        with suppress(Unclear), transaction.atomic():
            view = fact_remember(actor=actor, text=match["statement"], scope=reminder.scope)
            if day_of_fact(view.fact) != day:
                raise Unclear
            asked = Question.objects.filter(workspace=actor.workspace, key=reminder.asked_in)
            asked.update(remembered=view.step.facts[-1])  # so that it goes when the message does
            return chain_now(replace(reminder.reader, door=actor.door), [view.fact.pk])
    return None


def set_time(reminder: Reminder, when: When, facts_day: date | None) -> None:
    now = timezone.now()
    day = when.day or facts_day
    reminder.time = when.time or reminder.time
    reminder.days_before = when.days_before
    reminder.repeats, reminder.last_day = when.repeats, when.last_day
    if when.instant:
        due_at = when.instant
    elif day:
        day -= timedelta(days=when.days_before)
        due_at = reminder.on(day)
        if due_at <= now:
            raise Unclear(f"{reminder.time:%H:%M} on {spelled(day)} has passed. When should it be?")
    elif when.time and not when.days_before:
        days = (now.date() + timedelta(days=ahead) for ahead in range(-1, 3))
        due_at = next(at for at in map(reminder.on, days) if at > now)
    else:
        raise Unclear("I don't know when that is. When should it be?")
    reminder.due_at, reminder.state = due_at, State.PENDING
    save(reminder)


def save(reminder: Reminder) -> None:
    reminder.save()
    if reminder.state == State.PENDING:
        key = str(reminder.pk)
        at = reminder.due_at
        job_add(workspace=reminder.workspace, kind="slack.reminder", key=key, run_after=at, urgent=True, again=True)


def follow_fact(reminder: Reminder) -> None:
    """Move a reminder to its fact's date, or drop it. A plan that is revived brings it back."""
    if (chain := chain_now(reminder.reader, reminder.facts.values_list("pk", flat=True))) is None:
        return
    reminder.facts.set(chain.facts)
    step = earliest_current_step(chain)
    before = (reminder.state, reminder.due_at)
    day = day_of_step(chain, step)
    if step.is_done or step.first.signal == Fact.Signal.CANCELLATION:
        reminder.state = State.DROPPED
    elif day and (due_at := reminder.on(day - timedelta(days=reminder.days_before))) != reminder.due_at:
        is_over = reminder.on(day + timedelta(days=1)) < timezone.now()
        reminder.state = State.DROPPED if is_over else State.PENDING
        reminder.due_at = due_at
    elif day and due_at > timezone.now():
        reminder.state = State.PENDING
    if (reminder.state, reminder.due_at) == before:
        return
    save(reminder)
    event = "reminder.moved" if reminder.state == State.PENDING else "reminder.dropped"
    audit(actor=Actor.system(reminder.workspace), event=event, target=reminder)
    if was_said_live(step.first):
        key, arguments = f"{event}:{reminder.pk}:{step.first.pk}", {"reminder": reminder.pk}
        post_add(key=key, place=Place.direct(reminder.author), builder="reminder_change", arguments=arguments)


def review_reminders(workspace: Workspace) -> None:
    tied = Reminder.objects.filter(workspace=workspace, state__in=[State.PENDING, State.DROPPED])
    for pk in set(tied.filter(facts__isnull=False).values_list("pk", flat=True)):
        with transaction.atomic():
            if reminder := tied.select_for_update().filter(pk=pk).first():
                follow_fact(reminder)


@handles("slack.reminder", lanes.EVENTS)
@transaction.atomic
def run_reminder(job: Job) -> None:
    if (reminder := Reminder.objects.select_for_update().filter(pk=int(job.key), state=State.PENDING).first()) is None:
        return
    follow_fact(reminder)
    if reminder.state == State.PENDING and reminder.due_at and reminder.due_at <= timezone.now():
        person = reminder.recipient or reminder.author
        due_at = reminder.due_at
        place = Place.in_channel(reminder.channel) if reminder.channel else Place.direct(person)
        key = f"reminder:{reminder.pk}:{due_at.isoformat()}"
        arguments = {"reminder": reminder.pk, "due": due_at.isoformat()}
        post_add(key=key, place=place, builder="reminder", arguments=arguments)
        day = day_after(reminder, due_at) if reminder.repeats and reminder.author.is_active else None
        if day:
            reminder.due_at = reminder.on(day)
        else:
            reminder.state = State.SENT
        save(reminder)


def day_after(reminder: Reminder, due_at: datetime) -> date | None:
    """After an outage, one reminder stands for all that were missed."""
    day = due_at.astimezone(ZoneInfo(reminder.time_zone)).date()
    day = next_day(reminder.repeats, day)
    while reminder.on(day) <= timezone.now():
        day = next_day(reminder.repeats, day)
    return day if day <= (reminder.last_day or date.max) else None
