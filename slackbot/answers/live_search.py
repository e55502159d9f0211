"""Real-Time Search. Slack forbids keeping its results, so they pass through no table, not even the outbox."""

import re
import time
from collections import defaultdict, deque
from contextlib import suppress

from integrations.secrets import decrypt
from memory.citations.sources import Source
from memory.ingest.messages import time_of_ts
from memory.screening.redact import screen
from memory.work.jobs import RetryLater
from slackbot.asking.agent_view import try_call
from slackbot.asking.request import Request
from slackbot.cards.answers import source_blocks
from slackbot.client import SlackRefused, SlackUnavailable
from slackbot.markup import Json, Names, mapping, mappings, readable, string
from slackbot.outgoing.blocks import Card
from slackbot.records import slack_id, stamp

SCOPE = "search:read.public"
CALLS_A_MINUTE = 10
RESULTS = 10
TITLE = "Also in Slack, and not in Lore's memory"

# When each workspace last called. Across processes, Slack's own 429 pauses them all.
calls: dict[int, deque[float]] = defaultdict(lambda: deque(maxlen=CALLS_A_MINUTE))


class RealTimeSearch:
    """One question's search. The shared answer and the asker's fuller one make one call between them."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.found: list[Source] | None = None
        self.is_shown = False

    def search(self, query: str) -> list[Source]:
        if self.found is None:
            self.found = []
            with suppress(SlackRefused, SlackUnavailable, RetryLater):
                self.found = self.call(query)
        return self.found

    def call(self, query: str) -> list[Source]:
        slack, question = self.request.slack, self.request.question
        recent = calls[slack.workspace.pk]
        is_spent = len(recent) == CALLS_A_MINUTE and time.monotonic() - recent[0] < 60
        if not question.action_token or SCOPE not in slack.installation.scopes or is_spent:
            return []
        recent.append(time.monotonic())
        token = decrypt(question.action_token)
        words = re.sub(r"[*_~`<>]", " ", query)
        reply = slack.call("assistant.search.context", query=words, action_token=token, limit=RESULTS)
        messages = mappings(mapping(reply.get("results")).get("messages"))
        sources = (source_of(each) for each in messages if not each.get("is_author_bot"))
        return [each for each in sources if each and each["message"] != question.key]

    def show(self, sources: list[Source]) -> None:
        """To the asker alone and for the moment only: Lore could not withdraw a post of what it does not keep."""
        question = self.request.question
        if not self.is_shown and (blocks := source_blocks(TITLE, sources, question.asker.zone)):
            self.is_shown = True
            where = {"channel": question.channel_slack_id, "thread_ts": self.request.private_place.thread_ts}
            content = Card(TITLE, blocks).content()
            try_call(
                self.request.slack, "chat.postEphemeral", user=question.asker.slack_id, parse="none", **where | content
            )


def source_of(message: Json) -> Source | None:
    channel = slack_id(message.get("channel_id"))
    ts = stamp(message.get("message_ts"))
    if not (channel and ts):
        return None
    return {
        "message": f"{channel}/{ts}",
        "text": screen(readable(string(message.get("content")), Names())),
        "author": string(message.get("author_name")),
        "channel": string(message.get("channel_name")),
        "at": time_of_ts(ts).isoformat(),
        "permalink": string(message.get("permalink")),
    }
