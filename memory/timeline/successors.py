"""Find the statement that has replaced what a message said."""

from collections.abc import Collection

from memory.access import Actor
from memory.models import Fact, Message
from memory.models.facts import visible_facts
from memory.sql.conditions import rows_where
from memory.sql.statements import fetch_rows, id_array
from memory.timeline.edges import SAME_SUBJECT
from memory.timeline.selectors import chains_without_sources, load_facts

# The last column spares loading the many facts that nothing can have replaced.
STATED = f"""
    SELECT id, message_id, proposal_id,
           EXISTS (SELECT FROM memory_link WHERE earlier_id = fact.id AND score >= {SAME_SUBJECT} OFFSET 0)
           OR EXISTS (SELECT FROM memory_link WHERE later_id = fact.id AND score >= {SAME_SUBJECT} OFFSET 0)
           OR EXISTS (SELECT FROM memory_ruling WHERE earlier = fact.anchor OR later = fact.anchor OFFSET 0)
    FROM {{}} fact WHERE message_id = ANY(%(ids)s::bigint[]) OR proposal_id = ANY(%(ids)s::bigint[])"""


def successors(*, actor: Actor, messages: Collection[Message]) -> dict[int, Fact]:
    """For each message whose statements have all been replaced, the statement that stands in their place."""
    visible = rows_where(Fact, visible_facts(actor))
    ids = id_array(message.pk for message in messages)
    rows = fetch_rows(STATED.format(visible.sql), visible.parameters | {"ids": ids})
    chains = chains_without_sources(actor, (pk for pk, _, _, is_linked in rows if is_linked))
    steps = {fact.pk: step for chain in chains for step in chain.steps for fact in step.facts}
    replaced: dict[int, Fact] = {}
    standing: set[int] = set()
    for pk, *message_ids, _ in rows:
        successor = steps[pk].latest_successor if pk in steps else None
        for message_id in filter(None, message_ids):
            if successor:
                replaced[message_id] = successor.first
            else:
                standing.add(message_id)
    wanted = {pk: fact.pk for pk, fact in replaced.items() if pk not in standing}
    whole = {fact.pk: fact for fact in load_facts(actor, visible, wanted.values())} if wanted else {}
    return {pk: whole[fact_id] for pk, fact_id in wanted.items() if fact_id in whole}
