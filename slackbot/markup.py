"""Turn Slack's markup, blocks and attachments into readable text.

Strike-through, quotes and code keep their marks (`~`, `>` and backticks), since capture must tell them from claims.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import emoji

from memory.citations.forwards import Forward
from memory.documents.structure import Row
from memory.documents.tables import table_lines
from memory.ingest.messages import MAX_CHARACTERS, TS, time_of_ts

TOKEN = re.compile(r"<([^<>\n]{1,4000})>")
SHORTCODE = re.compile(r":([a-z0-9_+-]{1,60}):(?::skin-tone-\d:)?")
CODE = re.compile(r"(```.*?```|`[^`\n]+`)", re.DOTALL)
DEEPEST_BLOCK = 12
TABLES = ("table", "data_table")
MAX_ROWS = 500
MAX_COLUMNS = 50
STYLE_MARKS = {"code": "`", "strike": "~"}

Json = Mapping[str, Any]


@dataclass
class Names:
    """Names by Slack id. Leave private channels out: a mention must not tell a reader what one is called."""

    people: dict[str, str] = field(default_factory=dict)
    channels: dict[str, str] = field(default_factory=dict)
    bots: set[str] = field(default_factory=set)
    """Those of `people` that are bots."""
    workflows: set[str] = field(default_factory=set)
    """The bots that post for a workflow, where a message would not say so."""


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[Json]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def readable(markup: str, names: Names) -> str:
    # Tokens go first, since an escaped "&lt;" is text and never opens one.
    text = TOKEN.sub(lambda match: token_text(match[1], names), markup)
    text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
    parts = CODE.split(text)
    parts[::2] = [SHORTCODE.sub(emoji_text, part) for part in parts[::2]]
    plain, marker, quoted = "".join(parts).partition("\n>>>") if not text.startswith(">>>") else ("", ">>>", text[3:])
    return f"{plain}\n{quote(quoted.strip())}".strip() if marker else plain.strip()


def emoji_text(match: re.Match[str]) -> str:
    picture = emoji.emojize(f":{match[1]}:", language="alias")
    return match[0] if picture.startswith(":") else picture


def quote(text: str) -> str:
    return "\n".join(f"> {line}" for line in text.split("\n"))


def token_text(token: str, names: Names) -> str:
    target, _, label = token.partition("|")
    if target.startswith("@"):
        return "@" + (names.people.get(target[1:]) or label.removeprefix("@") or target[1:])
    if target.startswith("#"):
        return "#" + (names.channels.get(target[1:]) or label or "private-channel")
    if target.startswith("!"):
        return label or "@" + target[1:].split("^")[0].replace("subteam", "group")
    if target.startswith(("mailto:", "tel:")):
        return label or target.split(":", 1)[1]
    if not re.match(r"[a-z][a-z0-9+.-]{0,30}://", target, re.IGNORECASE):
        return f"<{token}>"
    return f"{label} ({target})" if label and label.removesuffix("…") not in target else target


def escaped(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def inline_markup(element: Json) -> str:
    text = escaped(string(element.get("text")))
    match element.get("type"):
        case "link":
            text = f"<{escaped(string(element.get('url')))}|{text}>"
        case "user":
            text = f"<@{string(element.get('user_id'))}>"
        case "channel":
            text = f"<#{string(element.get('channel_id'))}>"
        case "usergroup":
            text = "@group"
        case "broadcast":
            text = "@" + string(element.get("range"))
        case "emoji":
            text = f":{string(element.get('name'))}:"
        case "date":
            text = escaped(string(element.get("fallback")))
    for style, mark in STYLE_MARKS.items():
        if mapping(element.get("style")).get(style) and text.strip():
            text = text.replace(text.strip(), f"{mark}{text.strip()}{mark}", 1)
    return text


def block_markup(block: Json, depth: int = 0) -> str:
    """A block of any kind as Slack markup. Buttons and other controls say nothing, and are left out."""
    kind = block.get("type")
    children = mappings(block.get("elements"))
    if depth > DEEPEST_BLOCK or kind in ("actions", "context_actions", "button", "input"):
        return ""
    if kind in ("rich_text_section", "rich_text_quote", "rich_text_preformatted"):
        text = "".join(map(inline_markup, children))
        return (
            quote(text) if kind == "rich_text_quote" else f"```{text}```" if kind == "rich_text_preformatted" else text
        )
    if kind == "rich_text_list":
        return "\n".join(f"• {block_markup(child, depth + 1)}" for child in children)
    if kind in TABLES:
        return table_markup(block, depth)
    if kind == "raw_number":
        return escaped(string(block.get("text")) or str(block.get("value", "")))
    if isinstance(block.get("text"), str):
        return str(block["text"]) if kind == "mrkdwn" else escaped(block["text"])
    inner = [*mappings([block.get("title"), block.get("text")]), *mappings(block.get("fields")), *children]
    return "\n".join(filter(None, (block_markup(each, depth + 1).rstrip("\n") for each in inner)))


def table_markup(table: Json, depth: int) -> str:
    """As a document's table is stored: a line for each row, with the names of its columns."""
    given = [row for row in table["rows"] if isinstance(row, list)] if isinstance(table.get("rows"), list) else []
    grid = [list(map(mapping, row[:MAX_COLUMNS])) for row in given[:MAX_ROWS]]
    rows = [Row([block_markup(cell, depth + 1) for cell in cells], is_header=is_bold(cells)) for cells in grid]
    lines = [escaped(string(table.get("caption")))]
    for titles, run in groupby(table_lines(rows), key=lambda line: line.titles):
        lines += [" ".join(titles).strip(), *(line.text for line in run)]
    return "\n".join(filter(None, lines))


