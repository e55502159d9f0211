"""The story sets in `memory/training/heldout`, which no network learns from, and how a reply to one is judged.

    user HANDLE Full Name
    channel NAME [private HANDLE,HANDLE]
    == STORY
    ID FLAG YYYY-MM-DD HH:MM #CHANNEL HANDLE [^PARENT]: text
    ? KIND | question | lead=IDS | was=IDS | also=IDS | value=A;B | as=HANDLE | status=STATUS

The flag is `!` for a message worth keeping, `.` for one that is not, and `~` for an arguable one.
"""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from memory.access import Actor, Door
from memory.ingest.messages import IncomingMessage, messages_store
from memory.models import Channel, Person, Workspace
from memory.pipeline import catch_up
from research.answering.answer import Answer

SETS = Path(__file__).parents[2] / "memory" / "training" / "heldout"
# These calibrate the local reader and the links. The others are in no fit, and the tests score them.
FITTED = ("airline", "clinic", "diaries", "mapping", "museum", "shipyard")
MESSAGE = re.compile(r"(\w+) ([!.~]) (\S+ \S+) #(\S+) ([\w.-]+)(?: \^(\w+))?: (.+)")


@dataclass
class Question:
    text: str
    actor: Actor
    status: str = "answered"
    lead: list[str] = field(default_factory=list)
    was: list[str] = field(default_factory=list)
    also: list[str] = field(default_factory=list)
    values: list[str] = field(default_factory=list)

    def is_answered_by(self, answer: Answer) -> bool:
        if answer.status != self.status or self.status == "unknown":
            return answer.status == self.status
        cited = [each.get("message") for each in answer.citations]
        has_value = any(value.casefold() in answer.headline.casefold() for value in self.values or [""])
        return cited[0] in self.lead and set(self.also) <= set(cited) and has_value


class StorySet:
    """One file, stored and captured in a workspace of its own."""

    def __init__(self, name: str) -> None:
        self.workspace = Workspace.objects.create(slug=name, name=name)
        self.people: dict[str, Person] = {}
        self.channels: dict[str, Channel] = {}
        self.posts: dict[Channel, list[IncomingMessage]] = {}
        self.questions: list[Question] = []
        self.worth_keeping: dict[str, bool] = {}
        self.story: dict[str, str] = {}
        for number, line in enumerate((SETS / f"{name}.txt").read_text().splitlines()):
            self.read(line, number)
        for channel, messages in self.posts.items():
            messages_store(channel=channel, messages=messages)
        catch_up(self.workspace)

    def read(self, line: str, number: int) -> None:
        match line.split(" "):
            case ["user", handle, *names]:
                self.people[handle] = self.workspace.people.create(
                    slack_id=f"U{number}", handle=handle, name=" ".join(names)
                )
            case ["channel", name, *private]:
                channel = self.workspace.channels.create(slack_id=f"C{number}", name=name, is_private=bool(private))
                channel.members.set(self.people[each] for each in (private[1].split(",") if private else self.people))
                self.channels[name] = channel
            case ["==", *_]:
                self.story = {}
            case ["?", *_]:
                self.add_question(*line.split(" | ")[1:])
            case _ if found := MESSAGE.fullmatch(line):
                self.add_message(number, *found.groups())

    def add_message(
        self, number: int, key: str, flag: str, at: str, name: str, by: str, parent: str, text: str
    ) -> None:
        seconds = datetime.fromisoformat(at).replace(tzinfo=UTC).timestamp()
        channel, ts = self.channels[name], f"{seconds:.0f}.{number:06}"
        text = re.sub(r"(?<!\w)@(\w+)", lambda m: f"@{self.people[m[1]].name}" if m[1] in self.people else m[0], text)
        thread = self.story[parent].partition("/")[2] if parent else ""
        message = IncomingMessage(ts, text.replace("\\n", "\n"), self.people[by].slack_id, thread_ts=thread)
        self.posts.setdefault(channel, []).append(message)
        self.story[key] = f"{channel.slack_id}/{ts}"
        if flag != "~":
            self.worth_keeping[self.story[key]] = flag == "!"

    def add_question(self, text: str, *pairs: str) -> None:
        keys = dict(pair.split("=", 1) for pair in pairs)
        lead, was, also = ([self.story[i] for i in keys.get(k, "").split(",") if i] for k in ("lead", "was", "also"))
        asker, values = self.people[keys.get("as", next(iter(self.people)))], keys.get("value", "").split(";")
        self.questions.append(
            Question(text, Actor.of(asker, Door.CLI), keys.get("status", "answered"), lead, was, also, values)
        )
