"""How rare each term is among the channels that a reader may see."""

import math
import re
import string
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from django.db import connection

from memory.models import Channel
from memory.text.terms import STOP_WORDS, fold, query_terms, stem

EVERY_MESSAGE = ""
MOST_QUERY_TERMS = 32
MOST_CORRECTIONS = 4


@dataclass(frozen=True)
class Keywords:
    counts: dict[str, int]
    """The query's terms that occur at all, rarest first."""
    messages: int
    channel_shares: dict[int, float]
    """From 0 to 1: how much of the query each channel is known for talking about."""

    @property
    def weights(self) -> dict[str, float]:
        return {term: math.log(1 + (self.messages - n + 0.5) / (n + 0.5)) for term, n in self.counts.items()}


def count_terms(channel: Channel, *, added: Iterable[list[str]] = (), removed: Iterable[list[str]] = ()) -> None:
    """Call this under the channel's lock, with the terms of each message that came or went."""
    change: Counter[str] = Counter()
    for terms in added:
        change.update([EVERY_MESSAGE, *terms])
    for terms in removed:
        change.subtract([EVERY_MESSAGE, *terms])
    with connection.cursor() as cursor:
        cursor.execute(
            """INSERT INTO memory_termcount AS t (channel_id, term, count)
               SELECT %s, * FROM unnest(%s::text[], %s::int[])
               ON CONFLICT (term, channel_id) DO UPDATE SET count = t.count + excluded.count""",
            [channel.pk, list(change), list(change.values())],
        )
        if fewer := [term for term, count in change.items() if count <= 0]:  # an erased word must not linger here
            cursor.execute(
                "DELETE FROM memory_termcount WHERE channel_id = %s AND term = ANY(%s) AND count <= 0",
                [channel.pk, fewer],
            )


def frequencies(terms: Iterable[str], channel_ids: list[int]) -> dict[str, int]:
    with connection.cursor() as cursor:
        cursor.execute(
            """SELECT term, sum(count) FROM memory_termcount
               WHERE term = ANY(%s) AND channel_id = ANY(%s) GROUP BY term""",
            [list(terms), channel_ids],
        )
        return dict(cursor.fetchall())


def keywords_for(text: str, channel_ids: list[int]) -> Keywords:
    """Look up a query's terms. A word that occurs nowhere is replaced by the commonest word one slip away."""
    terms = query_terms(text)
    counts = frequencies([EVERY_MESSAGE, *terms, *other_spellings(terms)], channel_ids)
    messages = counts.pop(EVERY_MESSAGE, 0)
    words = re.findall(r"\b[a-z]{4,24}\b", fold(text).lower())
    unknown = [word for word in words if word not in STOP_WORDS and stem(word) not in counts]
    for word in unknown[:MOST_CORRECTIONS]:
        if near := frequencies({stem(each) for each in slips(word)}, channel_ids):
            best = max(near, key=lambda term: (near[term], term))
            counts[best] = near[best]
    rarest = sorted(counts, key=lambda term: (counts[term], term))[:MOST_QUERY_TERMS]
    return Keywords({term: counts[term] for term in rarest}, messages, channel_shares(rarest, channel_ids))


def other_spellings(terms: list[str]) -> list[str]:
    """People write one version as 1.4 and as 1.4.0."""
    versions = [term for term in terms if re.fullmatch(r"\d+\.\d+(\.0)?", term)]
    return [f"{each}.0" if each.count(".") == 1 else each.removesuffix(".0") for each in versions]


def channel_shares(terms: list[str], channel_ids: list[int]) -> dict[int, float]:
    """BM25 with whole channels as the documents: a term that few channels use points at those."""
    with connection.cursor() as cursor:
        cursor.execute(
            """SELECT channel_id, sum(rarity * count / (count + 3.0)) FROM (
                   SELECT channel_id, count, ln((%s + 1.0) / count(*) OVER (PARTITION BY term)) AS rarity
                   FROM memory_termcount WHERE term = ANY(%s) AND channel_id = ANY(%s)
               ) used GROUP BY channel_id""",
            [len(channel_ids), terms, channel_ids],
        )
        scores = {pk: float(score) for pk, score in cursor.fetchall()}
    best = max([*scores.values(), 1])
    return {pk: score / best for pk, score in scores.items()}


def slips(word: str) -> set[str]:
    """The words that one dropped, added, wrong or swapped letter turns into this one."""
    cuts = [(word[:i], word[i:]) for i in range(len(word) + 1)]
    near = {head + letter + tail for head, tail in cuts for letter in string.ascii_lowercase}
    near |= {head + tail[1] + tail[0] + tail[2:] for head, tail in cuts if len(tail) > 1}
    if len(word) > 5:  # in a short word, these make another word too often
        near |= {head + tail[1:] for head, tail in cuts if tail}
        near |= {head + letter + tail[1:] for head, tail in cuts if tail for letter in string.ascii_lowercase}
    return near
