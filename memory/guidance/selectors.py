"""Reading guidance entries, which are the facts that reviewers govern."""

from collections.abc import Collection
from uuid import UUID

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from memory.access import NOTHING, Actor, reviewed_by
from memory.errors import NotFound
from memory.facts.selectors import fact_views
from memory.models import Fact, Role
from memory.models.facts import FactQuerySet

STATUSES = ("pending_review", "active", "expired", "rejected", "superseded", "retired")


def entries_for(actor: Actor) -> FactQuerySet:
    """Everyone in an entry's scope sees it once accepted. Otherwise only its author and its reviewers do."""
    published = Q(state__in=[Fact.State.ACTIVE, Fact.State.SUPERSEDED], accepted_at__isnull=False)
    own = Q(author=actor.person) if actor.person else NOTHING
    audited = Q(state=Fact.State.FORGOTTEN) if actor.has_role(Role.AUDITOR) else NOTHING
    entries = Fact.objects.within_reach_of(actor).filter(origin=Fact.Origin.GOVERNED)
    return entries.filter(published | own | audited | reviewed_by(actor))


def entries_in_force(actor: Actor) -> FactQuerySet:
    return entries_for(actor).in_force()


def in_full(entries: FactQuerySet) -> FactQuerySet:
    related = ("author", "reviewer", "channel", "group", "private_to")
    return entries.select_related(*related).defer("vector", "terms").order_by("-said_at", "pk")


def entry_list(*, actor: Actor, status: str = "active") -> FactQuerySet:
    entries = in_full(entries_for(actor))
    if status == "active":
        return entries.in_force()
    if status == "expired":
        return entries.filter(state=Fact.State.ACTIVE, expires_at__lte=timezone.now())
    return entries.filter(state=Fact.State.FORGOTTEN if status == "retired" else status)


def entry_get(*, actor: Actor, entry_id: UUID | str) -> Fact:
    try:
        return in_full(entries_for(actor)).get(pk=UUID(str(entry_id)))
    except (ValueError, Fact.DoesNotExist):
        raise NotFound("There is no such entry.") from None


def status_of(entry: Fact) -> str:
    if entry.state == Fact.State.ACTIVE and entry.expires_at and entry.expires_at <= timezone.now():
        return "expired"
    return "retired" if entry.state == Fact.State.FORGOTTEN else str(entry.state)


def successor_of(actor: Actor, entry: Fact) -> Fact | None:
    """The latest version that the actor may see, where this one has been superseded."""
    if entry.state != Fact.State.SUPERSEDED:
        return None
    later: list[UUID] = []
    frontier = [entry.pk]
    while frontier := list(Fact.objects.filter(replaces__in=frontier).values_list("pk", flat=True)):
        later += frontier
    versions = in_full(entries_for(actor)).filter(pk__in=later)
    return versions.exclude(accepted_at=None).order_by("-accepted_at").first() or versions.first()


def outdated_by(actor: Actor, entries: Collection[Fact]) -> dict[UUID, Fact]:
    """For each promoted entry whose fact has changed since it was accepted, the statement that is current now.

    This is worked out for each reader, so that a private change flags the entry only for those who can see it.
    """
    promoted = [(each, each.promoted_from_id) for each in entries if each.promoted_from_id]
    views = fact_views(actor=actor, fact_ids=[source for _, source in promoted])
    return {
        entry.pk: step.first
        for entry, source in promoted
        if source in views and (step := views[source].step.latest_successor)
        if entry.accepted_at is None or step.first.learned_at > entry.accepted_at
    }


def review_queue(actor: Actor) -> FactQuerySet:
    """What waits for this person: flagged entries, then proposals, oldest first."""
    mine = entries_for(actor).filter(reviewed_by(actor))
    flagged = outdated_by(actor, mine.in_force().exclude(promoted_from=None).only("promoted_from", "accepted_at"))
    is_proposal = Q(state=Fact.State.PENDING_REVIEW)
    if not actor.has_role(Role.REVIEWER):  # see `may_accept`
        mine = mine.exclude(is_proposal, author=actor.person, private_to=None)
    waiting = in_full(mine.filter(is_proposal | Q(pk__in=list(flagged))))
    return waiting.alias(is_proposal=is_proposal).order_by("is_proposal", "said_at", "pk")


def entry_url(entry: Fact) -> str:
    return f"{settings.LORE_PUBLIC_URL}/console/review/{entry.pk}/"
