"""The earlier messages that a message is read with. They are in its channel, so they share its audience."""

from collections.abc import Sequence

from django.db import connection
from django.db.models import F

from memory.models import Channel, Message

MESSAGES_BACK = 4
LONGEST_PAUSE_HOURS = 20


def contexts_of(messages: Sequence[Message]) -> dict[int, list[Message]]:
    """For each message, oldest first: its thread's parent and the replies before it, or the channel's last few."""
    with connection.cursor() as cursor:
        cursor.execute(
            """SELECT m.id, earlier.id FROM memory_message m, LATERAL (
                   (SELECT id FROM memory_message
                    WHERE channel_id = m.channel_id AND thread_ts = m.thread_ts AND at < m.at AND state <> 'erased'
                      AND (m.thread_ts <> '' OR at > m.at - %s * interval '1 hour')
                    ORDER BY at DESC LIMIT %s)
                   UNION ALL
                   (SELECT id FROM memory_message WHERE channel_id = m.channel_id AND ts = m.thread_ts)
               ) earlier WHERE m.id = ANY(%s)""",
            [LONGEST_PAUSE_HOURS, MESSAGES_BACK, [message.pk for message in messages]],
        )
        pairs = cursor.fetchall()
    rows = Message.objects.live().select_related("author").defer("terms").in_bulk({earlier for _, earlier in pairs})
    contexts: dict[int, list[Message]] = {message.pk: [] for message in messages}
    for pk, earlier in pairs:
        if earlier in rows:
            contexts[pk].append(rows[earlier])
    return {pk: sorted(found, key=lambda row: row.at) for pk, found in contexts.items()}


def mark_dependents_unread(channel: Channel, changed: Sequence[Message]) -> None:
    """Have capture read again every message whose context holds, or held, one of these."""
    with connection.cursor() as cursor:
        cursor.execute(
            """SELECT later.id, later.ts FROM unnest(%(stamps)s::text[], %(threads)s::text[], %(times)s::timestamptz[])
                   m(ts, thread_ts, at), LATERAL (
                   (SELECT id, ts FROM memory_message
                    WHERE channel_id = %(channel)s AND thread_ts = m.thread_ts AND at > m.at AND state <> 'erased'
                    ORDER BY at LIMIT %(back)s)
                   UNION ALL
                   (SELECT id, ts FROM memory_message WHERE channel_id = %(channel)s AND thread_ts = m.ts ORDER BY at)
               ) later""",
            {
                "channel": channel.pk,
                "back": MESSAGES_BACK,
                "stamps": [message.ts for message in changed],
                "threads": [message.thread_ts for message in changed],
                "times": [message.at for message in changed],
            },
        )
        # Two statements: as one, it gets a ruinous plan while an import outruns the table's statistics.
        own = {message.ts for message in changed}
        dependents = {pk for pk, ts in cursor.fetchall() if ts not in own}
    Message.objects.filter(pk__in=dependents).update(unread=F("unread") + 1)
