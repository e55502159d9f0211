from dataclasses import dataclass, field
from datetime import date

from integrations.llm.session import Session
from memory.access import Actor
from memory.conversations.transcript import Passage
from research.models import Run
from research.runs.live_search import LiveSearch
from research.runs.lookups import Lookups
from research.runs.trace import Trace


@dataclass
class Asking:
    """What every route is handed."""

    actor: Actor
    question: str
    """Able to stand alone: in a follow-up, what "it" points back to is written out."""
    as_of: date | None
    run: Run
    trace: Trace
    model: Session | None
    live: LiveSearch | None
    lookups: Lookups
    notices: list[str]
    """For the reply, whichever route ends up making it."""
    may_write: bool
    """Whether it may remember a fact or ask for an approval."""
    is_trial: bool
    """A trial leaves no run, and may not write."""
    shown: list[Passage] = field(default_factory=list)
    """All that a language model has been shown."""
