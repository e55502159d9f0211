"""Train the judge of links: do these two statements share a subject?"""

import random
from itertools import combinations

import torch
from torch.nn import functional

from memory.neural.words import words_of
from memory.training.corpus import Chat, Statement
from memory.training.lookalikes import Lookalikes
from memory.training.material import Material
from memory.training.network import Batch, Network, Step, Tensor

BASE = "cross-encoder/ms-marco-MiniLM-L6-v2"
STEPS, RATE = 1200, 1e-3
CLOSEST = 6
REVERSED = 0.15

Pair = tuple[Statement, Statement]


def same_subject(chat: Chat) -> list[Pair]:
    return [(a, b) for a, b in combinations(chat.statements, 2) if a.subject == b.subject]


def other_subjects(chat: Chat, lookalikes: Lookalikes) -> list[Pair]:
    """Each statement with those most like it that are about something else. The closest two count double."""
    passages, pairs = [each.passage for each in chat.statements], []
    for place, near in enumerate(lookalikes.nearest(passages, passages)):
        others = [other for other in near if chat.statements[other].subject != chat.statements[place].subject]
        for other in others[:CLOSEST] + others[:2]:
            pairs.append((chat.statements[min(place, other)], chat.statements[max(place, other)]))
    return [(a, b) for a, b in pairs if a.message is not b.message]


def loss_of(outputs: Tensor, targets: dict[str, Tensor]) -> Tensor:
    return functional.binary_cross_entropy_with_logits(outputs[:, 0, 0], targets["same"] * 0.98 + 0.005)


def train(material: Material) -> Network:
    network, lookalikes = Network(BASE, outputs=1, rank=16), Lookalikes()
    shares = [
        ([pair for chat in material.stories for pair in same_subject(chat)], 16),
        ([pair for chat in material.stories for pair in other_subjects(chat, lookalikes)], 40),
        ([pair for chat in material.archives for pair in same_subject(chat)], 1),
        ([pair for chat in material.archives for pair in other_subjects(chat, lookalikes)], 7),
    ]

    def step(chance: random.Random) -> Step:
        drawn = [pair for pairs, count in shares for pair in chance.sample(pairs, count)]
        drawn = [(b, a) if chance.random() < REVERSED else (a, b) for a, b in drawn]
        texts = [network.vocabulary.encode(a.passage, words_of(b.passage)) for a, b in drawn]
        return Step(Batch.of(texts), {"same": torch.tensor([a.subject == b.subject for a, b in drawn])})

    network.fit(step, loss_of, steps=STEPS, rate=RATE)
    return network
