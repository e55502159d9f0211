"""Lore's own servers, through real processes that are started, stopped and killed."""

import json
import os
import pwd
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import quote

import pytest
from django.conf import settings

from lore_project.embedded.account import Account
from lore_project.embedded.install import server_programs
from tests.helpers import ROOT, environment, json_lines, lore
from tests.lore_project.processes import alive, eventually, family, free_port, started
from tests.lore_project.servers import postgres, query, valkey_on
from tests.slackbot.deployment import part_of

pytestmark = pytest.mark.install
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def levels(doctor):
    return {finding["topic"]: finding["level"] for finding in json_lines(doctor.stdout)}


def get(port, path, **headers):
    client = HTTPConnection("127.0.0.1", port, timeout=120)
    client.request("GET", path, headers=headers)
    response = client.getresponse()
    return response.status, response.read().decode()


def test_two_commands_share_a_new_home_with_spaces_and_the_last_stops_the_server(home):
    home.chmod(0o755)
    spaced = home / "my lore's dätä"
    with ThreadPoolExecutor() as pool:
        doctors = list(pool.map(lambda _: lore(spaced, "doctor", "--json"), range(2)))
    assert [levels(each)["database"] for each in doctors] == ["ok", "ok"]
    assert sum("Creating a database" in each.stderr for each in doctors) == 1
    assert postgres(spaced).process() is None


def test_runlore_serves_works_and_survives_kills(home):
    port = free_port()
    with started(home, "runlore", "--port", port, until="Console:") as runlore:
        assert f"http://127.0.0.1:{port}/console/" in runlore.said
        assert json.loads(get(port, "/healthz")[1])["status"] == "ok"
        assert get(port, "/static/console/console.css")[0] == 200
        assert get(port, "/console/login/", Host="other.invalid")[0] == 400
        second = lore(home, "runlore", "--port", port, check=False)
        assert (second.returncode, second.stderr) == (
            1,
            f"lore: Port {port} is in use. Stop what uses it, or pass --port.\n",
        )

        lore(home, "shell", "-c", "Workspace.objects.create(slug='a', name='A')")
        first = postgres(home).process()
        first.kill()
        eventually(lambda: postgres(home).process() not in (None, first) and get(port, "/healthz")[0] == 200)
        eventually(lambda: part_of(runlore, "worker")).kill()
        # Nothing announces this job, so only Beat's sweep and a restarted worker can finish it.
        query(home, ADD_JOB)
        eventually(lambda: query(home, "SELECT status FROM memory_job WHERE key = 'swept'") == [("done",)])

        everything = [*family(runlore), postgres(home).process()]
        runlore.kill()
        eventually(lambda: not alive(everything))
    assert levels(lore(home, "doctor", "--json")).items() >= {"memory": "ok", "processes": "warning"}.items()


ADD_JOB = """
INSERT INTO memory_job
    (workspace_id, kind, key, payload, status, urgent, run_after, attempts, generation, error, created_at)
SELECT id, 'memory.decay', 'swept', '{}', 'pending', false, now(), 0, 0, '', now() FROM memory_workspace RETURNING id
"""


def test_a_command_works_after_a_command_and_its_postgres_were_both_killed(home):
    hold = "print('holding', flush=True); import time; time.sleep(600)"
    with started(home, "shell", "-c", hold, until="holding") as command:
        server = postgres(home).process()
        command.kill()
        server.kill()
    assert levels(lore(home, "doctor", "--json"))["database"] == "ok"
    assert postgres(home).process() is None


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM], ids=lambda each: each.name)
def test_the_demo_answers_serves_and_leaves_nothing_behind(home, ending):
    port, absent = free_port(), f"postgres://lore@{quote(str(home), safe='')}/real"
    with started(home, "demo", "--port", port, until="Ctrl-C", LORE_DATABASE_URL=absent) as demo:
        assert re.search(r"\$49.*was.*\$29.*archives/CLAUNCH/p\d+.*archives/CPRICING/p\d+", demo.said, re.DOTALL)
        assert "Continue as Maya Okafor" in get(port, re.search(r"/console/login/\S+", demo.said)[0])[1]
        everything = family(demo)
        demo.send_signal(ending)
        demo.send_signal(signal.SIGTERM)  # as a wrapper would echo it
        assert demo.wait() == 0
    assert alive(everything) == []
    assert not os.access(re.search(r"LORE_HOME=(\S+)", demo.said)[1], os.F_OK)
    assert list(home.iterdir()) == []


def test_other_servers_are_used_in_place_of_the_embedded_ones(home, tmp_path):
    port, broker_port, server = free_port(), free_port(), postgres(home)
    outside = {
        "LORE_DATABASE_URL": f"postgres://lore@{quote(str(server.sockets), safe='')}/lore",
        "LORE_REDIS_URL": f"redis://127.0.0.1:{broker_port}/0",
        "LORE_PUBLIC_URL": "https://lore.example.com",
        "LORE_CACHE": str(tmp_path / "cache"),
    }
    broken = lore(tmp_path, "doctor", "--json", check=False, **outside)
    assert (broken.returncode, levels(broken), broken.stderr.count("\n")) == (1, {"database": "error"}, 1)

    with (
        server.lease(),
        valkey_on(broker_port),
        started(tmp_path, "runlore", "--only", "web", "--port", port, until="Console:", **outside) as runlore,
    ):
        assert "https://lore.example.com/console/" in runlore.said
        assert json.loads(get(port, "/healthz", Host="lore.example.com")[1])["status"] == "ok"
        assert get(port, "/console/login/", Host="lore.example.com", **{"X-Forwarded-Proto": "http"})[0] == 301
    assert [each.name for each in tmp_path.iterdir()] == ["secret-key"]


@needs_root
def test_root_is_told_of_a_home_that_the_database_cannot_reach(home):
    done = lore(home / "inner", "facts", check=False)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert f"may not enter {home}" in done.stderr
    assert home.stat().st_mode & 0o777 == 0o700


@needs_root
def test_an_ordinary_user_runs_it(home):
    """Anyone but root has tried this in every other test. Root's Python may be out of reach, so it is copied."""
    nobody = pwd.getpwnam("nobody")
    if not all(map(Account(nobody.pw_uid, nobody.pw_gid).can_enter, [ROOT, *ROOT.parents])):
        pytest.skip("only root may enter the checkout")
    os.chown(home, nobody.pw_uid, nobody.pw_gid)
    stdlib, python = Path(sysconfig.get_path("stdlib")), home / "python"
    shutil.copytree(
        stdlib, python / "lib" / stdlib.name, ignore=shutil.ignore_patterns("site-packages", "test", "config-*")
    )
    for file in (Path(sys.executable).resolve(), *stdlib.parent.glob("libpython*.so*")):
        shutil.copy(file, python)
    places = {
        "PYTHONHOME": python,
        "LD_LIBRARY_PATH": python,
        "PYTHONPATH": sysconfig.get_path("purelib"),
        "HOME": home,
    }
    places["LORE_CACHE"] = server_programs(settings.CONFIG.cache).parents[1]
    done = subprocess.run(
        [python / Path(sys.executable).resolve().name, ROOT / "manage.py", "doctor", "--json"],
        env=environment(home / "data", **places),
        cwd=home,
        user=nobody.pw_uid,
        group=nobody.pw_gid,
        extra_groups=[],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert levels(done)["database"] == "ok"
