"""Turn a tool's output into things to cite. Most search tools give JSON, which nobody wants to read in Slack."""

import json
import re
from dataclasses import dataclass
from typing import Any

from memory.screening.redact import screen

MAX_FINDINGS = 5
DEEPEST = 3
# The fields of a ticket, a pull request or a page, in the order in which they are shown.
SHOWN = ("identifier", "key", "number", "title", "summary", "name", "state", "status", "description", "body", "text")
LINKS = ("html_url", "webUrl", "web_url", "permalink", "url")
URL = re.compile(r"https?://[^\s<>\"'|\\)\]]*[^\s<>\"'|\\)\].,;:!?]")
NOTHING_FOUND = re.compile(
    r"\W*(?:(?:found )?(?:no|0) [\w ]{1,30}|nothing(?: was)? found|null|none)?\W*", re.IGNORECASE
)


@dataclass(frozen=True)
class Finding:
    text: str
    url: str = ""


def findings_in(output: str, most_characters: int) -> list[Finding]:
    """Together they hold no more than `most_characters`."""
    try:
        records = records_in(json.loads(output))
    except (ValueError, RecursionError):
        records = None
    if records is None:
        text = "" if NOTHING_FOUND.fullmatch(output[:100]) and len(output) < 100 else output.strip()
        link = URL.search(text[:most_characters])
        found = [Finding(text, link[0] if link else "")]
    else:
        found = [finding_of(each) for each in records[:MAX_FINDINGS]]
    found = [each for each in found if each.text]
    return [Finding(cut(each.text, most_characters // len(found)), each.url) for each in found]


def cut(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def records_in(value: Any, depth: int = 0) -> list[dict[str, Any]] | None:
    """None where the JSON is of no known shape."""
    if isinstance(value, list):
        return value if all(isinstance(each, dict) for each in value) else None
    if not isinstance(value, dict) or depth > DEEPEST:
        return None
    if value.keys() & {"title", "summary", "fields"}:
        return [value]
    inner = [records for each in value.values() if (records := records_in(each, depth + 1)) is not None]
    others = [each for each in value.values() if isinstance(each, str)]
    return max(inner, key=len) if any(inner) or (inner and not others) else None


def finding_of(record: dict[str, Any]) -> Finding:
    fields = record | (record["fields"] if isinstance(record.get("fields"), dict) else {})
    values = (each.get("name") if isinstance(each, dict) else each for each in map(fields.get, SHOWN))
    text = " · ".join(str(each) for each in values if isinstance(each, str | int) and each != "")
    links = (screen(each) for each in map(fields.get, LINKS) if isinstance(each, str))
    url = next((each for each in links if URL.fullmatch(each)), "")
    return Finding(" ".join(screen(text or json.dumps(record, ensure_ascii=False)).split()), url)
