"""What runs in each process that the supervisor starts. Each part imports what only it needs."""

import logging
import os
import signal
import sys
import threading
import time
import warnings
from typing import TYPE_CHECKING, Any

from celery.platforms import SecurityWarning
from celery.signals import beat_init, setup_logging, worker_ready, worker_shutting_down
from django.db import connection
from setproctitle import setproctitle

from lore_project.celery import app
from lore_project.cli import reporting_failures, set_up_django

if TYPE_CHECKING:
    from psycopg import Connection

WATCHDOG = "watchdog"
SECONDS_TO_FINISH = 25
FOLLOW_SECONDS = 0.5
# Celery's own threads run only short tasks, most of which add a job or wake the worker.
CELERY_THREADS = 4
# A quick request or an ack waits for the interpreter after each trip to Postgres, by default for 5 ms each time.
SWITCH_SECONDS = 0.001
# The limits on requests and jobs bound the pool. A size of its own would fill up with the connections of ended threads,
# such as those of a closed Slack socket. It closes one spare connection every `max_idle` seconds.
POOL = {"min_size": 1, "max_size": sys.maxsize, "max_idle": 2, "timeout": 5, "reconnect_timeout": 1}


def run_part(name: str, host: str, port: int, supervisor: int) -> None:
    os.setpgid(0, 0)  # Ctrl-C misses a group of its own. Not a session: Linux weighs priorities only within one
    setproctitle(f"lore {name}")
    sys.setswitchinterval(SWITCH_SECONDS)
    with reporting_failures():
        set_up_django()  # a forked process has it set up already
        from lore_project.serving.presence import reporting_presence
        from lore_project.startup.servers import running_servers

        threading.Thread(target=follow_supervisor, args=[supervisor], daemon=True).start()
        # With a lease of its own, the last part to outlive a killed supervisor stops the servers.
        with running_servers(long_running=True), reporting_presence(name):
            if name in ("web", "worker", "slack"):
                pool_connections()
            if name == "web":
                run_web(host, port)
            else:
                {"worker": run_worker, "beat": run_beat, "slack": run_bot, WATCHDOG: run_watchdog}[name]()


def follow_supervisor(supervisor: int) -> None:
    """When the supervisor ends, even by kill -9, this part ends too."""
    while os.getppid() == supervisor:
        time.sleep(FOLLOW_SECONDS)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(SECONDS_TO_FINISH)
    os._exit(1)  # a job that is cut short is in Postgres, and runs again


def pool_connections() -> None:
    """A new connection spends about 20 ms on its first question, reading the catalogue."""

    def release_locks(returned: "Connection[Any]") -> None:
        returned.execute("SELECT pg_advisory_unlock_all()")

    def replace_lost_connections() -> None:
        """After Postgres restarts, requests would otherwise find them one by one, with a pause after each."""
        while True:
            time.sleep(POOL["timeout"])
            connection.pool.check()  # type: ignore[attr-defined]

    logging.getLogger("psycopg.pool").setLevel(logging.ERROR)  # it logs every use, and every try in an outage
    connection.settings_dict["OPTIONS"]["pool"] = POOL | {"reset": release_locks}
    threading.Thread(target=replace_lost_connections, daemon=True).start()


def run_web(host: str, port: int) -> None:
    from lore_project.serving.web import WebServer

    WebServer(host, port, seconds_to_drain=SECONDS_TO_FINISH - 2).run()


def run_bot() -> None:
    from slackbot.runtime.bot import running_bot

    with running_bot():
        threading.Event().wait()


def run_watchdog() -> None:
    from lore_project.serving.watchdog import watch_for_outages

    watch_for_outages()


def run_worker() -> None:
    from memory.work.jobs import all_lanes, stopping
    from memory.work.worker import running_worker

    prepare_celery("worker")
    worker_shutting_down.connect(lambda **arguments: stopping.set(), weak=False)
    alone = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True}
    with running_worker(all_lanes(), seconds_to_finish=SECONDS_TO_FINISH - 2):
        app.Worker(pool="threads", concurrency=CELERY_THREADS, quiet=True, redirect_stdouts=False, **alone).start()


def run_beat() -> None:
    prepare_celery("beat")
    app.Beat(quiet=True, redirect_stdouts=False).run()


def prepare_celery(name: str) -> None:
    os.environ["CELERY_SKIP_CHECKS"] = "1"  # Django's checks would load the whole web application
    warnings.simplefilter("ignore", SecurityWarning)  # about root and pickles; only JSON is accepted
    setup_logging.connect(lambda **arguments: None, weak=False)  # Django has set it up
    for started in (worker_ready, beat_init):  # Celery has renamed the process by then
        started.connect(lambda **arguments: setproctitle(f"lore {name}"), weak=False)
