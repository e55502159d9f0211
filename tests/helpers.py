import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from django.db import connection, transaction

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
LORE = [sys.executable, str(ROOT / "manage.py")]
KEPT_TABLES = {"django_migrations", "django_content_type", "auth_permission"}

needs_shared_data = pytest.mark.skipif(not SHARED.is_dir(), reason="needs the data sets in ../shared")


def lore(home, *arguments, stdin=None, check=True, **settings):
    """Run a command as a user would, in a process of its own."""
    done = subprocess.run(
        [*LORE, *map(str, arguments)], env=environment(home, **settings), input=stdin, text=True, capture_output=True
    )
    assert not check or done.returncode == 0, done.stderr
    return done


def environment(home, **settings):
    inherited = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
    return inherited | {"LORE_HOME": str(home)} | settings


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def run_one_job(lane=None):
    from memory.work.jobs import run_due_jobs  # some scripts import this module before Django is set up

    is_claimed = threading.Event()
    return run_due_jobs(lane, until=is_claimed, on_claim=is_claimed.set)


def delete_every_row():
    """TRUNCATE, which Django would use, takes longer than most tests do, and the audit log refuses it."""
    deletions = (f'DELETE FROM "{table}";' for table in set(connection.introspection.table_names()) - KEPT_TABLES)
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(f"SET LOCAL session_replication_role = replica; {' '.join(deletions)}")


def tables_holding(word):
    """The tables with this word in any column."""
    with connection.cursor() as cursor:
        found = []
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT 1 FROM "{table}" AS row WHERE row::text ILIKE %s LIMIT 1', [f"%{word}%"])
            found += [table] if cursor.rowcount else []
    return found
