"""Cut talk into discussions, and find the messages that stand for each."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import timedelta

from memory.models import Message
from research.summaries import cues
from research.summaries.quotations import clarity, has_substance, sentences_of, terms_in, words_of

SHORTEST = 6
LONGEST = 45
BREAK = timedelta(minutes=15)
LONGEST_UNSPLIT = 15
TICKET = re.compile(r"https?://\S+/\d+\b|\b[A-Z]{2,10}-\d+\b")


def discussions_in(conversation: Sequence[Message]) -> Iterator[list[Message]]:
    """A thread is one discussion. A long run, such as a meeting, is cut where someone takes up the next thing."""
    is_whole = conversation[-1].thread_ts or len(conversation) <= LONGEST_UNSPLIT
    part: list[Message] = []
    for message in conversation:
        if not is_whole and len(part) >= SHORTEST:
            is_due = len(part) >= LONGEST or message.at - part[-1].at > BREAK
            if (
                cues.NEW_TOPIC.search(message.text)
                or TICKET.search(message.text)
                or (is_due and has_substance(message))
            ):
                yield part
                part = []
        part.append(message)
    yield part


def substance_of(discussion: Sequence[Message]) -> list[Message]:
    return [each for each in discussion if has_substance(each)]


def weight_of(discussion: Sequence[Message]) -> float:
    informative = substance_of(discussion)
    reactions = sum(count for each in discussion for count in each.reactions.values())
    length = sum(min(len(each.text), 400) * clarity(each) for each in informative)
    return math.sqrt(len({each.author_id for each in informative}) * length) * (1 + math.log1p(reactions) / 3)


def centrality(discussion: Sequence[Message]) -> dict[Message, float]:
    """How well each message stands for the rest: it shares their words, and is clear by itself."""
    terms = {each: terms_in(" ".join(sentences_of(each)[:3])) for each in substance_of(discussion)}
    counts = Counter(term for each in terms.values() for term in each)
    shared = {each: sum(math.log(counts[term]) + 0.3 for term in own) for each, own in terms.items()}
    return {each: math.sqrt(score) * clarity(each) for each, score in shared.items()}


def opening_of(discussion: Sequence[Message]) -> Message | None:
    first = discussion[0]
    scores = centrality(discussion)
    if discussion[-1].thread_ts == first.ts and scores and sentences_of(first):
        return first
    return max(scores, key=lambda each: scores[each] / (1 + discussion.index(each) / 3), default=None)


def replies_in(discussion: Sequence[Message], opening: Message, most: int) -> list[Message]:
    """The best statement of each stretch, in time order. An answer to the opening counts for more."""
    scores = centrality(discussion)
    asked = terms_in(" ".join(sentences_of(opening)))
    later = [each for each in scores if each.at > opening.at]
    statements = [each for each in later if not words_of(each).endswith("?")]
    later = statements if len(later) > most else later

    def score(message: Message) -> float:
        is_answer = "?" in opening.text and message.author_id != opening.author_id
        shared = len(asked & terms_in(words_of(message)))
        return scores[message] * (1 + is_answer + min(shared, 3) / 3 + later.index(message) / len(later) / 2)

    stretches = (later[len(later) * n // most : len(later) * (n + 1) // most] for n in range(most))
    return [max(stretch, key=score) for stretch in stretches if stretch]
