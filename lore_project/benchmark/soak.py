"""Many clients at once, half on REST and half on MCP, against a real `runlore` on loopback."""

import random
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from itertools import cycle, islice

import psutil
from django.db import connection

from integrations.credentials.keys import key_create
from lore_project.benchmark.figures import Figure, percentiles
from lore_project.benchmark.server import CallFailed, Client, running_lore
from memory.access import Actor, Door
from memory.models import Workspace
from memory.work.progress import progress

CLIENTS = 50
PAUSE_SECONDS = 1
Call = Callable[[], object]


@dataclass
class User:
    calls: list[Call]
    seconds: list[float] = field(default_factory=list)
    errors: Counter[str] = field(default_factory=Counter)

    def run(self, until: float) -> None:
        for call in cycle(self.calls):
            time.sleep(random.uniform(0, 2 * PAUSE_SECONDS))
            if (started := time.monotonic()) > until:
                return
            try:
                call()
            except CallFailed as error:
                self.errors[str(error)] += 1
            self.seconds.append(time.monotonic() - started)


def calls_for(client: Client, questions: list[str], number: int) -> list[Call]:
    """Of each ten: six searches, two guidance packs, a question and a fact to remember. Odd numbers use MCP."""
    calls: list[Call] = []
    chance = random.Random(number)
    for room in range(5):
        question, *queries = chance.choices(questions, k=7)
        text = f"Room {number}-{room} is on floor {chance.randrange(9)}."
        if number % 2:
            calls += [partial(client.call_tool, "org_memory_search", query=query) for query in queries]
            calls += [partial(client.call_tool, "lore_bootstrap")] * 2
            calls += [partial(client.call_tool, "lore_ask", question=question)]
            calls += [partial(client.call_tool, "org_memory_remember", text=text)]
        else:
            calls += [partial(client.get, "/api/v1/search", q=query) for query in queries]
            calls += [partial(client.get, "/api/v1/pack")] * 2
            calls += [partial(client.post_json, "/api/v1/ask", question=question)]
            calls += [partial(client.post_json, "/api/v1/facts", text=text)]
    return chance.sample(calls, len(calls))


def usage(runlore: psutil.Process) -> tuple[float, int]:
    with connection.cursor() as cursor:
        cursor.execute("SELECT numbackends FROM pg_stat_database WHERE datname = current_database()")
        return sum(each.memory_info().rss for each in [runlore, *runlore.children()]) / 2**20, cursor.fetchone()[0]


def soak_figures(workspace: Workspace, questions: list[str], seconds: int) -> Iterator[Figure]:
    host = Actor.system(workspace, Door.CLI)
    people = cycle(workspace.people.filter(is_guest=False, is_outsider=False, is_bot=False).order_by("pk"))
    keys = [
        key_create(actor=host, person=each, name="Soak", scopes=["write"], days=1) for each in islice(people, CLIENTS)
    ]
    with running_lore("web", "worker", "beat") as server, ThreadPoolExecutor(CLIENTS) as pool:
        users = [User(calls_for(Client(server, key), questions, number)) for number, key in enumerate(keys)]
        for user in users[:2]:  # loads the models, and the MCP server
            for call in user.calls[:20]:
                call()
        runs, samples = [pool.submit(user.run, time.monotonic() + seconds) for user in users], []
        with progress("Soaking", seconds) as advance:
            for _ in range(seconds):
                time.sleep(1)
                samples.append(usage(server.process))
                advance(1)
        for run in runs:
            run.result()
    times = [each for user in users for each in user.seconds]
    errors = sum((user.errors for user in users), Counter[str]())
    yield Figure("soak requests", len(times), "", f"by {CLIENTS} clients in {seconds} s")
    yield Figure("soak errors", errors.total(), "", ", ".join(f"{name}: {count}" for name, count in errors.items()))
    yield from percentiles("soak", times)
    for name, quarter in (("second", samples[seconds // 4 : seconds // 2]), ("last", samples[3 * seconds // 4 :])):
        yield Figure(f"soak memory, {name} quarter", max(memory for memory, _ in quarter), "MiB", "the peak")
        yield Figure(f"soak connections, {name} quarter", max(count for _, count in quarter), "", "the peak")
