"""Several machines, and what goes wrong on them, as real processes."""

import json
import os
import random
import re
import shutil
import signal
import socket
import subprocess
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from http.client import HTTPConnection, HTTPException
from urllib.parse import quote
from zipfile import ZipFile

import psycopg
import pytest
from redis import Redis

from lore_project.backup.archive import open_for_reading
from lore_project.home import socket_folder
from tests.helpers import LORE, environment, lore
from tests.lore_project.processes import alive, eventually, family, free_port, started
from tests.lore_project.servers import connect, outside_database, postgres, query, valkey_on
from tests.slackbot.deployment import is_idle, plan
from tests.slackbot.fake.server import FakeSlack
from tests.slackbot.scene import COLLEAGUE, MEMBER, acme

pytestmark = pytest.mark.install
METRICS_KEY = "a-key-for-prometheus"


def write_builds(path, count):
    """A bot's messages, which are embedded but need no reading."""
    with ZipFile(path, "w") as export:
        export.writestr("users.json", json.dumps([{"id": "UANA", "team_id": "TBUILDS", "name": "ana"}]))
        export.writestr("channels.json", json.dumps([{"id": "CBUILDS", "name": "builds", "members": ["UANA"]}]))
        for day in range(10):
            numbers = range(day * count // 10, (day + 1) * count // 10)
            records = [{"ts": f"{1767225600 + n}.000100", "bot_id": "B1", "text": f"Build {n} passed"} for n in numbers]
            export.writestr(f"builds/2026-01-{day + 1:02}.json", json.dumps(records))
    return path


def call(port, route, key, body=None, **headers):
    client = HTTPConnection("127.0.0.1", port, timeout=180)
    try:
        headers |= {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        client.request(*route.split(), body and json.dumps(body), headers)
        response = client.getresponse()
        return response.status, response.read().decode()
    except (OSError, HTTPException):
        return 0, ""
    finally:
        client.close()


def count(home, rows, database="lore"):
    try:
        return query(home, f"SELECT count(*) FROM {rows}", database)[0][0]
    except psycopg.Error:
        return 0


class Cluster:
    """Two machines that each run everything, so two Beats and two bots as well, on servers that are neither's."""

    def __init__(self, stack, home, folder):
        self.stack, self.home, self.folder, self.broker_port = stack, home, folder, free_port()
        stack.enter_context(postgres(home).lease())
        self.valkey = stack.enter_context(valkey_on(self.broker_port))
        self.team = team = acme(slack := FakeSlack(retry_delays=(1, 5, 15, 30)))
        stack.callback(slack.close)
        self.settings = {
            "LORE_DATABASE_URL": f"postgres://lore@{quote(str(socket_folder(home)), safe='')}/lore",
            "LORE_REDIS_URL": f"redis://127.0.0.1:{self.broker_port}/0",
            "LORE_SECRET_KEY": "s" * 50,
            "LORE_METRICS_KEY": METRICS_KEY,
            "LORE_LOG_LEVEL": "INFO",
            "LORE_LOG_FORMAT": "json",
            "LORE_SLACK_API_URL": slack.api_url,
            "LORE_SLACK_BOT_TOKEN": team.bot_token,
            "LORE_SLACK_APP_TOKEN": team.app_token,
        }
        lore(home, "reencrypt")  # any command makes the schema, and an embedded one does so quickly
        self.ports = [free_port(), free_port()]
        self.machines = [self.machine(port) for port in self.ports]
        eventually(lambda: len(team.sockets) == 2 and count(home, "slackbot_presence") == 4 and is_idle(home))
        self.key = lore(folder, "createkey", "--as", MEMBER, "--scopes", "write", **self.settings).stdout.split()[-1]

    def machine(self, port):
        log = self.stack.enter_context((self.folder / f"{port}.log").open("w"))
        arguments = self.folder / str(port), "runlore", "--port", port
        return self.stack.enter_context(started(*arguments, until="Lore is running", stderr=log, **self.settings))

    def log(self, port):
        lines = (self.folder / f"{port}.log").read_text().split("\n")[:-1]
        return [json.loads(line) for line in lines if line.startswith("{")]

    def metrics(self):
        return call(self.ports[0], "GET /metrics", METRICS_KEY)[1]

    def has_two_of_each(self):
        return all(f'{{part="{part}"}} 2.0' in self.metrics() for part in ("web", "worker", "beat", "slack"))


@pytest.fixture
def cluster(home, tmp_path):
    with ExitStack() as stack:
        yield Cluster(stack, home, tmp_path)


def test_two_of_everything_share_the_work_double_nothing_outlast_their_servers_and_drain(cluster):
    eventually(cluster.has_two_of_each)
    check_a_large_import_is_shared_and_questions_get_through(cluster)
    check_nothing_is_lost_or_doubled_while_the_servers_restart(cluster)
    check_large_bodies(cluster)
    eventually(cluster.has_two_of_each)  # a restarted Valkey hears of them again within seconds
    check_sigterm_lets_a_request_finish(cluster)
    assert not any(
        "locker" in str(line) or cluster.key in str(line) for port in cluster.ports for line in cluster.log(port)
    )


def check_a_large_import_is_shared_and_questions_get_through(cluster):
    home, team, export = cluster.home, cluster.team, write_builds(cluster.folder / "builds.zip", 3000)
    with running(cluster.folder, "importslack", export, "--workspace", "builds", **cluster.settings) as importer:
        eventually(lambda: count(home, "memory_job WHERE kind = 'memory.help'") == 8)
        importer.send_signal(signal.SIGSTOP)  # so that whatever is embedded now is the workers' doing
        question = team.say(team.general, MEMBER, "@Lore how much is the Pro plan?")
        eventually(lambda: team.posts(team.general, question))
        eventually(lambda: count(home, "memory_embedding") >= 2000)
        importer.send_signal(signal.SIGCONT)
        assert importer.wait() == 0
    assert count(home, "memory_message WHERE bot_name <> '' AND unread = 0 AND embedded_with <> ''") == 3000


def check_nothing_is_lost_or_doubled_while_the_servers_restart(cluster):
    home, team, done = cluster.home, cluster.team, threading.Event()
    remembered, said, questions = [], [], []

    def remember(port):
        while not done.wait(0.5):
            text = f"locker {port}-{len(remembered)} is free"
            retried = {"Idempotency-Key": text.replace(" ", "-")}
            eventually(lambda: call(port, "POST /api/v1/facts", cluster.key, {"text": text}, **retried)[0] == 201)  # noqa: B023
            remembered.append(text)

    def under_load():
        wanted = len(remembered) + 4
        said.append(team.say(team.pricing, COLLEAGUE, f"The {plan(len(said))} is ${len(said) + 10} a month.")["text"])
        questions.append(team.say(team.general, MEMBER, f"@Lore how much is the {plan(len(said) - 1)}?"))
        eventually(lambda: len(remembered) >= wanted)

    with ThreadPoolExecutor() as pool:
        clients = [pool.submit(remember, port) for port in cluster.ports]
        try:
            under_load()
            postgres(home).stop()
            assert call(cluster.ports[0], "GET /healthz", "")[0] == 503
            assert 'lore_server_up{server="database"} 0.0' in cluster.metrics()
            postgres(home).ensure_running()
            under_load()
            cluster.valkey.kill()
            under_load()
            cluster.stack.enter_context(valkey_on(cluster.broker_port))
            under_load()
            with Redis("127.0.0.1", cluster.broker_port) as broker:
                broker.flushall()
            under_load()
        finally:
            done.set()
        for client in clients:
            client.result()
    assert None not in team.acks()
    eventually(lambda: is_idle(home) and not count(home, "memory_fact WHERE NOT is_linked"))
    assert Counter(text for (text,) in query(home, "SELECT text FROM memory_fact")) == Counter(remembered + said)
    assert {len(team.posts(team.general, question)) for question in questions} == {1}
    assert (count(home, "memory_job WHERE status = 'parked'"), team.violations) == (0, [])


def check_large_bodies(cluster):
    port = cluster.ports[0]
    status, text = call(port, "POST /api/v1/documents", cluster.key, **{"Content-Length": str(2**40)})
    assert (status, json.loads(text)["error"]["code"]) == (413, "too_large")
    for path, status in (("/console/sources/", b"100"), ("/console/documents/", b"413")):  # only an export may be huge
        with socket.create_connection(("127.0.0.1", port)) as sender:
            head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: {2**29}"
            sender.sendall(f"{head}\r\n\r\n".encode())
            assert sender.recv(100).split()[1] == status

    client = HTTPConnection("127.0.0.1", port, timeout=180)
    part = '--x\r\nContent-Disposition: form-data; name="file"; filename="notes.txt"\r\n\r\n'
    body = part + (" " * 999 + "\n") * 1100 + "It came after a megabyte.\r\n--x--\r\n"
    headers = {"Authorization": f"Bearer {cluster.key}", "Content-Type": "multipart/form-data; boundary=x"}
    client.request("POST", "/api/v1/documents", body, headers)
    response = client.getresponse()
    assert response.status == 201, response.read()
    assert count(cluster.home, "memory_message WHERE text LIKE '%after a megabyte%'") == 1
    eventually(lambda: any(line.get("trace") == response.headers["X-Request-ID"] for line in cluster.log(port)))
    client.close()


def check_sigterm_lets_a_request_finish(cluster):
    port, machine = cluster.ports[1], cluster.machines[1]
    with connect(cluster.home) as database, ThreadPoolExecutor() as pool:
        with database.transaction():
            database.execute("LOCK TABLE credentials_ratewindow")
            held_up = pool.submit(call, port, "GET /api/v1/whoami", cluster.key)
            eventually(lambda: count(cluster.home, "pg_locks WHERE NOT granted AND locktype = 'relation'"))
            parts = family(machine)
            machine.terminate()
            eventually(lambda: call(port, "GET /healthz", "")[0] == 0)
        assert held_up.result()[0] == 200
    assert (machine.wait(), alive(parts)) == (0, [])
    assert 'lore_processes{part="web"} 1.0' in cluster.metrics()
    assert 'lore_request_seconds_count{kind="rest",outcome="201"}' in cluster.metrics()


@contextmanager
def running(home, *arguments, **settings):
    """It ends by kill -9, unless it has ended."""
    command = [*LORE, *map(str, arguments)]
    with subprocess.Popen(command, env=environment(home, **settings), stdout=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def test_a_migration_an_import_and_a_backup_are_each_killed_and_run_again(home, tmp_path):
    export, file = write_builds(tmp_path / "builds.zip", 1500), tmp_path / "lore.backup"
    with postgres(home).lease():
        outside = {"LORE_DATABASE_URL": outside_database(home, "killed")}
        with running(tmp_path, "importslack", export, **outside):
            eventually(lambda: count(home, "pg_locks WHERE mode = 'AccessExclusiveLock'") > 50)
        assert count(home, "pg_tables WHERE schemaname = 'public'", "killed") == 0

        with running(tmp_path, "importslack", export, **outside):
            eventually(lambda: count(home, "memory_embedding", "killed"))
        assert count(home, "memory_embedding", "killed") < 1500
        lore(tmp_path, "importslack", export, **outside)
        assert count(home, "memory_message", "killed") == count(home, "memory_embedding", "killed") == 1500

        file.touch()
        (tmp_path / "uploads").mkdir()
        os.mkfifo(endless := tmp_path / "uploads/endless.zip")
        with running(tmp_path, "backup", file, **outside) as backup, endless.open("wb", buffering=0) as upload:
            upload.write(random.Random(1).randbytes(2**22))
            backup.kill()
        assert (file.read_bytes(), len(list(tmp_path.glob("*.partial")))) == (b"", 1)
        endless.unlink()
        lore(tmp_path, "backup", file, **outside)
    with open_for_reading(file) as (_, manifest):
        assert manifest.tables["memory_message"].rows == 1500
    assert list(tmp_path.glob("*.partial")) == []


@pytest.fixture
def small_home(home):
    """On a file system of its own, in memory."""
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=160m,mode=700", "lore-test", home]).returncode:
        pytest.skip("needs the right to mount")
    yield home
    subprocess.run(["umount", "--lazy", home], check=True)


def test_a_full_disk_refuses_work_loses_none_and_needs_only_room(small_home, tmp_path):
    home, port, accepted = small_home, free_port(), []
    with postgres(home).lease():
        lore(home, "importslack", write_builds(tmp_path / "builds.zip", 10))
        key = lore(home, "createkey", "--as", "ana", "--scopes", "write").stdout.split()[-1]

        def remember():
            text = f"locker {len(accepted)} holds {random.Random(len(accepted)).randbytes(900).hex(' ', 6)}"
            status, _ = call(port, "POST /api/v1/facts", key, {"text": text}, **{"Idempotency-Key": text[:20]})
            accepted.extend([text] if status == 201 else [])
            return status == 201

        with started(home, "runlore", "--only", "web", "--port", port, until="Lore is running") as runlore:
            assert remember()
            with (home / "ballast").open("wb") as ballast:
                assert os.path.ismount(home)
                os.posix_fallocate(ballast.fileno(), 0, shutil.disk_usage(home).free)
            eventually(lambda: not remember())
            assert call(port, "GET /healthz", "")[0] == 503
            refused = lore(home, "backup", home / "lore.backup", check=False)
            assert re.match("lore: .*(No space left|is full|database failed)", refused.stderr.splitlines()[-1])
            assert (refused.returncode, list(home.glob("*backup*"))) == (1, [])
            (home / "ballast").unlink()
            eventually(remember)
            assert runlore.poll() is None
        assert sorted(text for (text,) in query(home, "SELECT text FROM memory_fact")) == sorted(accepted)
