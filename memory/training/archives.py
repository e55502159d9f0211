"""Join the labels of real chat to its text.

The result holds the chat's text, so it goes to a scratch folder and never into the repository.
"""

import json
import zipfile
from pathlib import Path
from typing import Any

from memory.access import Actor, Door
from memory.models import Message, Workspace

LABELS = Path(__file__).parent / "labels"


def labels_of(name: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (LABELS / f"{name}.jsonl").read_text().splitlines()]


def member_of(workspace: Workspace) -> Actor:
    return Actor(workspace, None, Door.CLI)


def exported_texts(export: Path) -> dict[str, str]:
    """A value's offsets count in the export's own text, which no change to Lore's parser can shift."""
    with zipfile.ZipFile(export) as files:
        channels = {each["name"]: each["id"] for each in json.loads(files.read("channels.json"))}
        days = [Path(name) for name in files.namelist() if Path(name).parent.name in channels]
        return {
            f"{channels[day.parent.name]}/{message['ts']}": message.get("text", "")
            for day in days
            if day.suffix == ".json"
            for message in json.loads(files.read(day.as_posix()))
        }


def messages_of(workspace: Workspace) -> list[dict[str, Any]]:
    rows = Message.objects.visible_to(member_of(workspace)).select_related("channel", "author").order_by("at")
    return [
        {
            "ref": each.ref,
            "thread": f"{each.channel.slack_id}/{each.thread_ts}" if each.thread_ts else None,
            "channel": each.channel.name,
            "author": each.author_name,
            "at": each.at.timestamp(),
            "text": each.text,
        }
        for each in rows
    ]


def write_archive(export: Path, folder: Path) -> None:
    """The export has been imported into a workspace of its own name."""
    workspace, labels, texts = Workspace.objects.get(slug=export.stem), labels_of(export.stem), exported_texts(export)
    for label in labels:
        if "value" in label:
            label["value"] = texts[label["keep"][0]][slice(*label["value"])]
    (folder / f"{export.stem}.json").write_text(json.dumps({"messages": messages_of(workspace), "labels": labels}))


def write_archives(exports: str, folder: str) -> None:
    for labels in sorted(LABELS.glob("*.jsonl")):
        write_archive(next(Path(exports).rglob(f"{labels.stem}.zip")), Path(folder))
