"""The bot's own workers. Each lane takes only its kinds of job, so no import or backfill holds up a question.

They need no broker. Celery's workers take the same jobs too, and the claim in Postgres keeps the two apart.
"""

import logging
import threading
from dataclasses import dataclass, field

from django.db import Error, connection

from memory.work.jobs import describe_failure, run_one_job
from slackbot.intake.inbox import CHATTER

logger = logging.getLogger(__name__)
POLL_SECONDS = 0.5


@dataclass
class Lane:
    kinds: tuple[str, ...]
    threads: int
    woken: threading.Event = field(default_factory=threading.Event)


class Lanes:
    def __init__(self) -> None:
        self.stopping = threading.Event()
        self.lanes = [
            Lane(("slack.event", "slack.question", "slack.post", "slack.home", "slack.reminder"), threads=4),
            Lane((CHATTER,), threads=1),
            Lane(("slack.reaction", "slack.conflicts", "slack.channel", "slack.follow_up", "slack.canvas"), threads=1),
            Lane(("slack.sync", "slack.person", "slack.history", "slack.join", "slack.homes"), threads=1),
            Lane(("slack.file", "slack.canvas_read"), threads=1),
        ]
        self.threads = [
            threading.Thread(target=self.work, args=[lane], name=lane.kinds[0], daemon=True)
            for lane in self.lanes
            for _ in range(lane.threads)
        ]

    def start(self) -> None:
        for thread in self.threads:
            thread.start()

    def wake(self, kind: str) -> None:
        for lane in self.lanes:
            if kind in lane.kinds:
                lane.woken.set()

    def stop(self) -> None:
        """A job that is still running after a moment is abandoned, and runs again at the next start."""
        self.stopping.set()
        for lane in self.lanes:
            lane.woken.set()
        for thread in self.threads:
            thread.join(timeout=2)

    def work(self, lane: Lane) -> None:
        while not self.stopping.is_set():
            try:
                if run_one_job(kinds=lane.kinds):
                    continue
            except Error as error:
                logger.info("Waiting for the database: %s", describe_failure(error))
                connection.close()
            if lane.woken.wait(POLL_SECONDS):
                lane.woken.clear()
        connection.close()
