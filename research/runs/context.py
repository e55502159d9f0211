from dataclasses import dataclass, field
from datetime import date

from django.utils import timezone

from integrations.llm.session import Session
from memory.access import Actor
from memory.conversations.transcript import Passage
from research.models import Run
from research.runs.live_search import LiveSearch
from research.runs.lookups import Lookups
from research.runs.trace import Trace


@dataclass
class RunContext:
    """What every route is handed while it answers one question."""

    actor: Actor
    question: str
    """Able to stand alone: in a follow-up, what "it" points back to is written out."""
    as_of: date | None
    run: Run
    model: Session | None
    lookups: Lookups
    notices: list[str]
    """These are added to the reply, whichever route ends up making it."""
    trace: Trace = field(default_factory=Trace)
    live: LiveSearch | None = None
    may_write: bool = False
    """Whether it may remember a fact or ask for an approval."""
    is_recorded: bool = False
    """Whether the run will be saved."""
    shown: list[Passage] = field(default_factory=list)
    """All that a language model has been shown."""

    @property
    def today(self) -> date:
        """The day as of which the question is asked, in the asker's time zone."""
        return self.as_of or timezone.localdate(timezone=self.actor.zone)
