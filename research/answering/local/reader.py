"""The local reader: answer where it is likely to be right, and otherwise show what comes closest."""

from datetime import datetime

from memory.models import Message
from memory.text.terms import index_terms, query_terms
from research.answering.answer import Answer
from research.answering.evidence import Evidence
from research.answering.from_timeline import answer_from, best_passage
from research.answering.local.candidates import Candidate
from research.answering.local.choice import may_correct, ranked
from research.answering.local.options import Option, OptionFinder
from research.answering.local.quotes import answer_of, closest
from research.answering.passages import decisions_in
from research.questions.intent import Intent

# The log odds of being right from which Lore answers, and from which it shows a discussion as close.
SURE_FROM = 1.1
CLOSE_FROM = -3.0
# To have no rival is not enough for a message that capture passed over. The answer model must be this sure of it.
QUOTE_FROM = 1.5
# A correction is often a bare value, which the answer model underrates.
RULED_ALLOWANCE = 1.0
# With no model to judge it, a passage must hold this share of the question's words to count as an answer.
MIN_SHARED_WORDS = 0.6
NEARLY_AS_MANY = 0.6
HITS_COMPARED = 14


def certainty(option: Option, options: list[Option]) -> float:
    """How far the option is above the bar for an answer, in log odds. Below zero, it is only shown as close."""
    margin = option.odds + RULED_ALLOWANCE * option.is_ruled - SURE_FROM
    if option.chain or any(may_correct(option, each) > 0.5 for each in options):
        return margin
    return min(margin, option.best.odds - QUOTE_FROM)


def answer_by_reading(evidence: Evidence, intent: Intent, until: datetime | None) -> Answer:
    """`until` ends the time that the question is about. Raises `ModelUnavailable`."""
    options = ranked(OptionFinder(evidence, intent, until).options(), evidence, intent)
    if options and certainty(options[0], options) >= evidence.actor.workspace.policy.answer_threshold:
        return answer_of(options[0], options, evidence)
    close = options if options and options[0].odds >= CLOSE_FROM else []
    return closest([each.quoted for each in close], evidence.actor.zone)


def share_of(evidence: Evidence, message: Message) -> float:
    """How much of the question it holds, with the rarer words counting for more."""
    held = sum(evidence.weights.get(term, 0) for term in set(index_terms(message.text)))
    return held / max(sum(evidence.weights.values()), 1e-9)


def answer_by_words(evidence: Evidence) -> Answer:
    """The newest passage among those that share the most with the question."""
    hits, zone = [hit.message for hit in evidence.hits[:HITS_COMPARED]], evidence.actor.zone
    shares = {each: share_of(evidence, each) for each in hits if not each.text.endswith(("?", "\uff1f"))}
    best, unseen = max(shares.values(), default=0), set(query_terms(evidence.question)) - evidence.weights.keys()
    if best < MIN_SHARED_WORDS or len(unseen) > len(evidence.weights):
        return closest([Candidate(each) for each in hits], zone)
    close = [message for message, share in shares.items() if share >= NEARLY_AS_MANY * best]
    newest = max(close, key=lambda message: message.at)
    for chain in (each.chain for each in decisions_in(evidence)):  # people's corrections hold in any language
        if any(fact.message_id == newest.pk for fact in chain.facts):
            return answer_from("", chain, chain.standing, zone, evidence.before)
    return best_passage(newest, zone)
