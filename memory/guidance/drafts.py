"""What a person or an agent submits as an entry, and the checks that it must pass."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from django.utils import timezone

from memory.capture.direct import fact_from_words, verbatim_statement
from memory.capture.utterances import Utterance
from memory.errors import InvalidInput
from memory.facts.remember import WORKSPACE, checked
from memory.models import Fact, Person
from memory.models.scoped import Scope
from memory.screening.redact import screen
from memory.text.links import links_in
from memory.text.terms import index_terms

TYPES = (Fact.Kind.INSTRUCTION, Fact.Kind.PREFERENCE, Fact.Kind.FACT, Fact.Kind.CONTACT, Fact.Kind.GLOSSARY)
# These types state a value that can be an answer's headline. The others are quoted whole.
TYPES_WITH_A_VALUE = (Fact.Kind.FACT, Fact.Kind.CONTACT)
LONGEST_TITLE = 200
MAX_TAGS = 10
TAG = re.compile(r"\w[\w./+-]{0,39}")


@dataclass(frozen=True)
class EntryDraft:
    title: str
    body: str
    type: str = Fact.Kind.INSTRUCTION
    priority: str = Fact.Priority.SHOULD
    tags: Sequence[str] = ()
    scope: Scope = WORKSPACE
    expires_at: datetime | None = None

    @classmethod
    def of(cls, entry: Fact) -> Self:
        return cls(entry.title, entry.text, entry.kind, entry.priority, entry.tags, entry.scope, entry.expires_at)

    def checked(self) -> "EntryDraft":
        if len(self.title) > LONGEST_TITLE:
            raise InvalidInput(f"A title holds at most {LONGEST_TITLE} characters.")
        if self.type not in TYPES:
            raise InvalidInput(f"The type must be one of: {', '.join(TYPES)}.")
        if self.priority not in Fact.Priority.values:
            raise InvalidInput(f"The priority must be one of: {', '.join(Fact.Priority.values)}.")
        if self.expires_at and self.expires_at <= timezone.now():
            raise InvalidInput("The expiry must be in the future.")
        title = " ".join(checked(self.title, "The title").split())
        body = checked(self.body, "The body")
        return EntryDraft(title, body, self.type, self.priority, checked_tags(self.tags), self.scope, self.expires_at)

    def as_entry(self, author: Person, source: str) -> Fact:
        """An unsaved proposal."""
        now = timezone.now()
        channel_name = self.scope.channel.name if self.scope.channel else ""
        entry = verbatim_statement(Utterance(f"{self.title}: {self.body}", author, now, channel_name)).fact
        if self.type in TYPES_WITH_A_VALUE and (read := fact_from_words(self.body, author, self.scope, now)).value:
            entry.value = read.value
            entry.value_type = read.value_type
            entry.value_key = read.value_key
        columns = self.scope.columns() | {
            "workspace": author.workspace,
            "anchor": str(entry.pk),
            "origin": Fact.Origin.GOVERNED,
            "state": Fact.State.PENDING_REVIEW,
            "source": source,
            "title": self.title,
            "subject": self.title,
            "text": self.body,
            "kind": self.type,
            "priority": self.priority,
            "tags": self.tags,
            "expires_at": self.expires_at,
            "links": links_in(self.body),
            "terms": index_terms(" ".join([self.title, self.body, *self.tags])),
        }
        for column, value in columns.items():
            setattr(entry, column, value)
        return entry


def checked_tags(given: Iterable[str]) -> list[str]:
    tags = sorted({"-".join(screen(tag[:200]).casefold().split()).lstrip("#") for tag in given} - {""})
    if len(tags) > MAX_TAGS:
        raise InvalidInput(f"Give at most {MAX_TAGS} tags.")
    if bad := next((tag for tag in tags if not TAG.fullmatch(tag)), None):
        raise InvalidInput(f"A tag is up to 40 letters, digits and . / + - signs, not {bad[:50]!r}.")
    return tags
