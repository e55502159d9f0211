"""Was the question addressed?"""

from harness.judge.inputs import Check, JudgedAnswer
from memory.neural.feature_model import sigmoid
from memory.text.terms import index_terms, query_terms
from research.questions.value_types import expected_types, is_other_type

NAME = "addressed"
# "I don't know" is safe, and never quite as good as knowing.
BEST_UNKNOWN = 0.9


def check_relevance(judged: JudgedAnswer) -> Check:
    if judged.is_list:
        return Check(NAME, 1, "It gives the list that was asked for.")
    if judged.answer["status"] == "unknown":
        return check_unknown(judged)
    if (main_statement := judged.main_statement) is None:
        return check_by_words(judged)
    outdone_by = max(0, judged.rivals[0].log_odds - main_statement.log_odds) if judged.rivals else 0
    is_wrong_type = is_other_type(expected_types(judged.topic), main_statement.fact)
    confidence = sigmoid(1.5 + 0.6 * main_statement.log_odds - 0.5 * outdone_by - is_wrong_type)
    if confidence >= 0.5:
        return Check(NAME, confidence, "Its first source answers the question.")
    reason = (
        "A statement that it left out suits the question better." if outdone_by else "Its source is off the subject."
    )
    return Check(NAME, confidence, reason)


def check_unknown(judged: JudgedAnswer) -> Check:
    missed = sigmoid(judged.rivals[0].log_odds) if judged.is_readable and judged.rivals else 0
    confidence = BEST_UNKNOWN * (1 - missed)
    if confidence >= 0.5:
        return Check(NAME, confidence, "It says that it does not know, and the judge found no answer either.")
    return Check(NAME, confidence, "It says that it does not know, but a stored statement seems to answer.")


def check_by_words(judged: JudgedAnswer) -> Check:
    """For a live source, or a language that the local models do not read."""
    asked = set(query_terms(judged.topic))
    cited = set(index_terms(" ".join(source["text"] for source in judged.answer["citations"])))
    held = len(asked & cited)
    return Check(NAME, held / max(len(asked), 1), f"Its sources hold {held} of the question's {len(asked)} key words.")
