"""Find where a question tells Lore to do something: to act, to remember, or to search the web."""

import re

from memory.text.terms import query_terms, stem
from research.patterns import pattern

# What stands before the verb when someone asks for a thing to be done.
REQUEST = (
    r"(?:^|[.;!?]\s+|,\s+|\b(?:and then|then)\s+)(?:(?:hey|hi|ok|okay|so|now|just|please|pls|kindly|lore|and|also|"
    r"urgent|quick|immediately|permanently|go ahead and|go and|let'?s|time to|make sure (?:to|you)|"
    r"(?:can|could|would|will) (?:you|someone|somebody)|(?:i|we) (?:need|want|would like) (?:you )?to|"
    r"i'd like (?:you )?to|would you mind|do me a favou?r and|you (?:should|must|need to|can))[\s,:]+){0,8}"
)
ASKS_OUTRIGHT = pattern(
    r"^(?:who|what|when|where|why|which|how|did|does|do|is|are|was|were|has|have|should)\b(?! me a)"
)
VERB = pattern(rf"{REQUEST}([a-z]+)")
ASKS_TO_REMEMBER = pattern(
    rf"(?s){REQUEST}(?:remember|note down|make a note|keep in mind)\b(?! (?:when|what|who|why|how|if|whether)\b):?"
    r"(?: that\b)?(?P<words>.+)"
)
ASKS_FOR_A_SEARCH = pattern(
    r"\b(?:search|check|look on) (?:the web|the internet|online) for (?P<words>.+?)(?:[?!;:]|[.,](?:\s|$)|$)"
)


def sentences_in(question: str) -> list[str]:
    return re.split(r"(?<=[.?!])\s+", question)


def verbs_in(question: str) -> set[str]:
    """The stems of the verbs with which its sentences give instructions."""
    sentences = [each for each in sentences_in(question) if not ASKS_OUTRIGHT.search(each)]
    return {stem(verb.lower()) for each in sentences for verb in VERB.findall(each)}


def terms_of_name(name: str) -> set[str]:
    """The search terms in a name such as `create_issue` or `createIssue`."""
    return set(query_terms(re.sub(r"(?<=[a-z])(?=[A-Z])|[_-]", " ", name)))


def asks_for_tool(question: str, tool: str) -> bool:
    """Whether it gives the instruction that the tool is named for, as "create an issue" does for `create_issue`."""
    name = terms_of_name(tool)
    return name <= set(query_terms(question)) and bool(name & verbs_in(question))


def words_to_remember(question: str) -> str:
    match = ASKS_TO_REMEMBER.search(question)
    return match["words"] if match else ""


def phrases_to_search_online(question: str) -> list[str]:
    return [match["words"] for match in ASKS_FOR_A_SEARCH.finditer(question)]
