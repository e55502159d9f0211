"""Setting digests and mutes from Slack."""

import re

from memory.errors import InvalidInput
from memory.models import Channel
from memory.text.clock import CLOCK, time_of
from memory.text.dates import WEEKDAYS
from slackbot.asking.replying import reply_privately
from slackbot.asking.request import Request, command
from slackbot.commands.general import CHANNEL, channel_meant
from slackbot.delivery.limits import mute_set
from slackbot.models import Digest, Mute
from slackbot.models.outreach import MORNING
from slackbot.outgoing.blocks import notice
from slackbot.outreach.digests import digest_set, digest_stop

DIGEST_HINT = "Say it like: digest daily 9:00, digest weekly Monday 4pm Europe/Berlin, or digest off"
SCHEDULE = re.compile(
    rf"(?:(?P<daily>daily|every day)|(?:weekly|every week)?(?: ?(?:on |every )?(?P<day>{'|'.join(WEEKDAYS)})s?)?)"
    r"(?: (?P<zone>\w+/\S+|UTC))?",
    re.IGNORECASE,
)


def channel_of(request: Request, match: re.Match[str]) -> Channel:
    if channel := channel_meant(request, match) or request.channel_asked_in:
        return channel
    raise InvalidInput("Say that in a channel that I am in, or name one, as in: digest #pricing daily")


@command(
    rf"digest(?: {CHANNEL})?(?: (?P<rest>[^?]{{1,80}}))?",
    "digest daily|weekly|off [DAY] [TIME]",
    "a summary for this channel, at a time in your zone",
)
def configure_digest(request: Request, match: re.Match[str]) -> None:
    channel = channel_of(request, match)
    rest = " ".join((match["rest"] or "").split())
    if rest.lower() == "off":
        digest_stop(actor=request.actor, channel=channel)
    elif rest:
        clock = CLOCK.search(rest)
        if not (words := " ".join(CLOCK.sub("", rest, 1).split())) or not (schedule := SCHEDULE.fullmatch(words)):
            raise InvalidInput(DIGEST_HINT)
        digest_set(
            actor=request.actor,
            channel=channel,
            weekday=None if schedule["daily"] else WEEKDAYS.index((schedule["day"] or "monday").lower()),
            at=time_of(clock) if clock else MORNING,
            time_zone=schedule["zone"] or request.actor.zone.key,
        )
    if digest := Digest.objects.filter(channel=channel).first():
        is_muted = Mute.objects.filter(channel=channel).exists()
        muted = " It is muted, though: `unmute here` undoes that." if is_muted else ""
        reply_privately(request, notice(f"{channel} gets a digest {digest}, unless nothing happened.{muted}"))
    else:
        reply_privately(request, notice(f"{channel} gets no digest. {DIGEST_HINT if not rest else ''}".strip()))


@command(
    rf"(?P<un>un)?mute(?: me| {CHANNEL})?",
    "mute|unmute [here]",
    "stop what I send unprompted, to you or to this channel",
)
def switch_mute(request: Request, match: re.Match[str]) -> None:
    channel = channel_meant(request, match)
    is_muted = not match["un"]
    mute_set(actor=request.actor, channel=channel, is_muted=is_muted)
    muted = f"I will send {channel or 'you'} nothing unprompted. Answers and reminders that were asked for still come."
    reply_privately(request, notice(muted if is_muted else f"Unmuted for {channel or 'you'}."))
