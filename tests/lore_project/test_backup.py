"""`backup` and `restore`, as real commands on real servers."""

import json
import random
import shutil
import tempfile
import threading
from datetime import date
from pathlib import Path
from zipfile import ZipFile

import psycopg
import pytest
from django.db import connection

from integrations.key_rotation import secrets_reencrypt, unreadable_secrets
from integrations.llm.models import Endpoint
from integrations.secrets import decrypt, encrypt
from lore_project.backup.archive import FORMAT, MANIFEST, open_for_reading, open_for_writing, require_writable
from lore_project.backup.catalog import table_columns
from lore_project.backup.restore import backup_restore
from lore_project.backup.save import backup_save
from lore_project.demo.sample import write_export
from memory.errors import InvalidInput
from memory.models import Job, Workspace
from memory.work.progress import no_progress
from tests.helpers import lore
from tests.lore_project.servers import connect, outside_database, postgres

TOKEN = "sk-only-in-the-backup-as-ciphertext"
ADD_SECRET = f"""
from integrations.secrets import encrypt
Endpoint.objects.create(workspace=Workspace.objects.get(), name='m', model='m', api_key=encrypt('{TOKEN}'))
"""
READ_SECRET = "from integrations.secrets import decrypt; print(decrypt(Endpoint.objects.get().api_key))"
SCHEMA = """
SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'
UNION ALL SELECT conname || pg_get_constraintdef(oid) FROM pg_constraint WHERE contype IN ('f', 'p', 'u')
UNION ALL SELECT tgname || tgenabled::text FROM pg_trigger WHERE NOT tgisinternal ORDER BY 1
"""


@pytest.fixture
def saved(transactional_db, tmp_path):
    Workspace.objects.create(slug="acme", name="Acme")
    backup_save(tmp_path / "lore.backup", no_progress)
    return tmp_path / "lore.backup"


def refusal(path):
    with pytest.raises(InvalidInput) as refused, open_for_reading(path):
        pass
    return str(refused.value)


def rewritten(path, **changes):
    with open_for_reading(path) as (old, _), open_for_writing(path.with_name("changed")) as new:
        new.writestr(MANIFEST, json.dumps(json.loads(old.read(MANIFEST)) | changes))
    return path.with_name("changed")


def test_a_backup_has_every_table_and_only_its_owner_reads_it(saved):
    with open_for_reading(saved) as (_, manifest):
        assert set(manifest.tables) == set(connection.introspection.table_names())
        assert manifest.tables["memory_workspace"].rows == 1
    assert saved.stat().st_mode & 0o777 == 0o600


def test_any_changed_or_missing_byte_is_refused(saved):
    whole, chance, spoilt = saved.read_bytes(), random.Random(1), saved.with_name("spoilt")
    for place in [0, len(whole) - 1, *chance.sample(range(len(whole)), 200)]:
        for content in (whole[:place], whole[:place] + bytes([whole[place] ^ 0x41]) + whole[place + 1 :]):
            spoilt.write_bytes(content)
            assert "damaged" in refusal(spoilt)


def test_a_newer_backup_is_refused(saved):
    assert "newer format 2" in refusal(rewritten(saved, format=FORMAT + 1))
    assert "memory.9999_later" in refusal(rewritten(saved, migrations=[["memory", "9999_later"]]))


def test_an_upload_cannot_name_a_place_outside_its_folder(saved):
    assert "damaged" in refusal(rewritten(saved, uploads=["../secret-key"]))


def test_only_a_backup_is_replaced(saved):
    require_writable(saved)
    saved.with_name("notes").write_text("mine")
    for path in (saved.with_name("notes"), saved.parent, saved.parent / "absent" / "file"):
        with pytest.raises(InvalidInput):
            require_writable(path)


def test_a_target_with_a_workspace_or_a_strangers_table_is_refused(saved):
    with open_for_reading(saved) as backup:
        with pytest.raises(InvalidInput, match="holds a workspace"):
            backup_restore(*backup, no_progress)
        Workspace.objects.get().delete()
        with connection.cursor() as cursor:
            cursor.execute("CREATE TABLE payroll (id int)")
            try:
                with pytest.raises(InvalidInput, match="payroll"):
                    backup_restore(*backup, no_progress)
                assert "payroll" in table_columns()
            finally:
                cursor.execute("DROP TABLE payroll")


def test_what_is_written_during_a_backup_is_wholly_left_out(transactional_db, tmp_path):
    def write():
        Job.objects.create(workspace=Workspace.objects.create(slug="late", name="Latecomer"), kind="Latecomer")
        connection.close()

    def meter(label, total):
        writer = threading.Thread(target=write)
        writer.start()
        writer.join()
        return no_progress(label, total)

    backup_save(tmp_path / "file", meter)
    assert Job.objects.count() == 1
    with ZipFile(tmp_path / "file") as archive:
        assert not any(b"Latecomer" in archive.read(name) for name in archive.namelist())


