"""The made-up stories and the real archives in one shape: messages in their conversations, and questions."""

import json
import random
import zlib
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any

from memory.capture.passages import Span, Turn, focus, needed_context, passage, spoken
from memory.training.stories import SETTLED, Label, Post, Story, read_stories

STORIES = Path(__file__).parent / "stories"
# No network learns from this community. It calibrates them.
HELD_OUT = "grin"
MESSAGES_BACK = 4
REACH_SECONDS = 20 * 3600
STANCE_OF = {"decision": "D", "fact": "F", "owner": "O", "deadline": "T", "commitment": "C"}


@dataclass(eq=False)
class Message:
    author: str
    text: str
    channel: str
    day: date
    labels: list[Label] = field(default_factory=list)
    """In an archive, only what is worth keeping has one."""
    values: list[Span] = field(default_factory=list)
    subjects: list[Span] = field(default_factory=list)
    is_arguable: bool = False
    seconds: float = 0
    """When it was said. Only in an archive."""
    is_supporting: bool = False
    """It helps to settle something, but another message says it more clearly. Such a one is arguable too."""
    parent: "Message | None" = None
    earlier: list["Message"] = field(default_factory=list, repr=False)
    """The last few before it, in its thread or else in its channel."""
    talk: list["Message"] = field(default_factory=list, repr=False)
    """Its thread, or its channel's messages between two long silences."""

    @property
    def turns(self) -> list[Turn]:
        opening = [Turn(self.parent.author, self.parent.text, True)] if self.parent else []
        return opening + [Turn(each.author, each.text) for each in self.earlier]


@dataclass(eq=False)
class Statement:
    passage: str
    subject: str
    message: Message


@dataclass(eq=False)
class Question:
    text: str
    subject: str = ""
    """Only in a story."""
    right: list[Message] = field(default_factory=list)
    unsure: list[Message] = field(default_factory=list)
    """In a story, the proposals that were then approved. They are neither right nor wrong."""
    near: list[Message] = field(default_factory=list)
    """In a story, the near misses."""


@dataclass(eq=False)
class Chat:
    name: str
    messages: list[Message] = field(default_factory=list)
    statements: list[Statement] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)

    @cached_property
    def first_names(self) -> set[str]:
        return {each.author.split(" ")[0] for each in self.messages}


def statement_of(message: Message, subject: str, value: Span | None, context: list[Turn]) -> Statement:
    body = focus(spoken(message.text), value, among_others=len(message.labels) > 1)
    return Statement(passage(message.channel, message.author, body, context), subject, message)


def stories() -> list[Chat]:
    chats = []
    for path in sorted(STORIES.glob("*.txt")):
        chats.append(chat := Chat(path.stem))
        for number, story in enumerate(read_stories(path)):
            add_story(chat, story, f"{path.stem}/{number}")
    return chats


def add_story(chat: Chat, story: Story, name: str) -> None:
    start = date(2019, 1, 1) + timedelta(days=zlib.crc32(name.encode()) % 2900)
    messages: list[Message] = []
    talks: dict[int, list[Message]] = defaultdict(list)
    for post in story.posts:
        message = message_of(post, start)
        message.parent = None if post.parent is None else messages[post.parent]
        message.talk = talks[post.conversation]
        message.earlier = [each for each in message.talk if each.parent is message.parent][-MESSAGES_BACK:]
        message.talk.append(message)
        messages.append(message)
        chat.statements += story_statements(messages, name)
    chat.messages += messages
    for key, texts in story.questions.items():
        right = [each.message for each in chat.statements if each.subject == f"{name}/{key}"]
        approvals = [each for each in right if each.labels[0].stance == "y"]
        unsure = [proposal for each in approvals for proposal in proposals_of(messages[: messages.index(each)], key)]
        near = [each for each in messages if each not in right and (each.labels[0].key or key == "-")]
        chat.questions += [Question(text, f"{name}/{key}", right, unsure, near) for text in texts]


def message_of(post: Post, start: date) -> Message:
    author, day = post.author.capitalize(), start + timedelta(days=post.day)
    return Message(author, post.text, post.channel, day, post.labels, post.values, post.subjects)


def proposals_of(messages: list[Message], key: str) -> list[Message]:
    return [each for each in messages if (each.labels[0].stance, each.labels[0].key) == ("p", key)][-1:]


def story_statements(messages: list[Message], story: str) -> list[Statement]:
    """Those of the last message."""
    message, first = messages[-1], messages[-1].labels[0]
    context = needed_context(message.turns, names_subject=bool(message.subjects))
    if first.stance == "y":
        context = [Turn(each.author, each.text) for each in proposals_of(messages, first.key)] or context
    return [
        statement_of(message, f"{story}/{label.key}", value, context)
        for label, value in zip(message.labels, [*message.values, None], strict=False)
        if label.stance in SETTLED or label.stance == "y"
    ]


def archives(folder: Path) -> list[Chat]:
    """What `memory.training.archives` wrote."""
    return [archive(path) for path in sorted(folder.glob("*.json")) if path.stem != HELD_OUT]


def archive(path: Path) -> Chat:
    content = json.loads(path.read_text())
    messages = archive_messages(content["messages"])
    chat, chance = Chat(path.stem, list(messages.values())), random.Random(0)
    subjects: dict[Message, str] = {}
    for number, label in enumerate(content["labels"]):
        named = {
            key: [messages[ref] for ref in label.get(key, []) if ref in messages]
            for key in ("keep", "arguable", "replaces", "restates", "lead")
        }
        for message in named["arguable"] + named["keep"][1:]:
            message.is_arguable = True
        for message in named["keep"][1:]:
            message.is_supporting = True
        if named["keep"]:
            message, earlier = named["keep"][0], named["replaces"] + named["restates"]
            subject = next((subjects[each] for each in earlier if each in subjects), f"{path.stem}/{number}")
            subjects |= dict.fromkeys(named["keep"], subject)
            message.labels = [Label(STANCE_OF[label["kind"]], subject, "change" if named["replaces"] else "")]
            start = message.text.find(label["value"]) if "value" in label else -1
            message.values = [(start, start + len(label["value"]))] if start >= 0 else []
            context = needed_context(message.turns, names_subject=chance.random() < 0.5)
            chat.statements.append(statement_of(message, subject, next(iter(message.values), None), context))
        if "question" in label:
            chat.questions.append(Question(label["question"], right=named["lead"]))
    return chat


def archive_messages(rows: list[dict[str, Any]]) -> dict[str, Message]:
    messages: dict[str, Message] = {}
    lanes: dict[str, list[Message]] = defaultdict(list)
    last_said: dict[str, float] = {}
    for row in rows:
        message = Message(row["author"], row["text"], row["channel"], datetime.fromtimestamp(row["at"], UTC).date())
        message.seconds = row["at"]
        lane = row["thread"] or row["channel"]
        if not row["thread"] and row["at"] - last_said.get(lane, 0) > REACH_SECONDS:
            lanes[lane] = []
        message.parent = messages.get(row["thread"])
        if message.parent and not lanes[lane]:
            message.parent.talk = lanes[lane] = [message.parent]
        message.earlier = [each for each in lanes[lane][-MESSAGES_BACK:] if each is not message.parent]
        message.talk = lanes[lane]
        message.talk.append(message)
        messages[row["ref"]], last_said[lane] = message, row["at"]
    return messages
