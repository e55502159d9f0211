"""From weighed evidence to the timeline that answers the question, or to none.

Small linear models decide which statement `leads`, which others `resemble` it, which of those `belong` with it given
their company, and whether that `answers` at all. `research.fitting` fits them. The resolver alone then says which value
is current.
"""

import json
import math
from pathlib import Path
from uuid import UUID

from django.db.models import Q

from memory.capture.details import CAPTURE_FROM
from memory.capture.values import same_value
from memory.models import Fact, Ruling
from memory.search.terms import index_terms
from memory.timeline.chain import Chain, Rulings, resolve, ruling_on
from memory.timeline.reading import rulings_on
from research.answering.belonging import Companions, companions, excludes
from research.answering.company import company_signals
from research.answering.inquiry import Evidence, Inquiry
from research.answering.signals import Signals

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
WEIGHTS: dict[str, dict[str, float]] = json.loads(WEIGHTS_FILE.read_text())
MOST_CONTENDERS = 9


def log_odds(decision: str, signals: Signals) -> float:
    return sum(WEIGHTS[decision].get(name, 0) * value for name, value in (signals | {"bias": 1}).items())


def relevance(evidence: Evidence) -> float:
    return log_odds("leads", evidence.signals)


def contenders(inquiry: Inquiry) -> list[Evidence]:
    """The statements that are worth the judge's time, judged."""

    def promise(each: Evidence) -> float:
        signals = each.signals
        return 7 * signals["subject"] + 2 * signals["found"] + signals["words"] + 1.5 * signals["confidence"]

    inquiry.first_pass()
    best = sorted(inquiry.found.values(), key=promise, reverse=True)[:MOST_CONTENDERS]
    inquiry.judge(best)
    return best


def in_company(inquiry: Inquiry, lead: Evidence, beside: Companions) -> Companions:
    """The same statements, with the further signs that a first opinion of all the others gives."""
    chances = {each: (1 + math.tanh(log_odds("resembles", signals) / 2)) / 2 for each, signals in beside} | {lead: 1}
    return [(each, signals | company_signals(inquiry, lead, each, chances)) for each, signals in beside]


def members_with(inquiry: Inquiry, lead: Evidence, beside: Companions) -> list[Evidence]:
    """The lead and those that belong with it. Of two that exclude each other, the likelier stays."""
    odds = [(log_odds("belongs", signals), each) for each, signals in in_company(inquiry, lead, beside)]
    members = [lead]
    for value, each in sorted(odds, key=lambda pair: -pair[0]):
        if value > 0 and not any(excludes(other.fact, each.fact) for other in members[1:]):
            members.append(each)
    return members


def answer_signals(inquiry: Inquiry, members: list[Evidence]) -> Signals:
    """Whether the timeline is about what was asked, or only about the nearest thing to it."""
    lead, asked = members[0], inquiry.asked
    terms = {term for each in members for term in index_terms(each.passage)}
    judged = [each for each in inquiry.found.values() if "judge" in each.signals]
    sources = {each.fact.message_id for each in members}
    others = [relevance(each) for each in judged if each.fact.message_id not in sources]
    return lead.signals | {
        "best_judge": max(each.signals["judge"] for each in members),
        "best_subject": max(each.signals["subject"] for each in members),
        "best_confidence": max(each.fact.confidence for each in members),
        "ahead_of_others": min(relevance(lead) - max(others), 8) if others else 0,
        "all_words": asked.share_of(terms),
        "unseen_words": len(asked.unseen - terms) / max(len(asked.terms), 1),
        "name_missing": bool(asked.names - terms),
    }


def timeline_for(inquiry: Inquiry) -> Chain | None:
    if (lead := max(contenders(inquiry), key=relevance, default=None)) is None:
        return None
    members = members_with(inquiry, lead, companions(inquiry, lead))
    if log_odds("answers", answer_signals(inquiry, members)) < inquiry.actor.workspace.policy.answer_threshold:
        return None
    return with_peoples_word(inquiry, firmest([each.fact for each in members]))


def firmest(facts: list[Fact]) -> list[Fact]:
    """A value is established where it was settled, not where it was first floated."""
    settled = [fact for fact in facts if fact.confidence >= CAPTURE_FROM]
    return [f for f in facts if f in settled or not any(same_value(f.value_key, s.value_key) for s in settled)]


def with_peoples_word(inquiry: Inquiry, facts: list[Fact]) -> Chain:
    """Corrections, disputes, edits and rulings are not for a model to weigh: they count whatever it thinks of them."""
    rulings = dict(rulings_on(inquiry.actor, facts))
    chosen: dict[UUID, Fact] = {}
    for fact in facts:
        if not any(verdict(fact, other, rulings) == Ruling.Verdict.UNRELATED for other in chosen.values()):
            chosen[fact.pk] = fact
    while tied := inquiry.load(tied_to(inquiry, list(chosen.values()), rulings)):
        chosen |= {fact.pk: fact for fact in tied}
        rulings |= rulings_on(inquiry.actor, tied)
    return resolve(chosen.values(), rulings)


def verdict(a: Fact, b: Fact, rulings: Rulings) -> str | None:
    return ruling.verdict if (ruling := ruling_on(a, b, rulings)) else None


def tied_to(inquiry: Inquiry, facts: list[Fact], rulings: Rulings) -> list[UUID]:
    ids, amended = [fact.pk for fact in facts], [fact.amends_id for fact in facts if fact.amends_id]
    anchors = {fact.anchor for fact in facts}.union(*rulings)
    near = inquiry.visible.filter(Q(anchor__in=anchors) | Q(amends__in=ids) | Q(pk__in=amended)).exclude(pk__in=ids)
    return [each.pk for each in near.only("anchor", "amends") if any(is_tied(each, fact, rulings) for fact in facts)]


def is_tied(a: Fact, b: Fact, rulings: Rulings) -> bool:
    if ruled := verdict(a, b, rulings):
        return ruled != Ruling.Verdict.UNRELATED
    return a.anchor == b.anchor or a.amends_id == b.pk or b.amends_id == a.pk
