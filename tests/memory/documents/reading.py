"""Read a file as Lore does, without starting a process for it."""

from datetime import date

from memory.access import Actor
from memory.documents.chunking import passages_of
from memory.documents.formats.__main__ import outcome
from memory.documents.parser import parsed_from
from memory.documents.services import document_add, library_of

TABLE = [["Plan", "Price", "Seats"], ["Pro", "$29", "5"], ["Team", "$99", "20"]]
ROWS = ["| Plan: Pro | Price: $29 | Seats: 5 |", "| Plan: Team | Price: $99 | Seats: 20 |"]
MARCH = date(2026, 3, 2)


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def parsed(content, suffix):
    return parsed_from(outcome(as_bytes(content), suffix))


def passages(content, suffix):
    return passages_of(parsed(content, suffix).blocks)


def texts(content, suffix):
    return [each.text for each in passages(content, suffix)]


def store(cast, content, name="prices.txt", channel=None, **more):
    """Searchable by keyword only."""
    place = {"actor": Actor.system(cast.workspace), "channel": channel or library_of(cast.workspace)}
    return document_add(**place, name=name, content=as_bytes(content), **more)[0]


def add(cast, *arguments, **more):
    document = store(cast, *arguments, **more)
    cast.settle()
    return document
