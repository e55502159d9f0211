"""The local reader: answer where it is likely to be right, and otherwise show what comes closest."""

from datetime import datetime

from memory.search.terms import query_terms
from research.answering.answer import Answer
from research.answering.candidates import Candidate, share_of
from research.answering.choice import ranked
from research.answering.evidence import Evidence
from research.answering.intent import Intent
from research.answering.options import options_in
from research.answering.quotes import answer_of, closest
from research.answering.wording import best_passage

# The log odds of being right from which Lore answers, and from which it shows a discussion as close.
SURE_FROM = 0.5
CLOSE_FROM = -3.2
# With no model to judge it, a passage must hold this share of the question's words to count as an answer.
LEAST_SHARED_WORDS = 0.6
NEARLY_AS_MANY = 0.6
HITS_COMPARED = 14


def answer_by_reading(evidence: Evidence, intent: Intent, until: datetime | None) -> Answer:
    """`until` ends the time that the question is about. Raises `ModelUnavailable`."""
    options = ranked(options_in(evidence, intent, until), intent)
    if options and options[0].odds >= SURE_FROM + evidence.actor.workspace.policy.answer_threshold:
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
    return best_passage(max(close, key=lambda message: message.at), zone)
