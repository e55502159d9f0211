"""The last stage: how likely each option is to be the right answer. `research.training.choice` fits it."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from memory.capture.passages import SETTLED, Stance
from memory.models import Fact
from memory.neural.feature_model import FeatureModel, sigmoid
from memory.search.ranking import nearness_to_period
from memory.text.terms import index_terms, query_terms
from memory.text.values import same_value
from research.answering.evidence import Evidence
from research.answering.local.candidates import Candidate
from research.answering.local.conversations import asks
from research.answering.local.options import Option
from research.questions.intent import Intent, Wants
from research.questions.value_types import expected_types, is_other_type

Features = dict[str, float]

MODEL_FILE = Path(__file__).with_name("choice.json")
MAX_BETWEEN, TERSE_CHARACTERS = 4, 70
VALUE_WORD = re.compile(r"\d[\d,.:]*\d|\d|(?<= )[A-Z][a-z]+")
PROPER_WORD = re.compile(r"(?<=\w )[A-Z]\w+")


def chance(option: Option) -> float:
    """The probability that the option answers, less that of its being a rumour, a denial or a joke."""
    return sigmoid(option.best.odds) * (1 - option.stances.get(Stance.NOT_OURS, 0))


def strongest(options: Iterable[Option]) -> float:
    return max(map(chance, options), default=0)


def same_answer(a: Option, b: Option) -> bool:
    """Whether both give one value, as far as that can be told."""
    if a.quoted.fact and b.quoted.fact:
        return same_value(a.quoted.fact.value_key, b.quoted.fact.value_key)
    fact, other = (a.quoted.fact, b) if a.quoted.fact else (b.quoted.fact, a)
    return bool(fact and fact.value and fact.value.casefold() in other.quoted.said.text.casefold())


def same_conversation(a: Option, b: Option) -> bool:
    return a.quoted.conversation is b.quoted.conversation


def same_subject(a: Option, b: Option) -> float:
    """From 0 to 1 for two stored facts, and otherwise 0."""
    return max((max(2 * float(x @ y) - 1, 0) for x in a.subjects for y in b.subjects), default=0)


def is_news(fact: Fact | None) -> bool:
    return bool(fact and fact.signal != Fact.Signal.PLAIN)


def gives_like_value(a: Option, b: Option) -> bool:
    """Whether both state a value of one type."""
    return bool(a.quoted.fact and b.quoted.fact and a.quoted.fact.value_type == b.quoted.fact.value_type)


def may_correct(later: Option, earlier: Option) -> float:
    """From 0 to 1: how much it looks like someone who answers an objection with another value, in a few words."""
    first, second = earlier.quoted.message, later.quoted.message
    if not (first and second and same_conversation(later, earlier) and later.author == earlier.author):
        return 0
    between = [each for each in later.quoted.conversation if first.at < each.at < second.at]
    if first.at >= second.at or len(between) > MAX_BETWEEN or "?" in second.text:
        return 0
    has_new_value = bool(set(VALUE_WORD.findall(second.text)) - set(VALUE_WORD.findall(first.text)))
    was_answered = any(each.author != first.author for each in between)
    return (1 + has_new_value) * (1 + was_answered) / 4 * min(1, TERSE_CHARACTERS / len(second.text))


def terms_near(candidate: Candidate) -> set[str]:
    texts = [candidate.said.text, *(each.text for each in candidate.context)]
    if message := candidate.message:
        texts.append(f"{message.author_name} {message.channel.name} {message.at:%B %b %Y} {message.at.day}")
    return set(index_terms(" ".join([*texts, candidate.fact.passage if candidate.fact else ""])))


@dataclass
class Contest:
    """The options for one question."""

    options: list[Option]
    evidence: Evidence
    intent: Intent

    def features_of(self, option: Option) -> Features:
        return self.match_features(option) | self.fact_features(option) | self.rival_features(option)

    def is_outside_period(self, option: Option) -> bool:
        """A timeline is read as it stood at the time asked about, so its value may have been set long before."""
        query = self.evidence.query
        if not query.named_period or (self.intent.period and option.chain):
            return False
        return not nearness_to_period(option.best.at, query)

    def match_features(self, option: Option) -> Features:
        best, quoted, weights = option.best, option.quoted, self.evidence.weights
        asked, near = set(query_terms(self.intent.topic)), terms_near(best) | terms_near(quoted)
        missing = asked - near
        return {
            "odds": best.odds / 3,
            "quoted_behind": 0 if option.is_ruled or not quoted.is_read else max(best.odds - quoted.odds, 0) / 3,
            "prior": max(best.prior, quoted.prior, -6) / 2 + 1,
            "words": sum(weights.get(term, 0) for term in asked & near) / max(sum(weights.values()), 1e-9),
            "unused_words": len(missing - weights.keys()) / max(len(asked), 1) * 3,
            "number_missing": any(char.isdigit() for term in missing for char in term),
            "name_missing": bool(missing & set(query_terms(" ".join(PROPER_WORD.findall(self.intent.topic))))),
            "outside_period": self.is_outside_period(option),
            "asks": asks(quoted.said),
            "length": math.log1p(len(quoted.said.text)) / 3 - 1.5,
            "settles": sum(option.stances.get(each, 0) for each in (*SETTLED, Stance.APPROVAL)),
            "proposes": option.stances.get(Stance.PROPOSAL, 0),
            "not_ours": option.stances.get(Stance.NOT_OURS, 0),
            "conversation_size": math.log1p(len(quoted.conversation)) / 2,
        }

    def fact_features(self, option: Option) -> Features:
        fact, types = option.quoted.fact, expected_types(self.intent.topic)
        subject = set(index_terms(option.best.fact.subject)) if option.best.fact else set()
        return {
            "stored": fact is not None,
            "confidence": fact.confidence if fact else 0,
            "news": is_news(fact),
            "has_history": bool(option.chain and option.chain.steps[1:]),
            "subject": 4 * (option.on_subject - 0.5) if fact else 0,
            "subject_words": len(subject & set(query_terms(self.intent.topic))) / max(len(subject), 1),
            "right_type": bool(fact and fact.value_type in types),
            "other_type": bool(fact and is_other_type(types, fact)),
        }

    def rival_features(self, option: Option) -> Features:
        """How it stands to the other options. A newer one may have replaced it, even where capture linked neither."""
        others = [each for each in self.options if each is not option]
        rivals = [each for each in others if not same_answer(each, option)]
        is_past = self.intent.wants != Wants.VALUE
        newer = [each for each in rivals if (each.at > option.at) != is_past]
        older = [each for each in rivals if each not in newer]
        ahead = option.best.promise - max((each.best.promise for each in rivals), default=-math.inf)
        features = {
            "ahead": min(max(ahead, -6), 6) / 3,
            "crowd": math.log1p(sum(map(chance, rivals))),
            "restates": any(each not in rivals and each.chain and each.at < option.at for each in others),
            "nearer_subject": 4 * max(max((each.on_subject for each in rivals), default=0) - option.on_subject, 0)
            if option.chain
            else 0,
            "corrects": max((may_correct(option, each) * chance(each) for each in others), default=0),
            "corrected": max((may_correct(each, option) * chance(each) ** 0.25 for each in others), default=0),
            "follows_link": max((option.links.get(each, 0) ** 0.5 * chance(each) for each in older), default=0),
            "follows_subject": max(
                (same_subject(each, option) * chance(each) for each in older if gives_like_value(each, option)),
                default=0,
            ),
            "followed": max(
                (same_subject(each, option) for each in newer if gives_like_value(each, option)), default=0
            ),
            "followed_by_news": max(
                (same_subject(each, option) for each in newer if is_news(each.quoted.fact)), default=0
            ),
            "followed_on_subject": max(
                (2 * max(each.on_subject - 0.5, 0) for each in newer if gives_like_value(each, option)), default=0
            ),
        }
        for name, group in (("newer", newer), ("older", older)):
            near = [each for each in group if same_conversation(each, option)]
            apart = [each for each in group if each not in near]
            features |= {
                f"{name}_fact": strongest(each for each in group if each.chain),
                f"{name}_nearby": strongest(near),
                f"{name}_nearby_own": strongest(each for each in near if each.author == option.author),
                f"{name}_apart": strongest(apart),
                f"{name}_apart_own": strongest(each for each in apart if each.author == option.author),
                f"{name}_subject": max((same_subject(each, option) * chance(each) ** 0.5 for each in group), default=0),
                f"{name}_link": max((option.links.get(each, 0) ** 0.5 for each in group), default=0),
            }
        return features


def is_by_visitor(option: Option) -> bool:
    return option.author is not None and not option.author.is_full_member


def allowed(options: list[Option], intent: Intent) -> list[Option]:
    """Among credible answers, a member's outranks a visitor's, and a ruling or fresh news outranks what is older."""

    def outranks(a: Option, b: Option) -> bool:
        if a.best.odds <= 0 or is_by_visitor(a) != is_by_visitor(b):
            return a.best.odds > 0 and is_by_visitor(b)
        return a.at > b.at and (a.is_ruled or (a.is_fresh and intent.wants == Wants.VALUE))

    return [option for option in options if not any(outranks(each, option) for each in options)]


@cache
def model() -> FeatureModel:
    return FeatureModel(MODEL_FILE)


def ranked(options: list[Option], evidence: Evidence, intent: Intent) -> list[Option]:
    """The options that may answer, each with its odds, the likeliest first."""
    contest = Contest(allowed(options, intent), evidence, intent)
    for option in contest.options:
        features = contest.features_of(option)
        (option.odds,) = model().log_odds({name: [value] for name, value in features.items()})
    return sorted(contest.options, key=lambda each: -each.odds)
