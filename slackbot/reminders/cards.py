"""A reminder when it is set, when it changes, and when it is due."""

from datetime import datetime, timedelta

from django.utils import timezone

from memory.access import Actor
from memory.citations.sources import statement_source
from memory.text.dates import spelled
from slackbot.cards.answers import source_line
from slackbot.delivery.limits import unprompted
from slackbot.models import Post, Reminder
from slackbot.outgoing.blocks import Card, actions, button, context, escape, link, quote, section
from slackbot.outgoing.posts import builds
from slackbot.reminders.deadlines import chain_now, earliest_current_step

LATE = timedelta(minutes=10)


def reminder_card(reminder: Reminder, title: str, reader: Actor, fact_title: str) -> Card:
    """Its words, and the fact that it follows where the reader may see that."""
    words = quote(reminder.text, 500) if reminder.text else ""
    card = Card(escape(f"{title} {reminder.text}".strip()), [section(f":alarm_clock: *{escape(title)}*\n{words}")])
    if chain := chain_now(reader, reminder.facts.values_list("pk", flat=True)):
        fact = earliest_current_step(chain).first
        card.blocks.append(section(f"{fact_title} {source_line(statement_source(fact), reader.zone)}"))
        card.citing([fact])
    return card


def confirmation(reminder: Reminder, question: str = "") -> Card:
    title = question or f"I will remind {reminder.whom(reminder.author)} on {reminder.when}."
    card = reminder_card(reminder, title, reminder.reader, "It moves if this changes:")
    choices = {"reminder_when": "Say when" if question else "Change the date", "reminder_cancel": "Cancel"}
    card.blocks.append(actions(*(button(label, action, str(reminder.pk)) for action, label in choices.items())))
    return card


def reminder_of(post: Post) -> Reminder | None:
    return Reminder.objects.visible_to(post.reader).filter(pk=post.arguments["reminder"]).first()


@builds("reminder")
def due_card(post: Post) -> Card | None:
    if (reminder := reminder_of(post)) is None or reminder.due_at is None:
        return None
    title = f"Reminder from {reminder.author.name}:" if reminder.recipient else "Reminder:"
    card = reminder_card(reminder, title, post.reader, "Source:")
    day = spelled(reminder.created_at.astimezone(reminder.author.zone).date())
    card.blocks.append(context(link(reminder.link, f"Set by {reminder.author.name} on {day}")))
    due_at = datetime.fromisoformat(post.arguments["due"]) if "due" in post.arguments else reminder.due_at
    if (post.sent_at or timezone.now()) - due_at > LATE:
        due = Reminder(due_at=due_at, time_zone=reminder.time_zone).when
        card.blocks.append(context(escape(f"This is late. It was due on {due}, when I could not send it.")))
    if reminder.repeats and reminder.state == Reminder.State.PENDING:
        card.blocks.append(
            section(f"It repeats {reminder.repeats}.", button("Stop", "reminder_cancel", str(reminder.pk)))
        )
    return card


@builds("reminder_change")
@unprompted
def change_card(post: Post) -> Card | None:
    if (reminder := reminder_of(post)) is None or reminder.state == Reminder.State.CANCELLED:
        return None
    if reminder.state == Reminder.State.DROPPED:
        return reminder_card(reminder, "I dropped a reminder, as its plan is called off or over.", post.reader, "Why:")
    return reminder_card(reminder, f"I moved a reminder to {reminder.when}.", post.reader, "Why:")
