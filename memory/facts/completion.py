"""Find the commitments that a later "done" or "merged" has closed. Nothing is stored, so an edit reopens one."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import batched

from django.db.models import Q

from memory.access import Actor, any_of
from memory.conversations.grouping import PAUSE
from memory.models import Fact, Message
from memory.text.terms import query_terms
from memory.timeline.selectors import FactView

LOOK_AHEAD = timedelta(days=45)
PAGE = 50
MAX_MESSAGES_PER_COMMITMENT = 400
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
COMMON_TERMS = set(query_terms(f"{FINISHED} ok now just today thanks pr link it's i'll take look make go one get"))
PROMISING = re.compile(r"\bI(?:['’]ll| will| can)\b", re.IGNORECASE)


def closing_message(promise: Message, owner_id: int | None, words: str, later: Iterable[Message]) -> Message | None:
    """The first of the `later` messages, which are in time order, that says that the promise was kept."""
    topic = set(query_terms(words)) - COMMON_TERMS
    thread = promise.thread_ts or promise.ts
    is_latest_promise = True
    has_not_paused = not promise.thread_ts
    last_at = promise.at
    for message in later:
        if message.at <= promise.at or message.channel_id != promise.channel_id:
            continue
        if not message.thread_ts:
            has_not_paused = has_not_paused and message.at - last_at <= PAUSE
            last_at = message.at
        is_in_thread = message.thread_ts == thread
        is_in_conversation = is_in_thread or (has_not_paused and not message.thread_ts)
        is_by_owner = message.author_id == owner_id
        for terms in done_sentences(message.text):
            shared = len(terms & topic)
            is_bare_done = len(terms) <= 1 and is_latest_promise and (is_by_owner or is_in_thread)
            if is_in_conversation and (is_bare_done or shared >= (1 if is_by_owner else 2)):
                return message
            if is_by_owner and topic and shared >= min(2, len(topic)):
                return message
        if is_in_conversation and is_by_owner and PROMISING.search(message.text):
            is_latest_promise = False
    return None


def done_sentences(text: str) -> Iterator[set[str]]:
    """For each sentence that says that something is done, the terms that say what."""
    for sentence in re.split(r"(?<=[.!?])\s+|\n|, but ", text[:2000]):
        if SAYS_DONE.search(sentence) and not NOT_YET.search(sentence):
            without_links_or_emoji = re.sub(r"https?://\S+|:\w+:", "", sentence)
            yield set(query_terms(without_links_or_emoji)) - COMMON_TERMS


def still_open(actor: Actor, views: Iterable[FactView], before: datetime | None = None) -> Iterator[FactView]:
    for page in batched(views, PAGE):
        closed = closed_by_messages(actor, [view.fact for view in page], before)
        yield from (view for view in page if view.fact not in closed)


def closed_by_messages(actor: Actor, facts: Sequence[Fact], before: datetime | None = None) -> set[Fact]:
    promised = [(fact, fact.message) for fact in facts if fact.message and not fact.message.document_id]
    near = [
        Q(Q(author=fact.owner_id or fact.author_id) | Q(thread_ts=message.thread_ts or message.ts))
        & Q(channel=message.channel_id, at__range=(message.at, min(filter(None, [message.at + LOOK_AHEAD, before]))))
        for fact, message in promised
    ]
    if not near:
        return set()
    rows = Message.objects.visible_to(actor).filter(any_of(near)).order_by("at")
    later = list(rows.only("channel", "author", "at", "thread_ts", "text")[: MAX_MESSAGES_PER_COMMITMENT * len(near)])
    return {
        fact
        for fact, message in promised
        if closing_message(message, fact.owner_id or fact.author_id, f"{fact.subject} {fact.text}", later)
    }
