"""Many clients at once, half on REST and half on MCP, against a real `runlore` on loopback."""

import json
import random
import socket
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from itertools import cycle, islice
from typing import Any
from urllib.parse import urlencode

import psutil
from django.db import connection

from integrations.credentials.keys import key_create
from lore_project.benchmark.company import Company
from lore_project.benchmark.figures import Figure, percentiles
from lore_project.serving.address import Address
from memory.access import Actor, Door
from memory.errors import LoreError
from memory.models import Workspace
from memory.work.progress import progress

LORE = [sys.executable, "-P", "-m", "lore_project"]
CLIENTS = 50
PAUSE_SECONDS = 1
PATIENCE_SECONDS = 300
Call = tuple[str, str, dict[str, Any] | None]


@dataclass
class Client:
    port: int
    key: str
    calls: list[Call]
    seconds: list[float] = field(default_factory=list)
    errors: Counter[str] = field(default_factory=Counter)

    def run(self, until: float) -> None:
        for call in cycle(self.calls):
            time.sleep(random.uniform(0, 2 * PAUSE_SECONDS))
            if (started := time.monotonic()) > until:
                return
            self.errors.update(filter(None, [self.error_of(*call)]))
            self.seconds.append(time.monotonic() - started)

    def error_of(self, method: str, path: str, body: dict[str, Any] | None) -> str:
        headers = {"Authorization": f"Bearer {self.key}", "Content-Type": "application/json"}
        headers["Accept"] = "application/json, text/event-stream"
        try:
            with closing(HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_SECONDS)) as server:
                server.request(method, path, json.dumps(body) if body else None, headers)
                response = server.getresponse()
                if response.status >= 300:
                    return f"HTTP {response.status}"
                reply = json.load(response)
        except (OSError, HTTPException, ValueError) as error:
            return type(error).__name__
        return "MCP error" if path == "/mcp" and ("error" in reply or reply["result"].get("isError")) else ""


def tool(name: str, **arguments: str) -> Call:
    params = {"name": name, "arguments": arguments}
    return "POST", "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}


def calls_for(company: Company, questions: list[str], *, over_mcp: bool) -> list[Call]:
    """Of each ten: six searches, two guidance packs, a question and a fact to remember."""
    calls: list[Call] = []
    for _ in range(5):
        queries, question = [company.line("query") for _ in range(6)], company.chance.choice(questions)
        text = f"The {company.slot('word')} room is on floor {company.chance.randrange(9)}."
        if over_mcp:
            calls += [tool("org_memory_search", query=query) for query in queries] + 2 * [tool("lore_bootstrap")]
            calls += [tool("lore_ask", question=question), tool("org_memory_remember", text=text)]
        else:
            calls += [("GET", f"/api/v1/search?{urlencode({'q': query})}", None) for query in queries]
            calls += [("GET", "/api/v1/pack", None)] * 2
            calls += [("POST", "/api/v1/ask", {"question": question}), ("POST", "/api/v1/facts", {"text": text})]
    return company.chance.sample(calls, len(calls))


@contextmanager
def serving() -> Iterator[tuple[int, psutil.Process]]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = Address(*probe.getsockname())
    parts = ["--only", "web", "--only", "worker", "--only", "beat"]
    with subprocess.Popen([*LORE, "runlore", *parts, "--port", str(address.port)], stdout=subprocess.PIPE) as runlore:
        try:
            if not (runlore.stdout and runlore.stdout.readline()):
                raise LoreError("Lore did not start for the soak. The lines above say why.")
            yield address.port, psutil.Process(runlore.pid)
        finally:
            runlore.terminate()


def usage(runlore: psutil.Process) -> tuple[float, int]:
    with connection.cursor() as cursor:
        cursor.execute("SELECT numbackends FROM pg_stat_database WHERE datname = current_database()")
        return sum(each.memory_info().rss for each in [runlore, *runlore.children()]) / 2**20, cursor.fetchone()[0]


def soak_figures(workspace: Workspace, company: Company, questions: list[str], seconds: int) -> Iterator[Figure]:
    host, people = Actor.system(workspace, Door.CLI), cycle(workspace.people.filter(is_guest=False).order_by("pk"))
    keys = [
        key_create(actor=host, person=each, name="Soak", scopes=["write"], days=1) for each in islice(people, CLIENTS)
    ]
    with serving() as (port, runlore), ThreadPoolExecutor(CLIENTS) as pool:
        clients = [Client(port, key, calls_for(company, questions, over_mcp=n % 2 == 1)) for n, key in enumerate(keys)]
        for client in clients[:2]:  # loads the models, and the MCP server
            for call in client.calls[:20]:
                client.error_of(*call)
        runs, samples = [pool.submit(client.run, time.monotonic() + seconds) for client in clients], []
        with progress("Soaking", seconds) as advance:
            for _ in range(seconds):
                time.sleep(1)
                samples.append(usage(runlore))
                advance(1)
        for run in runs:
            run.result()
    times, errors = [s for client in clients for s in client.seconds], sum((c.errors for c in clients), Counter[str]())
    yield Figure("soak requests", len(times), "", f"by {CLIENTS} clients in {seconds} s")
    yield Figure("soak errors", errors.total(), "", ", ".join(f"{name}: {count}" for name, count in errors.items()))
    yield from percentiles("soak", times)
    for name, quarter in (("second", samples[seconds // 4 : seconds // 2]), ("last", samples[3 * seconds // 4 :])):
        yield Figure(f"soak memory, {name} quarter", max(memory for memory, _ in quarter), "MiB", "the peak")
        yield Figure(f"soak connections, {name} quarter", max(count for _, count in quarter), "", "the peak")
