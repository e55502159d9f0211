"""How likely each option is to be the right answer: one logistic model, which `research.training.choice` fits."""

import json
import math
from collections.abc import Iterable
from pathlib import Path

from memory.models import Fact, Message
from memory.text.terms import index_terms, query_terms
from memory.text.values import same_value
from research.answering.local.options import Option
from research.questions.intent import Intent, Wants

Features = dict[str, float]

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
WEIGHTS: Features = json.loads(WEIGHTS_FILE.read_text())


def sigmoid(odds: float) -> float:
    return 1 / (1 + math.exp(-odds))


def says_the_same(a: Option, b: Option) -> bool:
    """Whether both give one value, as far as that can be told."""
    if a.lead.fact and b.lead.fact:
        return same_value(a.lead.fact.value_key, b.lead.fact.value_key)
    fact, other = (a.lead.fact, b) if a.lead.fact else (b.lead.fact, a)
    return bool(fact and fact.value and fact.value.casefold() in other.lead.said.text.casefold())


def terms_of(messages: Iterable[Message]) -> set[str]:
    texts = (f"{m.text} {m.author_name} {m.channel.name} {m.at:%B %b %Y} {m.at.day}" for m in messages)
    return set(index_terms(" ".join(texts)))


def is_own_update(older: Option, newer: Option) -> bool:
    """One person's statements on two occasions, the later perhaps made in passing."""
    is_apart = older.lead.talk is not newer.lead.talk
    states = newer.lead.fact or newer.lead.part or newer.lead.odds > 0
    return bool(is_apart and older.author == newer.author and older.lead.fact and states)


def strongest(options: Iterable[Option]) -> float:
    return max((sigmoid(each.best.odds) for each in options), default=0)


def rivalry(option: Option, options: list[Option], intent: Intent) -> Features:
    """A change that no link holds is still a reason to lead with the newer words, though never to tell a history."""
    rivals = [each for each in options if each is not option and not says_the_same(each, option)]
    wants_older = intent.wants != Wants.VALUE
    newer = [each for each in rivals if (each.at > option.at) != wants_older]
    older = [each for each in rivals if each not in newer]
    return {
        "restates": any(each not in rivals and each.chain and each.at < option.at for each in options),
        "rival_fact": strongest(each for each in rivals if each.chain),
        "rival_of_talk": 0 if option.chain else strongest(rivals),
        "newer_fact": strongest(each for each in newer if each.chain),
        "newer_own": math.sqrt(strongest(each for each in newer if is_own_update(option, each))),
        "updates_own": math.sqrt(strongest([option])) * strongest(e for e in older if is_own_update(e, option)),
    }


def features_of(option: Option, options: list[Option], intent: Intent) -> Features:
    best, fact = option.best, option.lead.fact
    asked = set(query_terms(intent.topic))
    near = terms_of([*best.earlier, *filter(None, [best.message])]) | set(index_terms(best.said.text))
    numbers = {term for term in asked if any(map(str.isdigit, term))}
    return rivalry(option, options, intent) | {
        "bias": 1,
        "judge": best.odds,
        "lead_behind": 0 if option.is_ruled else max(best.odds - option.lead.odds, 0),
        "subject": 10 * (option.on_subject - 0.5),
        "rank": max(best.rank, option.lead.rank),
        "stored": fact is not None,
        "news": bool(fact and fact.signal != Fact.Signal.PLAIN),
        "words": len(asked & near) / max(len(asked), 1),
        "number_missing": bool(numbers - near - terms_of(best.talk)),
    }


def allowed(options: list[Option], intent: Intent) -> list[Option]:
    """Among credible answers, a member's outranks a visitor's, and a ruling or fresh news outranks what is older."""

    def outranks(a: Option, b: Option) -> bool:
        if a.best.odds <= 0 or is_by_visitor(a) != is_by_visitor(b):
            return a.best.odds > 0 and is_by_visitor(b)
        return a.at > b.at and (a.is_ruled or (a.is_fresh and intent.wants == Wants.VALUE))

    return [option for option in options if not any(outranks(each, option) for each in options)]


def is_by_visitor(option: Option) -> bool:
    return option.author is not None and not option.author.is_full_member


def ranked(options: list[Option], intent: Intent) -> list[Option]:
    """The options that may lead, each with its odds, the likeliest first."""
    options = allowed(options, intent)
    for option in options:
        option.odds = sum(WEIGHTS[name] * value for name, value in features_of(option, options, intent).items())
    return sorted(options, key=lambda each: -each.odds)
