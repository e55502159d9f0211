"""Turn the candidates into ways to answer. A stored fact answers through its stored timeline, and in no other way."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import datetime

from memory.capture.messages import read_messages
from memory.models import Fact, Person
from memory.neural.encoders import encoder
from memory.search.ranking import TOLD_WITHIN
from memory.text.terms import index_terms, query_terms
from memory.timeline.chain import Chain, Step
from memory.timeline.selectors import chains_of
from research.answering.evidence import Evidence
from research.answering.local.candidates import Candidate, Candidates, add_vectors, judge, read_closely
from research.answering.passages import decisions_in
from research.questions.intent import Intent, Wants

SHORTLISTED = 7
# In the shortlist, the best hit counts this much more, in log odds, than one that search did not find.
RANK_WEIGHT = 3
READ_CLOSELY = 4
# The share of a sentence's terms that a fact must hold to stand for it.
SAME_SENTENCE = 0.5


@dataclass(eq=False)
class Option:
    best: Candidate
    """Of those that lead to it, the one that the judge likes most."""
    lead: Candidate
    """The one that the answer would quote."""
    chain: Chain | None = None
    steps: list[Step] = field(default_factory=list)
    """What the timeline answers with."""
    is_ruled: bool = False
    """A person corrected it, disputed it or ruled on it."""
    is_fresh: bool = False
    """It states something, and capture has not yet put it on a timeline, or is switched off where it was said."""
    on_subject: float = 0
    """How close the lead's subject is to the question's."""
    odds: float = 0
    """The log odds that it is the right answer."""

    @property
    def at(self) -> datetime:
        return max((step.facts[-1].said_at for step in self.steps), default=self.lead.at)

    @property
    def author(self) -> Person | None:
        return self.lead.said.author


def wanted_steps(chain: Chain, intent: Intent, question: str) -> list[Step]:
    if not chain.replaced or intent.wants not in (Wants.FIRST_VALUE, Wants.PREVIOUS_VALUE):
        return chain.standing
    if intent.wants == Wants.FIRST_VALUE:
        return chain.replaced[:1]
    asked = set(query_terms(question))  # "before it went to $49" names the successor
    named = [step for step in chain.replaced if step.successor and asked & set(query_terms(step.successor.first.value))]
    return (named or chain.replaced)[-1:]


def fact_of(candidate: Candidate, facts: list[Fact]) -> Fact | None:
    """Its own, or the one that capture took from the same sentence of its message."""
    if candidate.fact or not candidate.message:
        return candidate.fact
    own = [fact for fact in facts if candidate.message.pk in (fact.message_id, fact.proposal_id)]
    terms = set(index_terms(candidate.message.text[slice(*candidate.part)])) if candidate.part else set()
    held = {fact: len(terms & set(index_terms(fact.text))) for fact in own}
    return max((f for f in own if held[f] >= SAME_SENTENCE * len(terms)), key=held.__getitem__, default=None)


def shortlist(topic: str, candidates: list[Candidate]) -> list[Candidate]:
    judge(topic, candidates)
    best = sorted(candidates, key=lambda each: -each.odds - RANK_WEIGHT * each.rank)[:SHORTLISTED]
    read_closely(topic, best[:READ_CLOSELY])
    return sorted(best, key=lambda each: -each.odds - RANK_WEIGHT * each.rank)


def timelines(evidence: Evidence, facts: list[Fact], until: datetime | None) -> dict[Fact, Chain]:
    """As they stood. A fact that did not hold yet has none."""
    known = evidence.chains if until == evidence.before else []
    missing = {fact.pk for fact in facts} - {fact.pk for chain in known for fact in chain.facts}
    chains = known + chains_of(evidence.actor, missing, before=until)
    return {fact: chain for chain in chains for fact in chain.facts}


def options_in(evidence: Evidence, intent: Intent, until: datetime | None) -> list[Option]:
    """`until` ends the time that the question is about. Raises `ModelUnavailable`."""
    candidates = Candidates(evidence)
    found = candidates.worth_judging()
    chain_of = timelines(evidence, list(candidates.of_facts), until)
    timely = [
        each for each in found if (each.fact in chain_of if each.fact else not until or each.at < until + TOLD_WITHIN)
    ]
    if not (best_few := shortlist(intent.topic, timely)):
        return []
    (asked,) = encoder("subjects").vectors([intent.topic])
    add_vectors(intent.topic, best_few[:1])
    later = [each for each in candidates.later_like(best_few[0], asked) if each not in best_few]
    judge(intent.topic, later)
    chain_of = timelines(evidence, [e.fact for e in later if e.fact and e.fact not in chain_of], until) | chain_of
    grouped: dict[Chain | Candidate, list[Candidate]] = defaultdict(list)
    for candidate in best_few + later:
        if (fact := fact_of(candidate, list(candidates.of_facts))) is None or fact in chain_of:
            grouped[chain_of[fact] if fact else candidate].append(candidate)
    chains = [each for each in grouped if isinstance(each, Chain)]
    ruled, options = [each.chain for each in decisions_in(replace(evidence, chains=chains))], []
    for key, members in grouped.items():
        best = max(members, key=lambda each: each.odds)
        if isinstance(key, Chain):
            steps = wanted_steps(key, intent, evidence.question)
            options.append(Option(best, candidates.of_fact(steps[-1].first), key, steps, key in ruled))
        else:
            options.append(Option(best, best))
    judge(intent.topic, [each.lead for each in options])
    add_vectors(intent.topic, [each.lead for each in options])
    for option in options:
        option.on_subject, option.is_fresh = float(option.lead.subject @ asked), is_fresh(option.lead)
    return options


def is_fresh(candidate: Candidate) -> bool:
    if candidate.fact or not (message := candidate.message):
        return bool(candidate.fact and not candidate.fact.is_linked)
    is_unread = bool(message.unread) or not message.channel.captures
    return is_unread and candidate.odds > 0 and any(each.is_settled for each in read_messages([message])[message.pk])
