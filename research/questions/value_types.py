"""What a question's own words say of the answer that it wants."""

import re

from memory.models import Fact
from memory.text.terms import index_terms, query_terms
from memory.text.values import NAMES, QUANTITIES, ValueType

EXPECTED_TYPES: list[tuple[re.Pattern[str], set[ValueType]]] = [
    (re.compile(r"^\W*who(?:m|se)?\b", re.IGNORECASE), NAMES),
    (re.compile(r"^\W*(?:by )?when\b|\b(?:what|which) (?:time|day|date)s?\b", re.I), {ValueType.DATE, ValueType.TIME}),
    (re.compile(r"\bhow (?:much|many|long)\b", re.IGNORECASE), QUANTITIES),
]
# The first of these words tells a question that wants a value from one that wants a yes, a reason or a method.
ASKING_WORD = re.compile(
    r"\b(?P<value>what|which|who|whom|whose|when|where|how (?:much|many|long|often|big|old|far|soon))\b"
    r"|\b(?:why|how|whether)\b"
    r"|(?:^|[,.:] )\W*(?:is|are|was|were|am|do|does|did|can|could|will|would|should|has|have|must)(?:n['’]?t)?\b",
    re.IGNORECASE,
)


def expected_types(question: str) -> set[ValueType]:
    return next((types for pattern, types in EXPECTED_TYPES if pattern.search(question)), set())


def is_other_type(expected: set[ValueType], fact: Fact) -> bool:
    """As when "who?" finds a price. The statement may still answer, but its value does not."""
    return bool(expected and fact.value_type and fact.value_type not in expected)


def wants_value(question: str) -> bool:
    match = ASKING_WORD.search(question)
    return match is None or bool(match["value"])


def value_fits(question: str, fact: Fact, subjects: list[str]) -> bool:
    """Whether the fact's value alone answers. `subjects` are the names that its timeline goes by."""
    if not question:
        return True
    asked = set(query_terms(question))
    named = set(index_terms(" ".join(subjects)))
    repeats_question = set(query_terms(fact.value)) <= asked
    is_on_subject = bool(asked & named) or not named
    expected = expected_types(question)
    is_wrong_type = is_other_type(expected, fact) or (fact.value_type == ValueType.PERSON and not expected)
    return wants_value(question) and is_on_subject and not repeats_question and not is_wrong_type
