"""The shipped weights, scored on the story sets that are in no fit. The floors lie a little below today's figures."""

from statistics import mean

import pytest

from memory.access import Actor
from memory.facts.selectors import fact_list
from memory.facts.serializers import fact_json
from research.answering.ask import ask
from research.training.story_sets import FITTED, StorySet


@pytest.mark.install
@pytest.mark.django_db
@pytest.mark.parametrize(
    ("name", "right", "right_where_answered"),
    [("cannery", 0.6, 0.83), ("orchestra", 0.6, 0.8), ("telehealth", 0.7, 0.86), ("ticketing", 0.64, 0.85)],
)
def test_accuracy_with_no_language_model(name, right, right_where_answered):
    assert name not in FITTED
    stories = StorySet(name)
    replies = [(each, ask(actor=each.actor, question=each.text)) for each in stories.questions]
    facts = map(fact_json, fact_list(actor=Actor.system(stories.workspace), statuses=None))
    captured = {source for fact in facts for source in fact["sources"]} & stories.worth_keeping.keys()
    figures = {
        "right": mean(each.is_answered_by(reply) for each, reply in replies),
        "right where answered": mean(each.is_answered_by(r) for each, r in replies if r.status != "unknown"),
        "capture precision": mean(stories.worth_keeping[each] for each in captured),
        "capture recall": mean(each in captured for each, worth in stories.worth_keeping.items() if worth),
    }
    floors = {"right": right, "right where answered": right_where_answered}
    floors |= {"capture precision": 0.9, "capture recall": 0.85}
    assert all(figures[each] >= floor for each, floor in floors.items()), figures
