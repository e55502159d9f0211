"""The agent view: prompts, status and the channel being viewed. A plan or an admin can switch any of it off."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from memory.access import Actor, Door
from memory.models import Channel, Person
from memory.work.jobs import RetryLater
from slackbot.asking.request import Request
from slackbot.client import Slack, SlackRefused, SlackUnavailable
from slackbot.intake.handlers import on_event
from slackbot.manifest import PROMPTS
from slackbot.markup import Json, mapping, mappings
from slackbot.models import Question, Viewer
from slackbot.outgoing.blocks import notice
from slackbot.outgoing.posts import Place, post_add
from slackbot.people import person_for
from slackbot.records import slack_id

WELCOME = "Ask me what your team decided, promised or changed. For example:"


def try_call(slack: Slack, method: str, **arguments: object) -> bool:
    """Make a call that is only decoration, and so is never worth a wait or a failure. Returns whether it worked."""
    with suppress(SlackRefused, SlackUnavailable, RetryLater):
        slack.call(method, **arguments)
        return True
    return False


def note_viewing(person: Person, context: Json) -> None:
    entities = (each for each in mappings(context.get("entities")) if each.get("type") == "slack#/types/channel_id")
    viewed = slack_id(next(entities, {}).get("value"))
    Viewer.objects.update_or_create(person=person, defaults={"channel_slack_id": viewed})


def channel_viewed(person: Person) -> Channel | None:
    viewed = Viewer.objects.filter(person=person).values("channel_slack_id")
    return Channel.objects.visible_to(Actor.of(person, Door.SLACK)).filter(slack_id__in=viewed).first()


@on_event("app_home_opened", "app_context_changed")
def view_opened(slack: Slack, event: Json) -> None:
    """A change of context may not say whose it is. The person's next message brings it along."""
    user = slack_id(event.get("user"))
    direct_channel = slack_id(event.get("channel"))
    if not (user and slack.installation.is_agent and event.get("tab", "messages") == "messages"):
        return
    note_viewing(person := person_for(slack, user), mapping(event.get("context")))
    prompts = PROMPTS
    if channel := channel_viewed(person):
        prompts = [{"title": f"What changed in #{channel.name}?", "message": "What changed in this channel?"}, *prompts]
    if direct_channel and not try_call(
        slack, "assistant.threads.setSuggestedPrompts", channel_id=direct_channel, prompts=prompts
    ):
        welcome = notice("\n".join([WELCOME, *(f"• {each['message']}" for each in PROMPTS)]))
        post_add(key=f"welcome:{person.pk}", place=Place.direct(person, direct_channel), card=welcome)


@contextmanager
def showing_status(request: Request) -> Iterator[None]:
    """Show that Lore is at work: as the session's status, the legacy one, or a message that the answer replaces."""
    slack, question = request.slack, request.question
    if question.surface != Question.Surface.DIRECT or not slack.installation.is_agent:
        yield
        return
    where = {"channel_id": question.channel_slack_id, "thread_ts": question.thread_ts}
    has_status = try_call(slack, "agents.sessions.setStatus", status="processing", **where)
    if not has_status and not try_call(slack, "assistant.threads.setStatus", status="is looking…", **where):
        post_add(
            key=request.reply_key, place=request.place, card=notice("Looking…"), arguments={"is_placeholder": True}
        )
    try:
        yield
    finally:
        if has_status:  # a post clears the legacy status, but not this one
            try_call(slack, "agents.sessions.setStatus", status="active", **where)
