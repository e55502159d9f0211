"""The signs from the company that a statement keeps: whether the statements most like it belong to the timeline."""

import math

from memory.capture.values import same_value
from memory.models import Fact
from memory.timeline.chain import when_said
from research.answering.belonging import AT_ONCE, could_share_timeline
from research.answering.inquiry import Evidence, Inquiry
from research.answering.signals import Signals

LEAST_CONFIDENCE = 0.3
# A neighbour's vote grows e-fold with each twelfth of similarity, and one this unlike the statement hardly counts.
SHARPNESS = 12
UNLIKE = 0.45
MOST_MEMBERS = 4

Chances = dict[Evidence, float]


def company_signals(inquiry: Inquiry, lead: Evidence, each: Evidence, chances: Chances) -> Signals:
    """`chances` holds how likely each statement is to belong, judged against the lead alone."""
    others = {other: chance for other, chance in chances.items() if other is not each}
    before, after = neighbours(inquiry, lead, each, chances)
    is_awaited = lead.fact.signal != Fact.Signal.PLAIN and when_said(each.fact) < when_said(lead.fact)
    earlier = [chance for other, chance in others.items() if when_said(other.fact) < when_said(lead.fact)]
    return {
        "changes_a_member": vote(before) * (each.fact.signal != Fact.Signal.PLAIN),
        "followed_by_member": vote(after),
        "follows_outsider": max([0.3, *((1 - chance) * similarity for chance, similarity in before)]),
        "beside_member": max([0, *(chance for other, chance in others.items() if is_aside(other.fact, each.fact))]),
        "members": min(sum(others.values()), MOST_MEMBERS),
        # A change replaces something, so where nothing else comes before it, this statement likely does.
        "lead_lacks_past": is_awaited * (1 - max(earlier, default=0)),
    }


def neighbours(
    inquiry: Inquiry, lead: Evidence, each: Evidence, chances: Chances
) -> tuple[list[tuple[float, float]], list[tuple[float, float]]]:
    """The statements before this one and those after it, each as its chance to belong and its similarity."""
    of_fact = {other.fact.pk: chance for other, chance in sorted(chances.items(), key=lambda pair: pair[1])}
    before: list[tuple[float, float]] = []
    after: list[tuple[float, float]] = []
    for other in inquiry.found.values():
        if could_share_timeline(each.fact, other.fact) and (other is lead or other.fact.confidence >= LEAST_CONFIDENCE):
            side = before if when_said(other.fact) < when_said(each.fact) else after
            side.append((of_fact.get(other.fact.pk, 0), float(other.vector @ each.vector)))
    return before, after


def vote(voters: list[tuple[float, float]]) -> float:
    weighed = [(chance, math.exp(SHARPNESS * (similarity - UNLIKE))) for chance, similarity in voters]
    return sum(chance * weight for chance, weight in weighed) / (1 + sum(weight for _, weight in weighed))


def is_aside(a: Fact, b: Fact) -> bool:
    """One person gave another value in another message, at about the same time."""
    is_at_once = a.author_id == b.author_id and abs(a.said_at - b.said_at) < AT_ONCE
    return is_at_once and a.message_id != b.message_id and not same_value(a.value_key, b.value_key)
