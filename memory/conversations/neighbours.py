"""The talk around a message."""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import NamedTuple

from memory.sql.statements import fetch_rows, id_array

# In a quiet channel the answer to a message may come the next morning, outside any thread.
REACH = timedelta(hours=20)
OUTCOME_MESSAGES = 2

NEIGHBOURS = """
    SELECT m.id,
           ARRAY({ids} AND ts = m.thread_ts),
           ARRAY({ids} AND {beside} AND at < m.at ORDER BY at DESC LIMIT %(count)s),
           ARRAY({ids} AND {beside} AND at > m.at ORDER BY at LIMIT %(count)s),
           ARRAY({ids} AND thread_ts = m.ts ORDER BY at LIMIT %(count)s),
           ARRAY({ids} AND thread_ts = coalesce(nullif(m.thread_ts, ''), m.ts) AND at > m.at
                 ORDER BY at DESC LIMIT %(last)s)
    FROM memory_message m WHERE m.id = ANY(%(ids)s::bigint[])""".format(
    ids="""SELECT id FROM memory_message WHERE channel_id = m.channel_id AND state = 'live'
           AND at < coalesce(%(before)s, 'infinity'::timestamptz)""",
    # Written as two bounds, so that the index stops at them.
    beside="""thread_ts = m.thread_ts
              AND at >= CASE m.thread_ts WHEN '' THEN m.at - %(reach)s ELSE '-infinity' END
              AND at <= CASE m.thread_ts WHEN '' THEN m.at + %(reach)s ELSE 'infinity' END""",
)


class Neighbours(NamedTuple):
    """Ids of live messages in the same channel, nearest first. Whoever may see the message may see these."""

    opening: list[int]
    """The first message of the thread that it replies in, if any."""
    earlier: list[int]
    later: list[int]
    """Its replies, where it opens a thread."""
    outcome: list[int]
    """The last messages of its thread."""

    def nearest(self, count: int) -> "Neighbours":
        return Neighbours(self.opening, self.earlier[:count], self.later[:count], self.outcome)


def neighbours_of(message_ids: Collection[int], count: int, before: datetime | None = None) -> dict[int, Neighbours]:
    if not message_ids:
        return {}
    parameters = {"ids": id_array(message_ids), "count": count, "before": before}
    rows = fetch_rows(NEIGHBOURS, parameters | {"last": OUTCOME_MESSAGES, "reach": REACH})
    return {
        pk: Neighbours(opening, earlier, replies or later, outcome)
        for pk, opening, earlier, later, replies, outcome in rows
    }
