"""An operator picks public channels, and Lore joins them."""

from dataclasses import dataclass
from difflib import get_close_matches

from django.db import transaction

from memory.access import Actor
from memory.audit import audit
from memory.errors import InvalidInput, NotFound
from memory.models import Job, Role
from memory.work.jobs import RetryLater, handles, job_add
from slackbot import lanes
from slackbot.client import Slack, SlackRefused, SlackUnavailable
from slackbot.manifest import JOIN_SCOPE
from slackbot.markup import string
from slackbot.models import Installation
from slackbot.records import label, slack_id
from slackbot.sync.schedule import schedule_channel, time_of_turn

HOW_TO_ADD_SCOPE = (
    f"To let Lore join channels, add the bot scope {JOIN_SCOPE} under OAuth & Permissions in the app's settings, and "
    "reinstall the app. Until then, type /invite @Lore in each channel."
)
GONE = ("channel_not_found", "is_archived", "method_not_supported_for_channel_type")


@dataclass(frozen=True)
class Joinable:
    slack_id: str
    name: str
    members: int
    is_shared: bool
    """With another organisation."""


def joinable_channels(actor: Actor) -> list[Joinable]:
    """The public channels that Lore is not in and that the allowlist admits, the largest first."""
    actor.require_role(Role.OPERATOR)
    if (slack := Slack.of(actor.workspace)) is None:
        raise NotFound("This workspace is not connected to Slack.")
    try:
        scopes = slack.call("auth.test")["granted_scopes"]  # it may have been added a moment ago
        Installation.objects.filter(pk=slack.installation.pk).update(scopes=scopes)
        if JOIN_SCOPE not in scopes:
            raise InvalidInput(HOW_TO_ADD_SCOPE)
        records = list(slack.items("conversations.list", "channels", limit=999))
    except RetryLater:
        raise SlackUnavailable("Slack asks Lore to wait before it lists channels. Try again in a minute.") from None
    found = [
        Joinable(
            slack_id(each["id"]), label(each.get("name")), each.get("num_members", 0), each.get("is_ext_shared", False)
        )
        for each in records
        if not any(each.get(mark) for mark in ("is_member", "is_archived", "is_private"))
        if slack.installation.allows(string(each.get("id")), string(each.get("name")))
    ]
    return sorted(found, key=lambda each: (-each.members, each.name))


def channels_join(*, actor: Actor, names: list[str]) -> list[Joinable]:
    """By name or id. Jobs do the joining, at the pace that Slack allows."""
    known = {key.casefold(): each for each in joinable_channels(actor) for key in (each.slack_id, each.name)}
    if missing := [name for name in names if name.casefold() not in known]:
        near = "".join(f" Did you mean #{name}?" for name in get_close_matches(missing[0].casefold(), known, 1))
        raise InvalidInput(f"#{missing[0]} is not a public channel that Lore may join and is not yet in.{near}")
    chosen = list(dict.fromkeys(known[name.casefold()] for name in names))
    with transaction.atomic():
        for turn, each in enumerate(chosen):
            job_add(
                workspace=actor.workspace,
                kind="slack.join",
                key=each.slack_id,
                run_after=time_of_turn(turn),
                again=True,
            )
        if chosen:
            target = Installation.objects.get(workspace=actor.workspace)
            audit(
                actor=actor, event="slack.channels_joined", target=target, channels=[each.slack_id for each in chosen]
            )
    return chosen


@handles("slack.join", lanes.SYNC)
def run_join(job: Job) -> None:
    if slack := Slack.of(job.workspace):
        try:
            slack.call("conversations.join", channel=job.key)
        except SlackRefused as refusal:
            if refusal.code not in GONE:
                raise
        schedule_channel(job.workspace, job.key)
