"""The messages that one question has turned up, grouped into discussions."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from django.db.models import BinaryField, Case, Func, When

from memory.access import Actor
from memory.conversations.grouping import conversations
from memory.models import Message
from memory.neural.checkpoint import Floats
from memory.search.candidates import Candidate, Finder

TICKET = re.compile(r"\b[A-Z][A-Z0-9]{1,9}-\d{2,7}\b")
NUMBERED = re.compile(r"(?:# ?|\b(?:PR|MR|issue|ticket) |/(?:pull|issues|merge_requests)/)(\d{1,7})\b", re.IGNORECASE)


@dataclass
class Found:
    candidate: Candidate
    vector: Floats | None
    terms: frozenset[str]
    references: set[str]
    """The links and tickets that it names."""


@dataclass
class Pool:
    actor: Actor
    finder: Finder
    found: dict[int, Found] = field(default_factory=dict)
    followed: set[int] = field(default_factory=set)

    def add(self, hits: Iterable[int], *, follow: Iterable[int]) -> int:
        """Take in messages, and the talk around those to `follow`. Returns how many were new."""
        seeds = [pk for pk in dict.fromkeys(follow) if pk not in self.followed]
        self.followed.update(seeds)
        described = self.finder.describe([pk for pk in {*hits, *seeds} if pk not in self.found], seeds)
        new = {each.pk: each for each in described if each.pk not in self.found}
        model = self.finder.probe.model if self.finder.probe else ""
        # Sent as bytes: parsing a thousand vectors from text would take longer than the rest of the search.
        packed = Func("embedding__vector", function="halfvec_send", output_field=BinaryField())
        rows = Message.objects.visible_to(self.actor).filter(pk__in=new)
        for pk, text, terms, links, raw in rows.values_list(
            "pk", "text", "terms", "links", Case(When(embedding__model=model, then=packed))
        ):
            vector = np.frombuffer(raw, ">f2", offset=4).astype(np.float32) if raw else None
            self.found[pk] = Found(new[pk], vector, frozenset(terms), references(text, links, new[pk].channel_id))
        return len(new)

    def grouped(self) -> tuple[list[Found], list[list[int]]]:
        """Every message, and each discussion as indexes into that list, oldest first."""
        found = sorted(self.found.values(), key=lambda each: each.candidate.pk)
        return found, list(conversations([each.candidate for each in found]))


def messages_by_id(actor: Actor, ids: list[int]) -> dict[int, Message]:
    return (
        Message.objects.visible_to(actor)
        .select_related("channel__workspace", "author", "document")
        .defer("terms")
        .in_bulk(ids)
    )


def references(text: str, links: list[str], channel_id: int) -> set[str]:
    """A bare number, as in "#29", names one thing only within its own channel."""
    numbers = {f"{channel_id}#{number}" for number in NUMBERED.findall(text)}
    return {*links, *TICKET.findall(text), *numbers}
