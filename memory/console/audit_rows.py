"""Audit entries as people read them, on the screen and in an export."""

from collections.abc import Sequence
from typing import Any

from auditlog.models import LogEntry
from django.conf import settings
from django.contrib.contenttypes.models import ContentType

from memory.access import Actor, Door
from memory.console.names import REFERRING, Reference, rows_named
from memory.models import Person

COLUMNS = ["at", "person", "door", "event", "kind", "id", "name", "channel", "details"]
LONGEST_LIST = 8


def audit_rows(actor: Actor, entries: Sequence[LogEntry]) -> list[dict[str, Any]]:
    """Each row has the `COLUMNS`, and a `target`: the object as it is today.

    That may hold what someone said, so it is not exported.
    """
    kinds = [ContentType.objects.get_for_id(entry.content_type_id) for entry in entries]
    wanted = [(kind.name, entry.object_pk) for kind, entry in zip(kinds, entries, strict=True)]
    for data in (entry.additional_data for entry in entries):
        wanted += [(kind, str(data[kind])) for kind in ("person", "channel") if data.get(kind)]
        wanted += [each for references in ids_in(data).values() for each in references]
    named = rows_named(actor, wanted)

    def row(entry: LogEntry, kind: ContentType) -> dict[str, Any]:
        data = entry.additional_data
        target = named.get((kind.name, entry.object_pk))
        is_nameable = f"{kind.app_label}.{kind.model}" in settings.LORE_NAMED_IN_AUDIT
        looked_up = {
            name: [str(named.get(each, "(deleted or hidden)")) for each in references]
            for name, references in ids_in(data).items()
        }
        return {
            "at": entry.timestamp.isoformat(),
            "person": who(data, named.get(("person", str(data["person"])))),
            "door": data["door"],
            "event": data["event"],
            "kind": kind.name,
            "id": entry.object_pk,
            "name": data.get("name") or (str(target or "") if is_nameable else ""),
            "channel": str(named.get(("channel", str(data.get("channel"))), "")),
            "details": "; ".join(changes(data.get("before", {}), data["details"] | looked_up)),
            "target": target,
        }

    return [*map(row, entries, kinds)]


def ids_in(data: dict[str, Any]) -> dict[str, list[Reference]]:
    """The ids in an entry's details. Only entries written by earlier versions have them: later ones hold names."""
    details = {} if "name" in data else data["details"]
    return {
        name: [(kind, str(pk)) for pk in (value if isinstance(value, list) else [value])]
        for name, value in details.items()
        if value and (kind := REFERRING.get((data["event"], name)))
    }


def who(data: dict[str, Any], person: object) -> str:
    if data["person"] is None:
        return "Command line" if data["door"] == Door.CLI else "Lore"
    return person.name if isinstance(person, Person) else "Someone"


def changes(before: dict[str, Any], after: dict[str, Any]) -> list[str]:
    lines = []
    for name in sorted((before | after).keys() - {"amends"}):
        label = name.removeprefix("is_").replace("_", " ").capitalize()
        old = before.get(name)
        new = after.get(name)
        if isinstance(old, list) and isinstance(new, list) and len(old + new) > LONGEST_LIST:
            moves = {"added": [x for x in new if x not in old], "removed": [x for x in old if x not in new]}
            lines += [f"{label} {verb}: {format_value(names)}" for verb, names in moves.items() if names]
        elif name in before and name in after:
            lines.append(f"{label}: {format_value(old)} → {format_value(new)}")
        elif (value := after.get(name, old)) not in (None, "", [], {}):
            lines.append(f"{label}{':' if name in after else ' was'} {format_value(value)}")
    return lines


def format_value(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(format_value, value)) or "none"
    if isinstance(value, float):
        return f"{value:.13g}"
    return "none" if value in (None, "") else str(value)
