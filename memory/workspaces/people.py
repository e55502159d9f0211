"""The write that changes a person's roles."""

from collections.abc import Iterable

from django.db import transaction

from memory.access import Actor
from memory.audit import audit_change
from memory.errors import InvalidInput, NotFound
from memory.models import Person, Role
from memory.work.locks import lock_until_commit


@transaction.atomic
def person_set_roles(*, actor: Actor, person_id: int, roles: Iterable[str]) -> Person:
    actor.require_role(Role.OPERATOR)
    lock_until_commit(f"roles:{actor.workspace.pk}")
    person = Person.objects.visible_to(actor).select_for_update().filter(pk=person_id).first()
    if person is None:
        raise NotFound("There is no such person.")
    wanted = sorted(set(roles))
    if unknown := set(wanted) - set(Role.values):
        raise InvalidInput(f"There is no role {unknown.pop()!r}. The roles are {', '.join(Role.values)}.")
    if Role.SUPERUSER in set(wanted) ^ set(person.roles):
        actor.require_role(Role.SUPERUSER)
    require_successor(person, wanted)
    before = {"roles": sorted(person.roles)}
    person.roles = wanted
    person.save(update_fields=["roles"])
    audit_change(actor=actor, event="person.roles_set", target=person, before=before, after={"roles": wanted})
    return person


def require_successor(person: Person, roles: list[str]) -> None:
    """The last superuser or operator must keep the role, as nobody else could give it out again."""
    others = person.workspace.people.filter(is_active=True, is_bot=False).exclude(pk=person.pk)
    for role, holders in ((Role.SUPERUSER, [Role.SUPERUSER]), (Role.OPERATOR, [Role.OPERATOR, Role.SUPERUSER])):
        gives_up = person.is_active and role in person.roles and not set(holders) & set(roles)
        if gives_up and not others.filter(roles__overlap=holders).exists():
            raise InvalidInput(f"{person.name} is the last {role}. Give someone else that role first.")
