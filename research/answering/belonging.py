"""The signs that a statement belongs to the same timeline as the one that answers best."""

import math
import re
from collections import Counter, defaultdict
from datetime import timedelta
from uuid import UUID

from django.db.models import Q

from memory.capture.details import CAPTURE_FROM
from memory.capture.linking import same_subject
from memory.capture.values import QUANTITIES, comparable, same_value
from memory.models import Fact, Link
from memory.search.terms import index_terms
from memory.timeline.chain import when_said
from research.answering.inquiry import Evidence, Inquiry
from research.answering.signals import Signals

MOST_COMPANIONS = 8
AT_ONCE = timedelta(hours=1)
IDLE_BELOW = 0.1
FAR_APART = 6
NO_LINK = -4.0

Companions = list[tuple[Evidence, Signals]]
Links = dict[UUID, dict[UUID, float]]


def companions(inquiry: Inquiry, lead: Evidence) -> Companions:
    """The likeliest other statements of the lead's timeline, each with its signs."""
    inquiry.follow(lead)
    newest = max(inquiry.chained, key=when_said, default=None)

    def promise(each: Evidence) -> float:
        return math.inf if each.fact == newest else nearness(lead, each) + 2 * (each.fact in inquiry.chained)

    others = [each for each in inquiry.found.values() if could_share_timeline(lead.fact, each.fact)]
    others = sorted(others, key=promise, reverse=True)[:MOST_COMPANIONS]
    inquiry.judge(others)
    pairs = [sorted((lead, each), key=lambda one: when_said(one.fact)) for each in others]
    odds = same_subject([(a.passage, b.passage, float(a.vector @ b.vector)) for a, b in pairs])
    earlier_links, later_links = stored_links(inquiry, [lead.fact, *(each.fact for each in others)])
    holders = Counter(
        term for terms in {e.fact.text: e.terms for e in inquiry.found.values()}.values() for term in terms
    )
    crowd = sum(link > 0 for link in odds)
    found = []
    for each, (earlier, later), link in zip(others, pairs, odds, strict=True):
        signals = each.signals | pair_signals(earlier.fact, later.fact) | reply_signals(lead.fact, each.fact)
        signals |= rival_signals(inquiry, lead, each, link, earlier_links, later_links)
        signals |= {
            "link": link,
            "chained": each.fact in inquiry.chained,
            "link_and_judge": min(link, each.signals["judge"]),
            "similarity": float(each.vector @ lead.vector),
            "rare_words": sum(1 / max(holders[term] - 1, 1) for term in each.terms & lead.terms if len(term) > 2),
            "lead_judge": lead.signals["judge"],
            "lead_subject": lead.signals["subject"],
            "lead_confidence": lead.fact.confidence,
            "crowd": crowd,
            "drops_name": bool(inquiry.asked.names & lead.terms - each.terms),
            "before_changing_lead": later is lead and lead.fact.signal != Fact.Signal.PLAIN,
            "link_if_personal": link * inquiry.asked.is_personal,
        }
        found.append((each, signals))
    return found


def nearness(lead: Evidence, each: Evidence) -> float:
    """What can be told without a judge. The weights are those of a logistic fit on the stories, rounded."""
    fact, signals = each.fact, each.signals
    is_change = fact.signal != Fact.Signal.PLAIN
    is_reply = is_change and thread_of(fact) == thread_of(lead.fact)
    news = (is_change + (fact.signal == Fact.Signal.CANCELLATION)) * (fact.said_at > lead.fact.said_at)
    meaning = 5 * float(each.vector @ lead.vector) + 3 * signals["subject"]
    match = signals["found"] + signals["own_words"] + fact.confidence
    return meaning + 2 * match + 1.5 * (is_reply + (fact.author_id == lead.fact.author_id)) + news + signals["part"]


def could_share_timeline(a: Fact, b: Fact) -> bool:
    is_same_source = a.pk == b.pk or (a.message_id is not None and a.message_id == b.message_id)
    return comparable(a.value_type, b.value_type) and not is_same_source


def excludes(a: Fact, b: Fact) -> bool:
    """One person who gives two values in a breath, and calls neither a change, speaks of two things."""
    earlier, later = sorted((a, b), key=when_said)
    is_aside = a.author_id == b.author_id and later.proposal_id is None and in_a_breath(earlier, later)
    return (is_aside and not same_value(a.value_key, b.value_key)) or not could_share_timeline(a, b)


