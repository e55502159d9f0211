"""Time the console's lists on a made-up workspace, in an empty home:

LORE_HOME=$(mktemp -d) uv run manage.py shell -c "from tests.console.timings import main; main()"
"""

import time
from statistics import median

from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from lore_project.console.websocket import state_for
from memory.console.badges import forget_badges
from memory.console.site import console
from memory.pipeline import analyse
from tests.cast import Cast, actor
from tests.console.crowd import add_to_every_list
from tests.console.helpers import link_for, stated

MESSAGES, FACTS, WAITING, TRIES = 100_000, 10_000, 100, 3


def copy_row(table, count, **changes):
    """Copy the table's only row `count` times. In `changes`, `n` numbers the copies."""
    with connection.cursor() as cursor:
        names = [column.name for column in connection.introspection.get_table_description(cursor, table)]
        names = [name for name in names if name != "id" or "id" in changes]
        values = ", ".join(changes.get(name, f'"{name}"') for name in names)
        columns = ", ".join(f'"{name}"' for name in names)
        cursor.execute(f"INSERT INTO {table} ({columns}) SELECT {values} FROM {table}, generate_series(1, {count}) n")


def fill(cast):
    message = cast.post(cast.general, cast.member, "The Pro plan is $29 a month.")
    stated(cast.general, cast.member, message.text, message=message, value_type="money")
    copy_row("memory_message", MESSAGES, ts="n || '.0'", terms="'{}'")
    copy_row("auditlog_logentry", FACTS, timestamp="now() - n * interval '1 minute'")
    varied = {"id": "gen_random_uuid()", "anchor": "n::text", "value_key": "n::text"}
    authors = f"CASE n & 1 WHEN 1 THEN {cast.colleague.pk} ELSE author_id END"
    said = {"said_at": "now() - n * interval '10 minutes'", "message_id": "message_id + n", "author_id": authors}
    copy_row("memory_fact", FACTS, **varied, **said)
    add_to_every_list(cast, WAITING)
    analyse()


def timed(client, path):
    seconds = []
    for _ in range(TRIES):
        started = time.perf_counter()
        with CaptureQueriesContext(connection) as queries:
            assert client.get(path).status_code == 200
        seconds.append(time.perf_counter() - started)
    return f"{1000 * median(seconds):4.0f} ms, {len(queries):2} queries"


def main():
    fill(cast := Cast())
    client = Client(headers={"Host": "localhost"})
    client.post(link_for(eve := cast.person("Eve All", roles=["reviewer", "auditor", "superuser"])))
    for path in (screen.url for screen in console.screens(actor(eve))):
        forget_badges(actor(eve))
        first = timed(client, path)
        state_for(actor(eve))  # as the socket of an open page does
        print(f"{path:<26}as the first page: {first}; from an open page: {timed(client, path)}")
