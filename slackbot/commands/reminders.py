"""Setting, listing and cancelling reminders in Slack."""

import re

from django.db.models import Q

from memory.errors import InvalidInput
from memory.models import Channel, Person
from memory.workspaces.lookups import person_find
from slackbot.answers.job import answer
from slackbot.asking.replying import ReplyCard, publish, reply_privately
from slackbot.asking.request import Request, command
from slackbot.commands.general import CHANNEL, channel_meant
from slackbot.intake.handlers import Interaction, on_interaction, opens_modal
from slackbot.outgoing.blocks import Block, Card, button, context, escape, modal, notice, section, text_input
from slackbot.people import person_for
from slackbot.reminders.cards import confirmation
from slackbot.reminders.services import reminder_add, reminder_cancel, reminder_date, reminder_get, reminder_list
from slackbot.reminders.times import Unclear

MAX_LISTED = 40
PERSON = r"(?:<@(?P<user>\w+)(?:\|[^>]*)?>|@(?P<handle>\w[\w.-]*\w))"
HINT = "Say whom and when, as in: remind me on Friday to send the deck, or: remind the channel when the trial ends"
# "Remind me what we chose" wants an answer now.
ASKS = re.compile(r"(?:of |again,? )?(?:what|who|where|why|how|which|when (?:is|are|was|were|does|do|did))\b", re.I)


@command(
    rf"(?:please |(?P<polite>can|could|would) you (?:please )?)?remind\b"
    rf"(?: (?:(?P<me>me)|(?P<all>us|everyone|the (?:channel|team))|{CHANNEL}|{PERSON})(?![\w-]))?"
    r"[,:]?(?P<text>.*)",
    "remind me|@someone|the channel WHEN WHAT",
    "on a date, every week, or when something that I know of is due",
)
def remind(request: Request, match: re.Match[str]) -> None:
    text = match["text"].strip()
    if ASKS.match(text) or (text.endswith("?") and not match["polite"]):
        answer(request, text)
        return
    recipient = person_to_remind(request, match)
    channel = None if match["me"] or recipient else channel_to_remind(request, match)
    is_here = channel is not None and channel.slack_id == request.question.channel_slack_id
    reminder, question = reminder_add(
        actor=request.actor,
        text=request.readable(text.rstrip("?")),
        channel=channel,
        recipient=recipient,
        asked_in=request.question.key,
        link=request.permalink if is_here or match["me"] else "",
    )
    place = request.place if is_here else request.private_place
    publish(request, place, ReplyCard(confirmation(reminder, question), arguments={"reminder": reminder.pk}))


def person_to_remind(request: Request, match: re.Match[str]) -> Person | None:
    if match["user"]:
        return person_for(request.slack, match["user"])
    return person_find(request.slack.workspace, match["handle"]) if match["handle"] else None


def channel_to_remind(request: Request, match: re.Match[str]) -> Channel:
    if channel := channel_meant(request, match):
        return channel
    if not match["all"]:
        raise InvalidInput(HINT)
    if request.channel_asked_in is None:
        raise InvalidInput("Say that in a channel that I am in, or name one, as in: remind #pricing on Friday")
    return request.channel_asked_in


@command(r"(?:(?:list|show|cancel) )?(?:my )?reminders?", "reminders", "list or cancel yours and this channel's")
def list_reminders(request: Request, match: re.Match[str]) -> None:
    asker = request.question.asker
    here = Q(channel=request.channel) if request.channel else Q()
    reminders = list(reminder_list(actor=request.actor).filter(Q(author=asker) | Q(recipient=asker) | here))
    blocks = [
        section(
            f"*{escape(each.when)}*, for {escape(each.whom(asker))}\n{escape(each.text, 200)}",
            button("Cancel", "reminder_cancel", str(each.pk)),
        )
        for each in reminders[:MAX_LISTED]
    ]
    blocks += [context(f"…and {len(reminders) - MAX_LISTED} later ones.")] if reminders[MAX_LISTED:] else []
    reply_privately(request, Card("Reminders", blocks) if blocks else notice(f"No reminder is waiting. {HINT}"))


@on_interaction("reminder_cancel")
def cancel(click: Interaction) -> Card:
    reminder_cancel(actor=click.actor, reminder_id=int(click.value))
    return notice("Cancelled.")


@opens_modal("reminder_when")
def open_date_form(click: Interaction) -> Block:
    field = text_input("when", "When? For example: Friday, 24 June at 3pm, in 2 hours, or every Monday")
    return modal("Reminder", [field], callback_id="reminder_date", submit="Set")


@on_interaction("reminder_date")
def set_date(form: Interaction) -> Card:
    try:
        return confirmation(reminder_date(actor=form.actor, reminder_id=int(form.value), words=form.fields["when"]))
    except Unclear as question:
        return confirmation(reminder_get(actor=form.actor, reminder_id=int(form.value)), str(question))
