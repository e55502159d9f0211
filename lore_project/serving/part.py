"""One of the processes that `runlore` keeps running: `python -m lore_project.serving.part NAME HOST PORT`."""

import atexit
import os
import select
import signal
import sys
import threading
import time
import warnings

from lore_project.cli import reporting_failures, set_up_django
from lore_project.serving.presence import RENEW_SECONDS, report

WORKER_THREADS = 4
SECONDS_TO_FINISH = 25
# An ack waits for the interpreter after each trip to Postgres, by default for 5 ms while another thread answers.
SWITCH_SECONDS = 0.0005


def serve_web(host: str, port: int) -> None:
    from lore_project.serving.web import WebServer

    WebServer(host, port, seconds_to_drain=SECONDS_TO_FINISH - 2).run()


def run_bot() -> None:
    from slackbot.runtime.bot import running_bot

    sys.setswitchinterval(SWITCH_SECONDS)
    with running_bot():
        threading.Event().wait()


def run_celery(name: str) -> None:
    from celery.platforms import SecurityWarning
    from celery.signals import setup_logging, worker_shutting_down

    from lore_project.celery import app
    from memory.work.jobs import stopping

    warnings.simplefilter("ignore", SecurityWarning)  # about root and pickles; only JSON is accepted
    setup_logging.connect(lambda **arguments: None, weak=False)  # Django has set it up
    worker_shutting_down.connect(lambda **arguments: stopping.set(), weak=False)
    if name == "beat":
        app.Beat(quiet=True, redirect_stdouts=False).run()
    else:
        alone = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True}
        app.Worker(pool="threads", concurrency=WORKER_THREADS, quiet=True, redirect_stdouts=False, **alone).start()


def follow_supervisor(name: str) -> None:
    """Standard input closes when the supervisor ends, even by kill -9, and then this part ends too."""
    report(name)
    while not select.select([sys.stdin], [], [], RENEW_SECONDS)[0]:
        report(name)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(SECONDS_TO_FINISH)
    os._exit(1)  # a job that is cut short is in Postgres, and runs again


def main(name: str, host: str, port: str) -> None:
    with reporting_failures():
        set_up_django()
        from lore_project.startup.servers import running_servers

        threading.Thread(target=follow_supervisor, args=[name], daemon=True).start()
        atexit.register(report, name, is_running=False)
        # With a lease of its own, the last part to outlive a killed supervisor stops the servers.
        with running_servers(long_running=True):
            if name == "web":
                serve_web(host, int(port))
            elif name == "slack":
                run_bot()
            else:
                run_celery(name)


if __name__ == "__main__":
    main(*sys.argv[1:])
