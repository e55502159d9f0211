"""Fit the weights of `research.answering.local.choice`, on chat that no network learned from."""

import json
from collections.abc import Iterator

from memory.access import Actor, Door
from memory.models import Workspace
from memory.training.archives import labels_of
from memory.training.corpus import HELD_OUT
from memory.training.linear import logistic_weights
from research.answering.ask import time_asked
from research.answering.evidence import searched
from research.answering.local.choice import WEIGHTS_FILE, Features, allowed, features_of
from research.answering.local.options import options_in
from research.answering.local.quotes import answer_of
from research.training.story_sets import FITTED, Question, StorySet

# So that real chat and the stories count about the same.
EVERY_NTH_REAL_QUESTION = 3


def examples_of(workspace: Workspace, question: Question) -> Iterator[tuple[Features, bool]]:
    """Each way to answer the question, with whether the reply that it gives is right."""
    evidence = searched(Actor(workspace, question.asker, Door.CLI), question.text).build()
    intent, until = time_asked(evidence)
    options = allowed(options_in(evidence, intent, until), intent)
    for option in options:
        is_right = question.is_answered_by(answer_of(option, options, evidence))
        yield features_of(option, options, intent), is_right


def real_questions() -> list[Question]:
    labels = [each for each in labels_of(HELD_OUT) if "question" in each][::EVERY_NTH_REAL_QUESTION]
    return [
        Question(each["question"], None, "answered" if "lead" in each else "unknown", each.get("lead", []))
        for each in labels
    ]


def refit() -> None:
    """The held-out community has been imported into a workspace of its own name."""
    sets = [(Workspace.objects.get(slug=HELD_OUT), real_questions())]
    sets += [(each.workspace, each.questions) for each in map(StorySet, FITTED)]
    examples = [each for workspace, asked in sets for question in asked for each in examples_of(workspace, question)]
    weights = logistic_weights([features for features, _ in examples], [is_right for _, is_right in examples])
    WEIGHTS_FILE.write_text(json.dumps(weights, indent=2) + "\n")
