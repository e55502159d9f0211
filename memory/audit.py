"""The audit log, kept in django-auditlog's table. Entries hold ids and no text, so they outlive an erasure."""

from collections.abc import Iterable, Sequence

from auditlog.cid import get_cid
from auditlog.models import LogEntry
from django.contrib.contenttypes.models import ContentType
from django.db.models import BigIntegerField, Model, QuerySet
from django.db.models.fields.json import KT
from django.db.models.functions import Cast

from memory.access import Actor, readable_scopes
from memory.models import Channel, Person, Role

SCOPE_COLUMNS = ("workspace", "channel", "group", "private_to")
Detail = str | int | float | bool | None | list[str]


def audit(*, actor: Actor, event: str, target: Model, **details: Detail) -> None:
    """Record a write, in the caller's transaction. The entry gets the target's audience."""
    entry_for(actor, event, target, details).save()


def audit_each(*, actor: Actor, event: str, targets: Iterable[Model]) -> None:
    LogEntry.objects.bulk_create([entry_for(actor, event, target, {}) for target in targets])


def entry_for(actor: Actor, event: str, target: Model, details: dict[str, Detail]) -> LogEntry:
    scope = {name: getattr(target, f"{name}_id", None) for name in SCOPE_COLUMNS} | {"workspace": actor.workspace.pk}
    if isinstance(target, Channel):
        scope["channel"] = target.pk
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
