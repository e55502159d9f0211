"""Whom a browser is signed in as."""

from django.contrib.auth import login
from django.db.models import QuerySet
from django.http import HttpRequest

from memory.access import Actor, Door
from memory.auth.signin import user_for
from memory.errors import NotAllowed
from memory.models import Person

PEOPLE = "lore_people"


def session_start(request: HttpRequest, person: Person) -> None:
    """Sign the browser in. It remembers one person for each workspace that it has signed in to."""
    others = list(people_held(request).exclude(workspace=person.workspace_id).values_list("pk", flat=True))
    login(request, user_for(person))
    request.session[PEOPLE] = [*others, person.pk]


def people_held(request: HttpRequest) -> QuerySet[Person]:
    held = Person.objects.filter(pk__in=request.session.get(PEOPLE, []), is_active=True)
    return held.select_related("workspace").order_by("workspace__name")


def actor_for_user(user_id: int | None) -> Actor | None:
    """Read afresh each time, so that a lost role or a deactivation counts at once."""
    person = user_id and Person.objects.filter(user=user_id, is_active=True).select_related("workspace").first()
    return Actor.of(person, Door.CONSOLE) if person else None


def signed_in_actor(request: HttpRequest) -> Actor | None:
    if "lore_actor" not in vars(request):
        vars(request)["lore_actor"] = actor_for_user(request.user.pk)
    actor: Actor | None = vars(request)["lore_actor"]
    return actor


def actor_of(request: HttpRequest) -> Actor:
    if actor := signed_in_actor(request):
        return actor
    raise NotAllowed("Sign in first.")
