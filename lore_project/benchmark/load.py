"""Many clients asking a real `runlore` at once, and its memory when idle. It needs Linux.

    LORE_HOME=HOME_WITH_AN_IMPORT python -m lore_project.benchmark.load QUESTIONS.jsonl --as HANDLE

It stores a fact and a run for each question, so give it a copy of a home.
"""

import json
import time
from argparse import ArgumentParser
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from itertools import cycle
from pathlib import Path

import numpy as np
import psutil

from lore_project.benchmark.installation import (
    Installation,
    add_program_option,
    cpu_seconds,
    family,
    free_port,
    wait_until_idle,
)

PROBE_PAUSE_SECONDS = 0.5
# Longer than Beat's sweep, so that any job which is due has begun.
REST_SECONDS = 6


@dataclass
class Client:
    port: int
    key: str

    def __post_init__(self) -> None:
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self.failures: Counter[str] = Counter()

    def call(self, path: str, body: dict[str, str] | None = None) -> None:
        headers = {"Authorization": f"Bearer {self.key}", "Content-Type": "application/json"}
        started = time.perf_counter()
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=300)) as server:
            server.request("POST" if body else "GET", path, json.dumps(body) if body else None, headers)
            response = server.getresponse()
            response.read()
        if response.status < 300:
            self.seconds[path].append(time.perf_counter() - started)
        else:
            self.failures[f"{path}: {response.status}"] += 1
            time.sleep(int(response.headers.get("Retry-After", 1)))


def print_memory(moment: str, runlore: psutil.Process) -> None:
    """PSS divides each shared page among the processes that use it, so the sum counts it once."""
    wait_until_idle(runlore, REST_SECONDS)
    total = servers = 0.0
    for each in family(runlore):
        with suppress(psutil.NoSuchProcess):
            megabytes = each.memory_full_info().pss / 1e6
            total += megabytes
            servers += megabytes if each.name().startswith(("postgres", "valkey")) else 0
    print(f"idle memory {moment}: {total:,.0f} MB PSS, of which Postgres and Valkey take {servers:,.0f}")


def print_load(client: Client, runlore: psutil.Process, questions: Iterator[str], clients: int, seconds: int) -> None:
    """Each client asks again as soon as it has its answer. The clock runs until the last answer is in."""
    started, cpu_before = time.monotonic(), cpu_seconds(runlore)

    def keep_asking() -> None:
        while time.monotonic() < started + seconds:
            client.call("/api/v1/ask", {"question": next(questions)})

    def keep_probing(path: str) -> None:
        while time.monotonic() < started + seconds:
            time.sleep(PROBE_PAUSE_SECONDS)
            client.call(path)

    with ThreadPoolExecutor(clients + 2) as pool:
        askers = [pool.submit(keep_asking) for _ in range(clients)]
        probes = [pool.submit(keep_probing, path) for path in ("/healthz", "/api/v1/whoami")]
    for each in [*askers, *probes]:
        each.result()
    elapsed, answers = time.monotonic() - started, len(client.seconds["/api/v1/ask"])
    print(f"answers a second with {clients} clients: {answers / elapsed:.2f} ({answers} in {elapsed:.1f} s)")
    print(f"CPU for each answer: {(cpu_seconds(runlore) - cpu_before) / answers:.3f} s, over all processes")
    for path, times in sorted(client.seconds.items()):
        median, p95 = 1000 * np.percentile(times, [50, 95])
        print(f"{path}: median {median:,.0f} ms, p95 {p95:,.0f} ms, of {len(times)}")
    print(f"refused or failed: {dict(client.failures) or 0}")


def main() -> None:
    parser = ArgumentParser(description="Measure `runlore` under many clients, and its idle memory.")
    parser.add_argument("questions", type=Path, help="JSON Lines; each `question` is used, in order")
    parser.add_argument("--as", dest="asker", required=True, help="the id or handle of whoever asks")
    parser.add_argument("--clients", type=int, default=20, help="default 20")
    parser.add_argument("--seconds", type=int, default=30, help="default 30")
    add_program_option(parser)
    options = parser.parse_args()
    rows = map(json.loads, options.questions.read_text().splitlines())
    questions = cycle([row["question"] for row in rows if "question" in row])
    lore, port = Installation(options.lore, {"LORE_REQUESTS_PER_MINUTE": "1000000"}), free_port()
    with lore.serving("--port", str(port)) as runlore:
        key = lore.run("createkey", "--as", options.asker, "--scopes", "write").split()[-1]
        print_memory("after the start", runlore)
        # These load the models: the web server's for asking, and the worker's for capture and for scoring.
        first = Client(port, key)
        first.call("/api/v1/facts", {"text": f"The benchmark's server listens on port {port}."})
        for _ in range(2):
            first.call("/api/v1/ask", {"question": next(questions)})
        print_memory("with the models loaded", runlore)
        print_load(Client(port, key), runlore, questions, options.clients, options.seconds)


if __name__ == "__main__":
    main()
