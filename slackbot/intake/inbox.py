"""The inbox: what Slack sends is committed here before the ack, and handled from here by a job."""

import json
import time
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from integrations.secrets import decrypt, encrypt
from memory.access import Actor, Door
from memory.errors import InvalidInput, NotAllowed, NotFound
from memory.ingest.messages import MAX_CHARACTERS
from memory.models import Job, Message, Workspace
from memory.monitoring.tracing import record_step, traced
from memory.screening.redact import screen
from memory.work.jobs import handles, work_arrived
from slackbot import lanes
from slackbot.client import Slack
from slackbot.intake.handlers import EVENT_HANDLERS, INTERACTION_HANDLERS, Interaction
from slackbot.markup import Json, mapping, mappings, string
from slackbot.models import Event
from slackbot.outgoing.blocks import notice
from slackbot.outgoing.posts import Place, post_add
from slackbot.people import person_for
from slackbot.records import CONTENT_SUBTYPES, slack_id, stamp

CHANNEL_MESSAGE = "slack.message"
SLASH_COMMAND = "slash_command"
INTERACTIONS = ("block_actions", "message_action", "view_submission")
SECRET_FIELDS = ("response_url", "action_token")
UNUSED_FIELDS = ("token", "interactivity")
DEEPEST = 24
KEPT = timedelta(days=7)  # far longer than Slack retries
# Not "slack.reaction": that job is the record of which messages Lore has marked.
FINISHED_JOBS = ("slack.event", CHANNEL_MESSAGE, "slack.question", "slack.post", "slack.conflicts")


def scrubbed(value: Any, depth: int = 0) -> Any:
    """Fit to store: credentials in the text are redacted, and Slack's own short-lived ones are encrypted."""
    if depth > DEEPEST:
        return None
    if isinstance(value, str):
        return screen(value[: 2 * MAX_CHARACTERS])
    if isinstance(value, list):
        return [scrubbed(each, depth + 1) for each in value]
    if not isinstance(value, dict):
        return value
    unused = set(UNUSED_FIELDS)
    # Rich text repeats `text` in pieces, and a credential that is split between two would be missed.
    if string(value.get("text")).strip() and all(b.get("type") == "rich_text" for b in mappings(value.get("blocks"))):
        unused.add("blocks")
    return {
        screen(key): encrypt(string(each)) if key in SECRET_FIELDS else scrubbed(each, depth + 1)
        for key, each in value.items()
        if key not in unused
    }


def subject_ts(payload: Json) -> str:
    """The message whose words a payload holds."""
    return stamp(payload.get("deleted_ts") or mapping(payload.get("message")).get("ts") or payload.get("ts"))


def event_from(workspace: Workspace, body: Json) -> Event:
    if body.get("type") == "event_callback":
        payload = {**mapping(body.get("event")), "event_time": body.get("event_time")}
        key = body.get("event_id")
        kind = payload.get("type")
    else:
        payload = dict(body)
        key = body.get("trigger_id")
        kind = SLASH_COMMAND if "command" in body else body.get("type")
    if kind == "block_actions":  # it repeats the card, whose sources erasure could not trace from here
        payload["message"] = {"thread_ts": mapping(payload.get("message")).get("thread_ts")}
    if view := mapping(payload.get("view")):
        payload["view"] = {name: view.get(name) for name in ("id", "type", "callback_id", "private_metadata", "state")}
    channel = payload.get("channel") or payload.get("channel_id")
    return Event(
        workspace=workspace,
        key=screen(string(key))[:200],
        kind=slack_id(kind),
        channel_slack_id=slack_id(mapping(channel).get("id") or channel),
        ts=subject_ts(payload),
        payload=scrubbed(payload),
    )


def is_channel_message(event: Event) -> bool:
    """New messages in channels can come in floods. They queue apart, so nobody's question waits behind them."""
    payload = mapping(event.payload)
    is_new = event.kind == "message" and string(payload.get("subtype")) in CONTENT_SUBTYPES
    return is_new and payload.get("channel_type") != "im"


