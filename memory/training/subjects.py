"""Train the subject encoder: questions and statements about one subject get close vectors, whatever the value."""

import random
from collections import defaultdict

import torch
from torch.nn import functional

from memory.training.corpus import Chat
from memory.training.material import Material
from memory.training.network import Batch, Network, Step, Tensor

BASE = "sentence-transformers/all-MiniLM-L6-v2"
EPOCHS = 2
TEXTS_A_STEP = 160
SHARPNESS = 20

Group = list[tuple[str, str]]


def untrained() -> Network:
    return Network(BASE, outputs=384, rank=16)


def vectors_of(outputs: Tensor) -> Tensor:
    return functional.normalize(outputs.sum(1), dim=-1)


def story_groups(chat: Chat, chance: random.Random) -> list[Group]:
    """Whole stories of one organisation, so that sibling subjects are told apart."""
    stories: dict[str, Group] = defaultdict(list)
    for statement in chat.statements:
        stories[statement.subject.rsplit("/", 1)[0]].append((statement.passage, statement.subject))
    for question in chat.questions:
        if chance.random() < 0.6:
            subject = question.subject if question.right else question.text
            stories[question.subject.rsplit("/", 1)[0]].append((question.text, subject))
    groups: list[Group] = [[]]
    for texts in chance.sample(list(stories.values()), len(stories)):
        if len(groups[-1]) >= TEXTS_A_STEP:
            groups.append([])
        groups[-1] += texts
    return [group for group in groups if len(group) > TEXTS_A_STEP // 6]


def archive_groups(chat: Chat, chance: random.Random) -> list[Group]:
    """Runs of statements, each with the questions that it answers."""
    texts: Group = []
    for statement in chat.statements:
        asking = (each.text for each in chat.questions if statement.message in each.right)
        texts += [(text, statement.subject) for text in (statement.passage, *asking)]
    starts = range(chance.randrange(TEXTS_A_STEP // 4), len(texts) - TEXTS_A_STEP // 2, TEXTS_A_STEP)
    return [texts[start : start + TEXTS_A_STEP] for start in starts]


def loss_of(outputs: Tensor, targets: dict[str, Tensor]) -> Tensor:
    vectors, same = vectors_of(outputs), targets["same"]
    scores = vectors @ vectors.T * SHARPNESS
    others = scores.masked_fill(same, -1e4).logsumexp(-1, keepdim=True)
    pairs = same & ~torch.eye(len(same), dtype=torch.bool, device=same.device)
    return functional.softplus(others - scores)[pairs].sum() / pairs.sum().clamp(1)


def train(material: Material) -> Network:
    network, chance = untrained(), random.Random(0)
    groups = [group for chat in material.stories * EPOCHS for group in story_groups(chat, chance)]
    groups += [group for chat in material.archives * EPOCHS for group in archive_groups(chat, chance)]

    def step(chance: random.Random) -> Step:
        texts, subjects = zip(*chance.choice(groups), strict=True)
        same = torch.tensor([[a == b for b in subjects] for a in subjects])
        return Step(Batch.of([network.vocabulary.encode(text) for text in texts]), {"same": same})

    network.fit(step, loss_of, steps=len(groups), rate=5e-4)
    return network
