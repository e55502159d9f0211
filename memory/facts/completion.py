"""A later "done" or "merged" in its conversation closes a commitment. Nothing is stored, so an edit reopens it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import batched

from django.db.models import Q

from memory.access import Actor
from memory.conversations.grouping import PAUSE
from memory.models import Fact, Message
from memory.text.terms import query_terms
from memory.timeline.selectors import FactView

REACH = timedelta(days=45)
PAGE, MOST_READ = 50, 400
FINISHED = (
    r"done|merged|shipped|fixed|sent|finished|completed|deployed|published|posted|released|landed|filed|submitted|"
    r"opened|created|updated|added|pushed|closed|booked|uploaded|(?:is|are|['’]s) (?:now )?(?:out|up|live|ready)|"
    r"here (?:it is|you go)|there you go|here['’]s the"
)
SAYS_DONE = re.compile(rf"\b(?:{FINISHED})\b|:white_check_mark:|:heavy_check_mark:|✅", re.IGNORECASE)
NOT_YET = re.compile(
    r"\?|n['’]t\b|['’]ll\b|\b(?:not|never|almost|nearly|half|partly|mostly|once|when|if|until|after|before|will|would|"
    r"should|be|being|get|gets|need|needs|yet|soon|tomorrow|well done|nicely done|for (?:the day|today))\b",
    re.IGNORECASE,
)
EVERYDAY = set(query_terms(f"{FINISHED} ok now just today thanks pr link it's i'll take look make go one get"))
PROMISING = re.compile(r"\bI(?:['’]ll| will| can)\b", re.IGNORECASE)


def closing_message(promise: Message, owner_id: int | None, words: str, later: Iterable[Message]) -> Message | None:
    """Among the channel's messages, oldest first. A bare "done" counts only from the owner, straight after."""
    about, thread = set(query_terms(words)) - EVERYDAY, promise.thread_ts or promise.ts
    is_latest_promise, last_at, is_same_run = True, promise.at, not promise.thread_ts
    for message in (each for each in later if each.at > promise.at and each.channel_id == promise.channel_id):
        if not message.thread_ts:
            is_same_run, last_at = is_same_run and message.at - last_at <= PAUSE, message.at
        is_beside = message.thread_ts == thread or (is_same_run and not message.thread_ts)
        is_owners = message.author_id == owner_id
        for sentence in re.split(r"(?<=[.!?])\s+|\n|, but ", message.text[:2000]):
            if SAYS_DONE.search(sentence) and not NOT_YET.search(sentence):
                said = set(query_terms(re.sub(r"https?://\S+|:\w+:", "", sentence))) - EVERYDAY
                shared = len(said & about)
                is_bare = len(said) <= 1 and is_latest_promise and (is_owners or message.thread_ts == thread)
                if (is_beside and (is_bare or shared >= 2 - is_owners)) or (
                    is_owners and shared >= min(2, len(about)) > 0
                ):
                    return message
        is_latest_promise = is_latest_promise and not (is_beside and is_owners and PROMISING.search(message.text))
    return None


def still_open(actor: Actor, views: Iterable[FactView], before: datetime | None = None) -> Iterator[FactView]:
    for page in batched(views, PAGE):
        closed = closed_in_talk(actor, [view.fact for view in page], before)
        yield from (view for view in page if view.fact not in closed)


def closed_in_talk(actor: Actor, facts: Sequence[Fact], before: datetime | None = None) -> set[Fact]:
    promised = [(fact, fact.message) for fact in facts if fact.message and not fact.message.document_id]
    near = [
        Q(Q(author=fact.owner_id or fact.author_id) | Q(thread_ts=message.thread_ts or message.ts))
        & Q(channel=message.channel_id, at__range=(message.at, min(filter(None, [message.at + REACH, before]))))
        for fact, message in promised
    ]
    if not near:
        return set()
    rows = Message.objects.visible_to(actor).filter(Q(*near, _connector=Q.OR)).order_by("at")
    later = list(rows.only("channel", "author", "at", "thread_ts", "text")[: MOST_READ * len(near)])
    return {
        fact
        for fact, message in promised
        if closing_message(message, fact.owner_id or fact.author_id, f"{fact.subject} {fact.text}", later)
    }
