"""Finding workspaces and people by name, and the writes that change who may do what."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import Q

from memory.access import Actor
from memory.audit import audit_change, state_of
from memory.errors import InvalidInput, NotFound
from memory.ingest.screening import clean
from memory.locks import lock_until_commit
from memory.models import Channel, Group, Person, Role, Workspace


def workspace_named(name: str) -> Workspace | None:
    name = clean(name)
    return Workspace.objects.filter(
        Q(slug__iexact=name) | Q(name__iexact=name) | Q(slack_id=name) | Q(domain__in=[name, f"{name}.slack.com"])
    ).first()


def workspace_find(name: str | None) -> Workspace:
    """The named workspace or, with no name, the only one."""
    known = list(Workspace.objects.order_by("slug"))
    if not known:
        raise NotFound("Lore holds no workspace yet. Run `lore importslack EXPORT.zip` first.")
    if found := (workspace_named(name) if name else known[0] if len(known) == 1 else None):
        return found
    choices = ", ".join(each.slug for each in known)
    problem = f"There is no workspace {name!r}" if name else "There are several workspaces"
    raise NotFound(f"{problem}. Pass --workspace with one of: {choices}.")


def person_find(workspace: Workspace, name: str) -> Person:
    name = clean(name).strip().removeprefix("@")
    for field in ("slack_id", "handle", "display_name", "name"):
        matches = list(workspace.people.filter(**{f"{field}__iexact": name})[:5]) if name else []
        if len(matches) > 1:
            raise InvalidInput(f"{name!r} names several people. Use an id: {', '.join(p.slack_id for p in matches)}.")
        if matches:
            return matches[0]
    raise NotFound(f"Nobody in {workspace.slug} has the id or handle {name!r}.")


def channel_find(actor: Actor, name: str) -> Channel:
    name = clean(name).strip().removeprefix("#")
    if channel := Channel.objects.visible_to(actor).filter(Q(name__iexact=name) | Q(slack_id=name)).first():
        return channel
    raise NotFound(f"There is no channel #{name}.")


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
    before, person.roles = {"roles": sorted(person.roles)}, wanted
    person.save(update_fields=["roles"])
    audit_change(actor=actor, event="person.roles_set", target=person, before=before, after={"roles": wanted})
    return person


def require_successor(person: Person, roles: list[str]) -> None:
    """Only a superuser makes a superuser, and only one of them or an operator makes an operator."""
    others = person.workspace.people.filter(is_active=True, is_bot=False).exclude(pk=person.pk)
    for role, holders in ((Role.SUPERUSER, [Role.SUPERUSER]), (Role.OPERATOR, [Role.OPERATOR, Role.SUPERUSER])):
        gives_up = person.is_active and role in person.roles and not set(holders) & set(roles)
        if gives_up and not others.filter(roles__overlap=holders).exists():
            raise InvalidInput(f"{person.name} is the last {role}. Give someone else that role first.")


@transaction.atomic
def group_save(*, actor: Actor, name: str, member_ids: Iterable[int], group_id: int | None = None) -> Group:
    actor.require_role(Role.OPERATOR)
    groups, name = Group.objects.filter(workspace=actor.workspace), clean(name).strip()
    group = groups.select_for_update().filter(pk=group_id).first() if group_id else Group(workspace=actor.workspace)
    if group is None:
        raise NotFound("There is no such group.")
    if not 0 < len(name) <= 100 or groups.filter(name__iexact=name).exclude(pk=group.pk).exists():
        raise InvalidInput("A group needs a name of its own, of at most 100 characters.")
    before, group.name = state_of(group, "name", "members"), name
    group.save()
    members = list(Person.objects.visible_to(actor).filter(pk__in=list(member_ids)))
    group.members.set(members)
    audit_change(
        actor=actor, event="group.saved", target=group, before=before, after=state_of(group, "name", "members")
    )
    return group


@transaction.atomic
def channel_configure(*, actor: Actor, channel_id: int, slack_only: bool, captures: bool) -> Channel:
    actor.require_role(Role.OPERATOR)
    channel = Channel.objects.visible_to(actor).select_for_update().filter(pk=channel_id).first()
    if channel is None:
        raise NotFound("There is no such channel.")
    before, after = state_of(channel, "slack_only", "captures"), {"slack_only": slack_only, "captures": captures}
    channel.slack_only, channel.captures = slack_only, captures
    channel.save(update_fields=["slack_only", "captures"])
    audit_change(actor=actor, event="channel.configured", target=channel, before=before, after=after)
    return channel
