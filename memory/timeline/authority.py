"""Whose statement may replace whose. These rules mirror `memory.facts.permissions`, for messages in place of clicks."""

from collections.abc import Sequence

from memory.models import Fact, Relation
from memory.timeline.relations import Judgement, contradicts

BY_VISITOR = "A guest or an outsider cannot replace what a member said."
UNWITNESSED = "No channel saw it written, and its author may not correct the earlier value."


def may_replace(later: Fact, stated: Sequence[Fact]) -> bool:
    """`stated` are the statements of one value, the first of which established it."""
    if later.is_by_visitor and not all(fact.is_by_visitor for fact in stated):
        return False
    first = stated[0]
    if not later.is_unwitnessed or later.author_id in (first.author_id, first.owner_id):
        return True
    if any(fact.pk == later.amends_id for fact in stated):  # the write checked this one
        return True
    is_in_its_channel = later.channel_id == first.channel_id and not later.is_by_visitor
    return bool(is_in_its_channel and first.channel and first.channel.is_private)


def within_authority(judgement: Judgement, later: Fact, stated: Sequence[Fact]) -> Judgement:
    """If a statement has no authority to supersede a value, it conflicts with it or adds to it instead."""
    if judgement.relation != Relation.SUPERSEDES or may_replace(later, stated):
        return judgement
    differs = judgement.is_explicit or (judgement.tells_was and contradicts(stated[0], later))
    return Judgement(
        Relation.CONFLICTS if differs else Relation.ADDS, BY_VISITOR if later.is_by_visitor else UNWITNESSED
    )
