"""Other ways to put a story's question. The stories mostly ask in one tidy style."""

import random

from memory.training.corpus import Question

ABOUT = ["what did we decide about {}?", "What did we decide on {}?", "what is {}?", "What's the latest on {}?"]


def reworded(question: Question, chance: random.Random) -> str:
    text, draw = question.text, chance.random()
    named = [each for each in question.right if len(each.labels) == len(each.subjects) == 1]
    if question.subject and named and draw < 0.05:
        message = named[0]
        return chance.choice(ABOUT).format(message.text[slice(*message.subjects[0])])
    if chance.random() < 0.3:
        return chance.choice([text.lower().rstrip("?"), text[0].upper() + text[1:].rstrip("?") + "?"])
    return text
