"""How private a text is, which decides the model endpoints that may read it."""

from enum import IntEnum

from memory.access import Actor
from memory.models import Channel
from memory.models.scoped import Scoped


class Exposure(IntEnum):
    PUBLIC = 0
    PRIVATE = 1
    SLACK_ONLY = 2


def exposure_of_channel(channel: Channel) -> Exposure:
    if channel.slack_only:
        return Exposure.SLACK_ONLY
    return Exposure.PRIVATE if channel.is_private else Exposure.PUBLIC


def exposure_of(row: Scoped) -> Exposure:
    if row.channel:
        return exposure_of_channel(row.channel)
    return Exposure.PRIVATE if row.group_id or row.private_to_id else Exposure.PUBLIC


def exposure_of_question(actor: Actor) -> Exposure:
    if actor.asks_from_slack_only:
        return Exposure.SLACK_ONLY
    if actor.audience:
        return exposure_of_channel(actor.audience)
    return Exposure.PRIVATE if actor.person else Exposure.PUBLIC
