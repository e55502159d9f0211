"""Sort statements into subjects, from judgements of pairs. Pure, and blind to order of arrival.

Each statement, oldest first, is offered to the subject of its best match, and joins it if it fits the whole. One that a
person has ruled on may join any. Subjects never merge, so one wrong link misplaces one statement and no more.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from uuid import UUID

from memory.models import Fact, Ruling
from memory.timeline.chain import Rulings, ruling_on, when_said

SAME_SUBJECT = 0.5

Scores = Mapping[tuple[UUID, UUID], float]


def group(facts: Iterable[Fact], scores: Scores, rulings: Rulings) -> list[list[Fact]]:
    """`scores` holds, for an earlier and a later fact, how likely it is that they share a subject."""
    judged: dict[UUID, dict[UUID, float]] = defaultdict(dict)
    for (earlier, later), score in scores.items():
        judged[later][earlier] = judged[earlier][later] = score
    facts = sorted(facts, key=when_said)
    anchors = {fact.anchor for fact in facts}
    ruled = {anchor for pair in rulings if pair <= anchors for anchor in pair}
    subjects: list[list[Fact]] = []
    home: dict[UUID, int] = {}
    for fact in facts:
        earlier_scores = {pk: score for pk, score in judged[fact.pk].items() if pk in home}
        best = max(earlier_scores.values(), default=0)
        offered = {home[pk] for pk, score in earlier_scores.items() if score == best}
        places = range(len(subjects)) if fact.anchor in ruled else offered
        fits = [(fit(subjects[place], fact, judged[fact.pk], rulings), place) for place in places]
        score, place = max(fits, default=(0, 0))
        if score < SAME_SUBJECT:
            place = len(subjects)
            subjects.append([])
        subjects[place].append(fact)
        home[fact.pk] = place
    return subjects


def fit(subject: list[Fact], fact: Fact, scores: Mapping[UUID, float], rulings: Rulings) -> float:
    if rulings and (verdicts := {ruling.verdict for other in subject if (ruling := ruling_on(other, fact, rulings))}):
        return 0 if Ruling.Verdict.UNRELATED in verdicts else 3
    if any(other.pk == fact.amends_id or other.anchor == fact.anchor for other in subject):
        return 2
    if fact.message_id and any(other.message_id == fact.message_id for other in subject):
        return 0  # two statements of one message are two subjects
    known = [scores[other.pk] for other in subject if other.pk in scores]
    return (2 * max(known) + sum(known) / len(known)) / 3 if known else 0
