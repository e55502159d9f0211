"""Train the answer model: does this message, read after those before it, answer this question, and where?

It learns from the stories first, and then from real chat with stories mixed in.
"""

import random
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import torch
from torch.nn import functional

from memory.capture.answer_passages import COMMON, answer_passage, joined, stems
from memory.capture.passages import needed_context
from memory.neural.words import Tokens, Vocabulary, Word, words_of
from memory.training.corpus import Chat, Message, Question
from memory.training.material import Material
from memory.training.network import Batch, Network, Step, Tensor
from memory.training.questions import reworded

BASE = "cross-encoder/ms-marco-MiniLM-L12-v2"
AS_STORED_FACTS = 0.35
SHORT_REPLY_WORDS = 14
ABSENT = -1e4


@dataclass
class Example:
    tokens: Tokens
    is_right: bool
    value: list[int] = field(default_factory=list)
    """The positions of the tokens that give the answer, where those are labelled."""


class OtherNames:
    """The archives share their made-up names, so each question gets others."""

    def __init__(self, own: set[str], everyone: list[str], chance: random.Random) -> None:
        self.own, self.everyone, self.chance = own, everyone, chance
        self.given: dict[str, str] = {}

    def swapped(self, word: Word) -> Word:
        if (name := word.text.strip()).capitalize() not in self.own:
            return word
        other = self.given.setdefault(name.capitalize(), self.chance.choice(self.everyone))
        return word._replace(text=word.text.replace(name, other))


def wrong_messages(chat: Chat, question: Question, chance: random.Random) -> list[Message]:
    """Two near misses of its own story, and the message of another that shares the most words with the question."""
    asked, excluded = stems(question.text) - COMMON, question.right + question.unsure

    def most_alike(messages: list[Message], noise: float) -> list[Message]:
        wrong = [each for each in messages if each not in excluded]
        return sorted(wrong, key=lambda each: -len(asked & stems(each.text)) - noise * chance.random())

    near = most_alike(question.near, 2)[:2]
    return near + most_alike([each for each in chat.messages if each not in near], 1)[:1]


def story_example(vocabulary: Vocabulary, asked: str, question: Question, message: Message) -> Example:
    turns = needed_context(message.turns, names_subject=len(message.text.split()) > SHORT_REPLY_WORDS)
    passage = answer_passage(asked, message.author, message.text, message.channel, [each.text for each in turns])
    tokens, is_right = vocabulary.encode(asked, passage.words), message in question.right
    key = question.subject.rpartition("/")[2]
    spans = [span for label, span in zip(message.labels, message.values, strict=False) if label.key == key]
    value = [
        position
        for index, (word, position) in enumerate(zip(passage.words, tokens.positions, strict=False))
        if is_right and index in passage.own and any(start <= word.start < end for start, end in spans)
    ]
    return Example(tokens, is_right, value)


@dataclass
class Examples:
    vocabulary: Vocabulary
    material: Material

    def __post_init__(self) -> None:
        self.story_questions = [(chat, question) for chat in self.material.stories for question in chat.questions]
        self.real_names = {name for chat in self.material.archives for name in chat.first_names}

    def story_group(self, chat: Chat, question: Question, chance: random.Random) -> list[Example]:
        asked = reworded(question, chance)
        right = chance.sample(question.right, min(len(question.right), chance.choice([1, 1, 2])))
        messages = right + wrong_messages(chat, question, chance)
        if chance.random() < AS_STORED_FACTS:  # a stored fact is read by its own passage
            return [
                Example(self.vocabulary.encode(asked, words_of(each.passage)), each.subject == question.subject)
                for each in chat.statements
                if each.message in messages
            ]
        return [story_example(self.vocabulary, asked, question, each) for each in messages]

    def real_group(self, shortlist: dict[str, Any], chance: random.Random) -> list[Example]:
        """A right message or two, and wrong ones that the first stage rated highly."""
        names, question = OtherNames(self.real_names, self.material.names, chance), shortlist["question"]
        ranked = sorted(shortlist["messages"], key=lambda each: -each["prior"] - chance.gauss(0, 0.5))
        right = [each for each in ranked if each["is_right"]][: chance.choice([1, 2])]
        wrong = [each for each in ranked if not each["is_right"]][:8]
        asked = joined([names.swapped(word) for word in words_of(question)]).strip()
        examples = []
        for each in right + wrong[:2] + chance.sample(wrong[2:], min(len(wrong[2:]), 2)):
            passage = answer_passage(question, each["author"], each["text"], each["channel"], each["context"])
            words = [names.swapped(word) for word in passage.words]
            examples.append(Example(self.vocabulary.encode(asked, words), each["is_right"]))
        return examples

    def step(self, chance: random.Random, *, real: int, stories: int) -> Step:
        groups = [self.real_group(each, chance) for each in chance.sample(self.material.shortlists, real)]
        groups += [self.story_group(*each, chance) for each in chance.sample(self.story_questions, stories)]
        examples = [each for group in groups for each in group]
        numbers = torch.tensor([number for number, group in enumerate(groups) for _ in group])
        batch = Batch.of([each.tokens for each in examples])
        words, values = torch.zeros(2, len(examples), batch.groups[0][0].shape[1], dtype=torch.bool)
        for row, each in enumerate(examples):
            words[row, each.tokens.positions], values[row, each.value] = True, True
        right = torch.tensor([each.is_right for each in examples])
        in_group = numbers == torch.arange(len(groups))[:, None]
        return Step(batch, {"right": right, "in_group": in_group, "words": words, "values": values})


def choice_loss(scores: Tensor, offered: Tensor, right: Tensor) -> Tensor:
    """How seldom a softmax over what each row offers picks something right. Rows with nothing right count nothing."""
    of_all, of_right = (torch.where(mask, scores, ABSENT).logsumexp(-1) for mask in (offered, right))
    return torch.where(right.any(-1), of_all - of_right, 0).sum()


def loss_of(outputs: Tensor, targets: dict[str, Tensor]) -> Tensor:
    odds, right, in_group = outputs[:, 0, 0], targets["right"], targets["in_group"]
    each = functional.binary_cross_entropy_with_logits(odds, right * 0.97, reduction="sum")
    ranked = choice_loss(odds, in_group, in_group & right)
    located = choice_loss(outputs[:, :, 1], targets["words"], targets["values"])
    return (0.5 * each + 0.7 * ranked + 0.25 * located) / len(in_group)


def train(material: Material) -> Network:
    network = Network(BASE, outputs=2, rank=24)
    examples = Examples(network.vocabulary, material)
    network.fit(partial(examples.step, real=0, stories=16), loss_of, steps=2000, rate=8e-4)
    network.fit(partial(examples.step, real=5, stories=3), loss_of, steps=440, rate=6e-4)
    return network
