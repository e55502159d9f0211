"""Adjust the local model's score for a link, using simple signs of whether two statements share a subject."""

import re
from datetime import timedelta

from memory.models import Fact, Relation
from memory.text.terms import query_terms
from memory.text.values import Likeness
from memory.timeline.edges import FIRM, SAME_SUBJECT
from memory.timeline.relations import likeness_of, relate
from memory.timeline.series import are_siblings

ALSO = re.compile(r"\b(?:also|too|as well)\b", re.IGNORECASE)
# People list siblings together: one plan's price, then the next plan's.
SAID_TOGETHER = timedelta(hours=1)
DIFFERENT_NAME_PENALTY = 0.15


def weighed_score(earlier: Fact, later: Fact, score: float) -> float:
    """The local model's score for a link, raised or lowered by these signs."""
    if are_siblings(earlier, later):
        return 0
    first, second = (set(query_terms(fact.subject)) for fact in (earlier, later))
    is_named_alike = first <= second or second <= first
    if first and first == second and earlier.value_type == later.value_type and score >= SAME_SUBJECT:
        score = max(score, FIRM)
    if likeness_of(earlier, later) is Likeness.SAME:
        # "Mina also runs the rota" gives Mina again, so it is about something else.
        says_also = later.signal == Fact.Signal.ADDITION or ALSO.search(later.text)
        if says_also and not (first and second and is_named_alike):
            return 0
    elif later.signal != Fact.Signal.PLAIN or later.proposal_id or later.amends_id:
        return score
    elif (
        not is_named_alike and later.said_at - earlier.said_at < SAID_TOGETHER and later.author_id == earlier.author_id
    ):
        return 0
    score = score if is_named_alike else max(score - DIFFERENT_NAME_PENALTY, 0)
    # A conflict asks for people's time, so a weak link opens none.
    return 0 if score < FIRM and relate(earlier, later).relation == Relation.CONFLICTS else score
