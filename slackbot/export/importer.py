"""Import an export a few day files at a time. Running it again doubles nothing and undoes nothing newer."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, time
from pathlib import Path
from urllib.parse import urlsplit

from django.db import transaction

from memory.access import Actor, Door
from memory.audit import audit
from memory.capture.recapture import estimate_of
from memory.capture.windows import size_of
from memory.documents.mirrors import Topic, topic_store
from memory.errors import InvalidInput, LoreError
from memory.ingest.directory import IncomingPerson, people_store, workspace_create
from memory.ingest.erasure import messages_erase
from memory.ingest.messages import IncomingMessage, messages_store, time_of_ts
from memory.models import Channel, Workspace
from memory.models.documents import LIBRARY
from memory.screening.redact import clean
from memory.work.jobs import RetryLater
from memory.work.locks import lock_until_commit
from memory.work.progress import Advance, Meter, no_progress
from memory.workspaces.lookups import workspace_named
from slackbot.client import Slack
from slackbot.export.archive import Damaged, Entry, open_archive
from slackbot.export.canvases import LEFT_OUT, canvas_import
from slackbot.export.directory import Directory
from slackbot.export.gaps import hide_absent, hide_outdated, undo_hiding, unhide_present
from slackbot.export.layout import ExportedChannel, Layout, read_layout
from slackbot.export.summary import Summary
from slackbot.markup import Json, Names, is_canvas, mappings
from slackbot.models import Export, Installation
from slackbot.records import Deletion, Skipped, author_from, canvas_tabs, changes_from, stamp, topics_from
from slackbot.sync.channels import channel_refresh
from slackbot.sync.schedule import schedule_sync

BATCH = 1000


@dataclass(frozen=True)
class Options:
    workspace: str = ""
    domain: str = ""
    since: date | None = None
    dry_run: bool = False
    partial: bool = False
    """The export leaves channels or messages out, so what it lacks says nothing."""
    local: bool = False
    """No language model is to read it."""


@dataclass
class Batch:
    messages: list[IncomingMessage] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)
    strangers: list[IncomingPerson] = field(default_factory=list)
    topics: list[Topic] = field(default_factory=list)
    canvases: list[tuple[Json, str]] = field(default_factory=list)
    """Each with the `ts` of its message."""


def export_import(
    *, path: Path, options: Options, door: Door, meter: Meter = no_progress
) -> tuple[Workspace | None, Summary]:
    """Store an export's messages. The caller then runs, or schedules, `memory.pipeline`."""
    summary, host = Summary(), permalink_host(options.domain)
    with open_archive(path) as entries:
        layout = read_layout(entries, path, summary)
        summary.people, summary.channels = len(layout.people), len(layout.channels)
        summary.private_channels = sum(each.channel.is_private for each in layout.channels)
        run = Import(layout, options, summary)
        if not options.dry_run:
            run.store_directory(host, options.workspace or host.split(".")[0] or name_from(path), door)
        with meter("Reading day files", sum(len(each.days) for each in layout.channels)) as advance:
            for exported in layout.channels:
                run.read_channel(exported, advance)
    if run.actor is None:
        workspace = find_workspace(layout, options.workspace)
        if not options.local and (estimate := estimate_of(workspace, run.characters[False], run.characters[True])):
            summary.tokens, summary.dollars = estimate.tokens, estimate.dollars
            summary.notices.append(f"{estimate} With --local it would read none of it.")
        return None, summary
    summary.notices += ask_slack_for_access(run.actor.workspace, layout)
    audit(actor=run.actor, event="export.imported", target=run.actor.workspace, messages=summary.messages)
    return run.actor.workspace, summary


def export_open(*, path: Path, domain: str, file_name: str, door: Door) -> Workspace:
    """Store only an export's people and channels, which takes a moment."""
    with open_archive(path) as entries:
        run = Import(read_layout(entries, path, summary := Summary()), Options(), summary)
        return run.store_directory(domain, domain.split(".")[0] or name_from(Path(file_name)), door)