def is_bold(cells: list[Json]) -> bool:
    runs = [run for cell in cells for part in mappings(cell.get("elements")) for run in mappings(part.get("elements"))]
    shown = [run for run in [*runs, *cells] if string(run.get("text")).strip()]
    return all(mapping(run.get("style")).get("bold") for run in shown)


def blocks_markup(blocks: object) -> str:
    return "\n".join(filter(None, map(block_markup, mappings(blocks))))


def attachment_parts(attachment: Json) -> Iterator[str]:
    title = string(attachment.get("title"))
    link = string(attachment.get("title_link"))
    yield string(attachment.get("pretext"))
    yield f"<{link}|{title}>" if title and link and "<" not in title else title
    yield string(attachment.get("text"))
    for each in mappings(attachment.get("fields")):
        yield ": ".join(filter(None, (string(each.get("title")), string(each.get("value")))))
    yield blocks_markup(attachment.get("blocks"))


def attachment_markup(attachment: Json, *, by_app: bool) -> str:
    """An app speaks through its attachments. Under a person's message they are previews, but for a pasted table."""
    # A pasted link to a Slack message shows its text only to those who may read it there.
    if attachment.get("is_msg_unfurl"):
        return ""
    if attachment.get("from_url"):
        return quote(title) if (title := string(attachment.get("title"))) else ""
    text = "\n".join(filter(None, attachment_parts(attachment))) or string(attachment.get("fallback"))
    text = "\n".join(filter(None, (text, string(attachment.get("footer")))))
    has_table = any(block.get("type") in TABLES for block in mappings(attachment.get("blocks")))
    return quote(text) if text and not (by_app or has_table) else text


def forward_text(attachment: Json, names: Names) -> str:
    """Its footer is left out, since it names the channel that it came from."""
    shown = "\n".join(
        blocks_markup(mapping(each.get("message")).get("blocks")) for each in mappings(attachment.get("message_blocks"))
    )
    said = {**attachment, "text": shown.strip() or attachment.get("text")}
    parts = [*(readable(part, names) for part in attachment_parts(said)), *files_text(attachment)]
    if not (text := "\n".join(filter(None, parts))):
        return ""
    author = names.people.get(string(attachment.get("author_id"))) or string(attachment.get("author_name"))
    ts = str(attachment.get("ts", ""))
    return f"{Forward(' '.join(author.split())[:200], time_of_ts(ts) if TS.fullmatch(ts) else None).opening}\n{text}"


def files_text(record: Json) -> Iterator[str]:
    """An email's words are someone else's, so they are quoted."""
    for file in mappings(record.get("files")) or mappings([record.get("file")]):
        if name := string(file.get("title")) or string(file.get("subject")) or string(file.get("name")):
            yield f"[file: {' '.join(name.split())}]"
        if not is_canvas(file) and (body := string(file.get("plain_text")) or string(file.get("preview_plain_text"))):
            yield quote("\n".join(filter(str.strip, body[:MAX_CHARACTERS].splitlines())))


def is_canvas(file: Json) -> bool:
    kinds = file.get("mode"), file.get("filetype"), file.get("mimetype")
    return any(kind in ("quip", "canvas", "application/vnd.slack-docs") for kind in kinds)


def typed_text(record: Json) -> str:
    """Around a comment on a file, older exports have a sentence of Slack's own."""
    if record.get("subtype") == "file_share" and isinstance(record.get("file"), dict):
        return string(mapping(record["file"].get("initial_comment")).get("comment"))
    return string(mapping(record.get("comment")).get("comment")) or string(record.get("text"))


def message_text(record: Json, names: Names) -> str:
    text = typed_text(record)
    blocks = mappings(record.get("blocks"))
    by_app = bool(record.get("bot_id")) or not record.get("user")
    # What a person types is in both places. An app's `text` may be only the notice of its blocks.
    if by_app or not text.strip() or any(block.get("type") != "rich_text" for block in blocks):
        shown = blocks_markup(blocks)
        short, long = (re.sub(r"[\W_]+", "", readable(each, names)) for each in (text, shown))
        text = shown if shown and short in long else text if long in short else f"{text}\n{shown}"
    attachments = mappings(record.get("attachments"))
    own = [text, *(attachment_markup(each, by_app=by_app) for each in attachments if not each.get("is_share"))]
    forwards = (forward_text(each, names) for each in attachments if each.get("is_share"))
    return "\n".join(filter(None, [*(readable(part, names) for part in own), *files_text(record), *forwards]))
