"""How rare each term is among the channels that a reader may see."""

import math
import re
import string
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from django.db import connection

from memory.models import Channel
from memory.sql.statements import fetch_rows, id_array
from memory.text.terms import STOP_WORDS, fold, query_terms, stem, stems

EVERY_MESSAGE = ""
MAX_QUERY_TERMS = 32
MAX_CORRECTIONS = 4
SCORED_ROWS = 6_000


@dataclass(frozen=True)
class Keywords:
    counts: dict[str, int]
    """The query's terms that occur at all, rarest first."""
    channel_sizes: dict[int, int]
    """How many messages each channel holds."""
    channel_shares: dict[int, float]
    """From 0 to 1: how much of the query each channel is known for talking about."""

    @cached_property
    def weights(self) -> dict[str, float]:
        messages = sum(self.channel_sizes.values())
        return {term: math.log(1 + (messages - n + 0.5) / (n + 0.5)) for term, n in self.counts.items()}

    @cached_property
    def rare(self) -> list[str]:
        """As many of the rarest terms as select no more rows than search will score."""
        totals = accumulate(self.counts.values())
        return [term for term, rows in zip(self.counts, totals, strict=True) if rows <= SCORED_ROWS]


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


def counts_by_channel(terms: Iterable[str], channel_ids: list[int]) -> dict[str, dict[int, int]]:
    """For each of the terms that occurs, how many messages of each channel hold it."""
    rows = fetch_rows(
        """SELECT term, array_agg(channel_id), array_agg(count) FROM memory_termcount
           WHERE term = ANY(%(terms)s::text[]) AND channel_id = ANY(%(channels)s::bigint[]) GROUP BY term""",
        {"terms": list(terms), "channels": id_array(channel_ids)},
    )
    return {term: dict(zip(channels, counts, strict=True)) for term, channels, counts in rows}


def keywords_for(text: str, channel_ids: list[int]) -> Keywords:
    """Look up a query's terms. A word that occurs nowhere is replaced by the commonest word one typo away."""
    terms = query_terms(text)
    used = counts_by_channel([EVERY_MESSAGE, *terms, *other_spellings(terms)], channel_ids)
    channel_sizes = used.pop(EVERY_MESSAGE, {})
    words = re.findall(r"\b[a-z]{4,24}\b", fold(text).lower())
    unknown = [word for word in words if word not in STOP_WORDS and stem(word) not in used]
    for word in unknown[:MAX_CORRECTIONS]:
        if near := counts_by_channel(set(stems(one_typo_from(word))), channel_ids):
            _, commonest = max((sum(by_channel.values()), term) for term, by_channel in near.items())
            used[commonest] = near[commonest]
    counts = {term: sum(by_channel.values()) for term, by_channel in used.items()}
    rarest = sorted(counts, key=lambda term: (counts[term], term))[:MAX_QUERY_TERMS]
    shares = channel_shares([used[term] for term in rarest], len(channel_ids))
    return Keywords({term: counts[term] for term in rarest}, channel_sizes, shares)


def other_spellings(terms: list[str]) -> list[str]:
    """People write one version as 1.4 and as 1.4.0."""
    versions = [term for term in terms if re.fullmatch(r"\d+\.\d+(\.0)?", term)]
    return [f"{each}.0" if each.count(".") == 1 else each.removesuffix(".0") for each in versions]


def channel_shares(used: list[dict[int, int]], channel_count: int) -> dict[int, float]:
    """BM25 with whole channels as the documents: a term that few channels use points at those."""
    scores: dict[int, float] = defaultdict(float)
    for by_channel in used:
        rarity = math.log((channel_count + 1) / len(by_channel))
        for pk, count in by_channel.items():
            scores[pk] += rarity * count / (count + 3)
    best = max([*scores.values(), 1])
    return {pk: score / best for pk, score in scores.items()}


def one_typo_from(word: str) -> set[str]:
    """The words that one dropped, added, wrong or swapped letter turns into this one."""
    cuts = [(word[:i], word[i:]) for i in range(len(word) + 1)]
    near = {head + letter + tail for head, tail in cuts for letter in string.ascii_lowercase}
    near |= {head + tail[1] + tail[0] + tail[2:] for head, tail in cuts if len(tail) > 1}
    if len(word) > 5:  # in a short word, these make another word too often
        near |= {head + tail[1:] for head, tail in cuts if tail}
        near |= {head + letter + tail[1:] for head, tail in cuts if tail for letter in string.ascii_lowercase}
    return near
