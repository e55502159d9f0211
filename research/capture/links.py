"""A language model says what each fact does to the earlier facts that resemble it. It returns only ids and relations.

A call holds the facts of the two audiences that it links and no others, so a hidden fact sways no visible link.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from integrations.llm.session import Session
from memory.armor import WITHHELD, for_prompt
from memory.capture.linking import DIFFERENT_SUBJECTS, link, lock_links, predecessors
from memory.capture.windows import readable_with
from memory.models import Fact, Link, Relation, Workspace
from memory.models.exposure import Exposure, exposure_of
from memory.search.indexes import fact_index
from memory.timeline.chain import when_said
from research.answering.answer import shortened
from research.capture.prompts import LINK, ProposedLinks

LONGEST_FACT = 300
CHARACTERS_BESIDE_TEXT = 70
REASONS: dict[str, str] = {
    Relation.RESTATES: "It says the same again.",
    Relation.SUPERSEDES: "It changes what was said before.",
    Relation.CONFLICTS: "Two people gave different values, and neither spoke of a change.",
    Relation.ADDS: "It adds a further value, and both hold.",
    Relation.UNRELATED: DIFFERENT_SUBJECTS.reason,
}

Pair = tuple[Fact, Fact]
"""The earlier fact and the later."""


def awaiting_links(workspace: Workspace, clearance: Exposure) -> QuerySet[Fact]:
    """The model's facts that are unlinked, or that the local reader linked while the model could not."""
    readable = Fact.objects.filter(readable_with(clearance), workspace=workspace, state=Fact.State.ACTIVE)
    local_links = Link.objects.filter(later=OuterRef("pk"), earlier__in=readable, maker=None, reader=Link.Reader.LOCAL)
    has_local_link = Exists(local_links.exclude(earlier__anchor=OuterRef("anchor")))
    return readable.exclude(reading=None).filter(Q(is_linked=False) | has_local_link)


def pairs_for(facts: Sequence[Fact], clearance: Exposure) -> list[Pair]:
    by_index = fact_index().exists()
    near = {
        fact: predecessors(fact, by_index=by_index) | predecessors(fact, by_index=by_index, broadly=True)
        for fact in facts
    }
    judged = Link.objects.filter(later__in=facts).exclude(maker=None, reader=Link.Reader.LOCAL)
    known = set(judged.values_list("earlier", "later"))
    rows = Fact.objects.select_related("channel", "author").defer("vector", "terms")
    earlier = rows.in_bulk({pk for found in near.values() for pk in found})
    return [
        (old, fact)
        for fact in facts
        for old in sorted((earlier[pk] for pk in near[fact] if pk in earlier), key=when_said)
        if (old.pk, fact.pk) not in known and old.anchor != fact.anchor
        if exposure_of(old) <= clearance and for_prompt(old.text) != WITHHELD
    ]


def audience_of(fact: Fact) -> object:
    return None if exposure_of(fact) == Exposure.PUBLIC else (fact.channel_id, fact.group_id, fact.private_to_id)


def calls_for(pairs: Sequence[Pair], characters: int) -> Iterator[list[Pair]]:
    by_audiences: dict[frozenset[object], list[Pair]] = defaultdict(list)
    for pair in pairs:
        by_audiences[frozenset(map(audience_of, pair))].append(pair)
    for same_audience in by_audiences.values():
        call: list[Pair] = []
        sizes: dict[Fact, int] = {}
        for pair in same_audience:
            own = {fact: min(len(fact.text), LONGEST_FACT) + CHARACTERS_BESIDE_TEXT for fact in pair}
            if call and sum((sizes | own).values()) > characters:
                yield call
                call, sizes = [], {}
            call.append(pair)
            sizes |= own
        yield call


def relations_of(model: Session, pairs: Sequence[Pair]) -> dict[Pair, str]:
    """Raises `ModelFailed`."""
    facts = sorted({fact for pair in pairs for fact in pair}, key=lambda fact: (fact.said_at, fact.text))
    numbers = {fact: number for number, fact in enumerate(facts, 1)}
    compared: dict[int, list[str]] = defaultdict(list)
    for later, earlier in sorted((numbers[b], numbers[a]) for a, b in pairs):
        compared[later].append(str(earlier))
    lines = [f"[{numbers[fact]}] {fact.said_at:%Y-%m-%d} {described(fact)}" for fact in facts]
    lines += ["Compare:", *(f"{later} with {', '.join(earlier)}" for later, earlier in compared.items())]
    exposure = max(map(exposure_of, facts))
    proposed = model.structured(ProposedLinks, purpose="links", exposure=exposure, system=LINK, prompt="\n".join(lines))
    chosen = {(each.earlier, each.later): each.relation for each in proposed.links}
    return {(a, b): chosen.get((numbers[a], numbers[b]), Relation.UNRELATED) for a, b in pairs}


def described(fact: Fact) -> str:
    subject = f"{fact.subject}: " if fact.subject and not fact.reading_id else ""
    signal = "" if fact.signal == Fact.Signal.PLAIN else f", as a {fact.signal}"
    text = f"{fact.author.name if fact.author else 'Someone'}{signal}: {subject}{fact.text}"
    return shortened(for_prompt(text), LONGEST_FACT + CHARACTERS_BESIDE_TEXT)


@transaction.atomic
def links_store(workspace: Workspace, facts: Sequence[Fact], relations: dict[Pair, str], unjudged: list[Pair]) -> None:
    """Less any pair that changed meanwhile. The local reader judges the pairs that the model could not."""
    lock_links(workspace.pk)
    ids = {fact.pk for pair in relations for fact in pair} | {fact.pk for fact in facts}
    now: dict[UUID, str] = dict(Fact.objects.filter(pk__in=ids, state=Fact.State.ACTIVE).values_list("pk", "text"))
    by_people = set(Link.objects.filter(later__in=facts).exclude(maker=None).values_list("earlier", "later"))
    links = [
        Link(
            earlier=a,
            later=b,
            relation=relation,
            score=float(relation != Relation.UNRELATED),
            reason=REASONS[relation],
            reader=Link.Reader.MODEL,
        )
        for (a, b), relation in relations.items()
        if (now.get(a.pk), now.get(b.pk)) == (a.text, b.text) and (a.pk, b.pk) not in by_people
    ]
    columns = ["relation", "score", "reason", "reader"]
    Link.objects.bulk_create(links, update_conflicts=True, unique_fields=["earlier", "later"], update_fields=columns)
    link(workspace, [fact for fact in facts if now.get(fact.pk) == fact.text])
    for earlier, later in unjudged:  # asking again would cost as much and bring as little
        Link.objects.filter(earlier=earlier, later=later, maker=None).update(reader=Link.Reader.FALLBACK)
