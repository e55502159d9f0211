"""The servers of a home, from outside."""

import subprocess
from contextlib import contextmanager
from urllib.parse import quote

import psycopg
from django.conf import settings

from lore_project.embedded.install import server_programs
from lore_project.embedded.postgres import Postgres
from lore_project.home import socket_folder


def postgres(home):
    return Postgres(home, settings.CONFIG.cache)


def connect(home, name="lore"):
    return psycopg.connect(host=str(socket_folder(home)), user="lore", dbname=name, autocommit=True)


def query(home, sql, name="lore"):
    with connect(home, name) as database:
        return database.execute(sql).fetchall()


def outside_database(home, name):
    """The URL of a new database on this home's server, prepared as the production guide says."""
    with connect(home) as database:
        database.execute(f"CREATE ROLE {name} LOGIN")
        database.execute(f"CREATE DATABASE {name} OWNER {name}")
    with connect(home, name) as database:
        database.execute("CREATE EXTENSION vector")
    return f"postgres://{name}@{quote(str(socket_folder(home)), safe='')}/{name}"


@contextmanager
def valkey_on(port):
    program = server_programs(settings.CONFIG.cache) / "valkey-server"
    command = [program, "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as valkey:
        try:
            yield valkey
        finally:
            valkey.terminate()
