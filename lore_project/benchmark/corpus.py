"""Make an export of any size from real ones, by repeating them with shifted dates and in new channels."""

import json
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from memory.errors import InvalidInput
from memory.ingest.messages import time_of_ts
from memory.work.progress import Advance
from slackbot.export.archive import open_archive
from slackbot.export.layout import listed, read_layout
from slackbot.export.summary import Summary
from slackbot.markup import Json, mapping, string
from slackbot.records import stamp

TEAM, MEMBER, GUEST = "TBENCHMARK", "UMEMBER", "UGUEST"
GUEST_SHARE = 0.01
KEPT_SUBTYPES = (None, "bot_message", "thread_broadcast")
BETWEEN_COPIES = timedelta(days=7)
Record = dict[str, Any]


class Said(NamedTuple):
    channel: int
    record: Record


def shifted_stamp(ts: str, by: timedelta) -> str:
    seconds, _, fraction = ts.partition(".")
    return f"{max(0, int(seconds) + int(by.total_seconds()))}.{fraction}"


def shifted(record: Json, by: timedelta) -> Record:
    moved: Record = {key: shifted_stamp(ts, by) for key in ("ts", "thread_ts") if (ts := stamp(record.get(key)))}
    if edited := stamp(mapping(record.get("edited")).get("ts")):
        moved["edited"] = {"ts": shifted_stamp(edited, by)}
    return {**record, **moved}


def channel_id(copy: int, channel: int) -> str:
    return f"C{copy}X{channel}"


def copy_of(slack_id: str) -> tuple[int, int]:
    """The inverse of `channel_id`."""
    copy, channel = slack_id.removeprefix("C").split("X")
    return int(copy), int(channel)


@dataclass
class Corpus:
    people: dict[str, Record] = field(default_factory=dict)
    channels: list[str] = field(default_factory=list)
    said: list[Said] = field(default_factory=list)
    """Oldest first. Each export is shifted so that it ends yesterday."""

    @classmethod
    def read(cls, paths: Sequence[Path], today: date) -> "Corpus":
        corpus = cls()
        for path in paths:
            corpus.add_export(path, today)
        if not corpus.said:
            raise InvalidInput("These exports hold no messages.")
        corpus.said.sort(key=lambda each: time_of_ts(each.record["ts"]))
        return corpus

    def add_export(self, path: Path, today: date) -> None:
        with open_archive(path) as entries:
            layout = read_layout(entries, path, Summary())
            for person in layout.people:
                user = {"id": person.slack_id, "name": person.handle, "real_name": person.name, "is_bot": person.is_bot}
                self.people.setdefault(person.slack_id, user)
            shift = today - timedelta(days=1) - layout.as_of.date()
            for exported in layout.channels:
                records = (record for day in exported.days for record in listed(day, Summary()))
                self.said += [Said(len(self.channels), shifted(each, shift)) for each in records if is_talk(each)]
                self.channels.append(exported.channel.name)

    def copies(self, messages: int) -> Iterator[tuple[int, list[Said]]]:
        """Whole copies, and then the latest part of one more."""
        for copy, start in enumerate(range(0, messages, len(self.said))):
            yield copy, self.said[-(messages - start) :]

    def write_export(self, path: Path, messages: int, advance: Advance) -> None:
        names: dict[str, str] = {}
        sizes: Counter[str] = Counter()
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as export:
            for copy, said in self.copies(messages):
                months: dict[str, list[Record]] = defaultdict(list)
                for channel, original in said:
                    record, its_id = shifted(original, -copy * BETWEEN_COPIES), channel_id(copy, channel)
                    names[its_id] = f"{self.channels[channel]}-{copy}-{channel}"
                    sizes[its_id] += 1
                    day = datetime.fromtimestamp(float(record["ts"]), UTC).date()
                    months[f"{names[its_id]}/{day.replace(day=1)}.json"].append(record)
                for name, records in months.items():
                    export.writestr(name, json.dumps(records))
                advance(len(said))
            with_guest = min(sizes, key=lambda each: abs(sizes[each] - GUEST_SHARE * messages))
            channels = [
                {"id": its_id, "name": name, "members": [MEMBER, GUEST] if its_id == with_guest else [MEMBER]}
                for its_id, name in names.items()
            ]
            readers: list[Record] = [
                {"id": MEMBER, "name": "benchmark"},
                {"id": GUEST, "name": "visitor", "is_restricted": True},
            ]
            users = [user | {"team_id": TEAM} for user in [*self.people.values(), *readers]]
            export.writestr("channels.json", json.dumps(channels))
            export.writestr("users.json", json.dumps(users))


def is_talk(record: Json) -> bool:
    return bool(record.get("subtype") in KEPT_SUBTYPES and stamp(record.get("ts")) and string(record.get("text")))
