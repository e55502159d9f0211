"""How likely two facts are to share a subject: one logistic model, which `research.training.links` fits.

Every feature comes from the two facts alone, so neither a hidden fact nor the order of arrival can change a score.
"""

import math
import re
from collections.abc import Sequence
from datetime import timedelta
from functools import cache
from pathlib import Path

from memory.models import Fact
from memory.neural.encoders import encoder
from memory.neural.feature_model import FeatureModel
from memory.text.terms import query_terms
from memory.text.values import QUANTITIES, Likeness, ValueType
from memory.timeline.relations import CONFLICT_WINDOW, are_of_one_kind, likeness_of
from memory.timeline.series import are_siblings

MODEL_FILE = Path(__file__).with_suffix(".json")
# Sentences less alike than this are not worth the link network's time.
MIN_SIMILARITY = 0.55
UNRELATED = -10.0
# People list siblings together: one plan's price, then the next plan's.
SAID_TOGETHER = timedelta(hours=1)
LONG_AGO_DAYS = 90
FAR_APART = 6
NAME = re.compile(r"(?<=[a-z,] )[A-Z][\w-]+")
FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y)\b")

Pair = tuple[Fact, Fact]
"""The earlier fact and the later."""
Features = dict[str, float]


@cache
def link_model() -> FeatureModel:
    return FeatureModel(MODEL_FILE)


def link_odds(pairs: Sequence[Pair]) -> list[float]:
    """For each pair, the log odds that the two share a subject."""
    odds = dict.fromkeys(pairs, UNRELATED)
    if features := features_of(pairs):
        odds.update(zip(features, link_model().log_odds(columns_of(list(features.values()))).tolist(), strict=True))
    return [odds[pair] for pair in pairs]


def columns_of(rows: Sequence[Features]) -> dict[str, list[float]]:
    return {name: [row[name] for row in rows] for name in rows[0]}


def features_of(pairs: Sequence[Pair]) -> dict[Pair, Features]:
    """Pairs that cannot share a subject are left out."""
    pairs = [pair for pair in pairs if not are_siblings(*pair) and not share_only_value(*pair)]
    facts = list({fact for pair in pairs for fact in pair})
    vectors = dict(zip(facts, encoder("subjects").vectors([sentence_of(fact) for fact in facts]), strict=True))
    similarity = {(a, b): float(vectors[a] @ vectors[b]) for a, b in pairs}
    pairs = [pair for pair in pairs if similarity[pair] >= MIN_SIMILARITY or share_thread(*pair)]
    # The talk around a statement can name its subject, and can also drown it. So the network reads with and without.
    in_context = encoder("links").log_odds([(a.passage, b.passage) for a, b in pairs])
    alone = encoder("links").log_odds([(sentence_of(a), sentence_of(b)) for a, b in pairs])
    return {
        pair: {"odds_in_context": first, "odds_alone": second, "similarity": 10 * similarity[pair]}
        | occasion_features(*pair)
        | value_features(*pair)
        | word_features(*pair)
        for pair, first, second in zip(pairs, in_context, alone, strict=True)
    }


def share_only_value(earlier: Fact, later: Fact) -> bool:
    """ "Mina leads billing" and "Mina also runs the rota" agree on the value, and neither names the other's subject."""
    if likeness_of(earlier, later) is not Likeness.SAME or share_thread(earlier, later):
        return False
    value = terms_in(earlier.value)
    return not any(
        terms_in(a.subject) & terms_in(sentence_of(b)) - value for a, b in ((earlier, later), (later, earlier))
    )


def sentence_of(fact: Fact) -> str:
    return fact.text if fact.subject.casefold() in fact.text.casefold() else f"{fact.subject}: {fact.text}"


def share_thread(earlier: Fact, later: Fact) -> bool:
    first, second = earlier.message, later.message
    if not (first and second and second.thread_ts):
        return False
    return first.channel_id == second.channel_id and second.thread_ts in (first.ts, first.thread_ts)


