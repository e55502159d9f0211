"""The writes that save a group and delete one. What only its members could read is erased with it."""

from collections.abc import Iterable

from django.apps import apps
from django.db import transaction
from django.db.models import QuerySet

from memory.access import Actor
from memory.audit import audit_change, state_of
from memory.errors import InvalidInput, NotFound
from memory.ingest.erasure import facts_erase
from memory.models import Fact, Group, Person, Role
from memory.models.scoped import Scoped
from memory.screening.redact import clean


def facts_of(group: Group) -> QuerySet[Fact]:
    return Fact.objects.filter(group=group).exclude(state=Fact.State.ERASED)


@transaction.atomic
def group_delete(*, actor: Actor, group_id: int, erase: bool) -> None:
    actor.require_role(Role.OPERATOR)
    if (group := Group.objects.visible_to(actor).select_for_update().filter(pk=group_id).first()) is None:
        raise NotFound("There is no such group.")
    if (ids := list(facts_of(group).values_list("pk", flat=True))) and not erase:
        raise InvalidInput(f"{group} holds facts or entries ({len(ids):,}). Deleting it would erase them for good.")
    facts_erase(actor=actor, fact_ids=ids)
    before = state_of(group, "members")
    audit_change(actor=actor, event="group.deleted", target=group, before=before, after={}, facts_erased=len(ids))
    for model in apps.get_models():
        if issubclass(model, Scoped):
            model._default_manager.filter(group=group).delete()
    group.delete()


@transaction.atomic
def group_save(*, actor: Actor, name: str, member_ids: Iterable[int], group_id: int | None = None) -> Group:
    actor.require_role(Role.OPERATOR)
    name = clean(name).strip()
    groups = Group.objects.filter(workspace=actor.workspace)
    group = groups.select_for_update().filter(pk=group_id).first() if group_id else Group(workspace=actor.workspace)
    if group is None:
        raise NotFound("There is no such group.")
    if not 0 < len(name) <= 100 or groups.filter(name__iexact=name).exclude(pk=group.pk).exists():
        raise InvalidInput("A group needs a name of its own, of at most 100 characters.")
    before = state_of(group, "name", "members")
    group.name = name
    group.save()
    members = list(Person.objects.visible_to(actor).filter(pk__in=list(member_ids)))
    group.members.set(members)
    audit_change(
        actor=actor, event="group.saved", target=group, before=before, after=state_of(group, "name", "members")
    )
    return group
