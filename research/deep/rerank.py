"""Rerank the best messages with the answers model, which costs too much to run on the rest."""

from memory.access import Actor
from memory.capture.passages import clipped, spoken
from memory.capture.utterances import is_english_script
from memory.errors import ModelUnavailable
from memory.neural.encoders import encoder
from research.deep.pool import messages_by_id

MAX_MESSAGES = 30
MAX_WORDS = 70
JUDGE_WEIGHT = 0.5


def rerank(actor: Actor, question: str, scores: dict[int, float]) -> list[int]:
    """The ids of the scored messages, best first."""
    ranked = sorted(scores, key=lambda pk: -scores[pk])
    if not is_english_script(question):
        return ranked
    best = messages_by_id(actor, ranked[:MAX_MESSAGES]).values()
    pairs = [(question, f"{each.author_name}: {clipped(spoken(each.text), MAX_WORDS)}") for each in best]
    try:
        odds = encoder("answers").log_odds(pairs)
    except ModelUnavailable:
        return ranked
    judged = {each.pk: scores[each.pk] + JUDGE_WEIGHT * log_odds for each, log_odds in zip(best, odds, strict=True)}
    return sorted(judged, key=lambda pk: (-judged[pk], pk)) + ranked[MAX_MESSAGES:]
