"""Live events and history take one way into memory."""

from collections.abc import Collection, Sequence

from django.db import transaction

from memory.armor import instructs
from memory.audit import audit
from memory.documents.mirrors import Topic, topic_store
from memory.ingest.erasure import facts_erase, messages_erase
from memory.ingest.messages import IncomingMessage, Outcome, messages_store, time_of_ts
from memory.ingest.missing import messages_unhide
from memory.models import Channel, Message
from memory.pipeline import schedule_catch_up
from slackbot.client import Slack
from slackbot.erasure import erase_asked_in
from slackbot.intake.inbox import subject_ts
from slackbot.intake.mentions import is_for_lore, to_remember, without_mention
from slackbot.markup import Json, mapping, mappings, string
from slackbot.models import Event, Post, Question
from slackbot.outgoing.posts import posts_refresh
from slackbot.people import names_in
from slackbot.records import CONTENT_SUBTYPES, Deletion, changes_from, stamp
from slackbot.sync.channels import channel_known, system_actor
from slackbot.sync.files import GONE, note_files


def as_evidence(slack: Slack, record: Json, asked: Collection[str]) -> Json:
    """Lore's own words and the questions put to it are no evidence. What it is told to remember is."""
    text = string(record.get("text"))
    was_follow_up = record.get("ts") in asked and text.rstrip().endswith("?")
    if not (slack.is_own(record) or is_for_lore(slack, text) or was_follow_up):
        return record
    kept = "" if slack.is_own(record) else to_remember(without_mention(slack, text))
    if kept and slack.workspace.people.filter(slack_id=string(record.get("user")), is_opted_out=True).exists():
        kept = ""  # refusing it would leave a marker, which reads as a deletion and would drop the request
    return {**record, "text": kept, "blocks": [], "attachments": []} | ({"files": []} if slack.is_own(record) else {})


def records_store(slack: Slack, channel: Channel, records: Sequence[Json]) -> None:
    """Store messages, edits and deletions, in any order and any number of times."""
    names = names_in(slack, records)
    keys = [f"{channel.slack_id}/{subject_ts(record)}" for record in records]
    asked = set(Question.objects.filter(workspace=slack.workspace, key__in=keys).values_list("ts", flat=True))
    incoming: list[IncomingMessage] = []
    deleted: list[str] = []
    emptied: list[Json] = []
    for record in records:
        wrapped = {
            name: as_evidence(slack, mapping(record.get(name)), asked) for name in ("message", "previous_message")
        }
        record = {**as_evidence(slack, record, asked), **wrapped}
        latest = mapping(record["message"]) or record
        for change in changes_from(record, names):
            if isinstance(change, Deletion):
                deleted.append(change.ts)
            elif isinstance(change, IncomingMessage):
                incoming.append(change)
            elif isinstance(change, Topic):
                topic_store(actor=system_actor(slack), channel=channel, topic=change)
            elif latest.get("edited") and not change.is_damage and string(latest.get("subtype")) in CONTENT_SUBTYPES:
                emptied.append(latest)
            elif any(file.get("mode") == GONE for file in mappings(latest.get("files"))):  # it was only an email
                quoting = channel.messages.filter(ts=stamp(latest.get("ts")), text__contains="]\n> ")
                deleted += quoting.values_list("ts", flat=True)
    with transaction.atomic():
        if emptied:
            stamps = [stamp(record.get("ts")) for record in up_to_date(channel, emptied)]
            deleted += channel.messages.filter(ts__in=stamps).values_list("ts", flat=True)
        if deleted:
            messages_delete(slack, channel.slack_id, deleted)
        if incoming:
            store(slack, channel, incoming)
        note_files(channel, up_to_date(channel, [mapping(record.get("message")) or record for record in records]))


def up_to_date(channel: Channel, messages: list[Json]) -> list[Json]:
    """Without the copies that a stored edit has overtaken. What such a copy lacks may have been added since."""
    rows = channel.messages.filter(ts__in=[stamp(each.get("ts")) for each in messages], edited_at__isnull=False)
    edited_at = dict(rows.values_list("ts", "edited_at"))
    return [
        each
        for each in messages
        if not (stored := edited_at.get(stamp(each.get("ts"))))
        or time_of_ts(stamp(mapping(each.get("edited")).get("ts")) or "0") >= stored
    ]


def store(slack: Slack, channel: Channel, incoming: list[IncomingMessage]) -> None:
    rows = channel.messages.filter(ts__in=[each.ts for each in incoming])
    before = dict(rows.values_list("ts", "text"))
    may_change = rows.filter(subtype=Message.Kind.UNKNOWN).exists() or any(each.edited_ts for each in incoming)
    outcomes = messages_store(channel=channel, messages=incoming)
    missing = list(rows.filter(state=Message.State.MISSING).values_list("pk", flat=True)) if before else []
    if missing:
        messages_unhide(actor=system_actor(slack), channel=channel, ids=missing)
    if not (outcomes[Outcome.NEW] or outcomes[Outcome.EDITED] or missing or may_change):
        return
    changed = [message for message in rows.only("ts", "text", "channel") if message.text != before.get(message.ts)]
    for edited in (message for message in changed if message.ts in before):
        posts_refresh(Post.objects.filter(messages=edited).exclude(unquoted__contains=[edited.pk]))
    for message in changed:
        if instructs(message.text):
            audit(actor=system_actor(slack), event="message.flagged", target=message)
    schedule_catch_up(slack.workspace)


@transaction.atomic
def messages_delete(slack: Slack, channel_slack_id: str, stamps: Collection[str]) -> None:
    """Erase deleted messages. Questions and direct messages are not in memory, but leave traces of their own."""
    if channel := channel_known(slack, channel_slack_id):
        messages_erase(actor=system_actor(slack), channel=channel, stamps=stamps)
    where = {"workspace": slack.workspace, "channel_slack_id": channel_slack_id, "ts__in": stamps}
    questions = Question.objects.filter(**where)
    told = questions.filter(remembered__isnull=False, remembered__message=None).values_list("remembered", flat=True)
    if fact_ids := list(told):
        facts_erase(actor=system_actor(slack), fact_ids=fact_ids)
    erase_asked_in(slack.workspace, [f"{channel_slack_id}/{ts}" for ts in stamps])
    questions.update(text=None)
    Event.objects.filter(**where).update(payload=None)
    schedule_catch_up(slack.workspace)
