"""An answer is data until a door formats it."""

from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, Literal
from uuid import UUID

from memory.citations.sources import Source
from memory.conversations.transcript import Passage
from memory.models import Fact, Message
from memory.timeline.chain import Chain
from research.answering.evidence import Evidence

MAX_HEADLINE_CHARACTERS = 300

Status = Literal["answered", "disputed", "unknown"]


@dataclass(frozen=True)
class Claim:
    text: str
    sources: list[Source] = field(default_factory=list)
    section: str = ""
    """In a summary, the heading that it stands under."""
    fact: Fact | None = None
    """In a list, the fact that it states."""

    def as_json(self) -> dict[str, Any]:
        sources = [{"permalink": each["permalink"], "quote": each.get("quote")} for each in self.sources]
        return {"text": self.text, "sources": sources}


@dataclass
class Answer:
    status: Status
    claims: list[Claim]
    """The point first, then any details or the items of a list."""
    citations: list[Source] = field(default_factory=list)
    history: list[Source] = field(default_factory=list)
    nearest: list[Source] = field(default_factory=list)
    """With `unknown`: the closest things that were found."""
    notices: list[str] = field(default_factory=list)
    summary: str = ""
    """The headline, where the first claim alone would say too little."""
    quotations: list[str] = field(default_factory=list)
    """Who said what and when, for a reader of `text` alone. A door that shows the sources leaves these out."""
    chain: Chain | None = None
    facts: list[Fact] = field(default_factory=list)
    """The statements behind the answer, the leading one first. One that capture missed is not in the database."""
    messages: list[Message] = field(default_factory=list)
    """Every message whose words the answer may hold. A row that keeps the answer must go when one is erased."""
    shown: list[Passage] = field(default_factory=list)
    """All that a language model was shown. What it wrote depends on these too, cited or not."""
    worded_by: str = ""
    """The language model that wrote the claims."""
    not_found: str = ""
    """For a report: the part of the question that the model found nothing on."""
    evidence: Evidence | None = None

    @property
    def lead(self) -> str:
        return self.claims[0].text

    @property
    def details(self) -> list[Claim]:
        return self.claims[1:]

    @property
    def headline(self) -> str:
        return shortened(self.summary or self.lead)

    @property
    def text(self) -> str:
        lines = [self.lead]
        for section, claims in groupby(self.details, key=lambda each: each.section):
            lines += [*([f"\n{section}"] if section else []), *(f"• {each.text}" for each in claims)]
        return "\n".join([*lines, *self.quotations])

    @property
    def all_messages(self) -> list[Message]:
        return list(dict.fromkeys([*self.messages, *(each.message for each in self.shown if each.message)]))

    @property
    def all_facts(self) -> list[Fact]:
        return list(dict.fromkeys([*self.facts, *(each.fact for each in self.shown if each.fact)]))

    @property
    def fact_id(self) -> UUID | None:
        """The stored fact that Confirm, Correct and Forget act on. Without one, `message_remember` stores it first."""
        return self.facts[0].pk if self.chain and self.facts and self.facts[0].is_saved else None

    def as_json(self) -> dict[str, Any]:
        shown = ("status", "headline", "text", "citations", "history", "nearest", "notices")
        return {name: getattr(self, name) for name in shown} | {
            "claims": [claim.as_json() for claim in self.claims],
            "fact_id": str(self.fact_id) if self.fact_id else None,
            "worded_by": self.worded_by or None,
        }


def shortened(text: str, most: int = MAX_HEADLINE_CHARACTERS) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"
