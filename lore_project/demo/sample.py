"""Write the sample workspace as a Slack export, so that it is imported exactly as a real one is."""

import json
import tomllib
import zipfile
from collections import defaultdict
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from typing import Any

DOMAIN = "sprout-sample"


def write_export(path: Path, today: date) -> None:
    """Its dates count back from `today`, so that nothing in it has faded."""
    sample = tomllib.loads(Path(__file__).with_name("sample.toml").read_text(encoding="utf-8"))
    files: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for handle, person in sample["people"].items():
        profile = {"real_name": person["name"], "title": person["title"]}
        files["users.json"].append({"id": user_id(handle), "team_id": "TSPROUT", "name": handle, "profile": profile})
    for name, channel in sample["channels"].items():
        members = [user_id(handle) for handle in channel.get("members", sample["people"])]
        listing = "groups.json" if "members" in channel else "channels.json"
        files[listing].append({"id": f"C{name.upper()}", "name": name, "members": members})
        parent = ""
        for days_ago, clock, handle, text, *is_reply in channel["messages"]:
            at = datetime.combine(today - timedelta(days=days_ago), time.fromisoformat(clock), UTC)
            message = {"type": "message", "ts": f"{at.timestamp():.0f}.000100", "user": user_id(handle), "text": text}
            files[f"{name}/{at.date()}.json"].append(message | ({"thread_ts": parent} if is_reply else {}))
            parent = parent if is_reply else message["ts"]
    with zipfile.ZipFile(path, "w") as export:
        for name, records in files.items():
            export.writestr(name, json.dumps(records))


def user_id(handle: str) -> str:
    return f"U{handle.upper()}"
