"""A person's correction or ruling holds, whatever a model says."""

import re
from collections.abc import Sequence

from memory.checker.claims import Checked
from memory.checker.quotations import WORD
from memory.models import Fact
from memory.timeline.chain import Chain, Status
from research.answering.passages import Decision, states


def position_of(facts: Sequence[Fact], text: str) -> float:
    """Where the text first gives one of these values. "$49 a month" may be written "$49"."""
    words = WORD.findall(text.casefold())
    keys = [re.findall(r"\d+", fact.value) or WORD.findall(fact.value.casefold()) for fact in facts]
    return min((words.index(key[0]) for key in keys if key and holds_in_order(words, key)), default=float("inf"))


def holds_in_order(words: list[str], parts: list[str]) -> bool:
    rest = iter(words)
    return all(part in rest for part in parts)


def outranking(claim: Checked, chains: Sequence[Chain]) -> list[Decision]:
    """The timelines in which a member's value outranks the guest's or outsider's value that a claim rests on."""
    main_source = claim.passages[0]
    return [
        Decision(chain, is_ruling=False)
        for chain in chains
        if main_source.is_from_visitor
        and states(main_source, chain.facts)
        and not states(main_source, chain.standing[0].facts)
        if any(fact.author and fact.author.is_full_member for fact in chain.standing[0].facts)
    ]


def contradicts(claim: Checked, decision: Decision) -> bool:
    """Whether a claim gives first what a person overruled. A member who decided anew since is not overruled."""
    main_source = claim.passages[0]
    is_member_since = (
        main_source.at > max(fact.said_at for fact in decision.chain.facts) and not main_source.is_from_visitor
    )
    if is_member_since and position_of(decision.overruled, main_source.text) < float("inf"):
        return False
    if states(main_source, decision.overruled) and not states(main_source, decision.standing):
        return not position_of(decision.standing, claim.text) < position_of(decision.overruled, claim.text)
    is_on_it = any(states(each, decision.chain.facts) for each in claim.passages)
    return is_on_it and position_of(decision.overruled, claim.text) < position_of(decision.standing, claim.text)


def hides_dispute(claim: Checked, decision: Decision) -> bool:
    is_disputed = any(step.status == Status.DISPUTED for step in decision.chain.standing)
    return is_disputed and states(claim.passages[0], decision.standing)
