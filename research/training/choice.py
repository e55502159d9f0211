"""Fit the local reader's last stage, `research.answering.local.choice`, on chat that no network learned from."""

from sklearn.neural_network import MLPClassifier

from memory.training.corpus import HELD_OUT
from memory.training.feature_model import fit
from research.answering.ask import time_asked
from research.answering.evidence import searched
from research.answering.local.choice import MODEL_FILE, Contest, Features, allowed
from research.answering.local.options import OptionFinder
from research.answering.local.quotes import answer_of
from research.training.communities import questions_of
from research.training.story_sets import FITTED, Question, StorySet

SEEDS, HIDDEN = 4, 16


def examples_of(question: Question) -> list[tuple[Features, bool]]:
    """Each way to answer the question, with whether the reply that it gives is right."""
    evidence = searched(question.actor, question.text).build()
    intent, until = time_asked(evidence)
    options = allowed(OptionFinder(evidence, intent, until).options(), intent)
    contest = Contest(options, evidence, intent)
    return [
        (contest.features_of(each), question.is_answered_by(answer_of(each, options, evidence))) for each in options
    ]


def fit_examples(examples: list[tuple[Features, bool]]) -> None:
    columns = {name: [features[name] for features, _ in examples] for name in examples[0][0]}
    estimators = [
        MLPClassifier((HIDDEN,), alpha=0.05, learning_rate_init=0.005, max_iter=50, random_state=seed)
        for seed in range(SEEDS)
    ]
    fit(estimators, columns, [is_right for _, is_right in examples], MODEL_FILE)


def refit() -> None:
    questions = questions_of(HELD_OUT) + [question for name in FITTED for question in StorySet(name).questions]
    fit_examples([each for question in questions for each in examples_of(question)])
