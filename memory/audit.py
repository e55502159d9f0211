"""The audit log, kept in django-auditlog's table.

Entries hold ids, settings, and the names of people and of what operators set up. They hold nothing that anyone said,
so they outlive an erasure.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from decimal import Decimal
from typing import Any

from auditlog.cid import get_cid
from auditlog.models import LogEntry
from django.conf import settings
from django.contrib.contenttypes.models import ContentType
from django.db.models import BigIntegerField, Manager, Model, QuerySet
from django.db.models.fields.json import KT
from django.db.models.functions import Cast

from memory.access import Actor, readable_scopes
from memory.models import Channel, Person, Role

SCOPE_COLUMNS = ("workspace", "channel", "group", "private_to")
Detail = str | int | float | bool | None | list[str]
State = dict[str, Any]
"""Settings by name. A value may be a row or a list of rows, which an entry keeps by name."""

batch_counts: ContextVar[Counter[str] | None] = ContextVar("batch_counts", default=None)


def audit(*, actor: Actor, event: str, target: Model, **details: Detail) -> None:
    """Record a write, in the caller's transaction. The entry gets the target's audience."""
    entry_for(actor, event, target, details).save()


def audit_each(*, actor: Actor, event: str, targets: Iterable[Model]) -> None:
    if (counts := batch_counts.get()) is None:
        LogEntry.objects.bulk_create([entry_for(actor, event, target, {}) for target in targets])
    else:
        counts.update(event.replace(".", "s_") for _ in targets)  # "fact.erased" is counted as "facts_erased"


@contextmanager
def audited_once(*, actor: Actor, event: str, **details: Detail) -> Iterator[None]:
    """Within this, `audit_each` only counts. One entry then gives the counts, even if the work was cut short."""
    token = batch_counts.set(counts := Counter[str]())
    try:
        yield
    finally:
        batch_counts.reset(token)
        if counts:
            audit(actor=actor, event=event, target=actor.workspace, **details, **counts)


def state_of(row: Model | None, *names: str) -> State:
    """These fields of a row, for `audit_change`. A row that is not saved yet has none."""
    values = {name: getattr(row, name) for name in names} if row and row.pk else {}
    return {name: list(value.all()) if isinstance(value, Manager) else value for name, value in values.items()}


def audit_change(*, actor: Actor, event: str, target: Model, before: State, after: State, **details: Detail) -> None:
    """Record what differs, from what to what. `before` is empty for a new row, and `after` for a deleted one."""
    old, new = ({name: logged_value(value) for name, value in state.items()} for state in (before, after))
    changed = [name for name in old | new if old.get(name) != new.get(name)]
    if not (changed or details):
        return
    entry = entry_for(actor, event, target, {name: new[name] for name in changed if name in new} | details)
    entry.additional_data["before"] = {name: old[name] for name in changed if name in old}
    entry.additional_data["about"] += sorted(people_in(before) ^ people_in(after))
    entry.save()


def logged_value(value: Any) -> Any:
    """A setting's value as JSON can hold it. Rows are logged by name."""
    if isinstance(value, list) and value and isinstance(value[0], Model):
        return sorted(map(name_of, value))
    if isinstance(value, Model):
        return name_of(value)
    return float(value) if isinstance(value, Decimal) else value


def name_of(row: Model) -> str:
    """A row's name, or nothing if that name could quote what someone said."""
    return str(row) if row._meta.label_lower in settings.LORE_NAMED_IN_AUDIT else ""


def people_in(state: State) -> set[int]:
    rows = (each for value in state.values() for each in (value if isinstance(value, list) else [value]))
    return {row.pk for row in rows if isinstance(row, Person)}


def entry_for(actor: Actor, event: str, target: Model, details: dict[str, Detail]) -> LogEntry:
    scope = {name: getattr(target, f"{name}_id", None) for name in SCOPE_COLUMNS} | {"workspace": actor.workspace.pk}
    if isinstance(target, Channel):
        scope["channel"] = target.pk
    about = target.pk if isinstance(target, Person) else getattr(target, "person_id", None)
    return LogEntry(
        content_type=ContentType.objects.get_for_model(target),
        object_pk=str(target.pk),
        object_repr=f"{target._meta.verbose_name} {target.pk}",
        action=LogEntry.Action.UPDATE,
        changes_text=event,
        cid=get_cid(),
        actor_id=actor.person.user_id if actor.person else None,
        additional_data={
            "event": event,
            "door": actor.door,
            "person": actor.person.pk if actor.person else None,
            "name": name_of(target),
            "about": [about] if about else [],
            "details": details,
            **{name: pk for name, pk in scope.items() if pk is not None},
        },
    )


def audit_entries(actor: Actor) -> QuerySet[LogEntry]:
    """The entries that an auditor may read, newest first."""
    actor.require_role(Role.AUDITOR)
    columns = {name: Cast(KT(f"additional_data__{name}"), BigIntegerField()) for name in SCOPE_COLUMNS}
    entries: QuerySet[LogEntry] = LogEntry.objects.alias(**columns).filter(readable_scopes(actor))
    return entries.order_by("-timestamp", "-pk")


def writers_of(actor: Actor, event: str, targets: Sequence[Model]) -> list[Person]:
    """Who made this write to rows that the actor can see, each once."""
    entries = LogEntry.objects.filter(changes_text=event, object_pk__in=[str(target.pk) for target in targets])
    made_by = [data["person"] for data in entries.values_list("additional_data", flat=True)]
    return list(Person.objects.filter(workspace=actor.workspace, pk__in=made_by).order_by("name"))
