"""What the terms of a text mean, by what one reader may see."""

import re
from datetime import datetime

from django.db.models import Q
from pydantic import BaseModel

from memory.access import Actor
from memory.models import Message
from memory.text.terms import query_terms
from research.glossary.definitions import CUES, NAME, definitions_in, trimmed
from research.models import GlossaryEntry

MAX_NAMES = 8
MESSAGES_READ = 40
MAX_MEANINGS = 2


class Definition(BaseModel):
    term: str
    """As the text has it."""
    meaning: str
    message_id: int | None = None
    entry_id: int | None = None


def names_in(text: str) -> list[str]:
    """The names that a text uses. A capital at the start of a sentence does not make one."""
    names = []
    for match in re.finditer(NAME, text):
        first, _, rest = match[0].partition(" ")
        opens_sentence = not re.search(r"[^.?!\s]\s*$", text[: match.start()])
        names.append(trimmed(rest if opens_sentence and first.istitle() and first.isalpha() else match[0]))
    return [name for name in dict.fromkeys(names) if len(name) > 1][:MAX_NAMES]


def term_pattern(term: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w){re.escape(term)}s?(?!\w)", re.IGNORECASE)


def define(actor: Actor, text: str, before: datetime | None = None) -> list[Definition]:
    """Written entries come first, then the latest definitions in chat."""
    entries = GlossaryEntry.objects.visible_to(actor).order_by("-written_at").values_list("pk", "term", "meaning")
    folded = text.casefold()
    found = [
        Definition(term=term, meaning=meaning, entry_id=pk)
        for pk, term, meaning in entries
        if term.casefold() in folded and term_pattern(term).search(text)
    ]
    for message_id, said in defining_messages(actor, text, before):
        for pair in definitions_in(said):
            for term, meaning in (pair, pair[::-1]):
                if used := term_pattern(term).search(text):
                    found.append(Definition(term=used[0], meaning=meaning, message_id=message_id))
    meanings: dict[str, dict[str, Definition]] = {}
    for each in found:
        if not term_pattern(each.meaning).search(text):
            meanings.setdefault(each.term.casefold(), {}).setdefault(each.meaning.casefold(), each)
    return [each for of_term in meanings.values() for each in list(of_term.values())[:MAX_MEANINGS]]


def defining_messages(actor: Actor, text: str, before: datetime | None) -> list[tuple[int, str]]:
    messages = Message.objects.visible_to(actor).filter(bot_name="").order_by("-at")
    messages = messages.filter(at__lt=before) if before else messages
    found: dict[int, str] = {}
    words = {word for name in names_in(text) for word in name.split() if not word.istitle()}
    for name in sorted({*names_in(text), *words}):
        if terms := query_terms(name):
            bracketed = rf"\({re.escape(name)}s?\)|{re.escape(name)}s?( \(| = |: )"
            defining = Q(text__iregex=CUES) | Q(text__iregex=bracketed)
            found |= messages.filter(defining, terms__contains=terms[:1]).values_list("pk", "text")[:MESSAGES_READ]
    return list(found.items())
