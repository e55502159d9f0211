"""The signs, beside the judge's opinion, that a statement answers a question."""

import math
import re
from dataclasses import dataclass

from memory.capture.passages import sentences
from memory.capture.values import NAMES, QUANTITIES, ValueType
from memory.models import Fact
from memory.search.terms import index_terms, query_terms
from memory.search.vocabulary import Keywords

Signals = dict[str, float]

EXPECTED_TYPES: list[tuple[re.Pattern[str], set[ValueType]]] = [
    (re.compile(r"^\W*who(?:m|se)?\b", re.IGNORECASE), NAMES),
    (re.compile(r"^\W*(?:by )?when\b|\b(?:what|which) (?:time|day|date)s?\b", re.I), {ValueType.DATE, ValueType.TIME}),
    (re.compile(r"\bhow (?:much|many|long)\b", re.IGNORECASE), QUANTITIES),
]
PROPER_WORD = re.compile(r"(?<=[\w,] )(?!I\b)[A-Z][\w-]*|\b[A-Za-z]+\d\w*|\b[A-Z]{2,}")
FIRST_PERSON = re.compile(r"\b(?:I|me|my|mine)\b", re.IGNORECASE)
OWN_DOING = re.compile(r"\b(?:I|we)\b(?! (?:saw|read|hear|met|know))", re.IGNORECASE)
SOMEONE_ELSE = re.compile(r"\b(?:he|she|they|his|her|their|someone|who)\b", re.IGNORECASE)
HEARSAY = re.compile(r"\b(?:says|said|saw|hear(?:d|s)?|read that|apparently|reckons|claims|rumou?r|tells me)\b", re.I)
WANTS_ADVICE = re.compile(r"\b(?:why|how (?:do|does|can|to|should)|(?:can|should) (?:I|we))\b", re.IGNORECASE)


def expected_types(question: str) -> set[ValueType]:
    return next((types for pattern, types in EXPECTED_TYPES if pattern.search(question)), set())


@dataclass(frozen=True)
class Question:
    weights: dict[str, float]
    """The rarity of each of its terms that anyone has used."""
    unseen: set[str]
    names: set[str]
    types: set[ValueType]
    is_personal: bool
    wants_advice: bool

    @classmethod
    def of(cls, text: str, keywords: Keywords) -> "Question":
        unseen, wants_advice = set(query_terms(text)) - keywords.weights.keys(), bool(WANTS_ADVICE.search(text))
        is_personal = bool(FIRST_PERSON.search(text)) and not wants_advice
        return cls(keywords.weights, unseen, names_in(text), expected_types(text), is_personal, wants_advice)

    @property
    def terms(self) -> set[str]:
        return self.weights.keys() | self.unseen

    def share_of(self, terms: set[str]) -> float:
        held = sum(weight for term, weight in self.weights.items() if term in terms)
        return held / max(sum(self.weights.values()), 1e-9)


def is_other_type(expected: set[ValueType], fact: Fact) -> bool:
    """As when "who?" finds a price. The statement may still answer, but its value does not."""
    return bool(expected and fact.value_type and fact.value_type not in expected)


def names_in(text: str) -> set[str]:
    return set(query_terms(" ".join(PROPER_WORD.findall(text))))


def sentence_of(fact: Fact) -> str:
    """The sentence that gives the value."""
    at = max(fact.text.find(fact.value), 0)
    return next((fact.text[start:end] for start, end in sentences(fact.text) if at < end), fact.text)


def statement_signals(question: Question, fact: Fact, passage: str) -> Signals:
    terms, subject = set(index_terms(passage)), set(index_terms(fact.subject))
    sentence, own = sentence_of(fact), set(index_terms(fact.text))
    return {
        "words": question.share_of(terms),
        "own_words": question.share_of(own),
        "subject_asked": len(subject & question.terms) / len(subject) if subject else 0,
        "no_subject": not subject,
        "name_missing": bool(question.names - terms),
        "other_name": bool(
            question.names - terms and names_in(fact.text) - question.terms - set(index_terms(fact.value))
        ),
        # Most of the subject's words but not all, as with "the staging database" for "the production database".
        "near_miss": 2 * len(subject & question.terms) >= len(subject) > len(subject & question.terms)
        and bool(question.terms - terms),
        "right_type": fact.value_type in question.types,
        "other_type": is_other_type(question.types, fact),
        "settled": math.log(max(fact.confidence, 0.02)),
        "confidence": fact.confidence,
        "approval": fact.proposal_id is not None,
        "asks": "?" in sentence and fact.proposal_id is None,
        "hearsay": bool(HEARSAY.search(sentence)),
        "personal": question.is_personal,
        "own_doing": question.is_personal and bool(OWN_DOING.search(sentence)),
        "someone_else": question.is_personal and bool(SOMEONE_ELSE.search(sentence)),
        "advice": question.wants_advice,
        "unsettled_advice": question.wants_advice * (1 - fact.confidence),
        "answers_thread": bool(fact.message and fact.message.thread_ts) * question.share_of(terms - own),
        "length": math.log(len(passage) + 1),
    }
