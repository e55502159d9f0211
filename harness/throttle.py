"""Replays in the background give way to people's work."""

import time
from collections.abc import Iterable, Iterator

from integrations.llm.limits import BACKGROUND_SHARE, spent_today
from memory.models import Workspace
from memory.work.jobs import RetryLater

SLICE_SECONDS = 10
SECONDS_TO_WAIT_FOR_BUDGET = 3600


class TimeSlice:
    """One slice of a long job. It ends by raising `RetryLater`, which sends the job to the back of the queue."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.ends_at = time.monotonic() + SLICE_SECONDS

    def through[T](self, steps: Iterable[T]) -> Iterator[T]:
        self.require_budget()
        for step in steps:
            yield step
            self.require_budget()
            if time.monotonic() > self.ends_at:
                raise RetryLater(0)

    def require_budget(self) -> None:
        (tokens, dollars) = spent_today(self.workspace)
        policy = self.workspace.policy
        if tokens > BACKGROUND_SHARE * policy.tokens_per_day or dollars > BACKGROUND_SHARE * policy.dollars_per_day:
            raise RetryLater(SECONDS_TO_WAIT_FOR_BUDGET)
