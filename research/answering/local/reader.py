"""The local reader: answer where it is likely to be right, and otherwise show what comes closest."""

from datetime import datetime

from memory.text.terms import query_terms
from research.answering.answer import Answer
from research.answering.evidence import Evidence
from research.answering.from_timeline import answer_from, best_passage
from research.answering.local.candidates import Candidate, share_of
from research.answering.local.choice import ranked
from research.answering.local.options import options_in
from research.answering.local.quotes import answer_of, closest
from research.answering.passages import decisions_in
from research.questions.intent import Intent

# The log odds of being right from which Lore answers, and from which it shows a discussion as close.
SURE_FROM = 0.5
CLOSE_FROM = -3.2
# A correction is often a bare value, which the judge underrates.
RULED_ALLOWANCE = 1.0
# With no model to judge it, a passage must hold this share of the question's words to count as an answer.
LEAST_SHARED_WORDS = 0.6
NEARLY_AS_MANY = 0.6
HITS_COMPARED = 14


def answer_by_reading(evidence: Evidence, intent: Intent, until: datetime | None) -> Answer:
    """`until` ends the time that the question is about. Raises `ModelUnavailable`."""
    options = ranked(options_in(evidence, intent, until), intent)
    sure_from = SURE_FROM + evidence.actor.workspace.policy.answer_threshold
    if options and options[0].odds + RULED_ALLOWANCE * options[0].is_ruled >= sure_from:
        return answer_of(options[0], options, evidence)
    close = options if options and options[0].odds >= CLOSE_FROM else []
    return closest([each.lead for each in close], evidence.actor.zone)


def answer_by_words(evidence: Evidence) -> Answer:
    """The newest passage among those that share the most with the question."""
    hits, zone = [hit.message for hit in evidence.hits[:HITS_COMPARED]], evidence.actor.zone
    shares = {each: share_of(evidence, each) for each in hits if not each.text.endswith(("?", "\uff1f"))}
    best, unseen = max(shares.values(), default=0), set(query_terms(evidence.question)) - evidence.weights.keys()
    if best < LEAST_SHARED_WORDS or len(unseen) > len(evidence.weights):
        return closest([Candidate(each, None, [each]) for each in hits], zone)
    close = [message for message, share in shares.items() if share >= NEARLY_AS_MANY * best]
    newest = max(close, key=lambda message: message.at)
    for chain in (each.chain for each in decisions_in(evidence)):  # people's corrections hold in any language
        if any(fact.message_id == newest.pk for fact in chain.facts):
            return answer_from("", chain, chain.standing, zone, evidence.before)
    return best_passage(newest, zone)
