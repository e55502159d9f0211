"""Deleting a group. What only its members could read has no audience left, and goes with it."""

from django.apps import apps
from django.db import transaction
from django.db.models import QuerySet

from memory.access import Actor
from memory.audit import audit_change, state_of
from memory.errors import InvalidInput, NotFound
from memory.ingest.erasure import facts_erase
from memory.models import Fact, Group, Role
from memory.models.scoped import Scoped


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