def ask_slack_for_access(workspace: Workspace, layout: Layout) -> list[str]:
    """In a connected workspace an imported channel is closed until Slack says who may read it."""
    if (slack := Slack.of(workspace)) is None:
        return []
    listed = [each.channel.slack_id for each in layout.channels]
    closed = workspace.channels.filter(slack_id__in=listed, is_private=True, members=None)
    try:
        for slack_id in list(closed.values_list("slack_id", flat=True)):
            channel_refresh(slack, slack_id)
    except (RetryLater, LoreError):
        schedule_sync(workspace)
        return ["Slack could not say yet who may read each channel. Some stay hidden until Lore has asked again."]
    count = closed.count()
    return [f"Private channels that stay hidden until Lore is invited to them in Slack: {count:,}"] if count else []


def permalink_host(domain: str) -> str:
    """Accepts `acme`, `acme.slack.com` or any link into the workspace."""
    if not domain:
        return ""
    try:
        host = urlsplit(domain if "//" in domain else f"//{domain}").hostname or ""
    except ValueError:
        host = ""
    if not re.fullmatch(r"[a-z0-9-]+(\.[a-z0-9-]+)*", host):
        raise InvalidInput(f"The Slack address is a name such as acme or acme.slack.com, not {domain!r}.")
    return host if "." in host else f"{host}.slack.com"


def name_from(path: Path) -> str:
    """Slack calls the file `Acme Slack export Jan 1 2026 - Mar 1 2026.zip`."""
    return clean(path.resolve().stem).split(" Slack export")[0] or "workspace"


def find_workspace(layout: Layout, name: str) -> Workspace | None:
    known = Workspace.objects.filter(slack_id=layout.team_id).first() if layout.team_id else None
    if not name:
        others = Workspace.objects.filter(slack_id="") if layout.team_id else Workspace.objects.all()
        same_channels = others.filter(channels__slack_id__in=[each.channel.slack_id for each in layout.channels])
        only_files = Workspace.objects.filter(slack_id="", people=None, channels__slack_id=LIBRARY)
        return known or same_channels.first() or only_files.first()
    named = workspace_named(name)
    if known and known != named:
        raise InvalidInput(f"This export belongs to the workspace {known.slug}. Import it into that one.")
    if named and layout.team_id and named.slack_id not in ("", layout.team_id):
        raise InvalidInput(f"This export is from another Slack workspace than {named.slug}. Give it a name of its own.")
    return named


