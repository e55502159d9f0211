"""What a later statement does to an earlier one about the same subject. It is pure."""

from dataclasses import dataclass, replace
from datetime import timedelta

from memory.models import Fact, Relation
from memory.text.values import NAMES, NUMBERED, Likeness, ValueType, compare_values

# A flat contradiction this soon is a disagreement. Later than this, it is news.
CONFLICT_WINDOW = timedelta(days=3)


@dataclass(frozen=True)
class Judgement:
    relation: Relation
    reason: str
    is_explicit: bool = False
    """The statement itself says that something changes. Only such a one ends a dispute."""
    tells_was: bool = True
    """Whether the value that it supersedes can be shown as "was": it is certainly another value of the same thing."""


EDITED = Judgement(Relation.SUPERSEDES, "The message was edited.", tells_was=False)


def relate(earlier: Fact, later: Fact, chosen: Judgement | None = None, *, value_of: Fact | None = None) -> Judgement:
    """`chosen` is a language model's view. `value_of` is the statement that holds the earlier value, if another."""
    stated = value_of or earlier
    likeness = likeness_of(stated, later)
    if later.origin == Fact.Origin.DISPUTED:
        return Judgement(Relation.CONFLICTS, "A person disputed it.")
    if later.origin == Fact.Origin.CORRECTED:
        return Judgement(Relation.SUPERSEDES, "A person corrected it.", True, likeness is not Likeness.SAME)
    if likeness is Likeness.SAME and not chosen:
        return Judgement(Relation.RESTATES, "It gives the same value for the same subject.")
    if chosen and chosen.relation == Relation.RESTATES:
        if likeness is not Likeness.DIFFERENT or not {stated.value_type, later.value_type} <= NUMBERED:
            return chosen
        chosen = Judgement(Relation.SUPERSEDES, "It was read as a repeat, but its number differs.", tells_was=False)
    if earlier.is_entry:  # only a reviewer replaces guidance
        differs = (
            chosen.relation != Relation.ADDS
            if chosen
            else earlier.value and later.value and contradicts(earlier, later)
        )
        return Judgement(Relation.CONFLICTS if differs else Relation.ADDS, "It cannot replace accepted guidance.")
    if chosen:
        return replace(chosen, tells_was=chosen.tells_was and likeness is not Likeness.SAME)
    judgement = by_wording(earlier, later)
    if likeness is Likeness.UNSURE and judgement.relation != Relation.ADDS:
        if stated.value_key and later.value_key:
            return Judgement(Relation.SUPERSEDES, "It may be the same value in other words.", tells_was=False)
        if not judgement.is_explicit:
            return Judgement(Relation.ADDS, "It says more about the same subject.")
    return judgement


def likeness_of(earlier: Fact, later: Fact) -> Likeness:
    cancelled = [fact.signal == Fact.Signal.CANCELLATION for fact in (earlier, later)]
    if any(cancelled):
        return Likeness.SAME if all(cancelled) else Likeness.DIFFERENT
    return compare_values(earlier.value_key, later.value_key)


def by_wording(earlier: Fact, later: Fact) -> Judgement:
    if later.message_id and earlier.anchor == later.anchor:
        return EDITED
    if later.signal == Fact.Signal.CANCELLATION:
        return Judgement(Relation.SUPERSEDES, "It calls the plan off.", is_explicit=True)
    if earlier.signal == Fact.Signal.CANCELLATION:
        return Judgement(Relation.SUPERSEDES, "It revives the plan.")
    if later.signal == Fact.Signal.ADDITION:
        return Judgement(Relation.ADDS, "It adds a further value, and both hold.")
    if later.signal == Fact.Signal.CHANGE or later.holds_from or later.holds_until:
        return Judgement(Relation.SUPERSEDES, "It presents a new value as a change.", is_explicit=True)
    if earlier.kind == later.kind == Fact.Kind.COMMITMENT and earlier.owner_id != later.owner_id:
        return Judgement(Relation.ADDS, "It is another person's promise, and speaks of no handover.")
    if later.proposal_id:
        return Judgement(Relation.SUPERSEDES, "It approves a proposal with a new value.", is_explicit=True)
    if earlier.author_id == later.author_id:
        return Judgement(Relation.SUPERSEDES, "The same person gave a new value.")
    if later.said_at - earlier.said_at > CONFLICT_WINDOW:
        return Judgement(Relation.SUPERSEDES, "It states a new value as settled, some time later.")
    if not contradicts(earlier, later):
        return Judgement(Relation.ADDS, "It says more about the same subject.")
    return Judgement(Relation.CONFLICTS, "Two people gave different values within days, and neither spoke of a change.")


def contradicts(a: Fact, b: Fact) -> bool:
    """Two typed values or two short names exclude each other. Two explanations need not."""
    if Fact.Kind.COMMITMENT in (a.kind, b.kind):
        return False
    return all(fact.value_type != ValueType.NAME or len(fact.value_key.split()) <= 3 for fact in (a, b))


def are_of_one_kind(a: Fact, b: Fact) -> bool:
    """ "60 days" can follow "unlimited", but more often a quantity and a name are about different things."""
    return not (a.value_type and b.value_type) or (a.value_type in NAMES) == (b.value_type in NAMES)
