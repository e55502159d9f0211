"""The cheap first stage: how likely each message is to answer, from search's ranking and the conversation's shape.

It decides which few messages the answer model reads. `research.training.shortlist` fits it.
"""

from functools import cache
from pathlib import Path

import numpy as np

from memory.neural.feature_model import FeatureModel
from memory.search.ranking import nearness_to_period
from memory.text.values import ValueType
from research.answering.local.conversations import Column, Table, asks
from research.questions.value_types import expected_types, wants_value

MODEL_FILE = Path(__file__).with_name("shortlist.json")
LOWEST_SCORE_GAP = -8


def share_of_highest(column: Column) -> Column:
    return np.asarray(column / max(column.max(), 1e-9))


def search_features(table: Table) -> dict[str, Column]:
    hits, query = table.evidence.hits, table.evidence.query
    ranks = {hit.message.pk: number**-0.5 for number, hit in enumerate(hits, 1)}
    gaps = {hit.message.pk: max(hit.score - hits[0].score, LOWEST_SCORE_GAP) for hit in hits}
    rank = np.array([ranks.get(each.pk, 0) for each in table.messages])
    gap = np.array([gaps.get(each.pk, LOWEST_SCORE_GAP) for each in table.messages]) / 4
    in_period = np.array([nearness_to_period(each.at, query) for each in table.messages])
    return {
        "rank": rank,
        "score_gap": gap,
        "conversation_rank": table.highest(rank),
        "conversation_score_gap": table.highest(gap),
        "previous_rank": table.shifted(rank, -1),
        "next_rank": table.shifted(rank, 1),
        "named_author": np.array([each.author_id in query.named_people for each in table.messages]),
        "in_period": in_period,
        "outside_period": (in_period == 0) & bool(query.named_period),
    }


def word_features(table: Table) -> dict[str, Column]:
    """Each is a share of the question's terms, with the rarer ones counting for more."""
    held, weights = table.held, table.weights
    before, after = table.carried(held, 0.88, 1), table.carried(held, 0.8, -1)
    so_far, match = np.maximum(held, before), share_of_highest(held @ weights) ** 2
    asked = match * [asks(each) for each in table.messages]
    is_number = np.array([any(map(str.isdigit, term)) for term in table.question_terms])
    return {
        "words": held @ weights,
        "words_of_best": match,
        "words_before": before @ weights,
        "words_after": after @ weights,
        "words_added": held * (1 - before) @ weights,
        "words_so_far": so_far @ weights,
        "words_so_far_of_best": share_of_highest(so_far @ weights),
        "words_in_conversation": table.highest(held) @ weights,
        "rarest_word": so_far[:, weights.argmax()],
        "numbers_missing": (1 - so_far) @ (weights * is_number),
        "previous_match": table.shifted(match, -1),
        "next_match": table.shifted(match, 1),
        "earlier_match": table.carried(match, 0.85, 1),
        "earlier_question_match": table.carried(asked, 0.7, 1),
    }


def message_features(table: Table) -> dict[str, Column]:
    messages, is_first = table.messages, table.positions == 0
    authors = np.array([each.author_id or 0 for each in messages])
    is_question = np.array([asks(each) for each in messages])
    seconds = np.array([each.at.timestamp() for each in messages])
    new_terms = [terms.difference(table.question_terms) for terms in table.terms]
    return {
        "asks": is_question,
        "previous_asks": table.shifted(is_question, -1),
        "previous_author": table.shifted(authors, -1) == authors,
        "next_author": table.shifted(authors, 1) == authors,
        "length": np.log1p([len(each.text) for each in messages]) / 3,
        "first": is_first,
        "last": np.roll(is_first, -1),
        "conversation_size": np.log(table.sizes)[table.numbers] / 2,
        "in_thread": np.array([bool(each.thread_ts) for each in messages]),
        "pause": np.log1p(np.where(is_first, 0, seconds - np.roll(seconds, 1))) / 6,
        "new_number": np.array([any(term[0].isdigit() for term in terms) for terms in new_terms]),
        "link": np.array([bool(each.links) for each in messages]),
        "mention": np.array(["@" in each.text for each in messages]),
    }


def question_features(question: str) -> dict[str, bool]:
    types = expected_types(question)
    return {
        "wants_name": ValueType.PERSON in types,
        "wants_date": ValueType.DATE in types,
        "wants_count": ValueType.COUNT in types,
        "wants_value": wants_value(question),
    }


def features_of(table: Table) -> dict[str, Column]:
    asked = question_features(table.evidence.question)
    columns = search_features(table) | word_features(table) | message_features(table)
    return columns | {name: np.full(len(table.messages), value) for name, value in asked.items()}


@cache
def model() -> FeatureModel:
    return FeatureModel(MODEL_FILE)


def prior_odds(table: Table) -> list[float]:
    """For each of the table's messages, the log odds that it answers."""
    return model().log_odds(features_of(table)).tolist() if table.messages else []
