"""Names for the rows that audit entries hold by id. Each app says which of its rows an auditor may read."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from django.db.models import Model, QuerySet

from memory.access import Actor
from memory.models import Person

Reference = tuple[str, str]
"""A model's verbose name, and an id."""

SLACK_ID = "person by Slack id"
READERS: dict[str, Callable[[Actor], QuerySet[Any]]] = {SLACK_ID: Person.objects.visible_to}
REFERRING: dict[tuple[str, str], str] = {("group.saved", "members"): SLACK_ID, ("key.created", "holder"): SLACK_ID}


def name_rows(model: type[Model], rows: Callable[[Actor], QuerySet[Any]], *details: tuple[str, str]) -> None:
    """Each of `details` is an event, and a detail in which earlier versions of Lore kept ids of this model."""
    kind = str(model._meta.verbose_name)
    READERS[kind] = rows
    REFERRING.update(dict.fromkeys(details, kind))


def rows_named(actor: Actor, references: Iterable[Reference]) -> dict[Reference, Model]:
    """Those that still exist and that the actor may read, by one query for each kind."""
    ids = defaultdict(set)
    for kind, pk in references:
        ids[kind].add(pk)
    found: dict[Reference, Model] = {}
    for kind in ids.keys() & READERS.keys():
        column = "slack_id" if kind == SLACK_ID else "pk"
        rows = READERS[kind](actor).filter(**{f"{column}__in": ids[kind]})
        found |= {(kind, str(getattr(row, column))): row for row in rows}
    return found