def event_accept(workspace: Workspace, body: Json) -> None:
    """Store an event and its job, once. It wakes only this process's worker, since a broker may stall."""
    started = time.perf_counter()
    event = event_from(workspace, body)
    if not event.key:
        return
    kind = CHANNEL_MESSAGE if is_channel_message(event) else "slack.event"
    with traced(slack_id(body.get("event_id"))) as trace:
        job = Job(workspace=workspace, kind=kind, key=event.key, urgent=True, trace=trace)
        # One statement each, since in a busy process every trip to Postgres waits for the interpreter.
        with transaction.atomic():
            Event.objects.bulk_create([event], ignore_conflicts=True)
            Job.objects.bulk_create([job], ignore_conflicts=True)
        record_step("event", event.kind, "accepted", time.perf_counter() - started)
    work_arrived.set()


@handles("slack.event", lanes.EVENTS)
def run_event(job: Job) -> None:
    row = Event.objects.filter(workspace=job.workspace, key=job.key, payload__isnull=False)
    if not (event := row.first()):
        return
    slack = Slack.of(job.workspace)
    if slack and event.kind in INTERACTIONS:
        interact(slack, event)
    elif slack:
        for handler in EVENT_HANDLERS.get(event.kind, []):
            handler(slack, mapping(event.payload))
    row.update(payload=None)


def first_action(payload: Json) -> Json:
    return next(iter(mappings(payload.get("actions"))), {})


def handler_name(payload: Json) -> str:
    name = first_action(payload).get("action_id") or (mapping(payload.get("view")) or payload).get("callback_id")
    return string(name).split(":")[0]


def origin_of(payload: Json) -> dict[str, str]:
    """A button's value and where it was clicked. A modal carries this along as its `private_metadata`."""
    if payload.get("type") == "view_submission":
        return dict(json.loads(mapping(payload.get("view")).get("private_metadata") or "{}"))
    action = first_action(payload)
    return {
        "value": string(action.get("value") or mapping(action.get("selected_option")).get("value")),
        "channel": slack_id(mapping(payload.get("channel")).get("id")),
        "thread_ts": stamp(mapping(payload.get("message")).get("thread_ts")),
        "response_url": string(payload.get("response_url")),
    }


def interaction_from(slack: Slack, payload: Json) -> Interaction:
    person = person_for(slack, slack_id(mapping(payload.get("user")).get("id")))
    values = mapping(mapping(mapping(payload.get("view")).get("state")).get("values"))
    entered = {name: mapping(each) for name, block in values.items() for each in mapping(block).values()}
    fields = {
        name: string((mapping(each.get("selected_option")) or each).get("value")) for name, each in entered.items()
    }
    return Interaction(slack, Actor.of(person, Door.SLACK), origin_of(payload).get("value", ""), fields, payload)


def interact(slack: Slack, event: Event) -> None:
    payload = mapping(event.payload)
    if not (handler := INTERACTION_HANDLERS.get(handler_name(payload))):  # a link button, say
        return
    interaction = interaction_from(slack, payload)
    origin = origin_of(payload)
    with transaction.atomic():
        try:
            with transaction.atomic():
                card = handler(interaction)
        except (InvalidInput, NotAllowed, NotFound) as refusal:
            card = notice(str(refusal))
        if card:
            place = Place.only_for(
                interaction.actor.require_person(),
                origin.get("channel", ""),
                origin.get("thread_ts", ""),
                decrypt(origin.get("response_url", "")),
            )
            post_add(key=f"reply:{event.key}", place=place, card=card)
        Event.objects.filter(pk=event.pk).update(payload=None)


def was_heard_live(message: Message) -> bool:
    """False for what an import, a backfill or a recapture brought, which must set off no reaction and no message."""
    channel = message.channel
    heard = Event.objects.filter(workspace=channel.workspace_id, channel_slack_id=channel.slack_id, ts=message.ts)
    since = {"received_at__gt": channel.recaptured_at} if channel.recaptured_at else {}
    return heard.filter(kind="message", **since).exists()


def inbox_prune(workspace: Workspace) -> None:
    cutoff = timezone.now() - KEPT
    Event.objects.filter(workspace=workspace, received_at__lt=cutoff, payload__isnull=True).delete()
    Job.objects.filter(
        workspace=workspace, kind__in=FINISHED_JOBS, status=Job.Status.DONE, run_after__lt=cutoff
    ).delete()
