import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from memory.access import Actor, Door
from memory.cli.base import LoreCommand, add_workspace_option
from memory.documents.errors import FORMATS, Cause, Unreadable
from memory.documents.parser import require_readable
from memory.documents.services import digest_of, document_add, document_delete, library_of, shown_name
from memory.errors import InvalidInput
from memory.ingest.directory import workspace_create
from memory.models import Channel, Workspace
from memory.pipeline import catch_up
from memory.screening.redact import clean
from memory.text.dates import parse_day
from memory.text.numbers import count_with_noun
from memory.work.progress import notice, progress
from memory.workspaces.lookups import channel_find, workspace_find


class Command(LoreCommand):
    help = f"Add {FORMATS} files. It is safe to run again."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a file, or a folder of them")
        parser.add_argument("--channel", help="only for those who may read this channel (default: every full member)")
        parser.add_argument("--date", help="when they were written, such as 2026-03-24 (default: each one's own date)")
        parser.add_argument("--delete", action="store_true", help="erase the documents of these names instead")
        add_workspace_option(parser)
        parser.add_argument("--json", action="store_true", help="print a JSON line for each file")

    def handle(self, *args: Any, **options: Any) -> None:
        if not (Workspace.objects.exists() or options["channel"] or options["delete"]):
            workspace_create(name=clean(options["workspace"] or "workspace"))
        workspace = workspace_find(options["workspace"])
        actor = Actor.system(workspace, Door.CLI)
        channel = channel_find(actor, options["channel"]) if options["channel"] else library_of(workspace)
        paths = list(files_in(map(Path, options["paths"])))
        failures = []
        if not paths:
            raise InvalidInput("There are no files there.")
        day = parse_day(options["date"], "--date") if options["date"] else None
        act = delete if options["delete"] else partial(add, day=day, beside=digests_of_same_named(paths))
        for path in paths:
            name = shown_name(path.name)
            try:
                row = act(actor, channel, path)
            except Unreadable as error:
                row = {"outcome": error.cause, "error": error.notice(name)}
                failures.append(row["error"])
            if options["json"]:
                self.write_json({"file": name} | row)
            elif "error" not in row:
                self.stdout.write(f"{name}: {summary_of(row)}")
            if "error" in row and len(paths) > 1:
                notice(row["error"])
        if len(failures) < len(paths):
            for text in catch_up(workspace, meter=progress):
                notice(text)
        if failures:
            raise InvalidInput(failures[0] if len(paths) == 1 else f"{len(failures)} of {len(paths)} files failed.")


def files_in(paths: Iterator[Path]) -> Iterator[Path]:
    for path in paths:
        if os.path.isdir(path):  # noqa: PTH112 (`Path.is_dir` raises on a name that is too long)
            inside = (each for each in sorted(path.rglob("*")) if each.is_file())
            yield from (each for each in inside if not any(map(is_hidden, each.relative_to(path).parts)))
        else:
            yield path


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$"))  # Office keeps the second kind beside a file that is open


def content_of(path: Path) -> bytes:
    try:
        status = path.stat()
        if not path.is_file():
            raise Unreadable(Cause.UNAVAILABLE, "is not an ordinary file.")
        require_readable(path.name, status.st_size)
        return path.read_bytes()
    except OSError as error:
        raise Unreadable(Cause.UNAVAILABLE, f"cannot be opened: {error.strerror}.") from None


def digests_of_same_named(paths: list[Path]) -> set[str]:
    """The digests of files that share a name, as `eu/prices.csv` and `us/prices.csv` do."""
    counts = Counter(path.name for path in paths)
    digests = set()
    for path in paths:
        if counts[path.name] > 1:
            with suppress(Unreadable):
                digests.add(digest_of(content_of(path)))
    return digests


def add(actor: Actor, channel: Channel, path: Path, *, day: date | None, beside: set[str]) -> dict[str, Any]:
    content = content_of(path)
    document, is_new = document_add(
        actor=actor, channel=channel, name=path.name, content=content, day=day, beside=beside
    )
    return {
        "outcome": "text",
        "status": "added" if is_new else "already stored",
        "pages": document.pages,
        "date": document.at.date().isoformat() if document.is_dated else None,
        "notices": document.remarks,
    }


def summary_of(row: dict[str, Any]) -> str:
    summary = f"{row['status']}, {count_with_noun(row['pages'], 'page')}"
    if "date" in row:
        summary += f", dated {row['date']}" if row["date"] else ", with no date"
    return ". ".join([summary, *(each.rstrip(".") for each in row.get("notices", []))])


def delete(actor: Actor, channel: Channel, path: Path) -> dict[str, Any]:
    if not (documents := list(channel.documents.live().filter(name=shown_name(path.name)))):
        raise Unreadable(Cause.UNAVAILABLE, f"is not among the documents of {channel}.")
    for document in documents:
        document_delete(actor=actor, document_id=document.pk)
    return {"outcome": "deleted", "status": "erased", "pages": sum(document.pages for document in documents)}