def occasion_features(earlier: Fact, later: Fact) -> Features:
    """Who spoke, when, where and in what way."""
    gap, same_author = later.said_at - earlier.said_at, earlier.author_id == later.author_id
    is_plain = later.signal == Fact.Signal.PLAIN and not later.proposal_id
    follows_closely = share_thread(earlier, later) or (earlier.channel_id == later.channel_id and gap < SAID_TOGETHER)
    # A value seldom changes both soon and without a word.
    is_unannounced = is_plain and not have_same_subject_words(earlier, later)
    is_unannounced &= likeness_of(earlier, later) is not Likeness.SAME
    soon = math.log(LONG_AGO_DAYS / min(max(gap.days, 1), LONG_AGO_DAYS)) / 2
    return {
        "same_author": same_author,
        "both_personal": same_author and all(FIRST_PERSON.search(fact.text) for fact in (earlier, later)),
        "said_together": same_author and is_unannounced and gap < SAID_TOGETHER,
        "may_dispute": not same_author and is_plain and gap < CONFLICT_WINDOW,
        "changes_at_once": follows_closely and not is_plain,
        "soon_and_unannounced": soon * is_unannounced,
        "changes": later.signal == Fact.Signal.CHANGE,
        "adds": later.signal == Fact.Signal.ADDITION,
        "cancels": later.signal == Fact.Signal.CANCELLATION,
        "has_commitment": Fact.Kind.COMMITMENT in (earlier.kind, later.kind),
        "least_confidence": math.log(min(earlier.confidence, later.confidence) + 0.05),
    }


def value_features(earlier: Fact, later: Fact) -> Features:
    low, high = sorted((size_of(earlier), size_of(later)))
    is_repeat, old_value = likeness_of(earlier, later) is Likeness.SAME, terms_in(earlier.value)
    return {
        "same_value": is_repeat,
        "same_type": earlier.value_type == later.value_type or later.signal == Fact.Signal.CANCELLATION,
        "loose_phrases": sum(each.value_type == ValueType.NAME and each.value.islower() for each in (earlier, later)),
        "name_and_quantity": not are_of_one_kind(earlier, later),
        "one_names_an_owner": (earlier.kind == Fact.Kind.OWNER) != (later.kind == Fact.Kind.OWNER),
        "sizes_far_apart": high > FAR_APART * low > 0,
        "names_old_value": bool(old_value) and old_value <= terms_in(later.text) and not is_repeat,
    }


def word_features(earlier: Fact, later: Fact) -> Features:
    old_subject, new_subject = terms_in(earlier.subject), terms_in(later.subject)
    old_words, new_words = terms_in(earlier.text), terms_in(later.text)
    old_names, new_names = names_in(earlier), names_in(later)
    old_passage, new_passage = terms_in(earlier.passage), terms_in(later.passage)
    return {
        "names_others_subject": max(share_in(new_subject, old_words), share_in(old_subject, new_words)),
        "same_subject_words": have_same_subject_words(earlier, later),
        "subjects_contrast": bool(old_subject & new_subject and old_subject - new_words and new_subject - old_words),
        "has_no_subject": not new_subject,
        "shares_name": bool(old_names & new_passage or new_names & old_passage),
        "drops_name": bool(old_names - new_passage),
        "brings_name": bool(new_names - old_passage),
    }


def have_same_subject_words(a: Fact, b: Fact) -> bool:
    return bool(terms_in(a.subject)) and terms_in(a.subject) == terms_in(b.subject)


def share_in(terms: set[str], others: set[str]) -> float:
    return len(terms & others) / max(len(terms), 1)


def terms_in(text: str) -> set[str]:
    return set(query_terms(text))


def names_in(fact: Fact) -> set[str]:
    """Capitalised words within a sentence, less those of its value."""
    return terms_in(" ".join(NAME.findall(fact.text))) - terms_in(fact.value)


def size_of(fact: Fact) -> float:
    number = re.match(r"\d+(?:\.\d+)?", fact.value_key) if fact.value_type in QUANTITIES else None
    return float(number[0]) if number else 0
