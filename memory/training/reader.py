"""Train the reader: a message's stance, its signal, and which words are its values and subjects."""

import random
from dataclasses import dataclass, replace

import torch
from torch.nn import functional

from memory.capture.passages import (
    OUTSIDE,
    SETTLED,
    SIGNAL_COLUMNS,
    SIGNALS,
    STANCE_COLUMNS,
    STANCES,
    SUBJECT,
    TAG_COLUMNS,
    TAGS,
    VALUE,
    VALUE_START,
    Span,
    Stance,
    Turn,
    reader_context,
    spoken,
    windows,
)
from memory.neural.words import MAX_TOKENS, Tokens, Vocabulary, Word
from memory.training.corpus import Message
from memory.training.material import Material
from memory.training.network import Batch, Network, Step, Tensor
from memory.training.patterns import Patterns

BASE = "sentence-transformers/all-MiniLM-L6-v2"
STEPS, RATE = 2500, 1.2e-3
# Of each step's messages: from stories, and from patterns. Real chat is kept for `keep_score`, which must not
# learn from messages that the reader has seen.
TOLD, PATTERNED = 72, 8
STANCE_LETTERS = "DFOTCpynxq."  # in the order of STANCES
SIGNAL_OF = {"change": 1, "add": 2, "off": 3}
APPROVAL = STANCES.index(Stance.APPROVAL)
KEPT = [*range(len(SETTLED)), APPROVAL]
NOT_KEPT = [place for place in range(len(STANCES)) if place not in KEPT]
ABSENT = -1e4


@dataclass
class Lesson:
    """What is known of some words. Where nothing is settled, every signal is possible."""

    words: list[int]
    stances: list[int]
    signals: list[int]
    weight: float = 1


@dataclass
class Example:
    tokens: Tokens
    lessons: list[Lesson]
    tags: list[list[int]]
    """The possible tags of each word. Empty where they go untaught."""


def inside(words: list[Word], span: Span) -> list[int]:
    return [i for i, word in enumerate(words) if word.start < span[1] and word.end > span[0]]


def window_of(message: Message) -> list[Word]:
    runs = windows(spoken(message.text)) or [[]]
    return next((words for words in runs if message.values and inside(words, message.values[0])), runs[0])


def tags_of(words: list[Word], message: Message) -> list[list[int]]:
    tags = [[OUTSIDE]] * len(words)
    for i in (i for span in message.subjects for i in inside(words, span)):
        tags[i] = [SUBJECT]
    for found in (inside(words, span) for span in message.values):
        for i in found:
            tags[i] = [VALUE_START if i == found[0] else VALUE]
    return tags


def story_example(vocabulary: Vocabulary, message: Message, context: list[Turn]) -> Example:
    words = window_of(message)
    tokens = vocabulary.encode(reader_context(message.author, context), words)
    words, lessons = words[: len(tokens.positions)], []
    for number, found in enumerate([range(len(words)), *(inside(words, span) for span in message.values)]):
        label = message.labels[min(max(number - 1, 0), len(message.labels) - 1)]
        stance = STANCE_LETTERS.index(label.stance)
        signals = [SIGNAL_OF.get(label.relation, 0)] if stance in KEPT else list(range(len(SIGNALS)))
        lessons.append(Lesson(list(found), [stance], signals, 0.3 if number else 1))
    # Where nothing is stated the tags go untaught, so that a missed statement still gets its likeliest value.
    return Example(tokens, lessons, tags_of(words, message) if message.values else [])


def padded(message: Message, chatter: str, chance: random.Random) -> Message:
    """Real statements come wrapped in other talk, and length alone must not give one away."""
    if message.labels[0].stance not in "DFOTCx." or chance.random() < 0.75:
        return message
    if chance.random() < 0.4:
        return replace(message, text=message.text + chance.choice([". ", "\n"]) + chatter)
    before = chatter + chance.choice([". ", "\n", " "])
    values, subjects = ([(a + len(before), b + len(before)) for a, b in s] for s in (message.values, message.subjects))
    return replace(message, text=before + message.text, values=values, subjects=subjects)


def varied_context(message: Message, stranger: Message, chance: random.Random) -> list[Turn]:
    # Stories start in a quiet channel, and real messages seldom do.
    if not message.turns and chance.random() < 0.5:
        return [turn for turn in stranger.turns if not turn.is_parent]
    stands_alone = message.subjects or message.labels[0].stance in "xq"
    return [] if stands_alone and chance.random() < 0.3 else message.turns


def flags(rows: list[list[int]], width: int) -> Tensor:
    table = torch.zeros(len(rows), width, dtype=torch.bool)
    table[[row for row, each in enumerate(rows) for _ in each], [place for each in rows for place in each]] = True
    return table


def targets_of(examples: list[Example]) -> dict[str, Tensor]:
    lessons = [(row, lesson) for row, each in enumerate(examples) for lesson in each.lessons if lesson.words]
    tagged = [(row, *pair) for row, e in enumerate(examples) for pair in zip(e.tokens.positions, e.tags, strict=False)]
    return {
        "text": torch.tensor([row for row, _ in lessons]),
        "words": flags([[examples[row].tokens.positions[i] for i in each.words] for row, each in lessons], MAX_TOKENS),
        "stances": flags([each.stances for _, each in lessons], len(STANCES)),
        "signals": flags([each.signals for _, each in lessons], len(SIGNALS)),
        "weight": torch.tensor([each.weight for _, each in lessons]),
        "tagged": torch.tensor([(row, position) for row, position, _ in tagged]),
        "tags": flags([tags for _, _, tags in tagged], len(TAGS)),
    }


def surprise(scores: Tensor, possible: Tensor) -> Tensor:
    return scores.logsumexp(-1) - scores.masked_fill(~possible, ABSENT).logsumexp(-1)


def loss_of(outputs: Tensor, targets: dict[str, Tensor]) -> Tensor:
    words = targets["words"][:, : outputs.shape[1], None]
    means = (outputs[targets["text"]] * words).sum(1) / words.sum(1)
    stances, wanted = means[:, STANCE_COLUMNS], targets["stances"]
    kept = stances[:, KEPT].logsumexp(-1) - stances[:, NOT_KEPT].logsumexp(-1)
    lessons = (
        surprise(stances, wanted)
        + functional.binary_cross_entropy_with_logits(kept, wanted[:, KEPT].any(-1) * 0.96 + 0.005, reduction="none")
        + surprise(means[:, SIGNAL_COLUMNS], targets["signals"])
    )
    tags = surprise(outputs[targets["tagged"][:, 0], targets["tagged"][:, 1], TAG_COLUMNS], targets["tags"])
    return ((lessons * targets["weight"]).sum() + 0.25 * tags.sum()) / len(outputs)


def train(material: Material) -> Network:
    network = Network(BASE, outputs=len(STANCES) + len(SIGNALS) + len(TAGS), rank=32)
    told, real = ([each for chat in its for each in chat.messages] for its in (material.stories, material.archives))
    chatter = [each.text for each in told if each.labels[0].stance == "." and len(each.text) < 120]
    patterns = Patterns(material.stories, material.names)

    def step(chance: random.Random) -> Step:
        examples = []
        for message in chance.sample(told, TOLD) + [patterns.message(chance) for _ in range(PATTERNED)]:
            context = varied_context(message, chance.choice(chance.choice([told, real])), chance)
            examples.append(story_example(network.vocabulary, padded(message, chance.choice(chatter), chance), context))
        return Step(Batch.of([each.tokens for each in examples]), targets_of(examples))

    network.fit(step, loss_of, steps=STEPS, rate=RATE)
    return network
