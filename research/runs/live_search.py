"""Fresh context from Slack's own search. It is shown to the asker and never stored, nor is anything made from it."""

from typing import Protocol

from django.db.models import Q

from memory.access import Actor, any_of
from memory.citations.sources import Source
from memory.models import Channel, Message
from memory.search.query import FILTER

MAX_RESULTS = 3


class LiveSearch(Protocol):
    def search(self, query: str) -> list[Source]:
        """Messages of public channels, each with its `message`. Empty where the search is unavailable."""


def fresh_results(actor: Actor, live: LiveSearch | None, question: str) -> list[Source]:
    """What the live search finds and stored history lacks. With no live search, stored history is all there is."""
    if live is None or not actor.reads_public or FILTER.search(question):
        return []
    found = {tuple(source["message"].split("/")): source for source in live.search(question)}
    if not found:
        return []
    channels = Channel.objects.filter(workspace=actor.workspace, slack_id__in=[channel for channel, _ in found])
    hidden = set(channels.exclude(pk__in=Channel.objects.visible_to(actor)).values_list("slack_id", flat=True))
    # In any state: what Lore has forgotten or erased must not come back this way.
    known = any_of(Q(channel__slack_id=channel, ts=ts) for channel, ts in found)
    stored = set(Message.objects.filter(known, channel__in=channels).values_list("channel__slack_id", "ts"))
    return [source for key, source in found.items() if key not in stored and key[0] not in hidden][:MAX_RESULTS]
