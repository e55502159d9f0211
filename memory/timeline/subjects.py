"""Sort statements into subjects, from judgements of pairs. Pure, and blind to order of arrival.

Each statement, oldest first, is offered to the subject of its best match, and joins it if it fits the whole. One that a
person has ruled on may join any. Local links never merge subjects, so one wrong link misplaces one statement and no
more. A language model's links do, where it says that one statement replaces or repeats several.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from uuid import UUID

from memory.models import Document, Fact, Relation, Ruling
from memory.timeline.chain import Rulings, when_said
from memory.timeline.series import are_siblings, have_other_labels, labels_in
from memory.timeline.ties import SAME_SUBJECT, Tie, Ties, ties_by_fact

MERGING = (Relation.RESTATES, Relation.SUPERSEDES, Relation.CONFLICTS)


class Subject:
    def __init__(self) -> None:
        self.facts: list[Fact] = []
        self.ids: set[UUID] = set()
        self.anchors: set[str] = set()
        self.messages: set[int] = set()
        self.documents: set[int] = set()

    def add(self, fact: Fact) -> None:
        self.facts.append(fact)
        self.ids.add(fact.pk)
        self.anchors.add(fact.anchor)
        self.messages.update([fact.message_id] if fact.message_id else [])
        self.documents.update([fact.document_id] if fact.document_id else [])


def group(facts: Iterable[Fact], ties: Ties, rulings: Rulings) -> list[list[Fact]]:
    facts = sorted(facts, key=when_said)
    tied = ties_by_fact(ties)
    by_id = {fact.pk: fact for fact in facts}
    verdicts: dict[str, dict[str, str]] = defaultdict(dict)
    for ruling in rulings.values():
        verdicts[ruling.earlier][ruling.later] = verdicts[ruling.later][ruling.earlier] = ruling.verdict
    home: dict[UUID, Subject] = {}
    by_anchor: dict[str, Subject] = {}
    for fact in facts:
        own = {by_id[pk]: tie for pk, tie in tied[fact.pk].items() if pk in home}
        ruled = {anchor: verdict for anchor, verdict in verdicts[fact.anchor].items() if anchor in by_anchor}
        best = max((tie.score for tie in own.values()), default=0)
        matches = [other for other, tie in own.items() if tie.joins and (tie.score == best or ruled)]
        offered = [home[other.pk] for other in sorted(matches, key=when_said, reverse=True)]
        offered += [by_anchor[anchor] for anchor in sorted(ruled)]
        fits = {each: fit(each, fact, own, ruled) for each in offered}
        subject = max((each for each in fits if fits[each] >= SAME_SUBJECT), key=fits.__getitem__, default=Subject())
        subject.add(fact)
        for other in (each for each in fits if each is not subject and fits[each] >= SAME_SUBJECT):
            if subject.documents & other.documents:
                continue
            if any(tie.relation in MERGING for each, tie in own.items() if each.pk in other.ids) and not any(
                verdict == Ruling.Verdict.UNRELATED and anchor in subject.anchors
                for each in other.anchors
                for anchor, verdict in verdicts[each].items()
            ):
                for each in other.facts:
                    subject.add(each)
                    home[each.pk] = by_anchor[each.anchor] = subject
        home[fact.pk] = by_anchor[fact.anchor] = subject
    return [sorted(subject.facts, key=when_said) for subject in dict.fromkeys(home.values())]


def fit(subject: Subject, fact: Fact, ties: Mapping[Fact, Tie], ruled: Mapping[str, str]) -> float:
    """People's word ranks above a language model's, and that above the local scores, which are at most 1."""
    if verdicts := {verdict for anchor, verdict in ruled.items() if anchor in subject.anchors}:
        return 0 if Ruling.Verdict.UNRELATED in verdicts else 5
    if fact.amends_id in subject.ids or fact.anchor in subject.anchors:
        return 4
    if fact.document_id in subject.documents or fact.dating == Document.Dating.NONE:
        return 0  # order in a file is not time, and a file with no date came after nothing
    known = {other: tie for other, tie in ties.items() if other.pk in subject.ids}
    if chosen := {tie.relation for tie in known.values() if tie.relation}:
        return 3 if chosen.intersection(MERGING) else 2 if Relation.ADDS in chosen else 0
    if not known or fact.message_id in subject.messages:  # two statements of one message are two subjects
        return 0
    # A statement that names no year could otherwise bridge two years.
    labelled = next((each for each in reversed(subject.facts) if labels_in(each)), None) if labels_in(fact) else None
    if are_siblings(subject.facts[-1], fact) or (labelled and have_other_labels(labelled, fact)):
        return 0
    scores = [tie.score for tie in known.values()]
    return (2 * max(scores) + sum(scores) / len(scores)) / 3