def in_a_breath(earlier: Fact, later: Fact) -> bool:
    is_named_alike = bool(earlier.subject) and earlier.subject.casefold() == later.subject.casefold()
    return later.signal == Fact.Signal.PLAIN and later.said_at - earlier.said_at < AT_ONCE and not is_named_alike


def stored_links(inquiry: Inquiry, facts: list[Fact]) -> tuple[Links, Links]:
    """For each fact, the log odds of its links to the earlier facts, and to the later ones, that the reader sees."""
    ids = [fact.pk for fact in facts]
    rows = list(Link.objects.filter(Q(earlier__in=ids) | Q(later__in=ids)).values_list("earlier", "later", "score"))
    seen = set(inquiry.facts.filter(pk__in={pk for row in rows for pk in row[:2]}).values_list("pk", flat=True))
    to_earlier: Links = defaultdict(dict)
    to_later: Links = defaultdict(dict)
    for earlier, later, score in rows:
        if {earlier, later} <= seen:
            to_earlier[later][earlier] = to_later[earlier][later] = math.log(max(score, 1e-3) / max(1 - score, 1e-3))
    return to_earlier, to_later


def rival_signals(
    inquiry: Inquiry, lead: Evidence, each: Evidence, link: float, to_earlier: Links, to_later: Links
) -> Signals:
    """A statement that fits another subject better belongs there. One that fits no other is likelier to belong here."""
    pk = each.fact.pk
    with_lead = {other for other, odds in (to_earlier[lead.fact.pk] | to_later[lead.fact.pk]).items() if odds > 0}
    before, after = (
        max((odds for other, odds in links[pk].items() if other not in with_lead | {lead.fact.pk}), default=NO_LINK)
        for links in (to_earlier, to_later)
    )
    nearer = [
        similarity
        for other in inquiry.found.values()
        if other.fact.confidence >= CAPTURE_FROM
        and could_share_timeline(each.fact, other.fact)
        and (similarity := float(other.vector @ each.vector)) > float(other.vector @ lead.vector)
    ]
    return {
        "rival_before": max(before, NO_LINK),
        "ahead_of_rival": min(max(link - before, -3), 3),
        "behind_rival": max(before - link, after - link, 0),
        "has_rival": max(before, after, 0),
        "nearest_other": max([0.4, *nearer]),
    }


def thread_of(fact: Fact) -> tuple[int, str] | UUID:
    return (fact.message.channel_id, fact.message.thread_ts or fact.message.ts) if fact.message else fact.pk


def reply_signals(lead: Fact, fact: Fact) -> Signals:
    """A reply that changes the value is often too terse to read as settled by itself."""
    is_fix = thread_of(lead) == thread_of(fact) and fact.signal != Fact.Signal.PLAIN and fact.said_at > lead.said_at
    return {
        "own_fix": is_fix and fact.author_id == lead.author_id,
        "unsure": fact.confidence < CAPTURE_FROM and not is_fix,
        "idle": fact.confidence < IDLE_BELOW and not is_fix,
    }


def pair_signals(earlier: Fact, later: Fact) -> Signals:
    subjects = [set(index_terms(fact.subject)) for fact in (earlier, later)]
    is_plain, same_type = later.signal == Fact.Signal.PLAIN, earlier.value_type == later.value_type
    same_thread, gap = thread_of(earlier) == thread_of(later), later.said_at - earlier.said_at
    low, high = sorted(map(size_of, (earlier, later)))
    return {
        "same_type": same_type or later.signal == Fact.Signal.CANCELLATION,
        "same_value": same_value(earlier.value_key, later.value_key),
        "same_author": earlier.author_id == later.author_id,
        "same_thread": same_thread and same_type,
        "same_proposal": later.proposal_id is not None
        and later.proposal_id in (earlier.message_id, earlier.proposal_id),
        "changes": not is_plain,
        "adds": later.signal == Fact.Signal.ADDITION,
        "cancels": later.signal == Fact.Signal.CANCELLATION,
        "at_once": in_a_breath(earlier, later) and not same_thread,
        "days_apart": math.log1p(min(gap / timedelta(days=1), 180)),
        "far_apart": high > FAR_APART * low > 0,
        "shared_subject": len(subjects[0] & subjects[1]) / max(min(map(len, subjects)), 1),
        "names_old_value": bool(earlier.value_key) and set(index_terms(earlier.value)) <= set(index_terms(later.text)),
        "loose": is_plain and all(each.value_type == "name" and each.kind == "fact" for each in (earlier, later)),
    }


def size_of(fact: Fact) -> float:
    number = re.match(r"\d+(\.\d+)?", fact.value_key) if fact.value_type in QUANTITIES else None
    return float(number[0]) if number else 0
