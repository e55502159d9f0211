from datetime import timedelta

from django.conf import settings
from django.db import connection

from memory.auth.callers import Caller, TooManyRequests


def count_request(name: str, most: int, period: timedelta) -> None:
    with connection.cursor() as cursor:
        cursor.execute(
            """INSERT INTO credentials_ratewindow AS w (name, ends_at, count)
               VALUES (%s, now() + make_interval(secs => %s), 1)
               ON CONFLICT (name) DO UPDATE SET
                   count = CASE WHEN w.ends_at > now() THEN w.count + 1 ELSE 1 END,
                   ends_at = CASE WHEN w.ends_at > now() THEN w.ends_at ELSE excluded.ends_at END
               RETURNING count, ceil(extract(epoch FROM ends_at - now()))""",
            [name, period.total_seconds()],
        )
        count, seconds = cursor.fetchone()
    if count > most:
        raise TooManyRequests(int(seconds))


def throttled(caller: Caller) -> Caller:
    count_request(caller.credential, settings.LORE_REQUESTS_PER_MINUTE, timedelta(minutes=1))
    return caller
