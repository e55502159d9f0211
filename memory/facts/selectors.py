"""Reading facts. Everything here is worked out for the actor, from what they may see."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import batched, combinations
from uuid import UUID

from django.db.models import Q, QuerySet

from memory.access import Actor
from memory.errors import NotFound
from memory.facts.completion import still_open
from memory.models import Document, Fact, Link, Message, Person, Relation
from memory.timeline.chain import Chain, Status, Step
from memory.timeline.selectors import FactView, bearing_on, chains_of, views_of, with_sources

PAGE = 200
# A condition on links. Superseding without the authority to do so is a conflict too: see `memory.timeline.authority`.
MAY_CONFLICT = Q(relation=Relation.CONFLICTS) | Q(
    Q(later__is_unwitnessed=True) | Q(later__author__is_guest=True) | Q(later__author__is_outsider=True),
    relation=Relation.SUPERSEDES,
)
STANDING = ("current", "disputed", "upcoming")


@dataclass(frozen=True)
class Conflict:
    """Two values that both stand. The ids of its two facts name it."""

    earlier: Step
    later: Step
    chain: Chain


def parse_id(fact_id: UUID | str) -> UUID:
    try:
        return UUID(str(fact_id))
    except ValueError:
        raise NotFound("There is no such fact.") from None


def fact_get(*, actor: Actor, fact_id: UUID | str) -> FactView:
    pk = parse_id(fact_id)
    if view := fact_views(actor=actor, fact_ids=[pk]).get(pk):
        return view
    retired = Fact.objects.within_reach_of(actor).filter(state=Fact.State.RETIRED, message__state=Message.State.LIVE)
    if fact := with_sources(retired).filter(pk=pk).first():
        return views_of([Chain([Step([fact])])])[pk]
    raise NotFound("There is no such fact.")


def fact_views(*, actor: Actor, fact_ids: Iterable[UUID], before: datetime | None = None) -> dict[UUID, FactView]:
    return views_of(chains_of(actor, fact_ids, before=before), now=before)


def fact_list(
    *,
    actor: Actor,
    among: QuerySet[Fact] | None = None,
    statuses: Collection[str] | None = STANDING,
    before: datetime | None = None,
) -> Iterator[FactView]:
    """Facts, latest first, a page at a time. `among` narrows the statements; `statuses=None` keeps every status."""
    rows = (Fact.objects.all() if among is None else among) & Fact.objects.visible_to(actor)
    if before:
        rows = rows.filter(bearing_on(actor, before))
    elif statuses and set(statuses) <= set(STANDING):  # skip the rows that the decay pass marked as faded
        rows = rows.filter(Q(faded_at=None) | Q(pk__in=conflicting_ids(actor)))
    seen: set[UUID] = set()
    for page in batched(rows.order_by("-said_at", "anchor").values_list("pk", flat=True).iterator(), PAGE):
        views = fact_views(actor=actor, fact_ids=page, before=before)
        for view in filter(None, map(views.get, page)):
            if view.fact.pk not in seen and (statuses is None or view.status in statuses):
                seen.add(view.fact.pk)
                yield view


def change_list(*, actor: Actor, since: datetime, until: datetime | None = None) -> Iterator[FactView]:
    """The values first stated in a stretch of time, latest first. `FactView.replaces` has what went before."""
    said = Fact.objects.filter(said_at__gte=since).exclude(message__document__dating=Document.Dating.NONE)
    views = fact_list(actor=actor, among=said, statuses=None, before=until)
    views = (view for view in views if not view.step.is_edited_out)
    return (view for view in views if since <= view.fact.said_at and not (until and until <= view.fact.said_at))


def commitment_list(
    *,
    actor: Actor,
    owners: Collection[Person] | None = None,
    among: QuerySet[Fact] | None = None,
    before: datetime | None = None,
) -> Iterator[FactView]:
    """Commitments that are not done, said to be done, called off or faded, each at its latest value, latest first."""
    promised = (Fact.objects.all() if among is None else among).filter(kind=Fact.Kind.COMMITMENT)
    promised = promised if owners is None else promised.filter(owner__in=owners)
    return still_open(actor, latest_values(actor, promised, before), before)


def latest_values(actor: Actor, promised: QuerySet[Fact], before: datetime | None) -> Iterator[FactView]:
    seen: set[Step] = set()
    for view in fact_list(actor=actor, among=promised, statuses=(*STANDING, "superseded"), before=before):
        latest = view.step.latest_successor or view.step
        if latest not in seen and not latest.is_done and latest.first.signal != Fact.Signal.CANCELLATION:
            seen.add(latest)
            yield view if latest is view.step else views_of([view.chain], now=before)[latest.first.pk]


def conflicting_ids(actor: Actor) -> QuerySet[Link, UUID]:
    """The ids of facts whose chains may hold a conflict.

    A correction counts, as someone may have repeated the old value.
    """
    links = Link.objects.filter(MAY_CONFLICT | Q(maker__isnull=False))
    return links.filter(later__workspace=actor.workspace).values_list("later", flat=True)


def conflict_list(*, actor: Actor) -> list[Conflict]:
    """The open conflicts whose both sides the actor may see, latest first."""
    conflicts = [conflict for chain in chains_of(actor, conflicting_ids(actor)) for conflict in conflicts_in(chain)]
    return sorted(conflicts, key=lambda conflict: conflict.later.first.said_at, reverse=True)


def conflicts_in(chain: Chain) -> list[Conflict]:
    disputed = [step for step in chain.steps if step.status == Status.DISPUTED]
    return [Conflict(earlier, later, chain) for earlier, later in combinations(disputed, 2) if later in earlier.rivals]
