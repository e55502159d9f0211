"""Recognise a follow-up such as "who decided that?", and rewrite it so that it can stand alone."""

import re

from memory.search.query import MAX_CHARACTERS
from memory.text.terms import query_terms
from research.glossary.lookup import names_in
from research.questions.plan import PRONOUN, subject_of, with_subject_of

MAX_OWN_TERMS = 3
SETTLED = "decided?|said|says?|set|chose|chosen|agreed?|announced?|approved?"
# Every answer names who said it, where and when, so the earlier question answers these too.
ABOUT_THE_SOURCE = re.compile(
    rf"(?:(?:and|but|so|ok|okay)\W+)?(?:who|when|where) (?:(?:was|did|we|they|that|this|it) )*(?:{SETTLED})"
    r"(?: (?:on )?(?:that|this|it|so))?\W*|(?:says who|according to whom?|sources?|whose (?:idea|call) was (?:that|"
    r"it))\W*",
    re.IGNORECASE,
)
# "When did the migration start?" is about the migration.
LAST_VERB = re.compile(r"^(\w+ (?:did|does|will) (?!we\b)(?:\S+ ){2,})\w+\W*$", re.IGNORECASE)
STATE = "fixed|sorted|done|resolved|solved|merged|finished|ready|shipped|released|out"
ASKS_FOR_STATUS = re.compile(
    rf"(?:(?:and|but|so|ok|okay)\W+)?(?:(?:(?:is|was|has|did|are) (?:that|this|it|they) )?(?:(?:all|been|get|ever) )*"
    rf"(?:{STATE})(?: now| yet| since)?|any (?:updates?|news|progress)(?: on (?:that|this|it)| since)?)\W*",
    re.IGNORECASE,
)


def needs_earlier_question(question: str) -> bool:
    """Whether it names no subject of its own."""
    if names_in(question):
        return False
    terms = query_terms(question)
    if not terms or asks_for_source(question) or ASKS_FOR_STATUS.fullmatch(question):
        return True
    return bool(PRONOUN.search(question)) and len(terms) <= MAX_OWN_TERMS


def asks_for_source(question: str) -> bool:
    return bool(ABOUT_THE_SOURCE.fullmatch(question))


def with_earlier_subject(follow_up: str, earlier_question: str) -> str:
    if ASKS_FOR_STATUS.fullmatch(follow_up):
        subject = subject_of(LAST_VERB.sub(r"\1", earlier_question))
        return f"What is the status of {subject}?"[:MAX_CHARACTERS]
    return f"{with_subject_of(follow_up.strip(' ?'), earlier_question)}?"[:MAX_CHARACTERS]
