"""Lore in processes of its own, on a home of its own, connected to the fake Slack."""

import subprocess
from contextlib import contextmanager

import psutil
import psycopg

from lore_project.home import socket_folder
from tests.helpers import LORE, environment
from tests.lore_project.processes import alive

PRODUCTS = "Atlas Borealis Cobalt Delta Ember Fjord Granite Harbor Indigo Juniper".split()
PLANS = "Starter Basic Plus Team Business Premium Scale Campus Agency Partner".split()
CHATTER = [
    "good morning everyone",
    "has anyone seen the build failing on main?",
    "I'll take a look after lunch",
    "thanks, that worked for me",
    "could you paste the stack trace here?",
]


def plan(number):
    """One of a hundred names."""
    return f"{PRODUCTS[number % 10]} {PLANS[number // 10 % 10]} plan"


@contextmanager
def running(home, team, *arguments):
    tokens = {"LORE_SLACK_BOT_TOKEN": team.bot_token, "LORE_SLACK_APP_TOKEN": team.app_token}
    settings = environment(home, LORE_ENV_FILE="/dev/null", LORE_SLACK_API_URL=team.server.api_url, **tokens)
    process = subprocess.Popen([*LORE, *arguments], env=settings, stdout=subprocess.DEVNULL)
    try:
        yield process
    finally:
        process.terminate()
        process.wait(60)


def part_of(supervisor, name):
    children = alive(psutil.Process(supervisor.pid).children())
    return next((each for each in children if each.name() == f"lore {name}"), None)


def rows(home, query):
    with psycopg.connect(host=str(socket_folder(home)), dbname="lore", user="lore") as database:
        return database.execute(query).fetchall()


def is_idle(home):
    """Whether all accepted work is done. Scoring an answer may be put off for minutes, and nobody waits for it."""
    try:
        return not rows(home, "SELECT 1 FROM memory_job WHERE status = 'pending' AND kind <> 'harness.judge' LIMIT 1")
    except psycopg.Error:
        return False
