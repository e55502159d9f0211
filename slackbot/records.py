"""Slack's JSON for people, channels and messages, from an export or the API, in the shapes that `memory` takes."""

import re
from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone

from memory.documents.mirrors import Canvas, Topic
from memory.ingest.directory import IncomingChannel, IncomingPerson
from memory.ingest.messages import MAX_CHARACTERS, TS, IncomingMessage, time_of_ts
from memory.models import Message
from memory.models.documents import TOPICS
from memory.screening.redact import clean
from slackbot.markup import Json, Names, mapping, mappings, message_text, readable, string

CONTENT_SUBTYPES = {
    "",
    "bot_message",
    "thread_broadcast",
    "reply_broadcast",
    "file_share",
    "file_comment",
    "me_message",
    "huddle_thread",
}
TOPIC_SUBTYPES = {f"{family}_{slot}": slot for family in ("channel", "group") for slot in TOPICS}
WORKFLOW_NAMES = ("Workflow", "Workflow Builder")
SLACK_ID = re.compile(r"[\w.:-]{1,64}", re.ASCII)
# Converted archives lose the subtype of these.
BARE_NOTICE = re.compile(
    r"<@\w+(\|[^>]*)?> ?(has (joined|left) the (channel|group)|さんがチャンネル(に参加|から退出)しました)"
)


@dataclass(frozen=True)
class Deletion:
    ts: str


@dataclass(frozen=True)
class Skipped:
    reason: str
    is_damage: bool = False


Change = IncomingMessage | Deletion | Topic | Skipped


def slack_id(value: object) -> str:
    return value if isinstance(value, str) and SLACK_ID.fullmatch(value) else ""


def label(*choices: object) -> str:
    return next((text for each in choices if (text := " ".join(clean(string(each)[:200]).split()))), "")


def stamp(value: object) -> str:
    text = f"{value:.6f}" if isinstance(value, float) or (type(value) is int and 0 <= value < 10**10) else string(value)
    return text if TS.fullmatch(text) else ""


def teams_of(record: Json) -> set[str] | None:
    """The workspaces that a person belongs to, or None if the record does not say."""
    if isinstance(teams := mapping(record.get("enterprise_user")).get("teams"), list):
        return set(filter(None, map(slack_id, teams)))
    return {team} if (team := slack_id(record.get("team_id"))) else None


def person_from(record: Json, *, home_teams: set[str]) -> IncomingPerson | None:
    """A person who is in none of `home_teams` is an outsider, also in a sibling workspace of one organisation."""
    if not (record_id := slack_id(record.get("id"))):
        return None
    profile = mapping(record.get("profile"))
    teams = teams_of(record)
    return IncomingPerson(
        slack_id=record_id,
        handle=label(record.get("name"), record_id),
        name=label(
            profile.get("real_name"),
            record.get("real_name"),
            profile.get("display_name"),
            record.get("name"),
            record_id,
        ),
        display_name=label(profile.get("display_name")),
        title=label(profile.get("title")),
        time_zone=label(record.get("tz"), "UTC"),
        is_bot=bool(record.get("is_bot")) or record_id == "USLACKBOT",
        is_guest=bool(record.get("is_restricted") or record.get("is_ultra_restricted")),
        is_outsider=bool(record.get("is_stranger") or (teams is not None and home_teams and not teams & home_teams)),
        is_active=not record.get("deleted"),
    )


def author_from(record: Json) -> IncomingPerson | None:
    """What a message says of its author, for one who is missing from the directory."""
    if not (record_id := slack_id(record.get("user"))):
        return None
    profile = mapping(record.get("user_profile"))
    name = label(profile.get("real_name"), profile.get("display_name"), profile.get("name"), record_id)
    return IncomingPerson(
        record_id, label(profile.get("name"), record_id), name, is_bot=record_id == "USLACKBOT", is_outsider=True
    )


def channel_from(record: Json, *, is_private: bool = False) -> IncomingChannel | None:
    if not (record_id := slack_id(record.get("id"))) or record.get("is_im") or record.get("is_mpim"):
        return None
    return IncomingChannel(
        slack_id=record_id,
        name=label(record.get("name"), record_id),
        is_private=is_private or bool(record.get("is_private")),
        is_shared=any(record.get(flag) for flag in ("is_ext_shared", "is_pending_ext_shared", "is_org_shared")),
        is_archived=bool(record.get("is_archived")),
    )


def topic_of(slot: str, markup: str, at: datetime, names: Names) -> Topic:
    return Topic(slot, clean(readable(markup[:MAX_CHARACTERS], names)), at)


def time_in(*choices: object) -> datetime | None:
    return next((time_of_ts(ts) for each in choices if each and (ts := stamp(each))), None)


def topics_from(channel: Json, names: Names, *, as_of: datetime) -> list[Topic]:
    given = {slot: mapping(channel.get(slot)) for slot in TOPICS}
    return [
        topic_of(slot, each["value"], time_in(each.get("last_set")) or as_of, names)
        for slot, each in given.items()
        if isinstance(each.get("value"), str)
    ]


