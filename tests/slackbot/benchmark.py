"""Time the ack and the answer of `lore runslack` under a steady flow:

LORE_HOME=$(mktemp -d) lore shell -c "from tests.slackbot.benchmark import main; main()"
"""

import os
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

from tests.slackbot.deployment import CHATTER, is_idle, plan, running
from tests.slackbot.fake.server import FakeSlack
from tests.slackbot.scene import COLLEAGUE, MEMBER, acme, until

EVENTS_A_SECOND = 50
SECONDS = 60
HISTORY = 1000
PATIENCE = 900


def talk(team, number, **more):
    """One message in ten states a fact."""
    text = CHATTER[number % len(CHATTER)] if number % 10 else f"The {plan(number // 10)} is ${number} a month."
    team.say(team.pricing, COLLEAGUE, text, **more)


def ask(team, number):
    return time.perf_counter(), team.say(team.general, MEMBER, f"@Lore how much is the {plan(number)}?")


def answer_seconds(team, asked_at, question):
    (answer,) = until(lambda: team.posts(team.general, question), PATIENCE)
    return team.posted_at[answer["ts"]] - asked_at


def measure(home, team):
    with team.unheard():
        for number in range(HISTORY):
            talk(team, number, days_ago=30)
    with running(home, team, "runslack"):
        until(lambda: team.sockets, PATIENCE)
        until(lambda: time.sleep(1) or is_idle(home), PATIENCE)
        answer_seconds(team, *ask(team, 0))
        team.acks()
        team.ack_seconds.clear()
        asked, load, started = [], os.getloadavg()[0], time.perf_counter()
        for number in range(EVENTS_A_SECOND * SECONDS):
            time.sleep(max(0, started + number / EVENTS_A_SECOND - time.perf_counter()))
            if number % EVENTS_A_SECOND:
                talk(team, number)
            else:
                asked.append(ask(team, len(asked)))
        unacked = team.acks().count(None)
        answers = [answer_seconds(team, *each) for each in asked]
        until(lambda: time.sleep(1) or is_idle(home), PATIENCE)
        behind = time.perf_counter() - started - SECONDS
    acks = team.ack_seconds
    print(f"{os.cpu_count()} cores, load {load:.1f} before the flow; {EVENTS_A_SECOND} events a second for {SECONDS} s")
    print(
        f"ack: median {1000 * median(acks):.0f} ms, p99 {1000 * quantiles(acks, n=100)[98]:.0f} ms, {unacked} unacked"
    )
    print(f"mention to answer: median {median(answers):.2f} s, p95 {quantiles(answers, n=100)[94]:.2f} s")
    print(f"everything captured {behind:.0f} s after the last event")


def main():
    with tempfile.TemporaryDirectory(prefix="lore-home-") as folder:
        measure(Path(folder), acme(FakeSlack()))
