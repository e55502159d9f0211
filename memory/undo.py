"""List what people have done to a fact or an entry and can take back, and undo it.

There is no log of actions. Each is worked out from the rows that it left, so it does not matter where it was done.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from memory.access import Actor
from memory.errors import NotFound
from memory.facts.dismissal import dismissal_undo, dismissed_for
from memory.facts.lifecycle import amendment_withdraw, commitment_reopen, fact_restore
from memory.facts.permissions import may_change, may_finish, may_restore, reviews
from memory.facts.rulings import may_undo_ruling, ruling_undo
from memory.facts.selectors import fact_get, parse_id
from memory.guidance.entries import entry_reopen, entry_restore, may_reopen
from memory.guidance.selectors import entries_for
from memory.models import Fact, Person, Ruling
from memory.timeline.chain import when_said
from memory.timeline.selectors import FactView, rulings_on

LONGEST_QUOTATION = 60


class Kind(StrEnum):
    RULING = "ruling"
    AMENDMENT = "amendment"
    DONE = "done"
    FORGETTING = "forgetting"
    DISMISSAL = "dismissal"
    REVIEW = "review"
    RETIREMENT = "retirement"

    def on(self, *fact_ids: UUID | str) -> str:
        """An action's id. A ruling is on two facts, the earlier first."""
        return ":".join([self, *map(str, fact_ids)])


@dataclass(frozen=True)
class Action:
    id: str
    what: str
    by: Person | None
    at: datetime | None


def quoted(fact: Fact) -> str:
    words = " ".join((fact.title or fact.value or fact.text).split())
    return f"“{words if len(words) <= LONGEST_QUOTATION else words[: LONGEST_QUOTATION - 1] + '…'}”"


def describe_ruling(verdict: str, earlier: Fact, later: Fact) -> str:
    sentences: dict[str, str] = {
        Ruling.Verdict.KEEP_EARLIER: "Kept {0}, and gave up {1}.",
        Ruling.Verdict.KEEP_LATER: "Kept {1}, and gave up {0}.",
        Ruling.Verdict.KEEP_BOTH: "Kept both {0} and {1}.",
        Ruling.Verdict.UNRELATED: "Ruled that {0} and {1} are about different things.",
    }
    return sentences[verdict].format(quoted(earlier), quoted(later))


def describe_amendment(fact: Fact) -> str:
    return f"{'Corrected to' if fact.origin == Fact.Origin.CORRECTED else 'Disputed, with'} {quoted(fact)}."


def actions_on(*, actor: Actor, fact_id: UUID | str) -> list[Action]:
    """Those that this actor may undo, latest first. For a fact in force, those on any value of its subject."""
    pk = parse_id(fact_id)
    if entry := entries_for(actor).filter(pk=pk).first():
        return list(entry_actions(actor, entry))
    for kind, rows, may, verb in (
        (Kind.FORGETTING, Fact.objects.forgotten_for(actor), may_restore, "Forgot"),
        (Kind.DISMISSAL, dismissed_for(actor), may_change, "Dismissed"),
    ):
        if fact := rows.filter(pk=pk).first():
            action = Action(kind.on(pk), f"{verb} {quoted(fact)}.", fact.set_aside_by, fact.set_aside_at)
            return [action] if may(actor, fact) else []
    view = fact_get(actor=actor, fact_id=pk)
    actions = [*chain_actions(actor, view), *ruling_actions(actor, view.chain.facts)]
    return sorted(actions, key=lambda action: action.at or view.fact.said_at, reverse=True)


def entry_actions(actor: Actor, entry: Fact) -> Iterator[Action]:
    if entry.state == Fact.State.FORGOTTEN and reviews(actor, entry):
        yield Action(Kind.RETIREMENT.on(entry.pk), f"Retired {quoted(entry)}.", entry.set_aside_by, entry.set_aside_at)
    elif entry.state == Fact.State.ACTIVE and may_reopen(actor, entry):
        yield Action(Kind.REVIEW.on(entry.pk), f"Accepted {quoted(entry)}.", entry.reviewer, entry.accepted_at)
    elif entry.state == Fact.State.REJECTED and may_reopen(actor, entry):
        yield Action(Kind.REVIEW.on(entry.pk), f"Rejected {quoted(entry)}.", entry.reviewer, None)


def chain_actions(actor: Actor, view: FactView) -> Iterator[Action]:
    for fact in view.chain.facts:
        if fact.amends_id and not fact.message_id and (fact.author == actor.person or reviews(actor, fact)):
            yield Action(Kind.AMENDMENT.on(fact.pk), describe_amendment(fact), fact.author, fact.said_at)
    done_at = max(filter(None, (fact.done_at for fact in view.step.facts)), default=None)
    if done_at and any(may_finish(actor, fact) for fact in view.chain.facts):
        yield Action(Kind.DONE.on(view.fact.pk), f"Marked {quoted(view.fact)} done.", None, done_at)


def ruling_actions(actor: Actor, facts: list[Fact]) -> Iterator[Action]:
    """A ruling shows only to a reader of both its sides."""
    rulings = rulings_on(actor, facts)
    sides: QuerySet[Fact] = Fact.objects.visible_to(actor).filter(anchor__in=[x for pair in rulings for x in pair])
    by_anchor = {fact.anchor: fact for fact in sorted(sides, key=when_said)}
    for ruling in rulings.values():
        earlier = by_anchor.get(ruling.earlier)
        later = by_anchor.get(ruling.later)
        if earlier and later and may_undo_ruling(actor, ruling, earlier, later):
            yield Action(
                Kind.RULING.on(earlier.pk, later.pk),
                describe_ruling(ruling.verdict, earlier, later),
                ruling.maker,
                ruling.at,
            )


@transaction.atomic
def action_undo(*, actor: Actor, action_id: str) -> tuple[Fact | None, str]:
    """Returns the fact or entry to show next, and a sentence that says what happened."""
    match action_id.split(":"):
        case [Kind.RULING, earlier_id, later_id]:
            view = ruling_undo(actor=actor, earlier_id=earlier_id, later_id=later_id)
            return view.fact, "The conflict is open again." if view.step.open_rivals else "The ruling is taken back."
        case [Kind.AMENDMENT, pk]:
            withdrawn = amendment_withdraw(actor=actor, fact_id=pk)
            left = Fact.objects.visible_to(actor).filter(amendments=withdrawn).first()
            return left, f"{quoted(withdrawn)} is taken back."
        case [Kind.DONE, pk]:
            fact = commitment_reopen(actor=actor, fact_id=pk).fact
            return fact, f"{quoted(fact)} is open again."
        case [Kind.FORGETTING | Kind.DISMISSAL as kind, pk]:
            fact = (fact_restore if kind == Kind.FORGETTING else dismissal_undo)(actor=actor, fact_id=pk).fact
            return fact, f"{quoted(fact)} is back."
        case [Kind.REVIEW, pk]:
            entry = entry_reopen(actor=actor, entry_id=pk)
            return entry, f"{quoted(entry)} waits for review again."
        case [Kind.RETIREMENT, pk]:
            entry = entry_restore(actor=actor, entry_id=pk)
            return entry, f"{quoted(entry)} is active again."
    raise NotFound("There is no such action.")
