"""Who may change a fact. Each check assumes that the actor can already see it."""

from memory.access import Actor
from memory.errors import NotAllowed
from memory.models import Fact, Role
from memory.timeline.authority import may_replace
from memory.timeline.chain import Step


def reviews(actor: Actor, fact: Fact) -> bool:
    """Whether the actor reviews this fact: by role, as a full member of its private channel, or as it is personal."""
    if actor.has_role(Role.REVIEWER):
        return True
    is_private = bool(fact.channel and fact.channel.is_private)
    return actor.person is not None and (fact.private_to_id is not None or (is_private and actor.person.is_full_member))


def may_accept(actor: Actor, entry: Fact) -> bool:
    """A member of a private channel reviews its entries, but cannot accept a proposal of their own."""
    is_own = actor.person is not None and entry.author_id == actor.person.pk and entry.private_to_id is None
    return actor.has_role(Role.REVIEWER) or (reviews(actor, entry) and not is_own)


def said_or_owns(actor: Actor, fact: Fact) -> bool:
    if fact.is_entry and fact.state == Fact.State.ACTIVE and not reviews(actor, fact):
        return False  # accepted guidance is the team's, whoever proposed it
    return actor.person is not None and actor.person.pk in (fact.author_id, fact.owner_id)


def may_change(actor: Actor, fact: Fact) -> bool:
    """Whether the actor may correct or forget it.

    A guest or an outsider cannot change a member's words, even as their owner.
    """
    if actor.person and not actor.person.is_full_member and actor.person.pk != fact.author_id:
        return fact.is_by_visitor and may_finish(actor, fact)
    return may_finish(actor, fact)


def may_correct(actor: Actor, step: Step) -> bool:
    """A guest or an outsider cannot correct a value once a member has repeated it."""
    is_visitor = actor.person is not None and not actor.person.is_full_member
    return may_change(actor, step.first) and (step.is_by_visitors or not is_visitor)


def may_unlink(actor: Actor, earlier: Fact, later: Fact) -> bool:
    """The later statement's author may undo a link, unless that statement had no authority to replace the earlier one.

    Unlinking it would then let it escape review.
    """
    return may_change(actor, later if may_replace(later, [earlier]) else earlier)


def may_finish(actor: Actor, fact: Fact) -> bool:
    """Whether the actor may mark a commitment done."""
    return said_or_owns(actor, fact) or reviews(actor, fact)


def may_erase(actor: Actor, fact: Fact) -> bool:
    """Erasing a fact erases its whole message, so being named as its owner is not enough."""
    if fact.is_entry:
        is_author = actor.person is not None and actor.person.pk == fact.author_id
        return (is_author and said_or_owns(actor, fact)) or (actor.person is None and actor.sees_everything)
    return may_erase_words_of(actor, fact.message.author_id if fact.message else fact.author_id)


def may_erase_words_of(actor: Actor, author_id: int | None) -> bool:
    """Erasure cannot be undone, so it takes the role: reviewing as a member of a private channel is not enough."""
    return actor.has_role(Role.REVIEWER) or (actor.person is not None and actor.person.pk == author_id)


def may_restore(actor: Actor, fact: Fact) -> bool:
    return reviews(actor, fact) or (actor.person is not None and actor.person.pk == fact.set_aside_by_id)


def may_settle(actor: Actor, *facts: Fact) -> bool:
    """Whether the actor may rule on how these facts relate."""
    return all(may_change(actor, fact) for fact in facts)


def require(allowed: bool, refusal: str) -> None:
    if not allowed:
        raise NotAllowed(refusal)
