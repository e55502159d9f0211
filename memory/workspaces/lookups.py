"""Find a workspace, a person or a channel by name."""

from django.db.models import Q

from memory.access import Actor
from memory.errors import InvalidInput, NotFound
from memory.models import Channel, Person, Workspace
from memory.screening.redact import clean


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
    if name and (found := workspace_named(name)):
        return found
    if not name and len(known) == 1:
        return known[0]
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
