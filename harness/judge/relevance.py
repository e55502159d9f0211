"""Was the question addressed?"""

from harness.judge.inputs import Check, Hearing, probability
from memory.text.terms import index_terms, query_terms
from research.questions.value_types import expected_types, is_other_type

NAME = "addressed"
# "I don't know" is safe, and never quite as good as knowing.
BEST_UNKNOWN = 0.9


def check_relevance(hearing: Hearing) -> Check:
    if hearing.is_list:
        return Check(NAME, 1, "It gives the list that was asked for.")
    if hearing.answer["status"] == "unknown":
        return check_unknown(hearing)
    if (lead := hearing.lead) is None:
        return check_by_words(hearing)
    outdone_by = max(0, hearing.rivals[0].strength - lead.strength) if hearing.rivals else 0
    is_astray = is_other_type(expected_types(hearing.topic), lead.fact)
    confidence = probability(1.5 + 0.6 * lead.strength - 0.5 * outdone_by - is_astray)
    if confidence >= 0.5:
        return Check(NAME, confidence, "Its first source answers the question.")
    reason = (
        "A statement that it left out suits the question better." if outdone_by else "Its source is off the subject."
    )
    return Check(NAME, confidence, reason)


def check_unknown(hearing: Hearing) -> Check:
    missed = probability(hearing.rivals[0].strength) if hearing.is_readable and hearing.rivals else 0
    confidence = BEST_UNKNOWN * (1 - missed)
    if confidence >= 0.5:
        return Check(NAME, confidence, "It says that it does not know, and the judge found no answer either.")
    return Check(NAME, confidence, "It says that it does not know, but a stored statement seems to answer.")


def check_by_words(hearing: Hearing) -> Check:
    """For a live source, or a language that the local models do not read."""
    asked = set(query_terms(hearing.topic))
    cited = set(index_terms(" ".join(source["text"] for source in hearing.answer["citations"])))
    held = len(asked & cited)
    return Check(NAME, held / max(len(asked), 1), f"Its sources hold {held} of the question's {len(asked)} key words.")
