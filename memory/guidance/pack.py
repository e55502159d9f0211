"""The pack: the guidance that an agent reads once, at the start of its work."""

import hashlib
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from textwrap import shorten
from uuid import UUID

from django.db.models import Q

from memory.access import Actor
from memory.guidance.drafts import TYPES
from memory.guidance.selectors import entries_in_force
from memory.models import Fact

MAX_TOKENS = 1500
CHARACTERS_PER_TOKEN = 4
MAX_CHARACTERS = MAX_TOKENS * CHARACTERS_PER_TOKEN
# So that one long entry cannot crowd out a dozen short ones.
LONGEST_BODY = 500
HEADINGS = dict(zip(TYPES, ("Instructions", "Preferences", "Facts", "Contacts", "Glossary"), strict=True))
OPENING = "# Team guidance\n[must] is binding. [should] is a strong default."
NO_GUIDANCE = "# Team guidance\nThere is none yet. Use lore_search for facts, and lore_propose to suggest a rule."


@dataclass(frozen=True)
class Pack:
    markdown: str
    entry_ids: tuple[UUID, ...]
    """In the order in which they were chosen."""
    left_out: int

    @property
    def tokens(self) -> int:
        return math.ceil(len(self.markdown) / CHARACTERS_PER_TOKEN)

    @property
    def version(self) -> str:
        return hashlib.sha256(self.markdown.encode()).hexdigest()[:16]


def pack_for(actor: Actor) -> Pack:
    """A channel's guidance goes to its members. Others can still search for it, where the channel is public."""
    joined = Q(channel__in=actor.person.channels.values("pk")) if actor.person else Q()
    entries = entries_in_force(actor).filter(Q(channel=None) | joined)
    rows = entries.values_list("pk", "private_to", "channel__name", "group__name", "author__name")
    return cached_pack(frozenset((row[0], scope_note(*row[1:])) for row in rows))


def scope_note(private_to: int | None, channel: str | None, group: str | None, author: str | None) -> str:
    """The words that say whom an entry is for. Entries for the whole workspace have none."""
    if private_to:
        return "(personal) "
    if not (channel or group):
        return ""
    audience = f"#{channel}" if channel else f"the group {group}"
    return " ".join(f"(for {audience}, by {author})".split()) + " "


@lru_cache(maxsize=256)
def cached_pack(notes: frozenset[tuple[UUID, str]]) -> Pack:
    """An entry's content never changes, so any edit, expiry or change of membership makes another key."""
    entries = Fact.objects.filter(pk__in=[pk for pk, _ in notes]).defer("vector", "terms", "passage")
    return pack_of(list(entries), dict(notes))


def sort_key(entry: Fact) -> tuple[bool, int, float, UUID]:
    """Binding entries come first, then those with the narrowest audience, then the newest."""
    width = 0 if entry.private_to_id else 1 if entry.channel_id else 2 if entry.group_id else 3
    return entry.priority != Fact.Priority.MUST, width, -entry.said_at.timestamp(), entry.pk


def pack_of(entries: Sequence[Fact], notes: Mapping[UUID, str]) -> Pack:
    wanted = sorted((each for each in entries if each.priority != Fact.Priority.CONTEXT), key=sort_key)
    lines: dict[Fact, str] = {}
    length = 0
    for entry in wanted:
        lines[entry] = line_of(entry, notes.get(entry.pk, ""))
        if (length := length + len(lines[entry])) > MAX_CHARACTERS:
            break
    while len(text := render(lines, wanted[len(lines) :])) > MAX_CHARACTERS:
        lines.popitem()
    text += tags_section(MAX_CHARACTERS - len(text), (tag for entry in entries for tag in entry.tags))
    return Pack(text, tuple(entry.pk for entry in lines), len(wanted) - len(lines))


def line_of(entry: Fact, note: str) -> str:
    """An entry takes one line, so that its body cannot be mistaken for a heading or for another entry."""
    body = " ".join(entry.text.split())
    if len(body) > LONGEST_BODY:
        body = f"{shorten(body, LONGEST_BODY, placeholder='') or body[:LONGEST_BODY]}… [lore_get has the rest]"
    words = body if body.casefold().startswith(entry.title.casefold().rstrip("…")) else f"{entry.title}: {body}"
    return f"- [{entry.priority}] {note}{words} (id:{entry.pk})"


def render(lines: dict[Fact, str], dropped: Sequence[Fact]) -> str:
    blocks = [OPENING if lines or dropped else NO_GUIDANCE]
    for kind, heading in HEADINGS.items():
        if of_kind := [line for entry, line in lines.items() if entry.kind == kind]:
            blocks.append("\n".join([f"## {heading}", *of_kind]))
    if dropped:
        binding = sum(entry.priority == Fact.Priority.MUST for entry in dropped)
        blocks.append(f"{len(dropped)} more did not fit ({binding} of them [must]). Find them with lore_search.")
    return "\n\n".join(blocks)


def tags_section(room: int, tags: Iterable[str]) -> str:
    text = ""
    for tag in sorted(set(tags)):
        longer = f"{text}, {tag}" if text else f"\n\n## Tags\n{tag}"
        if len(longer) > room:
            break
        text = longer
    return text
