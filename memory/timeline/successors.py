"""Find the statement that has replaced what a message said."""

from collections.abc import Collection

from django.db.models import Q

from memory.access import Actor
from memory.models import Fact, Message
from memory.timeline.selectors import bare_chains_of, with_sources


def successors(*, actor: Actor, messages: Collection[Message]) -> dict[int, Fact]:
    """For each message whose statements have all been replaced, the statement that stands in their place."""
    visible, ids = Fact.objects.visible_to(actor), [message.pk for message in messages]
    rows = list(visible.filter(Q(message__in=ids) | Q(proposal__in=ids)).values_list("pk", "message", "proposal"))
    chains = bare_chains_of(actor, visible, (pk for pk, _, _ in rows))
    steps = {fact.pk: step for chain in chains for step in chain.steps for fact in step.facts}
    replaced: dict[int, Fact] = {}
    standing: set[int] = set()
    for pk, *message_ids in rows:
        successor = steps[pk].latest_successor if pk in steps else None
        for message_id in filter(None, message_ids):
            if successor:
                replaced[message_id] = successor.first
            else:
                standing.add(message_id)
    whole = with_sources(visible).in_bulk({fact.pk for fact in replaced.values()}) if replaced else {}
    return {pk: whole[fact.pk] for pk, fact in replaced.items() if pk not in standing and fact.pk in whole}
