"""A reply that approves a proposal, or picks one of its options."""

import re

from memory.capture.details import Statement, clipped_quote, completed
from memory.capture.passages import (
    Stance,
    clipped,
    collapse_spaces,
    focus,
    passage,
)
from memory.capture.reader import Mention
from memory.capture.utterances import Utterance
from memory.models import Fact
from memory.text.terms import index_terms

MIN_PROPOSAL = 0.15
CHOICE = re.compile(
    r"\b(?:(first|former|1st)|(second|latter|2nd)|(third|3rd))\b|(?:\b(?:option|number) |#|^(?=.[.):,!]))([1-3abc])\b",
    re.I,
)


def approval_in(said: Utterance) -> Statement | None:
    """An approval settles the likeliest proposal before it, and takes its subject and value from there."""

    def proposing(earlier: Utterance) -> float:
        stances = earlier.reading.stances
        return stances[Stance.PROPOSAL] + 0.2 * stances[Stance.QUESTION] if earlier.reading.mentions else 0

    proposal = max(reversed(said.context), key=proposing, default=None)
    if proposal is None or proposing(proposal) < MIN_PROPOSAL:
        return None
    source, mention = chosen_option(said, proposal)
    about = max(proposal.reading.mentions, key=lambda each: each.sureness)
    fact = Fact(
        kind=Fact.Kind.DECISION,
        signal=said.reading.signal if said.reading.signal != Fact.Signal.CANCELLATION else Fact.Signal.PLAIN,
        text=clipped_quote(collapse_spaces(proposal.text)),
        subject=proposal.words(about.subject) or clipped(proposal.spoken, 12),
        confidence=(said.reading.stances[Stance.APPROVAL] + said.reading.settled) * min(1, 2 * proposing(proposal)),
        proposal=proposal.message,
        passage=passage(said.channel, said.turn.author, focus(said.spoken, None, among_others=False), [proposal.turn]),
    )
    return completed(Statement(fact), said, source, mention)


def chosen_option(approval: Utterance, proposal: Utterance) -> tuple[Utterance, Mention]:
    options = proposal.reading.mentions
    if len(options) > 1 and (choice := CHOICE.search(approval.spoken)):
        place = "123abc".index(choice[4].lower()) % 3 if choice[4] else (choice.lastindex or 1) - 1
        return proposal, options[min(place, len(options) - 1)]
    own = max(approval.reading.mentions, key=lambda each: each.sureness)
    words = approval.words(own.value)
    names_option = len(options) > 1 and set(index_terms(words)) & set(index_terms(proposal.spoken))
    if names_option or (own.sureness > 0.9 and re.search(r"\d", words)):  # "yes, but make it $55"
        return approval, own
    return proposal, max(options, key=lambda each: each.sureness)
