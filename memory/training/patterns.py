"""Fill the turns of phrase in `patterns.txt` with subjects, values and names."""

import random
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from string import Template

from memory.training.corpus import Chat, Message
from memory.training.stories import parse_label, unmark

PATTERNS = Path(__file__).with_name("patterns.txt")
LONGEST_VALUE = 24
MARKUP = frozenset("[]{}\\")


class Patterns:
    def __init__(self, stories: list[Chat], names: list[str]) -> None:
        self.lines = [line.split(" ", 1) for line in PATTERNS.read_text().splitlines() if not line.startswith("//")]
        self.names = names
        said: dict[str, list[Message]] = defaultdict(list)
        for statement in (each for chat in stories for each in chat.statements):
            if is_simple(statement.message):
                said[statement.subject].append(statement.message)
        self.subjects = [messages for messages in said.values() if len(messages) > 1]

    def message(self, chance: random.Random, **given: str) -> Message:
        """A slot that is not `given` is filled from the stories."""
        label, pattern = chance.choice(self.lines)
        new, old = chance.sample(chance.choice(self.subjects), 2)
        surname = f" {chance.choice(self.names)}" * chance.randrange(2)
        slots = {
            "subject": new.text[slice(*new.subjects[0])],
            "value": new.text[slice(*new.values[0])],
            "old": old.text[slice(*old.values[0])],
            "name": chance.choice(self.names) + surname,
            "other": chance.choice(self.names) + surname,
        }
        text, values, subjects = unmark(Template(pattern).substitute(slots | given))
        text = text[0].upper() + text[1:] if chance.random() < 0.5 and not text.startswith("http") else text
        labels = [parse_label(label)]
        return replace(new, text=text, labels=labels, values=values, subjects=subjects, parent=None, earlier=[])


def is_simple(message: Message) -> bool:
    """One short value, with its subject named, in text that needs no escaping."""
    if len(message.values) != 1 or not message.subjects or MARKUP & set(message.text):
        return False
    (start, end), label = message.values[0], message.labels[0]
    return label.stance in "DFT" and label.relation != "off" and end - start <= LONGEST_VALUE
