"""Group statements into subjects, from the links between pairs. It is pure, and the order of arrival does not matter.

Each statement, oldest first, is compared with the subject of its best match, and joins it if it fits that subject as a
whole. A statement that a person has ruled on is compared with the subjects of all its matches.

Links from the local model never merge two subjects, so one wrong link misplaces only one statement. A language model's
links do merge them, when it says that one statement replaces or repeats several.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from uuid import UUID

from memory.models import Document, Fact, Relation, Ruling
from memory.timeline.chain import Rulings, when_said
from memory.timeline.edges import SAME_SUBJECT, Edge, Edges, edges_by_fact
from memory.timeline.series import are_siblings, have_other_labels, labels_in

MERGING = (Relation.RESTATES, Relation.SUPERSEDES, Relation.CONFLICTS)

# How well a statement fits a subject. A person outranks a language model, and that outranks any local score (0 to 1).
FIT_BY_RULING = 5
FIT_BY_EDIT_OR_CORRECTION = 4
FIT_BY_MODEL = 3
FIT_BY_MODEL_AS_ADDITION = 2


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
        if fact.message_id:
            self.messages.add(fact.message_id)
        if fact.document_id:
            self.documents.add(fact.document_id)


def group(facts: Iterable[Fact], edges: Edges, rulings: Rulings) -> list[list[Fact]]:
    facts = sorted(facts, key=when_said)
    linked = edges_by_fact(edges)
    by_id = {fact.pk: fact for fact in facts}
    verdicts: dict[str, dict[str, str]] = defaultdict(dict)
    for ruling in rulings.values():
        verdicts[ruling.earlier][ruling.later] = verdicts[ruling.later][ruling.earlier] = ruling.verdict
    subject_of: dict[UUID, Subject] = {}
    by_anchor: dict[str, Subject] = {}
    for fact in facts:
        own_edges = {by_id[pk]: edge for pk, edge in linked[fact.pk].items() if pk in subject_of}
        ruled = {anchor: verdict for anchor, verdict in verdicts[fact.anchor].items() if anchor in by_anchor}
        best = max((edge.score for edge in own_edges.values()), default=0)
        matches = [other for other, edge in own_edges.items() if edge.joins and (edge.score == best or ruled)]
        candidates = [subject_of[other.pk] for other in sorted(matches, key=when_said, reverse=True)]
        candidates += [by_anchor[anchor] for anchor in sorted(ruled)]
        scores = {each: fit(each, fact, own_edges, ruled) for each in candidates}
        fitting = [each for each in scores if scores[each] >= SAME_SUBJECT]
        subject = max(fitting, key=scores.__getitem__, default=Subject())
        subject.add(fact)
        for other in fitting:
            if other is not subject and should_merge(subject, other, own_edges, verdicts):
                for each in other.facts:
                    subject.add(each)
                    subject_of[each.pk] = by_anchor[each.anchor] = subject
        subject_of[fact.pk] = by_anchor[fact.anchor] = subject
    return [sorted(subject.facts, key=when_said) for subject in dict.fromkeys(subject_of.values())]


def should_merge(
    subject: Subject, other: Subject, edges: Mapping[Fact, Edge], verdicts: Mapping[str, Mapping[str, str]]
) -> bool:
    """Whether the statement that has just joined `subject`, and has these `edges`, brings `other` in too."""
    if subject.documents & other.documents:
        return False
    if not any(edge.relation in MERGING for fact, edge in edges.items() if fact.pk in other.ids):
        return False
    rulings = (ruling for anchor in other.anchors for ruling in verdicts[anchor].items())
    return not any(verdict == Ruling.Verdict.UNRELATED and anchor in subject.anchors for anchor, verdict in rulings)


def fit(subject: Subject, fact: Fact, edges: Mapping[Fact, Edge], ruled: Mapping[str, str]) -> float:
    """How well a statement fits a subject. `ruled` has people's verdicts on it, by the other statement's anchor."""
    if verdicts := {verdict for anchor, verdict in ruled.items() if anchor in subject.anchors}:
        return 0 if Ruling.Verdict.UNRELATED in verdicts else FIT_BY_RULING
    if fact.amends_id in subject.ids or fact.anchor in subject.anchors:
        return FIT_BY_EDIT_OR_CORRECTION
    if fact.document_id in subject.documents or fact.dating == Document.Dating.NONE:
        return 0  # neither a later line of the same file nor an undated file is a newer statement
    known = {other: edge for other, edge in edges.items() if other.pk in subject.ids}
    if chosen := {edge.relation for edge in known.values() if edge.relation}:
        if chosen.intersection(MERGING):
            return FIT_BY_MODEL
        return FIT_BY_MODEL_AS_ADDITION if Relation.ADDS in chosen else 0
    if not known or fact.message_id in subject.messages:  # two statements of one message are two subjects
        return 0
    # A statement that names no year could otherwise bridge two years.
    labelled = next((each for each in reversed(subject.facts) if labels_in(each)), None) if labels_in(fact) else None
    if are_siblings(subject.facts[-1], fact) or (labelled and have_other_labels(labelled, fact)):
        return 0
    scores = [edge.score for edge in known.values()]
    return (2 * max(scores) + sum(scores) / len(scores)) / 3
