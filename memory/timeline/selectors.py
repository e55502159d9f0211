"""Load the chains that one reader sees. Hidden facts are filtered out first, so they can change nothing."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from uuid import UUID

from django.db.models import Q, QuerySet, prefetch_related_objects
from django.utils import timezone

from memory.access import Actor
from memory.models import Confirmation, Fact, Ruling
from memory.models.facts import visible_facts
from memory.sql.conditions import Rows, rows_where
from memory.sql.objects import Loader
from memory.sql.statements import id_array
from memory.timeline.chain import Chain, Rulings, Status, Step
from memory.timeline.edges import Edge
from memory.timeline.families import families_of
from memory.timeline.resolver import resolve
from memory.timeline.strength import Strength, strength_of
from memory.timeline.subjects import group

SOURCE_PARTS = ("", "__author", "__channel", "__document")
SOURCES = [source + part for source in ("message", "proposal") for part in SOURCE_PARTS]
WITH_SOURCES = Loader(Fact, ["author", "owner", "channel", *SOURCES], deferred=["vector", "terms"])
WITHOUT_SOURCES = Loader(Fact, ["author", "channel"], deferred=["vector", "terms", "passage"])
RULINGS = Loader(Ruling)


@dataclass(frozen=True)
class FactView:
    """A fact as one reader sees it."""

    step: Step
    chain: Chain
    strength: Strength

    @property
    def fact(self) -> Fact:
        return self.step.first

    @property
    def sentence(self) -> str:
        """A correction is often a bare value, which needs its subject beside it."""
        fact = self.fact
        lacks_subject = fact.amends_id and fact.subject.casefold() not in fact.text.casefold()
        return f"{fact.subject}: {fact.text}" if lacks_subject else fact.text

    @property
    def replaces(self) -> list[Step]:
        """The values that held just before it."""
        return self.step.was

    @property
    def status(self) -> str:
        """The status of its step, or `faded` for a current one that has long gone untouched."""
        if self.fact.state == Fact.State.RETIRED:
            return self.fact.state
        return "faded" if self.step.status == Status.CURRENT and self.strength.is_faded else self.step.status.value


def readable_facts(actor: Actor, before: datetime | None = None) -> QuerySet[Fact]:
    facts = with_sources(Fact.objects.visible_to(actor))
    return facts.filter(bearing_on(actor, before)) if before else facts


def last_day(actor: Actor, before: datetime | None) -> date:
    return (before - timedelta.resolution if before else timezone.now()).astimezone(actor.zone).date()


def bearing_on(actor: Actor, before: datetime) -> Q:
    """The facts that say what held before a moment: those said by then, and those that were later dated back."""
    return Q(said_at__lt=before) | Q(holds_from__lte=last_day(actor, before), amends=None)


def with_sources(facts: QuerySet[Fact]) -> QuerySet[Fact]:
    sources = [f"{source}__{part}" for source in ("message", "proposal") for part in ("author", "channel__workspace")]
    facts = facts.select_related("author", "owner", "channel", *sources)
    return facts.defer("vector", "terms", "message__terms", "proposal__terms")


def load_facts(actor: Actor, readable: Rows, ids: Iterable[UUID], loader: Loader[Fact] = WITH_SOURCES) -> list[Fact]:
    facts = loader.load(readable, "t0.id = ANY(%(ids)s::uuid[])", ids=id_array(ids))
    for fact in facts:
        fact.workspace = actor.workspace  # as a related manager would, to spare each a query
        for message in filter(None, (fact.message, fact.proposal)) if loader is WITH_SOURCES else ():
            message.channel.workspace = actor.workspace
    return facts


def rulings_on(actor: Actor, facts: Iterable[Fact]) -> Rulings:
    rulings = RULINGS.load(
        rows_where(Ruling, Q(workspace=actor.workspace.pk)),
        "t0.earlier = ANY(%(anchors)s::text[]) OR t0.later = ANY(%(anchors)s::text[])",
        anchors=[fact.anchor for fact in facts],
    )
    return {frozenset((ruling.earlier, ruling.later)): ruling for ruling in rulings}


def chains_of(actor: Actor, fact_ids: Iterable[UUID], *, before: datetime | None = None) -> list[Chain]:
    """The chains that hold these facts, as they stood `before` a moment or stand now."""
    return load_chains(actor, set(fact_ids), WITH_SOURCES, before)


def chains_without_sources(actor: Actor, fact_ids: Iterable[UUID]) -> list[Chain]:
    """Quicker, for a caller that shows no message."""
    return load_chains(actor, set(fact_ids), WITHOUT_SOURCES)


def load_chains(actor: Actor, wanted: set[UUID], loader: Loader[Fact], before: datetime | None = None) -> list[Chain]:
    if not wanted:
        return []
    readable = rows_where(Fact, visible_facts(actor) & (bearing_on(actor, before) if before else Q()))
    families = families_of(readable, wanted)
    facts = load_facts(actor, readable, families.documents, loader)
    edges = families.edges
    for fact in facts:
        fact.document_id, fact.dating = families.documents[fact.pk]
    rulings = rulings_on(actor, facts)
    subjects = [subject for subject in group(facts, edges, rulings) if any(fact.pk in wanted for fact in subject)]
    edges_to: dict[UUID, dict[tuple[UUID, UUID], Edge]] = defaultdict(dict)
    for pair, edge in edges.items():
        edges_to[pair[1]][pair] = edge
    today = last_day(actor, before)
    return [
        resolve(subject, rulings, {pair: edge for fact in subject for pair, edge in edges_to[fact.pk].items()}, today)
        for subject in subjects
    ]


def views_of(chains: Iterable[Chain], *, now: datetime | None = None) -> dict[UUID, FactView]:
    """A view for every fact of these chains. The statements of one value share theirs."""
    chains = list(chains)
    now = now or timezone.now()
    if not chains:
        return {}
    firsts = (step.first for chain in chains for step in chain.steps)
    prefetch_related_objects([fact for fact in firsts if vars(fact).get("reading_id")], "context__channel")
    confirmations: dict[UUID, list[Confirmation]] = defaultdict(list)
    for each in Confirmation.objects.filter(
        fact__in=[fact.pk for chain in chains for fact in chain.facts], at__lte=now
    ):
        confirmations[each.fact_id].append(each)
    views: dict[UUID, FactView] = {}
    policy = chains[0].facts[0].workspace.policy
    for chain in chains:
        for step in chain.steps:
            support = (each for fact in step.facts for each in confirmations[fact.pk])
            strength = strength_of(step.facts, support, now, policy)
            views |= dict.fromkeys((fact.pk for fact in step.facts), FactView(step, chain, strength))
    return views
