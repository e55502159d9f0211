"""The `remember` command and shortcut. A fact may be read by whoever could read the words that it came from."""

import re
from contextlib import suppress

from django.db import transaction

from memory.access import Actor
from memory.errors import InvalidInput, NotAllowed, NotFound
from memory.facts.remember import WORKSPACE, fact_remember, message_remember
from memory.ingest.erasure import facts_erase
from memory.models import Channel
from memory.models.scoped import Scope
from memory.timeline.selectors import FactView
from memory.workspaces.lookups import channel_find
from slackbot.answers.job import answer
from slackbot.asking.replying import ReplyCard, publish
from slackbot.asking.request import Request, command
from slackbot.cards.answers import remembered_card
from slackbot.client import Slack
from slackbot.delivery.reactions import schedule_reaction
from slackbot.intake.handlers import Interaction, on_event, on_interaction
from slackbot.intake.mentions import REMEMBER, to_remember, without_mention
from slackbot.manifest import REMEMBER_SHORTCUT
from slackbot.markup import Json, mapping, message_text, string
from slackbot.models import Question
from slackbot.outgoing.blocks import Card
from slackbot.people import names_in
from slackbot.records import slack_id, stamp
from slackbot.sync.channels import channel_watched, system_actor
from slackbot.sync.messages import records_store

CHOSEN_SCOPE = re.compile(
    r"(?:for (?P<who>everyone|me)|in <#(?P<channel>\w+)(?:\|[^>]*)?>)(?::| that)\s*(?P<text>.+)", re.I | re.DOTALL
)


@command(
    REMEMBER,
    "remember FACT",
    "keep a fact for this channel; or start with `for everyone:`, `for me:` or `in #channel:`",
)
def remember(request: Request, match: re.Match[str]) -> None:
    question = request.question
    if match.string.endswith("?"):
        answer(request, match["text"])
        return
    if not (text := to_remember(match.string)):
        raise InvalidInput("Say what to remember, as in: remember the Pro plan is $49 a month")
    if request.is_public and request.channel and not (CHOSEN_SCOPE.fullmatch(text) or question.asker.is_opted_out):
        # Its twin event stores the message too, but may come later.
        record = {"ts": question.ts, "thread_ts": question.thread_ts, "user": question.asker.slack_id, "text": text}
        view = remember_message(request.slack, request.reader, request.channel, record)
        place = request.place
    else:
        view = remember_text(request, text)
        place = request.private_place
    publish(request, place, ReplyCard(remembered_card(view, request.actor.zone), "answer", {"fact": str(view.fact.pk)}))


def remember_text(request: Request, markup: str) -> FactView:
    actor, question = request.actor, request.question
    here = request.channel_asked_in
    scope = Scope(channel=here) if here else Scope(private_to=question.asker)
    if chosen := CHOSEN_SCOPE.fullmatch(markup):
        markup = chosen["text"]
        if chosen["channel"]:
            scope = Scope(channel=channel_find(actor, chosen["channel"]))
        else:
            scope = WORKSPACE if chosen["who"].lower() == "everyone" else Scope(private_to=question.asker)
    text = request.readable(markup)
    with transaction.atomic():
        view = fact_remember(actor=actor, text=text, scope=scope)
        own = [fact for fact in view.step.facts if fact.author == question.asker and fact.scope == scope]
        told = [fact for fact in own if fact.message_id is None]
        Question.objects.filter(pk=question.pk).update(remembered=told[-1] if told else None)
    return view


@on_event("message")
def follow_edit(slack: Slack, event: Json) -> None:
    """A fact that was told in a direct message has no stored message to follow, so it is replaced here."""
    edited = mapping(event.get("message"))
    text = without_mention(slack, string(edited.get("text")))
    if not edited.get("edited") or edited.get("text") == mapping(event.get("previous_message")).get("text"):
        return
    told = Question.objects.filter(workspace=slack.workspace, key=f"{event.get('channel')}/{edited.get('ts')}")
    if (question := told.exclude(remembered=None).first()) and question.remembered_id:
        with transaction.atomic():
            facts_erase(actor=system_actor(slack), fact_ids=[question.remembered_id])
            if markup := to_remember(text):
                with suppress(InvalidInput, NotAllowed, NotFound):
                    remember_text(Request(slack, question, None), markup)


def remember_message(slack: Slack, actor: Actor, channel: Channel, record: Json) -> FactView:
    records_store(slack, channel, [record])
    if (message := channel.messages.live().filter(ts=stamp(record.get("ts"))).first()) is None:
        raise InvalidInput("There is nothing in that message that I can keep.")
    with transaction.atomic():
        schedule_reaction(message)
        return message_remember(actor=actor, message_id=message.pk)


@on_interaction(REMEMBER_SHORTCUT)
def remember_this(shortcut: Interaction) -> Card:
    slack = shortcut.slack
    actor = shortcut.actor
    record = mapping(shortcut.payload.get("message"))
    where = slack_id(mapping(shortcut.payload.get("channel")).get("id"))
    if slack.is_own(record):
        raise InvalidInput("My own words never become facts. Remember the message that I cited instead.")
    if channel := channel_watched(slack, where):
        return remembered_card(remember_message(slack, actor, channel, record), actor.zone)
    if not where.startswith("D"):
        raise NotAllowed(
            "I don't work in this conversation, so I could not follow an edit or a deletion. Invite me first."
        )
    names = names_in(slack, record)
    author = names.people.get(string(record.get("user")), "Someone")
    text = message_text(record, names)
    if not text:
        raise InvalidInput("There is nothing in that message that I can keep.")
    scope = Scope(private_to=actor.require_person())
    return remembered_card(fact_remember(actor=actor, text=f"{author} said: {text}", scope=scope), actor.zone)