class Import:
    def __init__(self, layout: Layout, options: Options, summary: Summary) -> None:
        self.layout, self.options, self.summary = layout, options, summary
        self.actor: Actor | None = None
        self.export: Export | None = None
        self.is_latest = True
        self.characters = {False: 0, True: 0}
        """How much a language model would read, by whether the channel is private."""
        self.since = datetime.combine(options.since or date.min, time.min, UTC)
        self.names = Names(
            {person.slack_id: person.name for person in layout.people},
            {each.channel.slack_id: each.channel.name for each in layout.channels if not each.channel.is_private},
            {person.slack_id for person in layout.people if person.is_bot},
            layout.workflows,
        )

    @transaction.atomic
    def store_directory(self, host: str, name: str, door: Door) -> Workspace:
        lock_until_commit("export-directory")
        layout = self.layout
        workspace = find_workspace(layout, self.options.workspace) or workspace_create(name=name)
        if Installation.objects.filter(workspace=workspace).exclude(removed_at=None).exists():
            raise InvalidInput(
                f"{workspace} has been disconnected from Slack, and only Slack can say who may read its channels. "
                "Connect it again, and then import."
            )
        self.actor, self.summary.workspace = Actor.system(workspace, door), workspace.slug
        workspace.slack_id, workspace.domain = workspace.slack_id or layout.team_id, host or workspace.domain
        directory = Directory(self.actor, layout, self.summary)
        self.export, self.is_latest = directory.store(is_partial=self.options.partial), not directory.is_outdated
        workspace.save()
        if layout.period:
            self.export.begins, self.export.ends = max(layout.period[0], self.since), layout.period[1]
            self.export.save()
        if self.options.partial:
            self.summary.unhidden += undo_hiding(self.actor, self.export)
        if not workspace.domain:
            how = "--domain NAME" if door == Door.CLI else "your Slack address"
            self.summary.notices.append(
                f"Links point at slack.com. Import again with {how} to point them at your workspace."
            )
        return workspace

    def read_channel(self, exported: ExportedChannel, advance: Advance) -> None:
        batch, problems_before = Batch(), len(self.summary.problems)
        stamps: set[str] = set()
        for entry in exported.days:
            self.read_day(entry, batch, stamps)
            advance(1)
            if len(batch.messages) >= BATCH or entry is exported.days[-1]:
                self.store(exported, batch)
                batch = Batch()
        if self.actor is None or self.export is None:
            return
        channel = self.actor.workspace.channels.get(slack_id=exported.channel.slack_id)
        topics = topics_from(exported.record, self.names, as_of=self.layout.as_of)
        tabs = [(self.layout.canvases.get(its_id, {"id": its_id}), "") for its_id in canvas_tabs(exported.record)]
        self.store_documents(self.actor, channel, Batch(topics=topics, canvases=tabs))
        self.summary.unhidden += unhide_present(self.actor, self.export, channel, stamps)
        # Its messages may be in a damaged file, or in a folder that no list names.
        is_whole = len(self.summary.problems) == problems_before and (exported.days or not self.layout.has_strays)
        if is_whole and not self.options.partial:
            self.summary.hidden += hide_absent(self.actor, self.export, channel, stamps)

    def read_day(self, entry: Entry, batch: Batch, stamps: set[str]) -> None:
        place = clean(str(entry.path))
        try:
            records = entry.records()
        except Damaged as damage:
            self.summary.problems.append(f"{place} is {damage}")
            return
        damaged: Counter[str] = Counter()
        for record in records:
            if not isinstance(record, dict):
                damaged["records that are not messages"] += 1
                continue
            stamps.add(stamp(record.get("ts")))
            for change in changes_from(record, self.names):
                if isinstance(change, IncomingMessage | Deletion):
                    stamps.add(change.ts)
                if isinstance(change, Skipped):
                    (damaged if change.is_damage else self.summary.skipped)[change.reason] += 1
                elif isinstance(change, Deletion):
                    batch.deleted.append(change.ts)
                elif isinstance(change, Topic):
                    batch.topics.append(change)
                elif time_of_ts(change.edited_ts or change.ts) < self.since:
                    self.summary.skipped["messages before --since"] += 1
                else:
                    batch.messages.append(replace(change, by_model=not self.options.local))
                    batch.canvases += [(file, change.ts) for file in mappings(record.get("files")) if is_canvas(file)]
                    if change.author not in self.names.people and (author := author_from(record)):
                        batch.strangers.append(author)
        self.summary.problems += [f"{place} has {reason}: {count:,}" for reason, count in damaged.items()]

    def store(self, exported: ExportedChannel, batch: Batch) -> None:
        self.summary.messages += len({message.ts for message in batch.messages})
        sizes = self.characters[exported.channel.is_private]
        self.characters[exported.channel.is_private] = sizes + sum(size_of(each.text) for each in batch.messages)
        if self.actor is None or self.export is None:
            return
        channel = self.actor.workspace.channels.get(slack_id=exported.channel.slack_id)
        people_store(workspace=self.actor.workspace, people=batch.strangers, overwrite=False)
        if batch.deleted:
            messages_erase(actor=self.actor, channel=channel, stamps=batch.deleted)
            self.summary.skipped["deleted messages"] += len(batch.deleted)
        stamps = {message.ts for message in batch.messages}
        with transaction.atomic():
            new = stamps - set(channel.messages.filter(ts__in=stamps).values_list("ts", flat=True))
            outcomes = messages_store(channel=channel, messages=batch.messages, is_latest=self.is_latest)
            self.summary.hidden += hide_outdated(self.actor, self.export, channel, new)
        self.summary.outcomes.update(outcomes)
        self.store_documents(self.actor, channel, batch)

    def store_documents(self, actor: Actor, channel: Channel, batch: Batch) -> None:
        for topic in sorted(batch.topics, key=lambda topic: topic.at, reverse=True):
            topic_store(actor=actor, channel=channel, topic=topic)
        for file, ts in batch.canvases:
            if not canvas_import(actor, channel, file, ts, self.layout.uploads):
                self.summary.skipped[LEFT_OUT] += 1
