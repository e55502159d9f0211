"""Split a question into the parts that want answers of their own, and the phrases that are worth a search."""

import re
from dataclasses import dataclass, field

from memory.search.query import FILTER
from memory.text.terms import query_terms
from research.glossary.lookup import names_in

MAX_PARTS = 4
MAX_PHRASES = 4

ASKS = r"(?:who|what|when|where|why|which|how|is|are|was|were|did|does|do|has|have|can|will)\b"
NEXT_QUESTION = re.compile(
    rf"(?<=\?)\s+|[,;]? (?:and|also) (?=(?:who|what|when|where|why|how|which)\b)"
    rf"|[,;] and (?={ASKS})|, (?=(?:who|what|when|why|how) (?:is|was|did|does|owns)\b)",
    re.I,
)
POLITE_OPENING = re.compile(
    r"^(?:(?:can|could|would|will) you |please )*"
    r"(?:(?:find|list|show|give|provide|get|tell|summari[sz]e|research|investigate|explain|describe|recap|walk|catch)"
    r"(?: me| us)?(?: out| through| up)?(?: about| on)? )?",
    re.IGNORECASE,
)
COMPARISON = re.compile(
    r"(?:compare|differences? between) (?P<a>.{1,300}?) (?:and|with|to|vs\.?|versus) (?P<b>.+)", re.I
)
CLAUSE = re.compile(
    r"[,;:?]|\b(?:that|which|who|because|due to|(?:related|relating) to|about|regarding|for|and|or|after|before)\b",
    re.I,
)
PRONOUN = re.compile(
    r"\b(?:it|that|this|they|them)\b(?= ?[?.]|$| (?:is|was|due|be|change|start|end|move|happen|still))|\bit\b", re.I
)
NO_OBJECT = re.compile(r"(?:who|when|where|why|how)(?: (?:was|is|has|did))?(?: we)? \w+ed", re.IGNORECASE)
QUESTION_WORDS = re.compile(
    r"^(?:(?:who|what|when|where|why|which|how(?: much| many| long)?|is|are|was|were|did|does|do|owns|leads|we|"
    r"decided?|about|on)(?:['’]s)? )+",
    re.IGNORECASE,
)


@dataclass
class Plan:
    topic: str
    """The question less its filters and its words of request."""
    parts: list[str]
    """The questions within it, each able to stand alone. Empty where it asks one thing."""
    phrases: list[str]
    names: list[str] = field(default_factory=list)

    @property
    def queries(self) -> list[str]:
        return list(dict.fromkeys([self.topic, *self.parts, *self.phrases]))


def plan_for(question: str) -> Plan:
    bare = " ".join(FILTER.sub("", question).split()) or question
    topic = POLITE_OPENING.sub("", bare).strip(" ?.") or bare
    parts = parts_of(bare)
    phrases = [phrase.strip() for phrase in CLAUSE.split(topic) if len(query_terms(phrase)) >= 2]
    longest = sorted(phrases, key=lambda phrase: -len(query_terms(phrase)))[:MAX_PHRASES]
    return Plan(topic, parts, [] if parts or longest == [topic] else longest, names_in(bare))


def parts_of(question: str) -> list[str]:
    if match := COMPARISON.search(question):
        return [f"What is {match[side].strip(' ?.')}?" for side in "ab"]
    first, *rest = (part.strip(" ?.,") for part in NEXT_QUESTION.split(question))
    rest = [part for part in rest if part]
    if not rest:
        return []
    return [f"{part}?" for part in [first, *(with_subject_of(part, first) for part in rest)]][:MAX_PARTS]


def subject_of(question: str) -> str:
    return QUESTION_WORDS.sub("", POLITE_OPENING.sub("", question)).strip(" ?.")


def with_subject_of(part: str, earlier: str) -> str:
    """A later question with what it points back to written out."""
    subject = subject_of(earlier)
    if PRONOUN.search(part):
        return PRONOUN.sub(lambda _: subject, part, count=1)
    return part if query_terms(part) and not NO_OBJECT.fullmatch(part) else f"{part} {subject}"
