"""A seeded company of any size, written out as a Slack export one day at a time."""

import json
import random
import tomllib
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from itertools import accumulate, count, islice
from pathlib import Path
from string import Formatter
from typing import Any

from memory.work.progress import Advance

TALK = tomllib.loads(Path(__file__).with_name("talk.toml").read_text(encoding="utf-8"))
TEAM, MEMBER, GUEST = "TBENCHMARK", "U0", "UGUEST"
GUEST_CHANNELS = ["partners-east", "partners-west"]
GUEST_SHARE = 0.01
MOST_DAYS = 5 * 365
Record = dict[str, Any]


class Zipf:
    """A few are very common, and most are rare."""

    def __init__(self, items: list[str]) -> None:
        self.items, self.weights = items, list(accumulate(1 / rank for rank in range(2, len(items) + 2)))

    def draw(self, chance: random.Random) -> str:
        return chance.choices(self.items, cum_weights=self.weights)[0]


class Company:
    def __init__(self, messages: int, seed: int) -> None:
        self.messages, self.chance = messages, random.Random(seed)
        scale, names = int(messages**0.5), self.invented_words()
        self.people = {f"U{n}": f"{next(names)} {next(names)}".title() for n in range(10 + scale // 2)}
        self.authors = Zipf(list(self.people))
        teams = TALK["slots"]["teams"]
        self.channels = Zipf([f"{self.chance.choice(teams)}-{next(names)}" for _ in range(6 + scale // 5)])
        self.private = {name: ["U1", "U2", "U3"] for name in self.channels.items[4::5]}
        self.pools = {
            "service": Zipf([name.title() for name in islice(names, 10 + scale)]),
            "customer": Zipf([f"{name.title()} Ltd" for name in islice(names, 10 + 2 * scale)]),
            "word": Zipf(list(islice(names, 50 * scale))),
        }
        self.latest: dict[str, str] = {}
        """The last value that a public channel gave each subject."""
        self.written = self.for_guest = 0

    def invented_words(self) -> Iterator[str]:
        seen = set()
        while True:
            syllables = (self.chance.choice("bdfgklmnprstvz") + self.chance.choice("aeiou") for _ in range(3))
            if (word := "".join(syllables) + self.chance.choice("klmnrx")) not in seen:
                seen.add(word)
                yield word

    def slot(self, name: str) -> str:
        chance = self.chance
        if name in self.pools:
            return self.pools[name].draw(chance)
        if name in TALK["slots"]:
            return str(chance.choice(TALK["slots"][name]))
        number = chance.randrange(100, 100 + self.messages // 10 + 1)
        return {"number": str(number), "ticket": f"OPS-{number}", "mention": f"<@{self.authors.draw(chance)}>"}[name]

    def line(self, kind: str, **topic: str) -> str:
        template: str = self.chance.choice(TALK[kind])
        slots = [name for _, name, _, _ in Formatter().parse(template) if name]
        return template.format(**{name: topic.get(name) or self.slot(name) for name in slots})

    def conversation(self, channel: str, start: float) -> list[Record]:
        chance = self.chance
        if chance.random() < 0.3:
            return [{"ts": f"{start:.6f}", "subtype": "bot_message", "bot_id": "B1", "text": self.line("bot")}]
        topic = {name: self.slot(name) for name in ("service", "component", "customer")}
        voices = self.private.get(channel) or [self.authors.draw(chance) for _ in range(3)]
        kinds = ["opening", *chance.choices(["reply", "aside"], [3, 1], k=int(chance.expovariate(1 / 5)))]
        texts = [self.line(kind, **topic) for kind in kinds]
        if (chance.random() < 0.1 or not self.latest) and len(texts) + self.written < self.messages:
            texts.append(self.decision(channel, topic["service"]))
        thread = {"thread_ts": f"{start:.6f}"} if chance.random() < 0.6 else {}
        moments = accumulate((chance.uniform(5, 90) for _ in count()), initial=start)
        return [
            {"ts": f"{at:.6f}", "user": chance.choice(voices), "text": text, **thread}
            for text, at in zip(texts, moments, strict=False)
        ]

    def subject(self, service: str) -> tuple[str, str]:
        """With the form of its value."""
        attribute, unit = self.chance.choice(list(TALK["decided"].items()))
        return f"{service} {attribute}", unit

    def decision(self, channel: str, service: str) -> str:
        subject, unit = self.subject(service)
        value = unit.format(self.chance.randrange(10, 100))
        text = self.line("changing" if subject in self.latest else "deciding", subject=subject, value=value)
        if channel not in self.private:
            self.latest[subject] = value
        return text

    def day(self, day: date, until: int) -> dict[str, list[Record]]:
        said: dict[str, list[Record]] = defaultdict(list)
        morning, first = datetime.combine(day, time(8), UTC).timestamp(), self.written
        while self.written < until:
            is_for_guest = self.for_guest < GUEST_SHARE * self.written
            channel = self.chance.choice(GUEST_CHANNELS) if is_for_guest else self.channels.draw(self.chance)
            start = morning + 10 * 3600 * (self.written - first) / (until - first) + self.chance.random()
            records = self.conversation(channel, start)[: self.messages - self.written]
            said[channel] += records
            self.written += len(records)
            self.for_guest += len(records) * is_for_guest
        return said

    def directory(self) -> dict[str, list[Record]]:
        users: list[Record] = [
            {"id": its_id, "team_id": TEAM, "name": name.split()[0].lower(), "real_name": name}
            for its_id, name in self.people.items()
        ]
        users.append({"id": GUEST, "team_id": TEAM, "name": "guest", "is_restricted": True})
        lists: dict[str, list[Record]] = {"users.json": users, "channels.json": [], "groups.json": []}
        for number, name in enumerate([*self.channels.items, *GUEST_CHANNELS]):
            members = self.private.get(name) or ([MEMBER, GUEST] if name in GUEST_CHANNELS else list(self.people)[:50])
            listing = "groups.json" if name in self.private else "channels.json"
            lists[listing].append({"id": f"C{number}", "name": name, "members": members})
        return lists

    def write_export(self, path: Path, today: date, advance: Advance) -> None:
        days = min(MOST_DAYS, 30 + self.messages // 100)
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as export:
            for name, records in self.directory().items():
                export.writestr(name, json.dumps(records))
            for number in range(days):
                day = today - timedelta(days=days - number)
                for channel, records in self.day(day, self.messages * (number + 1) // days).items():
                    export.writestr(f"{channel}/{day}.json", json.dumps(records))
                    advance(len(records))

    def some_subjects(self, most: int) -> list[str]:
        """Call it once the export is written."""
        return self.chance.sample(sorted(self.latest), min(most, len(self.latest)))
