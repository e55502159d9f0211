"""What release 118e6e0 stored still opens whole, and what programs relied on is still there. See `record.py`."""

import gzip
import json
import subprocess
import sys
from pathlib import Path

import pytest
import time_machine
from django.contrib.contenttypes.models import ContentType
from django.db import connection

from integrations.llm.models import Endpoint
from integrations.secrets import decrypt
from lore_project.backup.archive import open_for_reading
from lore_project.backup.restore import backup_restore
from lore_project.startup.schema import applied_migrations, migration_files
from memory.work.progress import no_progress
from tests.api.helpers import Rest
from tests.helpers import ROOT, environment, json_lines, lore
from tests.lore_project.servers import postgres
from tests.upgrade.interface import NEEDED, interface

RELEASE = Path(__file__).parent / "releases/118e6e0"
BACKUP = RELEASE / "sprout.backup"
RECORDED = json.loads((RELEASE / "recorded.json").read_text())
# A migration may rebuild these tables, and a better reader may work out these fields differently.
DERIVED_TABLES = {"auth_permission", "django_content_type", "memory_embedding", "memory_link", "memory_termcount"}
DERIVED_FIELDS = {"strength", "subject", "superseded_by", "value", "value_type", "was", "when"}
SELF_ACCEPTED = "Pay them to Otto."
# Lines of the interface that went on purpose. Each needs its upgrade step in CHANGELOG.md.
REMOVED = ()
AS_THE_RELEASE_LEFT_IT = """
import sys, pathlib, django
django.setup()
from django.db import transaction
from lore_project.backup import archive, restore
from lore_project.startup.schema import apply_migrations
from memory.work.progress import no_progress
with archive.open_for_reading(pathlib.Path(sys.argv[1])) as (backup, manifest), transaction.atomic():
    apply_migrations(only=set(manifest.migrations))
    restore.load_tables(backup, manifest, no_progress)
"""


def test_every_route_tool_command_setting_and_field_is_still_there():
    before, now = set(gzip.decompress((RELEASE / "interface.txt.gz").read_bytes()).decode().split("\n")), interface()
    assert {"GET:/api/v1/facts 200.items[].status: string", "mcp:lore_ask", "command:ask --as"} <= before
    assert sorted(line for line in before - now if not line.endswith(NEEDED) and not line.startswith(REMOVED)) == []
    doors = {line.split()[0] for line in before}
    newly_needed = (line for line in now - before if line.endswith(NEEDED) and line.split()[0] in doors)
    # A new field that is optional may have needs of its own.
    assert [line for line in newly_needed if any(old.startswith(line.rpartition(".")[0]) for old in before)] == []


def differences(old, new, path):
    if isinstance(old, dict):
        for key in old.keys() - DERIVED_FIELDS:
            yield from differences(old[key], new[key], f"{path}.{key}") if key in new else [f"{path}.{key} is gone"]
    elif isinstance(old, list) and old and isinstance(old[0], dict):
        by_id = {each.get("id", place): each for place, each in enumerate(new)}
        for place, each in enumerate(old):
            if SELF_ACCEPTED not in each.values():
                yield from differences(each, by_id.get(each.get("id", place), {}), f"{path}[{place}]")
    elif not (old == new or (path.endswith(".text") and new.endswith(f": {old}"))):  # a bare value gains its subject
        yield f"{path} was {old!r}, and is {new!r}"


@pytest.fixture
def restored(db, settings):
    """Within the test's transaction, so the schema is as it was afterwards."""
    settings.SECRET_KEY_FALLBACKS = [RECORDED["secret_key"]]
    with open_for_reading(BACKUP) as (backup, manifest):
        backup_restore(backup, manifest, no_progress)
    with time_machine.travel(manifest.taken_at):  # by now its facts would have faded
        yield manifest
    ContentType.objects.clear_cache()


def test_its_backup_restores_whole_and_its_keys_read_what_they_read_then(restored):
    assert applied_migrations() >= migration_files().keys()
    with connection.cursor() as cursor:
        for name, table in restored.tables.items():
            if table.rows and name not in DERIVED_TABLES:
                cursor.execute(f'SELECT count(*) FROM "{name}"')
                assert cursor.fetchone()[0] >= table.rows, name
    for person, replies in RECORDED["replies"].items():
        rest = Rest(token=RECORDED["keys"][person])
        assert [line for path, old in replies.items() for line in differences(old, rest.ok(f"GET {path}"), path)] == []
    assert Rest(token=RECORDED["revoked_key"])("GET /whoami").status_code == 401
    assert decrypt(Endpoint.objects.get().api_key) == RECORDED["model_key"]
    assert "hiring budget" not in Rest(token=RECORDED["keys"]["sam"])("GET /facts?status=all&limit=100").text

    founder = Rest(token=RECORDED["keys"]["maya"])
    pack = founder.ok("GET /pack")["markdown"]
    assert ("Never deploy" in pack, "Pay them monthly" in pack, SELF_ACCEPTED in pack) == (True, True, False)
    assert SELF_ACCEPTED in founder("GET /review").text


def keys_in(value, path=""):
    if isinstance(value, dict):
        return {f"{path}.{key}" for key in value}.union(
            *(keys_in(each, f"{path}.{key}") for key, each in value.items())
        )
    return set().union(*(keys_in(each, path) for each in value)) if isinstance(value, list) else set()


@pytest.mark.install
@pytest.mark.parametrize("way", ["in place", "restore"])
def test_the_first_command_upgrades_its_data_and_peoples_decisions_hold(home, way):
    secret = {"LORE_SECRET_KEY": RECORDED["secret_key"]}

    def lines(*arguments):
        return json_lines(lore(home, *arguments, "--json", **secret).stdout)

    with postgres(home).lease():
        if way == "restore":
            assert lines("restore", BACKUP)[0]["unreadable_secrets"] == 0
        else:
            variables = environment(home, DJANGO_SETTINGS_MODULE="lore_project.settings", **secret)
            subprocess.run([sys.executable, "-c", AS_THE_RELEASE_LEFT_IT, BACKUP], env=variables, cwd=ROOT, check=True)
            assert "Preparing the database" in lore(home, "facts", **secret).stderr
        expected = {"How long is the free trial?": "21 days", "How long is the refund window?": "30 days"}
        expected |= {"How soon is a damaged plant replaced?": "21 days"}
        questions = "".join(json.dumps({"question": each}) + "\n" for each in expected)
        answers = json_lines(lore(home, "ask", "-", "--json", stdin=questions, **secret).stdout)
        for answer, value in zip(answers, expected.values(), strict=True):
            assert (answer["status"], value in answer["headline"]) == ("answered", True), answer["headline"]
        for arguments, old in RECORDED["commands"] if way == "in place" else []:
            arguments = [*arguments, "--all"] if arguments == ["facts"] else arguments  # they fade as time passes
            new = lines(*arguments)
            if old.get("nearest"):  # It is empty when nothing is close, so its fields need a closer question.
                new += lines("ask", "Which garden centres answered the survey?")
            assert keys_in(old) - keys_in(new) == set(), arguments