def canvas_tabs(channel: Json) -> list[str]:
    """The ids of the canvases that belong to a channel."""
    properties = mapping(channel.get("properties"))
    tabs = [mapping(tab.get("data")) for tab in mappings(properties.get("tabs")) if tab.get("type") == "canvas"]
    filled = [each for each in [mapping(properties.get("canvas")), *tabs] if not each.get("is_empty")]
    return sorted({slack_id(each.get("file_id")) for each in filled} - {""})


def canvas_from(file: Json, content: bytes, suffix: str, shared_at: datetime | None) -> Canvas:
    edited_at = time_in(file.get("edit_timestamp"), file.get("updated"), file.get("created"))
    link = string(file.get("permalink")).partition("?")[0]  # an export's links carry a token
    title = label(file.get("title"), file.get("name"), "Canvas")
    at = edited_at or shared_at or timezone.now()
    return Canvas(slack_id(file.get("id")), title, content, suffix, at, link if link.startswith("https://") else "")


def is_workflow(record: Json, names: Names) -> bool:
    """A workflow posts what a person wrote or filled in, unlike an alert or a build."""
    profile = mapping(record.get("bot_profile"))
    marks = record.get("workflow_id"), profile.get("is_workflow_bot"), profile.get("is_legacy_workflow_bot")
    is_listed = bool({slack_id(record.get("user")), slack_id(record.get("bot_id"))} & names.workflows)
    return any(marks) or is_listed or label(profile.get("name"), record.get("username")) in WORKFLOW_NAMES


def changes_from(record: Json, names: Names) -> list[Change]:
    """What one record does. An edit may bring the earlier wording along with the new."""
    subtype = string(record.get("subtype"))
    earlier = mapping(record.get("previous_message")) or mapping(record.get("original"))
    if subtype == "message_deleted":
        ts = stamp(record.get("deleted_ts")) or stamp(earlier.get("ts"))
        return [Deletion(ts) if ts else Skipped("records with no valid ts", is_damage=True)]
    if subtype != "message_changed":
        return [message_from(record, names)]
    # Events wrap the new wording; an export's edit record holds it itself, under the time of the edit.
    later = mapping(record.get("message")) or {**earlier, "blocks": None, "edited": None, "text": record.get("text")}
    if not mapping(later.get("edited")) and earlier and later.get("text") != earlier.get("text"):
        later = {**later, "edited": {"ts": record.get("ts")}}
    latest = message_from(later, names)
    if isinstance(latest, IncomingMessage) and latest.edited_ts and earlier.get("ts") == later.get("ts"):
        first = message_from(earlier, names)
        if isinstance(first, IncomingMessage) and first.edited_ts != latest.edited_ts:
            return [first, latest]
    return [latest]


def message_from(record: Json, names: Names) -> Change:
    subtype = string(record.get("subtype"))
    if not (ts := stamp(record.get("ts"))):
        return Skipped("records with no valid ts", is_damage=True)
    if subtype == "tombstone":
        return Deletion(ts)
    if (slot := TOPIC_SUBTYPES.get(subtype)) and isinstance(record.get(slot), str):
        return topic_of(slot, record[slot], time_of_ts(ts), names)
    if subtype == "huddle_thread":  # all but its notes is Slack's own
        record = {**record, "text": "", "blocks": None}
    if subtype not in CONTENT_SUBTYPES or BARE_NOTICE.fullmatch(string(record.get("text"))[:200]):
        return Skipped("joins, leaves and other notices")
    if not isinstance(record.get("text", ""), str | None):
        return Skipped("records whose text is not text", is_damage=True)
    if not (text := message_text({**record, "text": string(record.get("text"))[: 2 * MAX_CHARACTERS]}, names)):
        return Skipped("messages with no text")
    author = slack_id(record.get("user")) or slack_id(mapping(record.get("comment")).get("user"))
    # An app may post in a person's name, and those are the person's words.
    is_person = names.people.get(author, author) != author and author not in names.bots
    is_app = bool(record.get("bot_id")) or subtype == "bot_message"
    is_bot = author in names.bots or author == "USLACKBOT" or (is_app and not is_person)
    bot_names = mapping(record.get("bot_profile")).get("name"), record.get("username"), names.people.get(author), "Bot"
    reactions = {label(each.get("name")): each.get("count") for each in mappings(record.get("reactions"))[:100]}
    return IncomingMessage(
        ts=ts,
        text=text,
        author=author,
        bot_name=label(*bot_names) if is_bot else "",
        subtype=Message.Kind.WORKFLOW if is_bot and is_workflow(record, names) else subtype,
        thread_ts=stamp(record.get("thread_ts")),
        edited_ts=stamp(mapping(record.get("edited")).get("ts")),
        reactions={name: count for name, count in reactions.items() if name and isinstance(count, int)},
    )
