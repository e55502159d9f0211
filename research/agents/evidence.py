"""What the agents of one run have found. They share its numbers, and each knows only the passages that it was shown."""

import threading
from collections.abc import Iterable
from datetime import date

from approvals.gate import Action
from memory.access import Actor
from memory.conversations.transcript import Passage, transcript
from memory.models import Fact, Message
from memory.timeline.chain import Chain
from research.answering.ask import end_of
from research.answering.evidence import USUAL_CHARACTERS, searched
from research.answering.passages import Decision, decisions_in, passages_in

# Half the usual size, because every agent reads it, and most read it several times.
CHARACTERS = USUAL_CHARACTERS // 2


class SharedEvidence:
    def __init__(self, actor: Actor, as_of: date | None, asked_in: str) -> None:
        self.actor = actor
        self.before = end_of(as_of, actor)
        self.asked_in = asked_in
        self.lock = threading.Lock()
        self.passages: list[Passage] = []
        self.adjacent: set[tuple[int, int]] = set()
        self.chains: list[Chain] = []
        self.decisions: list[Decision] = []
        self.requested_action: Action | None = None
        """A call that an agent asked for, which must wait for approval."""

    @property
    def messages(self) -> list[Message]:
        return [each.message for each in self.passages if each.message]

    @property
    def facts(self) -> list[Fact]:
        return list(dict.fromkeys(fact for chain in self.chains for fact in chain.facts))

    def add(self, passages: Iterable[Passage]) -> list[Passage]:
        """Number the new ones. One that was found before keeps its number."""
        added = []
        with self.lock:
            known = {(each.source["permalink"], each.text): each for each in self.passages}
            for passage in passages:
                added.append(known.setdefault((passage.source["permalink"], passage.text), passage))
                if added[-1] is passage:
                    self.passages.append(passage)
                    passage.number = len(self.passages)
        return added

    def look_up(self, query: str) -> list[Passage]:
        evidence = searched(self.actor, query, self.before, self.asked_in).build(CHARACTERS)
        self.adjacent |= evidence.adjacent
        self.chains += evidence.chains
        self.decisions += decisions_in(evidence)
        return self.add(passages_in(evidence))

    def transcript(self, passages: Iterable[Passage]) -> str:
        return transcript(passages, self.adjacent)
