"""Train the judge of answers: does this message, read after those before it, answer this question?"""

import random
from dataclasses import dataclass

import torch
from torch.nn import functional

from memory.capture.answer_passages import answer_passage, joined
from memory.capture.passages import Turn
from memory.neural.words import Word, words_of
from memory.training.corpus import Chat, Message, Question
from memory.training.lookalikes import Lookalikes
from memory.training.material import Material
from memory.training.network import Batch, Network, Step, Tensor
from memory.training.questions import reworded

BASE = "cross-encoder/ms-marco-MiniLM-L12-v2"
STEPS, RATE = 2500, 8e-4
MADE_UP_QUESTIONS, REAL_QUESTIONS = 16, 3
MADE_UP_WRONG, REAL_WRONG = 4, 7
HITS = 12
AS_STORED_FACTS = 0.25
ABSENT = -1e4

Group = list[tuple[str, bool]]


def add_hits(chat: Chat, lookalikes: Lookalikes) -> None:
    """Stories are in no database, so their questions have no hits from Lore's search."""
    found = lookalikes.nearest([each.text for each in chat.questions], [each.text for each in chat.messages])
    for question, places in zip(chat.questions, found, strict=True):
        question.hits = [chat.messages[place] for place in places]


def wrong_messages(question: Question, chance: random.Random) -> list[Message]:
    """A labelled near miss, then what search offers: mostly its best hits, and at times the replies to them."""
    offered = []
    for rank, hit in enumerate(question.hits[:HITS], 2):
        place = hit.talk.index(hit)
        offered += [(rank, hit), *((2.5 * rank, reply) for reply in hit.talk[place + 1 : place + 3])]
    offered.sort(key=lambda pair: pair[0] * chance.lognormvariate(0, 0.7))
    messages = chance.sample(question.near, min(len(question.near), 1)) + [message for _, message in offered]
    return [each for each in dict.fromkeys(messages) if each not in question.right and each not in question.unsure]


def group_of(chat: Chat, question: Question, wrong: int, chance: random.Random) -> Group:
    right = chance.sample(question.right, min(len(question.right), 2))
    messages = right + wrong_messages(question, chance)[:wrong]
    if question.subject and chance.random() < AS_STORED_FACTS:  # a stored fact is also judged by its own passage
        return [
            (each.passage, each.subject == question.subject) for each in chat.statements if each.message in messages
        ]
    return [
        (answer_passage(question.text, Turn(each.author, each.text), each.channel, each.turns), each in right)
        for each in messages
    ]


class OtherNames:
    """The archives share their made-up names, so each example gets others."""

    def __init__(self, own: set[str], everyone: list[str], chance: random.Random) -> None:
        self.own, self.everyone, self.chance = own, everyone, chance
        self.given: dict[str, str] = {}

    def words_of(self, text: str) -> list[Word]:
        return [self.swapped(word) for word in words_of(text)]

    def swapped(self, word: Word) -> Word:
        if (name := word.text.strip()).capitalize() not in self.own:
            return word
        other = self.given.setdefault(name.capitalize(), self.chance.choice(self.everyone))
        return word._replace(text=word.text.replace(name, other.lower() if name.islower() else other))


@dataclass
class Examples:
    network: Network
    names: list[str]
    made_up: list[tuple[Chat, Question]]
    real: list[tuple[Chat, Question]]

    def step(self, chance: random.Random) -> Step:
        asked = [(*each, MADE_UP_WRONG) for each in chance.sample(self.made_up, MADE_UP_QUESTIONS)]
        asked += [(*each, REAL_WRONG) for each in chance.sample(self.real, REAL_QUESTIONS)]
        texts, right, groups = [], [], []
        for number, (chat, question, wrong) in enumerate(asked):
            names = OtherNames(set() if question.subject else chat.first_names, self.names, chance)
            text = joined(names.words_of(reworded(question, chance))).strip()
            for passage, is_right in group_of(chat, question, wrong, chance):
                texts.append(self.network.vocabulary.encode(text, names.words_of(passage)))
                right.append(is_right)
                groups.append(number)
        in_group = torch.tensor(groups) == torch.arange(len(asked))[:, None]
        return Step(Batch.of(texts), {"right": torch.tensor(right), "in_group": in_group})


def loss_of(outputs: Tensor, targets: dict[str, Tensor]) -> Tensor:
    odds, right, in_group = outputs[:, 0, 0], targets["right"], targets["in_group"]
    each = functional.binary_cross_entropy_with_logits(odds, right * 0.97, reduction="sum")
    # A right message must also come first among those offered for its question.
    offered, rights = (odds.masked_fill(~mask, ABSENT).logsumexp(-1) for mask in (in_group, in_group & right))
    ranked = torch.where((in_group & right).any(-1), offered - rights, 0).sum()
    return (0.6 * each + 0.5 * ranked) / len(in_group)


def train(material: Material) -> Network:
    network, lookalikes = Network(BASE, outputs=1, rank=24), Lookalikes()
    for chat in (each for each in material.stories if each.questions):
        add_hits(chat, lookalikes)
    made_up, real = (
        [(chat, question) for chat in chats for question in chat.questions]
        for chats in (material.stories, material.archives)
    )
    network.fit(Examples(network, material.names, made_up, real).step, loss_of, steps=STEPS, rate=RATE)
    return network