def test_secrets_move_to_a_new_key(cast, settings):
    endpoint = Endpoint.objects.create(workspace=cast.workspace, name="m", model="m", api_key=encrypt(TOKEN))
    old, settings.SECRET_KEY = settings.SECRET_KEY, "n" * 50
    assert (secrets_reencrypt(), unreadable_secrets()) == (0, {"model endpoint": 1})
    settings.SECRET_KEY_FALLBACKS = [old]
    assert secrets_reencrypt() == 1
    settings.SECRET_KEY_FALLBACKS = []
    endpoint.refresh_from_db()
    assert decrypt(endpoint.api_key) == TOKEN


@pytest.fixture(scope="module")
def sprout():
    """A home with the sample workspace, a secret and a waiting upload, and its backup."""
    home = Path(tempfile.mkdtemp(prefix="lore-home-"))
    write_export(home / "Sprout.zip", date(2026, 6, 1))
    with postgres(home).lease():
        lore(home, "importslack", home / "Sprout.zip")
        lore(home, "shell", "-c", ADD_SECRET)
        (home / "uploads").mkdir()
        (home / "uploads/waiting.zip").write_bytes(b"an export")
        lore(home, "backup", home / "backup")
        yield home
    shutil.rmtree(home)


def contents(database):
    tables = [name for (name,) in database.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")]
    rows = {name: database.execute(f'SELECT t::text FROM "{name}" t ORDER BY 1').fetchall() for name in tables}
    rows["auditlog_logentry"] = [row for row in rows["auditlog_logentry"] if "backup.restored" not in row[0]]
    return rows | {"schema": database.execute(SCHEMA).fetchall()}


@pytest.mark.install
def test_a_new_home_gets_every_row_and_says_that_it_lacks_the_key(sprout, home):
    with ZipFile(sprout / "backup") as archive:
        everything = b"".join(map(archive.read, archive.namelist()))
    assert TOKEN.encode() not in everything
    assert (sprout / "secret-key").read_bytes() not in everything

    with postgres(home).lease():
        lore(home, "reencrypt")  # a first command makes tables, which do not count
        assert "model endpoint: 1" in lore(home, "restore", sprout / "backup").stderr
        with connect(sprout) as before, connect(home) as after:
            assert contents(after) == contents(before)
            with pytest.raises(psycopg.Error, match="cannot be changed"):
                after.execute("DELETE FROM auditlog_logentry")
        assert (home / "uploads/waiting.zip").read_bytes() == b"an export"
        answer = lore(home, "ask", "--json", "--as", "maya", "How much is the Pro plan?")  # which adds rows
        assert json.loads(answer.stdout)["headline"].startswith("$49")
        again = lore(home, "restore", sprout / "backup", check=False)
        assert (again.returncode, again.stderr.count("\n")) == (1, 1)


@pytest.mark.install
def test_a_team_moves_to_a_server_where_it_is_no_superuser_and_keeps_its_secrets(sprout, tmp_path):
    outside = {"LORE_DATABASE_URL": outside_database(sprout, "moved"), "LORE_SECRET_KEY": "n" * 50}
    old = (sprout / "secret-key").read_text()
    done = lore(tmp_path, "restore", "--json", sprout / "backup", LORE_OLD_SECRET_KEY=old, **outside)
    assert json.loads(done.stdout)["unreadable_secrets"] == 0
    assert TOKEN in lore(tmp_path, "shell", "-c", READ_SECRET, **outside).stdout


@pytest.mark.install
def test_a_backup_from_before_an_upgrade_is_brought_up_to_date(sprout, tmp_path):
    old = {"LORE_DATABASE_URL": outside_database(sprout, "older")}
    lore(tmp_path, "migrate", "memory", "0003", **old)
    with connect(sprout, "older") as database:
        database.execute("INSERT INTO memory_workspace VALUES (7, 'old', 'Old', '', '', false)")
    lore(tmp_path, "backup", tmp_path / "old", **old)
    with open_for_reading(tmp_path / "old") as (_, manifest):
        assert "memory_document" not in manifest.tables

    lore(tmp_path, "restore", tmp_path / "old", LORE_DATABASE_URL=outside_database(sprout, "newer"))
    with connect(sprout) as current, connect(sprout, "newer") as restored:
        assert restored.execute(SCHEMA).fetchall() == current.execute(SCHEMA).fetchall()
        assert restored.execute("SELECT id, name FROM memory_workspace").fetchall() == [(7, "Old")]


ADD_APPROVED = """
workspace = Workspace.objects.create(slug="acme", name="Acme")
asker = Person.objects.create(workspace=workspace, slack_id="U1")
Approval.objects.create(workspace=workspace, asker=asker, expires_at="2026-01-01 00:00Z", status="approved")
"""


@pytest.mark.install
def test_an_approved_call_waits_for_approval_again(sprout, tmp_path):
    before, after = ({"LORE_DATABASE_URL": outside_database(sprout, name)} for name in ("asked", "asks_again"))
    lore(tmp_path, "shell", "-c", ADD_APPROVED, **before)
    lore(tmp_path, "backup", tmp_path / "backup", **before)
    lore(tmp_path, "restore", tmp_path / "backup", **after)
    with connect(sprout, "asks_again") as database:
        assert database.execute("SELECT status, expires_at > now() FROM approvals_approval").fetchall() == [
            ("pending", True)
        ]
